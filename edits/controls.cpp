#include "edits/controls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "edits/block_controls.hpp"
#include "edits/cpu_order.hpp"
#include "edits/cuts.hpp"
#include "edits/edit.hpp"
#include "edits/removal.hpp"
#include "edits/scalars.hpp"
#include "edits/split_rmws.hpp"
#include "edits/thread_groups.hpp"
#include "edits/wait_inputs.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/loops.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/ir/step_order.hpp"

namespace fenceline {
namespace {

constexpr std::size_t most_tries = 32;
constexpr std::size_t most_cuts = 3;
constexpr std::size_t most_steps_to_weaken = 256;  // judging each weakening of a larger case would eat the run's time

bool waits_on_device(const StepSite& site) {
  return site->op == Op::wait_value ||
         (site->op == Op::await && site.parent != nullptr && site.parent->op == Op::kernel);
}

// With less order, the kernel might take a path that lacks the step.
bool is_in_a_kernels_branch(const StepSite& site, const StepSites& sites) {
  return site.parent != nullptr && nesting_of(site.parent->steps)[index_in_parent(sites, site)] > 0;
}

// Whether the wait ends in whichever order its cell's writes land. A counted cell only counts up.
bool ends_in_any_order(const StepSite& wait, const StepSites& sites, const Plan& plan) {
  if (plan.memory[wait->location].is_counted()) return true;
  if (wait->value.kind == Value::Kind::reg) return false;
  return std::ranges::all_of(sites, [&](const StepSite& site) {
    if (!writes(site->op) || site->location != wait->location) return true;
    if (site->op == Op::copy || site->value.kind == Value::Kind::reg) return false;
    if (is_in_a_kernels_branch(site, sites)) return false;
    if (site->op == Op::rmw) return site->rmw == RmwKind::add && wait->compare == Compare::geq;
    return site->value.kind == wait->value.kind &&
           satisfies(site->value.number, wait->compare, wait->value.number, wait->bytes);
  });
}

// Whether a kernel's loop loads until one register passes a test, and a value that fails it may be the cell's last.
// An rmw is not counted, since those of a lock or a counter depend on what they find, and not on an order.
bool may_poll_for_ever(const StepSite& kernel, const Loop& loop, const StepSites& sites) {
  const Expression& until = kernel->steps[loop.until].condition;
  const std::vector<std::size_t> tested = observables_in(until);
  if (loop.kind != Loop::Kind::wait || tested.size() != 1) return false;
  const auto leaves_it_polling = [&](const StepSite& write) {
    return write->op == Op::copy || write->value.kind != Value::Kind::number || is_in_a_kernels_branch(write, sites) ||
           !holds(until, std::vector(tested.front() + 1, write->value.number));
  };
  return std::ranges::any_of(std::span(kernel->steps).subspan(loop.begin, loop.until - loop.begin),
                             [&](const Step& load) {
                               return load.op == Op::load && load.into == tested.front() &&
                                      std::ranges::any_of(sites, [&](const StepSite& site) {
                                        return writes(site->op) && site->op != Op::rmw &&
                                               site->location == load.location && leaves_it_polling(site);
                                      });
                             });
}

bool may_hang_if_weakened(const Case& source, const Plan& plan) {
  if (source.exists.kind == Condition::Kind::timeout) return true;
  return std::ranges::any_of(sites_by_phase(source), [&](const StepSites& sites) {
    return std::ranges::any_of(sites, [&](const StepSite& site) {
      for (const Loop& loop : loops_in(site->steps)) {
        if (may_poll_for_ever(site, loop, sites)) return true;
      }
      const bool is_threads = site->op == Op::await && source.agents[site.agent].on == AgentKind::thread;
      return (waits_on_device(site) || is_threads) && !ends_in_any_order(site, sites, plan);
    });
  });
}

void relax(Step& step) {
  if (step.order <= Order::relaxed) return;
  step.order = Order::relaxed;
  step.options.available.reset();
  step.options.visible.reset();
  step.options.semantics.reset();
}

bool is_retried_on(const std::vector<Step>& steps, std::size_t cell) {
  const auto retries_on_it = [&](const Loop& loop) {
    return loop.kind == Loop::Kind::retry && steps[loop.until - 1].location == cell;
  };
  return std::ranges::any_of(loops_in(steps), retries_on_it) ||
         std::ranges::any_of(steps, [&](const Step& step) { return is_retried_on(step.steps, cell); });
}

// It keeps the fences, and the order of a kernel's join.
Edit relaxing_every_access(const Case& source) {
  Edit edit{.text = R"(set "order": "relaxed" on every access)"};
  for (const Placed& placed : placed_steps(source)) {
    const bool is_kept = placed.step.op == Op::fence || placed.step.op == Op::join;
    if (!is_kept && placed.step.order > Order::relaxed) edit.changes.push_back({.at = placed.at, .modify = relax});
  }
  return edit;
}

// Whether the outcome is still forbidden with no fence, and no order on any access.
bool needs_no_memory_order(const Case& source, const ApiDescriptor& api, const Rulebook& rules) {
  Edit edit;
  for (const Placed& placed : placed_steps(source)) {
    if (placed.step.op == Op::fence) {
      edit.changes.push_back({Change::Kind::remove, placed.at});
    } else if (placed.step.op != Op::join && placed.step.op != Op::control_barrier) {
      edit.changes.push_back({.at = placed.at, .modify = relax});
    }
  }
  const Edit* only = &edit;
  const std::optional<Edited> edited = apply_edits(source, {&only, 1}, api);
  return edited && derive_contract(edited->plan, rules) == Contract::forbidden;
}

// Lists the ways to weaken a case. Weakening the producer gets the lowest rank and is tried first, since hardware often
// gives a consumer's acquire for free.
class Weakener {
 public:
  Weakener(const Case& source, const Plan& plan, const Rulebook& rules)
      : case_(source), plan_(plan), rules_(rules), is_wait_input_(find_wait_inputs(source)) {}

