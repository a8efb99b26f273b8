#include "litmus/lowering/stores_at_exit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/step_order.hpp"

namespace fenceline {
namespace {

bool is_bulk_store(const PlannedStep& step) { return step.is_bulk_copy() && step.mbarrier == no_index; }

bool touches(const PlannedStep& step, std::size_t location) {
  return step.location == location || step.source == location;
}

// Whether the kernel waits, on every path, for the writes of the bulk store at this index.
bool is_awaited(const std::vector<PlannedStep>& steps, std::size_t store) {
  const std::vector<std::size_t> in_branches = nesting_of(steps, Op::branch);
  std::uint32_t later_stores = 0;
  for (std::size_t at = store + 1; at < steps.size(); ++at) {
    const PlannedStep& step = steps[at];
    if (step.block != steps[store].block || in_branches[at] > 0) continue;
    if (is_bulk_store(step)) ++later_stores;
    const bool waits = step.op == Op::wait_group && step.async == AsyncCopy::bulk && !step.waits_for_read;
    if (waits && step.pending <= later_stores) return true;
  }
  return false;
}

// Whether a later step of the kernel looks at those writes, or may tell another thread to.
bool is_announced(const Plan& plan, std::span<const PlannedStep> steps, std::size_t store) {
  return std::ranges::any_of(steps.subspan(store + 1), [&](const PlannedStep& step) {
    return touches(step, steps[store].location) || step.op == Op::trigger ||
           (writes(step.op) && !plan.memory[step.location].is_payload);
  });
}

// The agents' own steps that may wait for the end of one kernel, directly or through others.
class StepsAfter {
 public:
  StepsAfter(const Plan& plan, const Phase& phase, std::size_t queue, std::size_t kernel)
      : plan_(plan), agents_(phase.agents), queue_(queue) {
    for (const PlannedAgent& agent : agents_) firsts_.push_back(agent.steps.size());
    add_from(queue, kernel + 1);
    while (add_a_waiter()) {
    }
  }

  [[nodiscard]] bool touch(std::size_t location) const { return touched_.contains(location); }

 private:
  void add_from(std::size_t agent, std::size_t first) {
    queues_.insert(agent);
    const std::size_t end = firsts_[agent];
    firsts_[agent] = std::min(first, end);
    for (std::size_t top = first; top < end; ++top) {
      const PlannedStep& step = agents_[agent].steps[top];
      add(step);
      for (const PlannedStep& inner : inner_steps(plan_, step)) add(inner);
    }
  }

  void add(const PlannedStep& step) {
    touched_.insert({step.location, step.source});
    if (writes(step.op)) written_.insert(step.location);
    if (step.op == Op::record) recorded_.insert(step.event);
    if (step.op == Op::submit && step.queue != queue_) add_from(step.queue, step.offset);
  }

  // A load may be a loop's poll, or tell its thread that the kernel has ended.
  [[nodiscard]] bool waits_for_them(const PlannedStep& step) const {
    if (step.op == Op::sync && step.event == no_index) return queues_.contains(step.queue);
    if (step.op == Op::sync || step.op == Op::wait) return recorded_.contains(step.event);
    if (polls(step.op) || step.into != no_index) return written_.contains(step.location);
    return std::ranges::any_of(inner_steps(plan_, step), [&](const PlannedStep& part) { return waits_for_them(part); });
  }

  bool add_a_waiter() {
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      for (std::size_t top = 0; agent != queue_ && top < firsts_[agent]; ++top) {
        if (!waits_for_them(agents_[agent].steps[top])) continue;
        add_from(agent, top);
        return true;
      }
    }
    return false;
  }

  const Plan& plan_;
  const std::vector<PlannedAgent>& agents_;
  std::size_t queue_;                // the kernel's
  std::vector<std::size_t> firsts_;  // by agent: all its steps from this one on are among them
  std::set<std::size_t> queues_;     // whose end follows the kernel's
  std::set<std::size_t> touched_;    // locations
  std::set<std::size_t> written_;    // locations
  std::set<std::size_t> recorded_;   // events
};

std::string why_in_kernel(const Plan& plan, const Phase& phase, std::size_t queue, std::size_t kernel) {
  const PlannedStep& launch = phase.agents[queue].steps[kernel];
  const std::vector<PlannedStep>& steps = inner_steps(plan, launch);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (!is_bulk_store(steps[at]) || is_awaited(steps, at)) continue;
    if (is_announced(plan, steps, at) && !StepsAfter(plan, phase, queue, kernel).touch(steps[at].location)) continue;
    return fmt::format(
        "{}: the test leaves a bulk store to this kernel's end, and the harness's wait for the store there would add "
        "the order in question",
        launch.path);
  }
  return {};
}

}  // namespace

std::string why_a_store_at_exit_cannot_run(const Plan& plan) {
  for (const Phase& phase : plan.phases) {
    for (std::size_t agent = 0; agent < phase.agents.size(); ++agent) {
      for (std::size_t top = 0; top < phase.agents[agent].steps.size(); ++top) {
        if (std::string why = why_in_kernel(plan, phase, agent, top); !why.empty()) return why;
      }
    }
  }
  return {};
}

}  // namespace fenceline
