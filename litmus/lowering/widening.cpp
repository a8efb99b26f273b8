#include "litmus/lowering/widening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "litmus/ir/step_order.hpp"
#include "litmus/lowering/lower.hpp"

namespace fenceline {
namespace {

constexpr std::uint32_t most_held_commands = 128;
// Longer than a launch takes to reach the device, or a host to return from one call and make the next.
constexpr std::uint32_t usual_lag_ns = 50'000;
constexpr std::uint32_t waking_lag_ns = 400'000;
// Vulkan's queues may take turns on the device, and each turn takes some hundred microseconds.
constexpr std::uint32_t turns_lag_ns = 1'000'000;
constexpr std::uint32_t most_slowed_repeats = 16;

const std::vector<PlannedAgent>& agents_of(const Plan& plan) { return plan.phases.front().agents; }

std::vector<std::size_t> queues_of(const Plan& plan) {
  std::vector<std::size_t> queues;
  for (std::size_t agent = 0; agent < agents_of(plan).size(); ++agent) {
    if (agents_of(plan)[agent].on == AgentKind::queue) queues.push_back(agent);
  }
  return queues;
}

std::vector<OrderedStep> slowable_steps(const Plan& plan) {
  std::vector<OrderedStep> steps;
  for (const std::size_t queue : queues_of(plan)) {
    const std::vector<PlannedStep>& own = agents_of(plan)[queue].steps;
    for (std::size_t top = 0; top < own.size(); ++top) {
      const bool runs_steps = own[top].op == Op::kernel || own[top].op == Op::callback;
      if (runs_steps && own[top].repeat <= most_slowed_repeats) steps.push_back({queue, top, &own[top]});
    }
  }
  return steps;
}

// A test that counts timeouts, or loads each kernel as it is launched, is about timing itself. And a kernel that waits
// for a queue that is held back might keep that queue from running.
bool can_widen(const Plan& plan) {
  return !plan.has_threads && plan.exists.kind != Condition::Kind::timeout && plan.reuse.kernels &&
         !a_kernel_waits_for_others(plan);
}

bool has_queued(const Plan& plan, const auto& is_wanted) {
  return std::ranges::any_of(submission_order(plan), [&](const OrderedStep& next) {
    return agents_of(plan)[next.agent].on == AgentKind::queue && is_wanted(next);
  });
}

// Besides some copies, NVIDIA's second launch of a graph with a host function does: it waits for the first to end.
bool may_block_in_a_call(const Plan& plan) {
  return has_queued(plan, [&](const OrderedStep& next) {
    return may_wait_in_its_call(plan, *next.step) ||
           (next->op == Op::callback && agents_of(plan)[next.agent].launches > 1);
  });
}

// A step that a thread of the runtime carries out begins only once that thread has woken.
std::uint32_t lag_of_a_hold(const Plan& plan) {
  const bool runs_on_a_host = has_queued(plan, [&](const OrderedStep& next) {
    return next->op == Op::callback || may_wait_in_its_call(plan, *next.step);
  });
  return runs_on_a_host ? waking_lag_ns : usual_lag_ns;
}

// One queue that waits for the gate and then runs a kernel that spins, as the API lowers them.
const Plan& holding_steps(const ApiDescriptor& api, std::uint32_t lag_ns) {
  thread_local std::map<std::pair<const ApiDescriptor*, std::uint32_t>, Plan> lowered;
  if (const auto known = lowered.find({&api, lag_ns}); known != lowered.end()) return known->second;
  Case source;
  source.memory = {{.name = "gate", .kind = MemoryKind::signal}};
  const Step spin{{.op = Op::kernel}, {}, {{{.op = Op::delay, .ns = lag_ns}}}};
  source.agents = {{{.name = "held"}, {{{.op = Op::wait_value, .location = 0, .bytes = 4}}, spin}},
                   {{.name = "harness", .on = AgentKind::host}, {{{.op = Op::store, .location = 0, .bytes = 4}}}}};
  return lowered[{&api, lag_ns}] = lower(source, api);
}

std::size_t add_kernel(Plan& plan, Kernel kernel) {
  kernel.name = fmt::format("kernel_{}", plan.kernels.size());
  plan.kernels.push_back(std::move(kernel));
  return plan.kernels.size() - 1;
}

void slow_down(Plan& plan, const OrderedStep& slowed, std::uint32_t lag_ns) {
  PlannedStep delay;
  delay.op = Op::delay;
  delay.ns = lag_ns;
  std::vector<std::size_t> changed;  // the phases may share a kernel
  for (Phase& phase : plan.phases) {
    PlannedStep& step = phase.agents[slowed.agent].steps[slowed.top];
    if (std::ranges::count(changed, step.kernel) > 0) continue;
    if (step.kernel != no_index) changed.push_back(step.kernel);
    std::vector<PlannedStep>& steps = step.kernel == no_index ? step.steps : plan.kernels[step.kernel].steps;
    steps.insert(steps.begin(), delay);
  }
}

void add_holds(WidenedPlan& widened, const Widening& widening) {
  Plan& plan = widened.plan;
  const Plan& steps = holding_steps(*plan.api, widening.lag_ns);
  const std::vector<std::size_t> queues = queues_of(plan);
  const auto is_held = [&](std::size_t queue) {
    return (widening.held_queues >> (std::ranges::find(queues, queue) - queues.begin()) & 1U) != 0;
  };
  const bool may_block = may_block_in_a_call(plan);
  for (const std::size_t queue : queues) {
    if (!is_held(queue)) continue;
    const std::size_t graph = agents_of(plan)[queue].graph;
    const bool holds_whole_graph =
        graph != no_index && std::ranges::all_of(plan.graphs[graph].order, is_held, &Submission::agent);
    if (!may_block && (graph == no_index || holds_whole_graph)) {
      if (graph == no_index || plan.graphs[graph].order.front().agent == queue)
        widened.holds.push_back({queue, agents_of(steps).front().steps.front()});
      continue;
    }
    widened.holds.push_back({queue, agents_of(steps).front().steps.back()});
    widened.holds.back().step.kernel = add_kernel(plan, {.agent = queue, .steps = steps.kernels.front().steps});
  }
}

}  // namespace

Widening fitted_to(const Plan& plan, Widening widening) {
  const std::vector<std::size_t> queues = queues_of(plan);
  std::uint32_t holdable = 0;
  for (std::size_t nth = 0; nth < queues.size(); ++nth)
    holdable |= agents_of(plan)[queues[nth]].steps.empty() ? 0 : 1U << nth;
  widening.held_queues &= can_widen(plan) && rounds_that_can_be_held(plan) > 0 ? holdable : 0;
  if (!can_widen(plan) || widening.slow_step > slowable_steps(plan).size()) widening.slow_step = 0;
  return widening;
}

WidenedPlan widen(const Plan& plan, const Widening& widening) {
  WidenedPlan widened{plan};
  if (widening.slow_step != 0)
    slow_down(widened.plan, slowable_steps(plan).at(widening.slow_step - 1), widening.lag_ns);
  if (widening.held_queues != 0) add_holds(widened, widening);
  return widened;
}

std::vector<Widening> widenings_of(const Plan& plan, bool can_slow_kernels) {
  std::vector<Widening> widenings;
  const auto add = [&](const Widening& wanted) {
    const Widening fitted = fitted_to(plan, wanted);
    if (fitted.is_any() && std::ranges::count(widenings, fitted) == 0) widenings.push_back(fitted);
  };
  const std::vector<std::size_t> queues = queues_of(plan);
  const std::vector<OrderedStep> steps = slowable_steps(plan);
  for (std::uint32_t nth = 0; nth < queues.size(); ++nth) {
    const std::size_t before = widenings.size();
    for (std::uint32_t step = 0; step < steps.size(); ++step) {
      if (steps[step].agent == queues[nth] && (can_slow_kernels || steps[step]->op != Op::kernel))
        add({1U << nth, step + 1, usual_lag_ns});
    }
    if (plan.api->queues.has_command_buffers && queues.size() > 2) add({1U << nth, 0, turns_lag_ns});
    if (widenings.size() == before) add({1U << nth, 0, lag_of_a_hold(plan)});
  }
  if (queues.size() > 1) add({~0U, 0, usual_lag_ns});
  return widenings;
}

std::uint32_t rounds_that_can_be_held(const Plan& plan) {
  std::uint64_t commands = 1;
  for (const std::size_t queue : queues_of(plan)) {
    for (const PlannedStep& step : agents_of(plan)[queue].steps) {
      std::uint64_t members = 0;
      for (const PlannedStep& member : step.steps) members += member.repeat;
      commands += step.repeat * (1 + members) * agents_of(plan)[queue].launches;
    }
  }
  return static_cast<std::uint32_t>(most_held_commands / commands);
}

}  // namespace fenceline
