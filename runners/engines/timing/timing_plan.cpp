#include "runners/engines/timing/timing_plan.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/sites.hpp"
#include "runners/common/limits.hpp"
#include "runners/common/plan_steps.hpp"
#include "runners/engines/timing/thread_omissions.hpp"

namespace fenceline {
namespace {

// A stream behind a closed gate blocks the thread that enqueues at about twice as many.
constexpr double most_commands = 512;
constexpr double most_bytes = 32 << 20;

// Whatever might keep a wait from ending. It errs on the side of a missing figure, never that of a stuck device.
class Waits {
 public:
  // For the waits of these steps, given all that may end them.
  Waits(const std::vector<const PlannedStep*>& waiting, const std::vector<const PlannedStep*>& all) {
    for (const PlannedStep* step : waiting) {
      if (polls(step->op)) cells_.insert(step->location);
      if (step->op == Op::wait) events_.insert(step->event);
    }
    // A value may come by way of a copy or a register.
    for (std::size_t known = 0; known != cells_.size();) {
      known = cells_.size();
      const bool computed = std::ranges::any_of(all, [&](const PlannedStep* step) {
        return cells_.contains(step->location) &&
               (step->value.kind == Value::Kind::reg || step->expected.kind == Value::Kind::reg);
      });
      for (const PlannedStep* step : all) {
        if (step->op == Op::copy && cells_.contains(step->location)) cells_.insert(step->source);
        if (computed && step->into != no_index) cells_.insert(step->location);
      }
      depends_on_order_ |= computed;
    }
    std::map<std::size_t, int> writers;
    for (const PlannedStep* step : all) {
      if (!writes(step->op) || !cells_.contains(step->location)) continue;
      depends_on_order_ |= ++writers[step->location] > 1 || step->op == Op::copy;
    }
  }

  [[nodiscard]] bool need(const PlannedStep& step) const {
    return (writes(step.op) && cells_.contains(step.location)) ||
           (step.op == Op::record && events_.contains(step.event));
  }
  // With two writes to a cell, or one that passes a value on, any step may be what keeps them in order.
  [[nodiscard]] bool depend_on_order() const { return depends_on_order_; }

