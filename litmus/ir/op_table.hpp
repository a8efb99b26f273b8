// One row for each op: where it may stand, which keys it takes, and what it does to its location. The reader, the
// writer and the analyses all go by this table.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "litmus/ir/vocabulary.hpp"
#include "support/enum_set.hpp"

namespace fenceline {

// The kind of list that a step stands in.
enum class Owner { queue, batch, kernel, thread, host, callback };

// The sort of location that an op takes.
enum class Takes { nothing, cell, payload, cell_or_payload, mbarrier };

// What an op does to that location. A poll reads it until it has the value that is waited for.
enum class Effect { none, reads, polls, writes };

struct OpRow {
  Op op;
  std::string_view name;
  EnumSet<Owner> owners;
  std::array<std::string_view, 8> keys;  // its own JSON keys; litmus/syntax/grammar.cpp adds those that ops share
  Takes takes = Takes::nothing;
  Effect effect = Effect::none;
  EnumSet<Order> orders = {Order::relaxed};
  EnumSet<Scope> scopes = {Scope::warp, Scope::block, Scope::device, Scope::system};
  bool is_collective = false;  // every thread of a kernel runs it
};

inline constexpr auto op_table = [] {
  using enum Order;
  using enum Takes;
  constexpr EnumSet queue{Owner::queue};
  constexpr EnumSet queue_or_batch{Owner::queue, Owner::batch};
  constexpr EnumSet any_thread{Owner::kernel, Owner::thread, Owner::host, Owner::callback};
  constexpr EnumSet kernel{Owner::kernel};
  constexpr EnumSet thread{Owner::thread};
  constexpr EnumSet kernel_or_thread{Owner::kernel, Owner::thread};
  constexpr EnumSet host{Owner::host};
  constexpr Effect reads = Effect::reads, polls = Effect::polls, writes = Effect::writes;
  // clang-format off
  return std::to_array<OpRow>({
      {Op::kernel, "kernel", queue, {"steps", "blocks", "threads", "cluster_size", "overlap"}},
      {Op::copy, "copy", {Owner::queue, Owner::kernel, Owner::thread, Owner::host},
       {"from", "to", "offset", "bytes", "tag", "expect"}, cell_or_payload, writes, {plain}},
      {Op::fill, "fill", queue, {"to", "value", "element_bytes", "offset", "bytes", "rows", "pitch", "tag"},
       cell_or_payload, writes, {plain}},
      {.op = Op::barrier, .name = "barrier", .owners = queue_or_batch, .keys = {"scope", "at", "offset", "bytes", "vulkan"},
       .takes = cell_or_payload, .scopes = {Scope::none, Scope::device, Scope::system}},
      {Op::write_value, "write_value", queue_or_batch, {"to", "value", "vulkan", "cuda"}, cell, writes},
      {Op::wait_value, "wait_value", queue_or_batch, {"at", "value", "compare"}, cell, polls},
      {Op::batch, "batch", queue, {"steps"}},
      {Op::record, "record", queue, {"event", "timing", "vulkan"}},
      {Op::wait, "wait", queue, {"event", "vulkan"}},
      {Op::callback, "callback", queue, {"steps"}},
      {Op::alloc, "alloc", queue, {"at"}, payload},
      {Op::free, "free", queue, {"at"}, payload},
      {Op::write, "write", any_thread, {"to", "offset", "bytes", "tag", "order"}, payload, writes, {plain}},
      {Op::check, "check", any_thread, {"at", "offset", "bytes", "rows", "pitch", "expect", "order", "cuda"}, payload,
       reads, {plain}},
      {Op::store, "store", any_thread, {"to", "value", "order", "scope"}, cell, writes,
       {plain, relaxed, release, seq_cst}},
      {Op::load, "load", any_thread, {"at", "into", "order", "scope"}, cell, reads, {plain, relaxed, acquire, seq_cst}},
      {Op::rmw, "rmw", any_thread, {"at", "kind", "value", "expected", "into", "order", "scope"}, cell, writes,
       {relaxed, acquire, release, acq_rel, seq_cst}},
      // Never plain: a compiler may hoist a plain load out of the loop.
      {Op::await, "await", any_thread, {"at", "value", "compare", "order", "scope"}, cell, polls,
       {relaxed, acquire, seq_cst}},
      {.op = Op::fence, .name = "fence", .owners = any_thread, .keys = {"order", "scope"},
       .orders = {acquire, release, acq_rel, seq_cst}},
      {.op = Op::delay, .name = "delay", .owners = any_thread, .keys = {"ns"}, .is_collective = true},
      {.op = Op::join, .name = "join", .owners = kernel, .keys = {"fence"}, .orders = {acq_rel},
       .scopes = {Scope::none, Scope::block, Scope::device, Scope::system}, .is_collective = true},
      {.op = Op::trigger, .name = "trigger", .owners = kernel, .is_collective = true},
      {.op = Op::await_previous, .name = "await_previous", .owners = kernel, .is_collective = true},
      {Op::set_condition, "set_condition", kernel, {"value"}},
      {.op = Op::block_barrier, .name = "block_barrier", .owners = kernel, .is_collective = true},
      {Op::compute, "compute", kernel_or_thread, {"into", "value", "kind", "operand", "width"}},
      {Op::branch, "if", kernel_or_thread, {"when", "steps", "else"}},
      // The reader makes the three without an owner from the lists of an "if" and a "loop".
      {Op::otherwise, "else", {}},
      {Op::end_branch, "end", {}},
      {Op::loop, "loop", kernel_or_thread, {"steps", "until"}},
      {Op::until, "until", {}},
      {.op = Op::control_barrier, .name = "control_barrier", .owners = kernel_or_thread,
       .keys = {"among", "id", "wait", "quorum", "order", "scope", "vulkan"},
       .orders = {relaxed, acquire, release, acq_rel}, .is_collective = true},
      {Op::proxy_fence, "proxy_fence", kernel_or_thread, {"proxy", "space"}},
      {Op::device_available, "device_available", thread},
      {Op::device_visible, "device_visible", thread},
      {Op::wait_group, "wait_group", kernel_or_thread, {"async", "pending", "read"}},
      {Op::mbarrier_arrive, "mbarrier_arrive", kernel_or_thread, {"at", "phase", "async", "order", "scope"},
       mbarrier, Effect::none, {relaxed, release}, {Scope::block, Scope::cluster}},
      {Op::mbarrier_wait, "mbarrier_wait", kernel_or_thread, {"at", "phase", "order", "scope"}, mbarrier,
       Effect::none, {relaxed, acquire}, {Scope::block, Scope::cluster}},
      {Op::sync, "sync", host, {"queue", "event", "poll"}},
      {Op::submit, "submit", host, {"queue", "count"}},
      {Op::flush, "flush", host, {"at", "offset", "bytes"}, cell_or_payload},
      {Op::invalidate, "invalidate", host, {"at", "offset", "bytes"}, cell_or_payload},
  });
  // clang-format on
}();

constexpr const OpRow& row_of(Op op) { return op_table.at(static_cast<std::size_t>(op)); }
static_assert(std::ranges::all_of(op_table, [](const OpRow& row) { return &row_of(row.op) == &row; }),
              "the rows are in the order of Op");

// Whether the op changes its `location`.
constexpr bool writes(Op op) { return row_of(op).effect == Effect::writes; }

// Whether the op waits for a value at its `location`.
constexpr bool polls(Op op) { return row_of(op).effect == Effect::polls; }

// Whether the op begins or ends the life of its `location`.
constexpr bool calls_allocator(Op op) { return op == Op::alloc || op == Op::free; }

// Whether the op opens, divides or closes an "if" or a "loop".
constexpr bool is_control_flow(Op op) { return op >= Op::branch && op <= Op::until; }

// Whether a spin with a time limit ends at the op: an `await`, the `until` that closes a loop, or an mbarrier's wait.
constexpr bool ends_a_spin(Op op) { return op == Op::await || op == Op::until || op == Op::mbarrier_wait; }

// Whether the op does nothing but compute or test registers.
constexpr bool uses_only_registers(Op op) { return op == Op::compute || is_control_flow(op); }

// Whether the op is one that real code writes as a load or a store, and so can be volatile or carry a cache hint.
constexpr bool has_access_forms(Op op) { return EnumSet{Op::load, Op::store, Op::await, Op::write, Op::check}.has(op); }

constexpr bool uses_mbarrier(Op op) { return row_of(op).takes == Takes::mbarrier; }

// Whether a graph's node of this op can be disabled, or be in the body of a conditional node.
constexpr bool can_be_skipped(Op op) { return op == Op::kernel || op == Op::copy || op == Op::fill; }

// The order of a step that names none.
constexpr Order default_order(Op op) {
  const EnumSet<Order> orders = row_of(op).orders;
  if (op == Op::control_barrier) return Order::acq_rel;
  if (uses_mbarrier(op)) return op == Op::mbarrier_wait ? Order::acquire : Order::release;
  if (orders.has(Order::relaxed)) return Order::relaxed;
  return orders.has(Order::plain) ? Order::plain : Order::acq_rel;
}

// The JSON key of the op's scope.
constexpr std::string_view scope_key(Op op) { return op == Op::join ? "fence" : "scope"; }

constexpr Owner owner_of(AgentKind agent) {
  if (agent == AgentKind::queue) return Owner::queue;
  return agent == AgentKind::host ? Owner::host : Owner::thread;
}

// Of the steps inside a kernel, a batch or a callback.
constexpr Owner owner_of(Op container) {
  if (container == Op::batch) return Owner::batch;
  return container == Op::callback ? Owner::callback : Owner::kernel;
}

}  // namespace fenceline
