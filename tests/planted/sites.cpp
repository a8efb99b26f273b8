#include "tests/planted/sites.hpp"

#include <algorithm>

#include "litmus/ir/step_order.hpp"
#include "runners/common/plan_steps.hpp"
#include "tests/planted/alteration.hpp"
#include "tests/planted/safety.hpp"
#include "tests/planted/step_filter.hpp"

namespace fenceline::planted {
namespace {

bool is_wait(const PlannedStep& step) { return step.op == Op::wait || step.op == Op::wait_value; }

class SiteFinder {
 public:
  SiteFinder(const Fault& fault, const Plan& plan, bool is_software)
      : fault_(fault), plan_(plan), agents_(plan.phases.front().agents), is_software_(is_software) {}

  std::vector<Site> find() && {
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      for (std::size_t top = 0; top < agents_[agent].steps.size(); ++top) {
        if (!has_form(fault_.form, plan_, agents_[agent], at(agent, top))) continue;
        if (agents_[agent].on == AgentKind::host) visit_host_step(agent, top);
        if (agents_[agent].on == AgentKind::queue && is_selected_queue(agent)) visit_queued_step(agent, top);
      }
    }
    return std::move(sites_);
  }

 private:
  [[nodiscard]] const PlannedStep& at(std::size_t agent, std::size_t top) const { return agents_[agent].steps[top]; }
  [[nodiscard]] bool is_step(const PlannedStep& step) const { return selects(fault_.step, plan_, step); }
  [[nodiscard]] bool is_other(const PlannedStep& step) const { return selects(fault_.other, plan_, step); }
  [[nodiscard]] bool is_updated(std::size_t queue) const {
    return agents_[queue].graph != no_index && plan_.phases.size() > 1 && plan_.reuse.graphs && plan_.reuse.kernels;
  }

  [[nodiscard]] bool is_selected_queue(std::size_t queue) const {
    const PlannedAgent& agent = agents_[queue];
    return (fault_.submits == EnumSet<Submit>{} || fault_.submits.has(agent.submit)) &&
           fault_.queue.value_or(agent.kind) == agent.kind &&
           fault_.update_by.value_or(agent.update_by) == agent.update_by &&
           (fault_.when != When::after_update || is_updated(queue));
  }

  // The nearest step before `top` that is no barrier and no disabled node; no_index if there is none.
  [[nodiscard]] std::size_t before(std::size_t queue, std::size_t top) const {
    while (top > 0 && (at(queue, top - 1).op == Op::barrier || !at(queue, top - 1).is_enabled)) --top;
    return top == 0 ? no_index : top - 1;
  }

  // An event's record, or the write to a semaphore: it is no command that a barrier could order.
  [[nodiscard]] bool is_signal(const PlannedStep& step) const {
    return step.op == Op::record || (step.op == Op::write_value && plan_.memory[step.location].is_counted());
  }

  [[nodiscard]] bool can_move(std::size_t queue, std::size_t top) const {
    return at(queue, top).op != Op::barrier && at(queue, top).is_enabled && !calls_allocator(at(queue, top).op) &&
           std::ranges::all_of(plan_.phases, [&](const Phase& phase) {
             const std::vector<PlannedStep>& steps = phase.agents[queue].steps;
             return never_waits(plan_, steps[top]) && std::ranges::none_of(steps, &PlannedStep::overlap);
           });
  }

  void visit_queued_step(std::size_t queue, std::size_t top) {
    switch (fault_.defect) {
      case Defect::starts_early:
      case Defect::finishes_late:
        return unorder(queue, top);
      case Defect::wait_dropped:
        return drop_wait(queue, top);
      case Defect::wait_late:
        return pass_wait(queue, top);
      case Defect::from_null_stream_dropped:
        return unblock(queue, top, QueueKind::blocking, QueueKind::default_stream);
      case Defect::to_null_stream_dropped:
        return unblock(queue, top, QueueKind::default_stream, QueueKind::blocking);
      case Defect::other_host_ignored:
        return detach(queue, top);
      case Defect::update_ignored:
        return keep_stale(queue, top);
      case Defect::block_reused_early:
        return hand_block_on(queue, top);
      default:
        return alter(queue, top);
    }
  }

