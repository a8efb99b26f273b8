#include "edits/form_slots.hpp"

#include <algorithm>
#include <set>

#include "edits/scalars.hpp"
#include "edits/spins.hpp"
#include "edits/thread_groups.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/placements.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

using Grant = FormSpace::Grant;
using Slot = FormSpace::Slot;

bool accesses_a_cell(const Step& step) {
  constexpr EnumSet ops{Op::store, Op::load, Op::rmw, Op::await};
  return ops.has(step.op) && !step.is_indirect;
}

class SlotFinder {
 public:
  SlotFinder(const Case& source, std::span<const JudgedApi> apis)
      : case_(source), apis_(apis), scopes_(useful_scopes()) {}

  std::vector<Slot> find() && {
    const std::vector<Placed> steps = placed_steps(case_);
    for (const Placed& placed : steps) {
      const bool has_two_states =
          !placed.step.updated.empty() || (placed.parent != nullptr && !placed.parent->updated.empty());
      if (has_two_states || placed.step.continues_vector) continue;
      if (!placed.is_queued) add_fence_before(placed);
      if (placed.step.op == Op::control_barrier && placed.parent == nullptr) {
        add_control_barrier(placed);
      } else {
        add_step(placed);
      }
    }
    return std::move(slots_);
  }

 private:
  bool on_all(const auto& predicate) const {
    return std::ranges::all_of(apis_, [&](const JudgedApi& each) { return predicate(each.api); });
  }

  // Each includes some thread that the next narrower one does not, or is as wide as a device.
  [[nodiscard]] std::set<Scope> useful_scopes() const {
    const bool has_no_warp_scope = on_all(
        [](const ApiDescriptor& api) { return api.kernels.run_on_host || api.kernels.narrowest_scope > Scope::warp; });
    const std::vector<ThreadPlacement> placements = placements_of(case_);
    std::set<Scope> scopes{Scope::device, Scope::system};
    for (std::size_t one = 0; one < placements.size(); ++one) {
      if (case_.agents[one].on == AgentKind::queue) scopes.insert(Scope::block);
      for (std::size_t other = 0; other < one; ++other) {
        if (case_.agents[one].on != AgentKind::thread || case_.agents[other].on != AgentKind::thread) continue;
        scopes.insert(
            std::max(common_scope(placements[one], placements[other]), has_no_warp_scope ? Scope::block : Scope::warp));
      }
    }
    for_each_step(case_, [&](const Step& step) {
      if (step.cluster_size > 1) scopes.insert(Scope::cluster);
    });
    return scopes;
  }

  [[nodiscard]] bool is_on_a_gpu(const Placed& placed) const {
    if (on_all([](const ApiDescriptor& api) { return api.kernels.run_on_host; })) return false;
    return is_in_a_thread_or_a_kernel(case_, placed);
  }

  // A CPU has one scope.
  [[nodiscard]] std::vector<Scope> scopes_from(Scope least, Scope written, const Placed& placed) const {
    if (!is_on_a_gpu(placed)) return {written};
    std::set<Scope> scopes(scopes_.lower_bound(least), scopes_.end());
    if (placed.parent != nullptr && placed.parent->cluster_size == 1) scopes.erase(Scope::cluster);
    scopes.insert(written);
    return {scopes.begin(), scopes.end()};
  }

  // Only an outcome over values can need it. Where it makes an access a fence and an access, the fence itself is the
  // better advice, as it is in a fix.
  [[nodiscard]] bool may_be_seq_cst(const Step& step, const Placed& placed) const {
    if (step.order == Order::seq_cst) return true;
    if (case_.exists.kind != Condition::Kind::expression) return false;
    return !is_on_a_gpu(placed) || on_all([&](const ApiDescriptor& api) {
      return api.kernels.seq_cst == SeqCst::native ||
             (api.kernels.seq_cst == SeqCst::fence_then_access && step.op == Op::fence);
    });
  }

  void grant_orders(Slot& slot, const Placed& placed) const {
    const Step& step = slot.written;
    const EnumSet<Order> orders = row_of(step.op).orders;
    if (orders.has(Order::acquire) && !step.options.is_reduction) slot.grants.push_back(Grant::acquire);
    if (orders.has(Order::release)) slot.grants.push_back(Grant::release);
    if (orders.has(Order::seq_cst) && !step.options.is_reduction && may_be_seq_cst(step, placed))
      slot.grants.push_back(Grant::seq_cst);
  }

  // A flag that is not flushed or invalidated might never arrive. And a thread must not end while its copies use shared
  // memory: the harness sees to that, but the code that a form advises has only its own last wait.
  [[nodiscard]] bool may_be_dropped(const Placed& placed) const {
    const Step& step = placed.step;
    const auto waits_for_the_same = [&](const Step& later) {
      return later.op == step.op && later.async == step.async && later.block == step.block;
    };
    if (step.op == Op::wait_group)
      return std::ranges::any_of(std::span(list_at(case_, placed.at)).subspan(index_in_list(placed.at) + 1),
                                 waits_for_the_same);
    // Without any other, the kernel would have a block barrier wherever it matters.
    if (step.op == Op::control_barrier) return step.is_cluster_barrier();
    constexpr EnumSet ops{Op::barrier,        Op::wait_value,    Op::wait,           Op::await,
                          Op::sync,           Op::proxy_fence,   Op::await_previous, Op::device_available,
                          Op::device_visible, Op::mbarrier_wait, Op::block_barrier};
    const bool controls_a_cache = step.op == Op::flush || step.op == Op::invalidate;
    return ops.has(step.op) || (controls_a_cache && case_.memory[step.location].is_payload);
  }