 private:
  std::set<std::size_t> cells_;
  std::set<std::size_t> events_;
  bool depends_on_order_ = false;
};

// The hosts that the queues wait for, and those that they wait for in turn.
std::set<std::size_t> find_awaited_hosts(const Plan& plan) {
  const Phase& phase = plan.phases.front();
  std::set<std::size_t> awaited_hosts;
  for (bool grew = true; grew;) {
    Phase waiting = phase;
    for (const std::size_t host : agents_on(plan, AgentKind::host)) {
      if (!awaited_hosts.contains(host)) waiting.agents[host].steps.clear();
    }
    const Waits waits(all_steps(plan, waiting), all_steps(plan, phase));
    const auto is_needed = [&](const PlannedStep& step) { return waits.need(step); };
    grew = false;
    for (const std::size_t host : agents_on(plan, AgentKind::host)) {
      if (std::ranges::any_of(phase.agents[host].steps, is_needed)) grew |= awaited_hosts.insert(host).second;
    }
  }
  return awaited_hosts;
}

void remove_observers(TimingPlan& timing_plan) {
  const std::set<std::size_t> awaited_hosts = find_awaited_hosts(timing_plan.plan);
  std::vector<PlannedAgent>& agents = timing_plan.plan.phases.front().agents;
  timing_plan.awaited_hosts.assign(awaited_hosts.begin(), awaited_hosts.end());
  timing_plan.setup_steps.resize(agents.size());
  std::set<std::size_t> submitters;
  for (const std::size_t agent : agents_on(timing_plan.plan, AgentKind::host)) {
    for (PlannedStep& step : std::exchange(agents[agent].steps, {})) {
      if (step.op == Op::submit) {
        timing_plan.submissions.push_back({.agent = step.queue, .first = step.offset, .count = step.count});
        submitters.insert(agent);
      } else if (!awaited_hosts.contains(agent)) {
        const bool prepares_data = step.op == Op::write || step.op == Op::copy || step.op == Op::flush;
        if (prepares_data) timing_plan.setup_steps[agent].push_back(std::move(step));
      } else if (step.op == Op::sync || step.op == Op::copy) {
        throw Unsupported("a queue waits for a host that blocks in the API");
      } else if (step.op != Op::check) {
        agents[agent].steps.push_back(std::move(step));
      }
    }
  }
  if (submitters.size() > 1 && !timing_plan.plan.events.empty()) {
    throw Unsupported("several hosts submit, so the order of records and waits is not known beforehand");
  }
}

std::string why_needed(const Plan& plan, const Waits& waits, const Position& at) {
  const std::vector<PlannedStep>& queue = plan.phases.front().agents[at.agent].steps;
  const PlannedStep& top = queue[at.top];
  const std::vector<PlannedStep>& inner = steps_inside(plan, top);
  const auto is_needed = [&](const PlannedStep& step) { return waits.need(step); };
  const bool whole = at.inner == no_index;
  if (whole ? is_needed(top) || std::ranges::any_of(inner, is_needed) : is_needed(inner[at.inner])) {
    return "a wait would block without it";
  }
  if (top.conditional != no_index) return "a conditional node needs both its condition and its body";
  if (calls_allocator(top.op)) return "a block needs both its alloc and its free";
  if (top.op == Op::wait && plan.has_blocks() && plan.phases.front().agents[at.agent].graph != no_index)
    return "without it a node might use a block that is not mapped";
  if (waits.depend_on_order()) return "a wait might block without it, as it depends on the order of several writes";
  if (whole) {
    const bool precedes_overlap = at.top + 1 < queue.size() && queue[at.top + 1].overlap;
    return precedes_overlap ? "the next kernel is launched to overlap it" : "";
  }
  const PlannedStep& step = inner[at.inner];
  if (step.continues_vector || vector_length(inner, at.inner) > 1) return "it is one element of a vector";
  if (step.is_partial_barrier()) return "a block barrier would take its place";
  if (std::string why = why_copies_need(plan, step); !why.empty()) return why;
  const auto uses_it = [&](const PlannedStep& other) {
    return std::ranges::count(registers_used_by(other), step.into) > 0;
  };
  return std::ranges::any_of(inner, uses_it) ? "another step uses its register" : "";
}

double command_us(const Plan& plan, const PlannedStep& step, bool software) {
  if (software) return plan.api->kernels.run_on_host ? 0.1 : 25;
  if (!plan.api->queues.has_command_buffers || step.op == Op::barrier) return 2;
  const bool on_semaphore =
      step.event != no_index || (step.location != no_index && plan.memory[step.location].is_counted());
  return on_semaphore ? 5 : 0.25;
}

}  // namespace

void require_timeable(const Plan& plan, const Traits& traits) {
  plan.require_runnable();
  if (plan.exists.kind == Condition::Kind::timeout) throw Unsupported("a case that counts timeouts is not timed");
  if (std::ranges::any_of(plan.phases.front().agents, [](const PlannedAgent& agent) { return agent.launches > 1; }))
    throw Unsupported("a graph that is launched again is not timed; time it with one launch");
  if (std::ranges::any_of(plan.memory, &Storage::is_grid)) throw Unsupported("an indirect dispatch is not timed");
  for (const Kernel& kernel : plan.kernels) {
    if (std::ranges::any_of(kernel.steps, is_control_flow, &PlannedStep::op))
      throw Unsupported("a queue's kernel with an if or a loop is not timed");
  }
  if (cuts_waits_short(plan, traits)) throw Unsupported("this driver ends a shader's waits early");
}

TimingPlan make_timing_plan(const Plan& plan) {
  TimingPlan timing_plan{.plan = plan, .submissions = plan.opening, .omissions = list_steps(plan)};
  if (timing_plan.omissions.empty()) throw Unsupported("no queue has a step to time");
  timing_plan.plan.phases.resize(1);
  remove_observers(timing_plan);

  const std::vector<const PlannedStep*> steps = all_steps(timing_plan.plan, timing_plan.plan.phases.front());
  for (const PlannedStep* step : steps) {
    const auto is_pageable = [&](std::size_t location) { return plan.memory[location].kind == MemoryKind::pageable; };
    if (step->op == Op::copy && (is_pageable(step->location) || is_pageable(step->source))) {
      throw Unsupported("a copy of pageable memory may wait for its queue, so it cannot be held behind a gate");
    }
  }
  const Waits waits(steps, steps);
  for (Omission& omission : timing_plan.omissions) omission.refusal = why_needed(timing_plan.plan, waits, omission.at);
  return timing_plan;
}

std::vector<Omission> list_steps(const Plan& plan) {
  std::vector<Omission> steps;
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    for (std::size_t top = 0; top < agents[agent].steps.size() && agents[agent].on == AgentKind::queue; ++top) {
      const PlannedStep& step = agents[agent].steps[top];
      std::uint64_t members = 0;
      for (const PlannedStep& member : step.steps) members += member.repeat;
      steps.push_back({{agent, top}, step.path, step.op, step.repeat * (step.op == Op::batch ? members : 1)});
      // The kernel that carries out a copy or a fill has no steps of the test's.
      if (step.op == Op::copy || step.op == Op::fill) continue;
      const std::vector<PlannedStep>& inner = steps_inside(plan, step);
      for (std::size_t index = 0; index < inner.size(); ++index) {
        steps.push_back({{agent, top, index},
                         inner[index].path,
                         inner[index].op,
                         std::uint64_t{step.repeat} * inner[index].repeat,
                         step.kernel != no_index});
      }
    }
  }
  return steps;
}