  void unorder(std::size_t queue, std::size_t top) {
    const std::size_t previous = before(queue, top);
    if (previous == no_index) return;
    const PlannedStep& earlier = at(queue, previous);
    const PlannedStep& later = at(queue, top);
    const bool is_early = fault_.defect == Defect::starts_early;
    if (!is_step(is_early ? later : earlier) || !is_other(is_early ? earlier : later)) return;
    if (!can_move(queue, previous) || !can_move(queue, top) || is_signal(earlier)) return;
    if ((!sites_.empty() && sites_.back().step == &earlier) || (is_signal(later) && needs_its_edges(plan_, queue)))
      return;

    const bool runs_on_one_thread = !plan_.api->queues.has_streams && agents_[queue].graph != no_index;
    Action action = is_early ? Action::divert_step : Action::divert_earlier;
    if (plan_.api->queues.has_command_buffers) {
      if (!is_signal(later) && previous + 1 == top) return;  // nothing orders the two as it is
      // A software device runs one command after the other, with or without barriers.
      action = is_signal(later) || is_software_ ? Action::move_ahead : Action::drop_barriers;
      // So does a GPU with many pairs of commands. And its queues take turns, so the side queue's step comes last.
      if (!is_software_ && agents_[queue].graph == no_index && !a_kernel_spins(plan_)) action = Action::divert_earlier;
    } else if (runs_on_one_thread || (is_early && later.op == Op::record)) {
      action = Action::move_ahead;
    } else if (a_kernel_spins(plan_)) {
      return;  // one stream more could share a hardware channel with the waiting kernel
    }
    sites_.push_back({action, queue, &later, &earlier});
  }

  void drop_wait(std::size_t queue, std::size_t top) {
    const std::vector<PlannedStep>& steps = agents_[queue].steps;
    if (!is_wait(steps[top]) || !is_step(steps[top]) || needs_its_edges(plan_, queue)) return;
    const auto ends_row = [](const PlannedStep& step) { return !is_wait(step) && step.op != Op::barrier; };
    const auto here = steps.begin() + static_cast<std::ptrdiff_t>(top);
    const auto next = std::find_if(here, steps.end(), ends_row);
    if (next == steps.end() || !is_other(*next)) return;
    const auto row_start = std::find_if(std::make_reverse_iterator(here), steps.rend(), ends_row).base();
    const auto waits_before = std::count_if(row_start, here, is_wait);
    if ((fault_.in_row == InRow::all_but_first && waits_before < 1) ||
        (fault_.in_row == InRow::all_but_two && waits_before < 2) ||
        (fault_.in_row == InRow::all_but_last && std::none_of(here + 1, next, is_wait)))
      return;
    sites_.push_back({Action::drop, queue, &steps[top]});
  }

  void pass_wait(std::size_t queue, std::size_t top) {
    const std::size_t previous = before(queue, top);
    if (previous == no_index || !is_wait(at(queue, previous)) || !is_step(at(queue, previous))) return;
    if (!is_other(at(queue, top)) || !can_move(queue, top) || needs_its_edges(plan_, queue)) return;
    sites_.push_back({Action::move_ahead, queue, &at(queue, top), &at(queue, previous)});
  }

  void unblock(std::size_t queue, std::size_t top, QueueKind own, QueueKind awaited) {
    if (top != 0 || agents_[queue].kind != own || !is_step(at(queue, top))) return;
    for (const OrderedStep& submitted : submission_order(plan_)) {
      if (submitted.agent == queue) return;
      if (agents_[submitted.agent].on == AgentKind::queue && agents_[submitted.agent].kind == awaited)
        return sites_.push_back({Action::unblock, queue, &at(queue, top)});
    }
  }

  void detach(std::size_t queue, std::size_t top) {
    if (agents_[queue].submitters != Submitters::ordered || a_kernel_spins(plan_) || !can_move(queue, top)) return;
    std::size_t first_host = no_index;
    for (const OrderedStep& next : submission_order(plan_)) {
      if (next->op != Op::submit || next->queue != queue) continue;
      first_host = std::min(first_host, next.agent);
      if (next.agent != first_host && next->offset == top) sites_.push_back({Action::detach, queue, &at(queue, top)});
    }
  }