  void add_step(const Placed& placed) {
    const Step& step = placed.step;
    Slot slot{.written = step, .positions = {placed.at}, .where = placed.path, .scopes = {step.scope}};
    const std::size_t elements = vector_length(list_at(case_, placed.at), index_in_list(placed.at));
    if (elements > 1 && !on_all([](const ApiDescriptor& api) { return api.kernels.has_atomic_vectors; })) return;
    while (slot.positions.size() < elements) slot.positions.push_back(position_after(slot.positions.back()));
    slot.may_stay_volatile = std::ranges::all_of(
        apis_, [](const JudgedApi& each) { return each.rules.down_to(Standing::promised).has(Rule::volatile_access); });
    if (may_be_dropped(placed)) slot.grants.push_back(Grant::presence);
    if (step.op == Op::wait_group && step.async == AsyncCopy::bulk) slot.grants.push_back(Grant::completion);
    if ((accesses_a_cell(step) && step.order != Order::plain) || step.op == Op::fence) {
      grant_orders(slot, placed);
      // With less scope than its cell's users have, a flag might never reach the one who polls it.
      slot.scopes =
          scopes_from(step.op == Op::fence ? Scope::warp : scope_of_users(case_, step.location), step.scope, placed);
      if (elements > 1) std::erase(slot.grants, Grant::seq_cst);
      if (takes_two_wide_cells(case_, placed) &&
          on_all([](const ApiDescriptor& api) { return api.kernels.has_scalar_128; }))
        slot.grants.push_back(Grant::scalar);
    } else if (uses_mbarrier(step.op) && step.async != AsyncCopy::non_bulk) {
      grant_orders(slot, placed);
      slot.scopes = row_of(step.op).scopes.list();
      const bool has_no_cluster = placed.parent != nullptr && placed.parent->cluster_size == 1;
      if (has_no_cluster || (step.scope == Scope::cluster && scope_of_users(case_, step.location) == Scope::cluster))
        slot.scopes = {step.scope};
    } else if (step.op == Op::join) {
      slot.scopes = is_on_a_gpu(placed)
                        ? row_of(step.op).scopes.list()
                        : std::vector{Scope::none, step.scope == Scope::none ? Scope::system : step.scope};
    } else if (step.op == Op::barrier && !step.options.masks) {
      slot.scopes = row_of(step.op).scopes.list();
    }
    if (!slot.grants.empty() || slot.scopes.size() > 1) slots_.push_back(std::move(slot));
  }

  void add_control_barrier(const Placed& placed) {
    std::vector<Position> arrivals = arrivals_with(case_, placed.at);
    std::erase_if(arrivals, [&](const Position& at) { return !taken_arrivals_.emplace(at.agent, at.top).second; });
    if (arrivals.empty()) return;
    Slot slot{.written = placed.step,
              .positions = arrivals,
              .where = paths_text(case_, arrivals),
              .grants = {Grant::presence}};
    for (const Position& at : arrivals) {
      const Step& arrival = case_.agents[at.agent].steps[at.top];
      slot.written.order = combined(slot.written.order, arrival.order);
      slot.written.scope = std::max(slot.written.scope, arrival.scope);
    }
    if (!on_all([&](const ApiDescriptor& api) { return orders_memory_anyway(placed.step, api); }))
      grant_orders(slot, placed);
    slot.scopes = scopes_from(placed.step.among, slot.written.scope, placed);
    if (is_on_a_gpu(placed) && slot.scopes.front() > placed.step.among)
      slot.scopes.insert(slot.scopes.begin(), placed.step.among);
    slots_.push_back(std::move(slot));
  }

  // A fence does most just before a write of a cell, or just after a read of one or the loop around that. Only seq_cst
  // also orders a write before a read. Beside a fence that is there, that one changes instead.
  void add_fence_before(const Placed& placed) {
    const std::vector<Step>& list =
        placed.parent == nullptr ? case_.agents[placed.at.agent].steps : placed.parent->steps;
    const Step& next = placed.step;
    if (&next == list.data()) return;
    const Step& previous = *(&next - 1);
    const bool follows_an_access = accesses_a_cell(previous) || previous.op == Op::until;
    const bool precedes_a_write = accesses_a_cell(next) && writes(next.op) && next.order != Order::plain;
    if (ends_a_list(next.op)) return;
    // Where a kernel's blocks have roles, the two steps may be of different blocks.
    std::set<std::uint32_t> blocks;
    if (follows_an_access) blocks.insert(previous.block);
    if (precedes_a_write) blocks.insert(next.block);
    for (const Step* neighbour : {&previous, &next}) {
      if (neighbour->op == Op::fence && !neighbour->by_every_thread) blocks.erase(neighbour->block);
    }
    for (const std::uint32_t block : blocks) {
      Slot slot{.written = {{.op = Op::fence, .block = block}},
                .positions = {placed.at},
                .where = "before " + placed.path,
                .is_new = true};
      grant_orders(slot, placed);
      slot.scopes = scopes_from(Scope::warp, Scope::system, placed);
      slots_.push_back(std::move(slot));
    }
  }

  const Case& case_;
  std::span<const JudgedApi> apis_;
  std::set<Scope> scopes_;
  std::set<std::pair<std::size_t, std::size_t>> taken_arrivals_;  // by agent and step
  std::vector<Slot> slots_;
};

}  // namespace

std::vector<Slot> slots_of(const Case& source, std::span<const JudgedApi> apis) {
  return SlotFinder(source, apis).find();
}

}  // namespace fenceline
