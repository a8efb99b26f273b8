#include "runners/timing/timing_plan.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "litmus/sites.hpp"
#include "runners/harness/batch.hpp"
#include "runners/harness/limits.hpp"

namespace fenceline {
namespace {

// A stream behind a closed gate blocks the thread that enqueues at about twice as many.
constexpr double most_commands = 512;
constexpr double most_bytes = 32 << 20;

const std::vector<Action>& inside(const Plan& plan, const Action& action) {
  return action.kernel == no_index ? action.actions : plan.kernels[action.kernel].actions;
}

bool reads_register(const Action& action, std::size_t index) {
  const auto is_it = [&](Value value) { return value.kind == Value::Kind::reg && value.number == index; };
  return is_it(action.value) || is_it(action.expected);
}

// Whatever might keep a wait from ending. It errs on the side of a missing figure, never that of a stuck device.
class Waits {
 public:
  // For the waits of these actions, given all that may end them.
  Waits(const std::vector<const Action*>& waiting, const std::vector<const Action*>& all) {
    for (const Action* action : waiting) {
      if (polls(action->op)) cells_.insert(action->location);
      if (action->op == Op::wait) events_.insert(action->event);
    }
    // A value may come by way of a copy or a register.
    for (std::size_t known = 0; known != cells_.size();) {
      known = cells_.size();
      const bool computed = std::ranges::any_of(all, [&](const Action* action) {
        return cells_.contains(action->location) &&
               (action->value.kind == Value::Kind::reg || action->expected.kind == Value::Kind::reg);
      });
      for (const Action* action : all) {
        if (action->op == Op::copy && cells_.contains(action->location)) cells_.insert(action->source);
        if (computed && action->into != no_index) cells_.insert(action->location);
      }
      depends_on_order_ |= computed;
    }
    std::map<std::size_t, int> writers;
    for (const Action* action : all) {
      if (!writes(action->op) || !cells_.contains(action->location)) continue;
      depends_on_order_ |= ++writers[action->location] > 1 || action->op == Op::copy;
    }
  }

  [[nodiscard]] bool need(const Action& action) const {
    return (writes(action.op) && cells_.contains(action.location)) ||
           (action.op == Op::record && events_.contains(action.event));
  }
  // With two writes to a cell, or one that passes a value on, any step may be what keeps them in order.
  [[nodiscard]] bool depend_on_order() const { return depends_on_order_; }

 private:
  std::set<std::size_t> cells_;
  std::set<std::size_t> events_;
  bool depends_on_order_ = false;
};

// The hosts that the queues wait for, and those that they wait for in turn.
std::set<std::size_t> find_partners(const Plan& plan) {
  const Phase& phase = plan.phases.front();
  std::set<std::size_t> partners;
  for (bool grew = true; grew;) {
    Phase waiting = phase;
    for (std::size_t agent = 0; agent < phase.actors.size(); ++agent) {
      if (phase.actors[agent].on == AgentKind::host && !partners.contains(agent)) waiting.actors[agent].actions.clear();
    }
    const Waits waits(all_actions(plan, waiting), all_actions(plan, phase));
    const auto is_needed = [&](const Action& action) { return waits.need(action); };
    grew = false;
    for (std::size_t agent = 0; agent < phase.actors.size(); ++agent) {
      const Actor& actor = phase.actors[agent];
      if (actor.on == AgentKind::host && std::ranges::any_of(actor.actions, is_needed)) {
        grew |= partners.insert(agent).second;
      }
    }
  }
  return partners;
}

void dismiss_observers(TimingPlan& timing_plan) {
  const std::set<std::size_t> partners = find_partners(timing_plan.plan);
  std::vector<Actor>& actors = timing_plan.plan.phases.front().actors;
  timing_plan.partners.assign(partners.begin(), partners.end());
  timing_plan.supplies.resize(actors.size());
  std::set<std::size_t> submitters;
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    if (actors[agent].on != AgentKind::host) continue;
    for (Action& action : std::exchange(actors[agent].actions, {})) {
      if (action.op == Op::submit) {
        timing_plan.submissions.push_back({.agent = action.queue, .first = action.offset, .count = action.count});
        submitters.insert(agent);
      } else if (!partners.contains(agent)) {
        const bool supplies = action.op == Op::write || action.op == Op::copy || action.op == Op::flush;
        if (supplies) timing_plan.supplies[agent].push_back(std::move(action));
      } else if (action.op == Op::sync || action.op == Op::copy) {
        throw Unsupported("a queue waits for a host that blocks in the API");
      } else if (action.op != Op::check) {
        actors[agent].actions.push_back(std::move(action));
      }
    }
  }
  if (submitters.size() > 1 && !timing_plan.plan.events.empty()) {
    throw Unsupported("several hosts submit, so the order of records and waits is not known beforehand");
  }
}

std::string why_needed(const Plan& plan, const Waits& waits, const Position& at) {
  const std::vector<Action>& queue = plan.phases.front().actors[at.agent].actions;
  const Action& top = queue[at.top];
  const std::vector<Action>& inner = inside(plan, top);
  const auto is_needed = [&](const Action& action) { return waits.need(action); };
  const bool whole = at.inner == no_index;
  if (whole ? is_needed(top) || std::ranges::any_of(inner, is_needed) : is_needed(inner[at.inner])) {
    return "a wait would block without it";
  }
  if (waits.depend_on_order()) return "a wait might block without it, as it depends on the order of several writes";
  if (whole) {
    const bool precedes_overlap = at.top + 1 < queue.size() && queue[at.top + 1].overlap;
    return precedes_overlap ? "the next kernel is launched to overlap it" : "";
  }
  const auto uses_it = [&](const Action& action) { return reads_register(action, inner[at.inner].into); };
  return std::ranges::any_of(inner, uses_it) ? "another step uses its register" : "";
}

double command_us(const Plan& plan, const Action& action, bool software) {
  if (software) return plan.api == Api::cpu ? 0.1 : 25;
  if (plan.api != Api::vulkan || action.op == Op::barrier) return 2;
  const bool on_semaphore =
      action.event != no_index || (action.location != no_index && plan.memory[action.location].is_counted());
  return on_semaphore ? 5 : 0.25;
}

}  // namespace

