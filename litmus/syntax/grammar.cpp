#include "litmus/syntax/grammar.hpp"

#include <map>

namespace fenceline {
namespace {

std::vector<std::string_view> list_keys(const OpRow& row, Owner owner) {
  std::vector<std::string_view> keys(row.keys.begin(), std::ranges::find(row.keys, ""));
  const bool is_on_device = owner == Owner::kernel || owner == Owner::thread;
  // All of a kernel's threads come to each barrier, and a fence by every thread gives it a wider scope.
  if (owner == Owner::kernel && row.op == Op::control_barrier) keys = {"among", "id", "wait", "order"};
  if (!is_on_device && row.op == Op::copy) keys.emplace_back("from_offset");
  if (is_on_device && row.op == Op::copy) keys.emplace_back("async");
  if (owner == Owner::queue && row.op == Op::copy) keys.insert(keys.end(), {"rows", "pitch", "from_pitch", "engine"});
  if (owner == Owner::queue && (can_be_skipped(row.op) || row.op == Op::callback)) keys.emplace_back("in");
  if (owner == Owner::queue && can_be_skipped(row.op)) keys.emplace_back("enabled");
  if (owner == Owner::kernel && row.op == Op::load) keys.emplace_back("indirect");
  if (owner == Owner::queue || owner == Owner::batch) keys.emplace_back("hsa");
  const bool takes_availability = row.takes == Takes::cell || row.op == Op::fence;
  if (is_on_device && takes_availability) keys.emplace_back("vulkan");
  if (owner == Owner::thread && row.takes == Takes::cell) keys.emplace_back("proxy");
  if (is_on_device && row.takes == Takes::cell) keys.emplace_back("address_depends_on");
  if (is_on_device && has_access_forms(row.op)) keys.emplace_back("volatile");
  if (is_on_device && has_access_forms(row.op) && !polls(row.op)) keys.emplace_back("non_temporal");
  if (is_on_device && (row.op == Op::load || row.op == Op::store)) keys.emplace_back("scalar");
  if (is_on_device && EnumSet{Op::rmw, Op::load, Op::store, Op::write}.has(row.op)) keys.emplace_back("cuda");
  if (owner == Owner::kernel && (row.op == Op::fence || row.op == Op::proxy_fence)) keys.emplace_back("every_thread");
  if (owner == Owner::kernel && row.op != Op::join) keys.emplace_back("block");
  const bool is_only_on_device = row.owners.has(Owner::thread) && !row.owners.has(Owner::host);
  if (is_only_on_device || (owner == Owner::thread && row.op == Op::copy)) {
    keys.insert(keys.end(), {"op", "apis"});
  } else {
    keys.insert(keys.end(), {"op", "repeat", "apis", "update"});
  }
  return keys;
}

}  // namespace

std::string_view owner_name(Owner owner) {
  constexpr std::array names{"queue", "batch", "kernel", "thread", "host", "callback"};
  return names.at(static_cast<std::size_t>(owner));
}

std::vector<Op> ops_of(Owner owner) {
  std::vector<Op> ops;
  for (const OpRow& row : op_table) {
    if (row.owners.has(owner)) ops.push_back(row.op);
  }
  return ops;
}

const std::vector<std::string_view>& keys_of(Op op, Owner owner) {
  static const auto all = [] {
    std::map<std::pair<Op, Owner>, std::vector<std::string_view>> keys;
    for (const OpRow& row : op_table) {
      for (const Owner each : row.owners.list()) keys[{row.op, each}] = list_keys(row, each);
    }
    return keys;
  }();
  return all.at({op, owner});
}

std::string_view location_key(Op op) { return std::ranges::count(row_of(op).keys, "to") > 0 ? "to" : "at"; }

}  // namespace fenceline