  std::vector<Edit> list() && {
    for (const Placed& placed : placed_steps(case_)) {
      if (placed.step.continues_vector) continue;
      if (placed.step.is_scalar) make_vectors(placed);
      lower_order(placed);
      shorten_wait(placed);
      lower_scope(placed);
      lower_header(placed);
      empty_access_masks(placed);
      unfence_write(placed);
      if (is_in_a_thread_or_a_kernel(case_, placed)) loosen_access(placed);
      if (placed.step.op == Op::control_barrier) remove_barrier(placed);
      if (placed.step.op == Op::control_barrier && placed.parent != nullptr) narrow_barrier(placed);
    }
    return std::move(edits_);
  }

 private:
  [[nodiscard]] bool on_host(const Placed& placed) const {
    return !placed.is_queued && !on_thread(placed) && (placed.parent == nullptr || placed.parent->op == Op::callback);
  }
  [[nodiscard]] bool on_thread(const Placed& placed) const {
    return case_.agents[placed.at.agent].on == AgentKind::thread;
  }

  void make_vectors(const Placed& placed) {
    if (std::optional<Edit> edit = toggling_scalar(case_, placed)) edits_.push_back(std::move(*edit));
  }

  void lower_order(const Placed& placed) {
    const Op op = placed.step.op;
    const int rank = (op == Op::load || op == Op::await ? 2 : 0) + (on_host(placed) ? 4 : 0);
    constexpr EnumSet removable{Op::fence, Op::flush, Op::invalidate, Op::proxy_fence, Op::block_barrier};
    if (removable.has(op)) {
      // A flag that is not flushed might never arrive.
      if (placed.step.location != no_index && !case_.memory[placed.step.location].is_payload) return;
      edits_.push_back(
          {fmt::format("remove the {} at {}", name_of(op), placed.path), rank, {{Change::Kind::remove, placed.at}}});
    } else if (op != Op::join && placed.step.order > Order::relaxed) {
      Edit edit = setting(placed, "order", "relaxed", rank, relax);
      if (op != Op::control_barrier || extend_to_alike_arrivals(edit, case_)) edits_.push_back(std::move(edit));
    }
  }

  // Safe, since a thread still waits for all its copies after its last step. An edit that lets an mbarrier's
  // phases run into each other is not valid, and so is dropped.
  void shorten_wait(const Placed& placed) {
    const Step& step = placed.step;
    if (step.op != Op::wait_group && step.op != Op::mbarrier_wait) return;
    edits_.push_back(
        {fmt::format("remove the {} at {}", name_of(step.op), placed.path), 1, {{Change::Kind::remove, placed.at}}});
    if (step.async == AsyncCopy::bulk && !step.waits_for_read) {
      edits_.push_back(modifying(placed, fmt::format(R"(set "read": true on {})", placed.path), 1,
                                 [](Step& wait) { wait.waits_for_read = true; }));
    }
  }

  // Narrows the scope of a fence, a join or a barrier. An access keeps its scope: with less, a flag may stay in a
  // cache, and whoever polls it would spin.
  void lower_scope(const Placed& placed) {
    const Op op = placed.step.op;
    if ((op != Op::barrier && op != Op::join && op != Op::fence) || on_host(placed)) return;
    for (const Scope scope : row_of(op).scopes.list()) {
      if (scope >= placed.step.scope || scope == Scope::warp) continue;
      edits_.push_back(setting(placed, scope_key(op), name_of(scope), scope == Scope::none ? 0 : 1,
                               [=](Step& step) { step.scope = std::min(step.scope, scope); }));
    }
  }