void require_timeable(const Plan& plan, const Traits& traits) {
  if (plan.has_threads) throw Unsupported("thread agents are not timed: they have no queue to put timestamps in");
  if (plan.exists.kind == Condition::Kind::timeout) throw Unsupported("a case that counts timeouts is not timed");
  if (cuts_waits_short(plan, traits)) throw Unsupported("this driver ends a shader's waits early");
}

TimingPlan make_timing_plan(const Plan& plan) {
  TimingPlan timing_plan{.plan = plan, .submissions = plan.opening, .omissions = list_steps(plan)};
  if (timing_plan.omissions.empty()) throw Unsupported("no queue has a step to time");
  timing_plan.plan.phases.resize(1);
  dismiss_observers(timing_plan);

  const std::vector<const Action*> actions = all_actions(timing_plan.plan, timing_plan.plan.phases.front());
  for (const Action* action : actions) {
    const auto is_pageable = [&](std::size_t location) { return plan.memory[location].kind == MemoryKind::pageable; };
    if (action->op == Op::copy && (is_pageable(action->location) || is_pageable(action->source))) {
      throw Unsupported("a copy of pageable memory may wait for its queue, so it cannot be held behind a gate");
    }
  }
  const Waits waits(actions, actions);
  for (Omission& omission : timing_plan.omissions) omission.refusal = why_needed(timing_plan.plan, waits, omission.at);
  return timing_plan;
}

std::vector<Omission> list_steps(const Plan& plan) {
  std::vector<Omission> steps;
  const std::vector<Actor>& actors = plan.phases.front().actors;
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    for (std::size_t top = 0; top < actors[agent].actions.size() && actors[agent].on == AgentKind::queue; ++top) {
      const Action& action = actors[agent].actions[top];
      std::uint64_t members = 0;
      for (const Action& member : action.actions) members += member.repeat;
      steps.push_back({{agent, top}, action.path, action.op, action.repeat * (action.op == Op::batch ? members : 1)});
      // The kernel that carries out a copy or a fill has no steps of the test's.
      if (action.op == Op::copy || action.op == Op::fill) continue;
      const std::vector<Action>& inner = inside(plan, action);
      for (std::size_t index = 0; index < inner.size(); ++index) {
        steps.push_back({{agent, top, index},
                         inner[index].path,
                         inner[index].op,
                         std::uint64_t{action.repeat} * inner[index].repeat,
                         action.kernel != no_index});
      }
    }
  }
  return steps;
}

Phase leave_out(Plan& plan, const Omission& omission, std::size_t spare) {
  Phase phase = plan.phases.front();
  Action& top = phase.actors[omission.at.agent].actions[omission.at.top];
  if (omission.changes_kernel) {
    plan.kernels[spare] = plan.kernels[top.kernel];
    top.kernel = spare;
  }
  std::vector<Action>& inner = omission.changes_kernel ? plan.kernels[spare].actions : top.actions;
  if (omission.at.inner != no_index) inner.erase(inner.begin() + static_cast<std::ptrdiff_t>(omission.at.inner));
  // It keeps its place, since submissions count steps. No API takes an empty batch.
  if (omission.at.inner == no_index || (top.op == Op::batch && inner.empty())) top.repeat = 0;
  return phase;
}

std::uint32_t rounds_per_timed_batch(const Plan& plan, double batch_us, bool software) {
  if (plan.one_at_a_time) return 1;
  const double bytes_per_us = software ? 2'000 : 40'000;
  const auto own_us = [&](const Action& step) {
    return static_cast<double>(step.ns) / 1000 + static_cast<double>(step.bytes) / bytes_per_us;
  };
  // A graph of streams takes microseconds a node to build; a command buffer is cheap, but each submission is not.
  const bool has_buffers = plan.api == Api::vulkan;
  // A stream's first hundred or so writes behind a gate run a fifth faster than later ones, presumably because they
  // were fetched while it waited. So rounds of nothing but such small commands need longer timed batches.
  const bool is_light = has_streams(plan.api) && plan.kernels.empty();
  if (is_light) batch_us *= 2;
  const double most_rounds = has_buffers || is_light ? max_depth : 64;
  double commands = 0;
  double us = 0;
  for (const Actor& actor : plan.phases.front().actors) {
    if (has_buffers && actor.on == AgentKind::queue && actor.graph == no_index) us += 12;
    for (const Action& action : actor.actions) {
      us += own_us(action) * action.repeat;
      if (actor.on == AgentKind::queue) {
        commands += action.repeat;
        us += command_us(plan, action, software) * action.repeat;
      }
      for (const Action& step : inside(plan, action)) {
        const double times = static_cast<double>(action.repeat) * step.repeat;
        us += (own_us(step) + (action.op == Op::batch ? command_us(plan, step, software) / 4 : 0)) * times;
        if (action.op == Op::batch) commands += times / 4;
        if (action.op == Op::callback) us += 20;
      }
    }
  }
  double bytes = 1;
  for (const Storage& storage : plan.memory) bytes += static_cast<double>(storage.bytes);
  const double rounds = std::min({batch_us / us, most_commands / commands, most_bytes / bytes});
  return std::bit_floor(static_cast<std::uint32_t>(std::clamp(rounds, 1.0, most_rounds)));
}

}  // namespace fenceline