  // Only a node that writes payloads and nothing else: a flag or a check of the other phase would never be made.
  void keep_stale(std::size_t queue, std::size_t top) {
    const PlannedStep& step = at(queue, top);
    const PlannedStep& updated = plan_.phases.back().agents[queue].steps[top];
    const auto writes_a_payload = [&](const PlannedStep& access) {
      return writes(access.op) && plan_.memory[access.location].is_payload;
    };
    const auto only_writes_payloads = [&](const PlannedStep& node) {
      return node.op == Op::kernel ? std::ranges::all_of(inner_steps(plan_, node), writes_a_payload)
                                   : writes_a_payload(node);
    };
    const bool changes = static_cast<const Operands&>(step) != updated || step.kernel != updated.kernel;
    if (is_updated(queue) && changes && is_step(step) && only_writes_payloads(step) && only_writes_payloads(updated))
      sites_.push_back({Action::keep_stale, queue, &step});
  }

  // Only one block in a plan, and only where one thread submits everything.
  void hand_block_on(std::size_t queue, std::size_t top) {
    const PlannedStep& free = at(queue, top);
    if (free.op != Op::free || !sites_.empty() || top == 0 || !is_step(at(queue, top - 1))) return;
    const std::vector<OrderedStep> order = submission_order(plan_);
    if (std::ranges::any_of(order, [](const OrderedStep& next) { return next->op == Op::submit; })) return;
    const auto fits = [&](const OrderedStep& next) {
      return next->op == Op::alloc && next.agent != queue && next->bytes <= free.bytes;
    };
    const auto alloc = std::find_if(std::ranges::find(order, &free, &OrderedStep::step), order.end(), fits);
    if (alloc != order.end())
      sites_ = {{Action::keep_block, queue, &free}, {Action::take_block, alloc->agent, alloc->step}};
  }

  void alter(std::size_t queue, std::size_t top) {
    const PlannedStep& step = at(queue, top);
    const std::size_t selected = step.op == Op::barrier ? before(queue, top) : top;
    if (selected != no_index && is_step(at(queue, selected)) && can_alter(fault_, step))
      sites_.push_back({Action::alter, queue, &step});
  }

  void visit_host_step(std::size_t host, std::size_t top) {
    const PlannedStep& step = at(host, top);
    if (step.op == Op::copy && fault_.defect == Defect::copy_returns_early) {
      if (plan_.memory[step.location].is_payload && is_step(step) && !a_kernel_spins(plan_))
        sites_.push_back({Action::detach_copy, host, &step});
    } else if (step.op == Op::sync && step.event == no_index) {
      if (fault_.defect == Defect::queue_sync_skipped &&
          ends_with_the_step(step.queue, agents_[step.queue].steps.size()))
        sites_.push_back({Action::skip_sync, host, &step});
    } else if (step.op == Op::sync && fault_.defect == Defect::event_sync_skipped) {
      for (const std::size_t queue : agents_on(plan_, AgentKind::queue)) {
        for (std::size_t index = 0; index < agents_[queue].steps.size(); ++index) {
          const PlannedStep& record = at(queue, index);
          if (record.op == Op::record && record.event == step.event && ends_with_the_step(queue, index))
            sites_.push_back({Action::skip_sync, host, &step});
        }
      }
    }
  }

  [[nodiscard]] bool ends_with_the_step(std::size_t queue, std::size_t end) const {
    const std::size_t last = before(queue, end);
    return is_selected_queue(queue) && last != no_index && is_step(at(queue, last));
  }

  const Fault& fault_;
  const Plan& plan_;
  const std::vector<PlannedAgent>& agents_;
  bool is_software_;
  std::vector<Site> sites_;
};

}  // namespace

std::vector<Site> find_sites(const Fault& fault, const Plan& plan, bool is_software) {
  if (changes_device_code(fault.defect) || allocates_in_a_graph(plan)) return {};
  if (plan.has_blocks() && plan.api->id == Api::hip) return {};  // AMD's pools may unmap a block that is freed early
  // Any other could part a conditional node from its condition, and the checks in its body would then never run.
  if (plan.has_conditional_nodes() && fault.form != CallForm::after_conditional) return {};
  std::vector<Site> sites = SiteFinder(fault, plan, is_software).find();
  if (!sites.empty() && fault.form != CallForm::shared_timeline && !waits_end_in_any_order(plan)) sites.clear();
  return sites;
}

}  // namespace fenceline::planted