  // From all threads at once, since one that kept it would wait for ever or for nobody.
  void remove_barrier(const Placed& placed) {
    const std::vector<Position> arrivals = arrivals_with(case_, placed.at);
    if (arrivals.front() != placed.at) return;
    Edit edit{fmt::format("remove the control barrier at {} from every thread", placed.path), 0};
    for (const Position& at : arrivals) edit.changes.push_back({Change::Kind::remove, at});
    edits_.push_back(std::move(edit));
  }

  // Removing a kernel's barrier may only bring back the block barrier that it stands in for.
  void narrow_barrier(const Placed& placed) {
    if (placed.step.among != Scope::block) return;
    edits_.push_back(modifying(placed, fmt::format("make {} a barrier of each warp", placed.path), 1, [](Step& step) {
      step.among = step.scope = Scope::warp;
      step.value.number = 0;
      step.waits = true;
    }));
  }

  // Makes an atomic access plain, narrows its scope, or splits an rmw. These are the only controls for a case that
  // rests on coherence or atomicity alone. A cell that a wait depends on is left alone.
  void loosen_access(const Placed& placed) {
    const Step& step = placed.step;
    if (step.op != Op::load && step.op != Op::store && step.op != Op::rmw) return;
    if (step.is_indirect || is_wait_input_[step.location]) return;

    if (step.op == Op::rmw) split_rmw(placed);
    // A retry is sure to end only while its cell is coherent.
    if (std::ranges::any_of(case_.agents,
                            [&](const Agent& agent) { return is_retried_on(agent.steps, step.location); }))
      return;
    if (step.op != Op::rmw && step.order == Order::relaxed) {
      edits_.push_back(setting(placed, "order", "plain", 5, [](Step& access) { access.order = Order::plain; }));
    }
    if (step.order != Order::plain && step.scope > Scope::block) {
      edits_.push_back(setting(placed, "scope", "block", 6, [](Step& access) { access.scope = Scope::block; }));
    }
  }

  // Mere interleaving makes a split rmw hit. That would say nothing of a case whose outcome also takes an order.
  void split_rmw(const Placed& placed) {
    std::optional<Edit> edit = splitting_into_constants(case_, placed);
    if (!edit) {
      if (!needs_no_order_) needs_no_order_ = needs_no_memory_order(case_, *plan_.api, rules_);
      if (*needs_no_order_) edit = splitting_by_computation(case_, placed);
    }
    if (edit) edits_.push_back(std::move(*edit));
  }

  void empty_access_masks(const Placed& placed) {
    if (!plan_.api->queues.has_barrier_masks || !placed.step.options.masks) return;
    for (const BarrierSideKeys& keys : barrier_sides) {
      edits_.push_back(
          modifying(placed, fmt::format(R"(remove "{}" from {})", keys.accesses, placed.path), 0, [=](Step& step) {
            if (step.options.masks) ((*step.options.masks).*keys.side).accesses = {};
          }));
    }
  }

  void lower_header(const Placed& placed) {
    const std::optional<PacketHeader> header = header_of(placed, plan_);
    if (!header) return;
    for (const Scope scope : {Scope::none, Scope::device}) {
      if (header->release > scope) edits_.push_back(setting_header(placed, true, scope, scope == Scope::none ? 2 : 1));
      // A dispatch finds its own arguments through its acquire, and must not be left with stale pointers.
      const bool is_dispatch = placed.step.op == Op::kernel || placed.step.op == Op::copy || placed.step.op == Op::fill;
      if (header->acquire > scope && !is_dispatch) edits_.push_back(setting_header(placed, false, scope, 3));
    }
  }

  // Drivers refuse a stream write without its fence, so the same write is made by a relaxed store.
  void unfence_write(const Placed& placed) {
    if (placed.step.op != Op::write_value || placed.parent != nullptr || plan_.api->queues.has_signal_objects) return;
    bool is_awaited_on_device = false;
    for (const StepSites& sites : sites_by_phase(case_)) {
      is_awaited_on_device |= std::ranges::any_of(
          sites, [&](const StepSite& site) { return waits_on_device(site) && site->location == placed.step.location; });
    }
    // A waiting stream may keep a kernel from running.
    if (!is_awaited_on_device) edits_.push_back(storing_by_kernel(placed, Order::relaxed, 1));
  }

