// The orders in which the top-level steps of a plan's first phase are submitted and can run, and what may wait.
#pragma once

#include <vector>

#include "litmus/ir/plan.hpp"

namespace fenceline {

struct OrderedStep {
  std::size_t agent = 0;
  std::size_t top = 0;  // among the agent's own steps
  const PlannedStep* step = nullptr;

  const PlannedStep* operator->() const { return step; }
};

// As the API gets them: the round's opening, and then each host's steps, with what a `submit` sends just after it.
std::vector<OrderedStep> submission_order(const Plan& plan);

// An order in which they can run: each wait comes after what ends it. Where there is a choice, the first agent goes on.
std::vector<OrderedStep> running_order(const Plan& plan);

// Whether a runtime could run a queue's wait for a value ahead of the work that ends it, and so never end it. A runtime
// does not know what such a wait depends on: it may put two queues on one hardware channel, or a graph's branches in
// any order. The plan is safe only if that work is submitted first, and not in the same graph.
bool may_wait_for_ever(const Plan& plan);

// Whether a kernel has an `await` or a loop of any kind, each of which is bounded in time.
bool a_kernel_spins(const Plan& plan);

// Whether a queue's kernel may spin until another agent does something. A loop that ends by itself does not.
bool a_kernel_waits_for_others(const Plan& plan);

// Whether neither end of the copy is in device memory.
bool is_between_host_buffers(const Plan& plan, const PlannedStep& copy);

// Whether a stream's step is a copy whose call may not return before the stream gets to it: one of pageable memory, or
// with no end on the device.
bool may_wait_in_its_call(const Plan& plan, const PlannedStep& step);

// The steps inside a kernel, a batch or a callback.
const std::vector<PlannedStep>& inner_steps(const Plan& plan, const PlannedStep& step);

}  // namespace fenceline