Phase leave_out(Plan& plan, const Omission& omission, std::size_t spare) {
  Phase phase = plan.phases.front();
  PlannedStep& top = phase.agents[omission.at.agent].steps[omission.at.top];
  if (omission.changes_kernel) {
    plan.kernels[spare] = plan.kernels[top.kernel];
    top.kernel = spare;
  }
  std::vector<PlannedStep>& inner = omission.changes_kernel ? plan.kernels[spare].steps : top.steps;
  if (omission.at.inner != no_index) inner.erase(inner.begin() + static_cast<std::ptrdiff_t>(omission.at.inner));
  // It keeps its place, since submissions count steps. No API takes an empty batch.
  if (omission.at.inner == no_index || (top.op == Op::batch && inner.empty())) top.repeat = 0;
  return phase;
}

std::uint32_t rounds_per_timed_batch(const Plan& plan, double batch_us, bool software) {
  if (plan.one_at_a_time) return 1;
  const double bytes_per_us = software ? 2'000 : 40'000;
  const auto own_us = [&](const PlannedStep& step) {
    return static_cast<double>(step.ns) / 1000 + static_cast<double>(step.total_bytes()) / bytes_per_us;
  };
  // A graph of streams takes microseconds a node to build; a command buffer is cheap, but each submission is not.
  const bool has_buffers = plan.api->queues.has_command_buffers;
  // A stream's first hundred or so writes behind a gate run a fifth faster than later ones, presumably because they
  // were fetched while it waited. So rounds of nothing but such small commands need longer timed batches.
  const bool is_light = plan.api->queues.has_streams && plan.kernels.empty();
  if (is_light) batch_us *= 2;
  const double most_rounds = has_buffers || is_light ? max_depth : 64;
  double commands = 0;
  double us = 0;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    if (has_buffers && agent.on == AgentKind::queue && agent.graph == no_index) us += 12;
    for (const PlannedStep& planned : agent.steps) {
      us += own_us(planned) * planned.repeat;
      if (agent.on == AgentKind::queue) {
        commands += planned.repeat;
        us += command_us(plan, planned, software) * planned.repeat;
      }
      for (const PlannedStep& step : steps_inside(plan, planned)) {
        const double times = static_cast<double>(planned.repeat) * step.repeat;
        us += (own_us(step) + (planned.op == Op::batch ? command_us(plan, step, software) / 4 : 0)) * times;
        if (planned.op == Op::batch) commands += times / 4;
        if (planned.op == Op::callback) us += 20;
      }
    }
  }
  double bytes = 1;
  for (const Storage& storage : plan.memory) bytes += static_cast<double>(storage.bytes);
  const double rounds = std::min({batch_us / us, most_commands / commands, most_bytes / bytes});
  return std::bit_floor(static_cast<std::uint32_t>(std::clamp(rounds, 1.0, most_rounds)));
}

}  // namespace fenceline