  const Case& case_;
  const Plan& plan_;
  const Rulebook& rules_;
  std::vector<bool> is_wait_input_;     // by location
  std::optional<bool> needs_no_order_;  // judged when first asked for
  std::vector<Edit> edits_;
};

// Adds a control with every step relaxed. It is for tests that two separate pairs order, as in load buffering, where
// weakening one step changes nothing.
void add_relaxed_twin(const Case& source, const ApiDescriptor& api, const Rulebook& rules,
                      std::vector<Control>& controls) {
  const Edit edit = relaxing_every_access(source);
  if (edit.changes.empty()) return;
  const Edit* only = &edit;
  std::optional<Edited> edited = apply_edits(source, {&only, 1}, api);
  if (!edited || !edited->plan.why_only_judged.empty()) return;
  const Contract contract = derive_contract(edited->plan, rules);
  if (contract == Contract::allowed || contract == Contract::unspecified) {
    controls.push_back({edit.text, std::move(edited->source), contract});
  }
}

// So cases that differ only in how they signal have one control, which runs once. No kernel, callback or queue may go,
// since the knobs of a control number those.
void erase_unawaited_signals(Case& source) {
  const auto numbered = [](const Case& counted) {
    std::size_t count = counted.agents.size();
    for_each_step(counted,
                  [&](const Step& step) { count += step.op == Op::kernel || step.op == Op::callback ? 1 : 0; });
    return count;
  };
  Case tidied = source;
  erase_unused(tidied);
  if (numbered(tidied) == numbered(source)) source = std::move(tidied);
}

void add_cuts(const Case& source, const Plan& plan, const std::vector<Cut>& cuts, const Rulebook& rules,
              std::vector<Control>& controls) {
  const bool a_kernel_waits = a_kernel_waits_for_others(plan);
  std::size_t found = 0;
  for (const Cut& cut : cuts | std::views::take(most_tries)) {
    Case edited = source;
    edited.expected.clear();
    if ((cut.changes_submission && a_kernel_waits) || !cut.apply(edited)) continue;
    erase_unawaited_signals(edited);
    const std::optional<Plan> its_plan = plan_if_valid(edited, *plan.api);
    if (!its_plan || ((cut.changes_submission || !may_wait_for_ever(plan)) && may_wait_for_ever(*its_plan))) continue;
    const Contract contract = derive_contract(*its_plan, rules);
    if (contract != Contract::allowed && contract != Contract::unspecified) continue;
    controls.push_back({cut.change, std::move(edited), contract, ControlKind::unordered});
    if (++found == most_cuts) return;
  }
}

// A hit on the twin shows that the harness would have seen a pool hand a block on too early.
void add_block_controls(const Case& source, const Plan& plan, const Rulebook& rules, std::vector<Control>& controls) {
  add_cuts(source, plan, cuts_before_frees(source), rules, controls);
  std::optional<UnpooledTwin> twin = unpooled_twin(source, plan);
  if (!twin || (may_wait_for_ever(twin->plan) && !may_wait_for_ever(plan))) return;
  const Contract contract = derive_contract(twin->plan, rules);
  if (contract == Contract::allowed || contract == Contract::unspecified)
    return controls.push_back({twin->change, std::move(twin->source), contract, ControlKind::unordered});
  const std::size_t first = controls.size();
  add_cuts(twin->source, twin->plan, cuts_of(twin->source, twin->plan), rules, controls);
  for (Control& control : controls | std::views::drop(first)) control.change = twin->change + "; " + control.change;
}

}  // namespace

std::vector<Control> derive_controls(const Case& source, const Plan& plan, const Rulebook& rules) {
  std::size_t steps = 0;
  for_each_step(source, [&](const Step&) { ++steps; });
  if (steps > most_steps_to_weaken || may_hang_if_weakened(source, plan)) return {};
  const std::vector<Edit> edits = Weakener(source, plan, rules).list();
  std::vector<const Edit*> ranked;
  ranked.reserve(edits.size());
  for (const Edit& edit : edits) ranked.push_back(&edit);
  std::ranges::sort(ranked, {}, [](const Edit* edit) { return std::pair(edit->rank, edit); });
  ranked.resize(std::min(ranked.size(), most_tries));

  std::vector<Control> controls;
  for (const Edit* edit : ranked) {
    std::optional<Edited> edited = apply_edits(source, {&edit, 1}, *plan.api);
    if (!edited || !edited->plan.why_only_judged.empty()) continue;
    const Contract contract = derive_contract(edited->plan, rules);
    if (contract == Contract::allowed || contract == Contract::unspecified) {
      controls.push_back({edit->text, std::move(edited->source), contract});
    }
  }
  if (controls.empty()) add_relaxed_twin(source, *plan.api, rules, controls);
  for (Control& control : controls)
    control.needs_a_weak_cpu = are_alike_under_total_store_order(source, control.source, *plan.api);
  if (plan.has_blocks()) {
    add_block_controls(source, plan, rules, controls);
  } else if (!plan.has_threads) {
    add_cuts(source, plan, cuts_of(source, plan), rules, controls);
  }
  return controls;
}

}  // namespace fenceline
