#include "runners/engines/timing/thread_omissions.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/cluster_layout.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "runners/common/plan_steps.hpp"

namespace fenceline {
namespace {

bool is_used(const PlannedAgent& agent, const PlannedStep& step) {
  return step.into != no_index && std::ranges::any_of(agent.steps, [&](const PlannedStep& other) {
           return std::ranges::count(registers_used_by(other), step.into) > 0;
         });
}

// The cells whose values a wait or a branch may depend on, each with its number of writes.
std::map<std::size_t, int> awaited_cells(const Plan& plan) {
  std::map<std::size_t, int> cells;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    for (const PlannedStep& step : agent.steps) {
      if (step.location != no_index && (step.op == Op::await || is_used(agent, step))) cells[step.location] = 0;
    }
  }
  for (const PlannedStep* step : all_steps(plan, plan.phases.front())) {
    if (writes(step->op) && cells.contains(step->location)) ++cells[step->location];
  }
  return cells;
}

bool moves_shared_memory(const Plan& plan, const Position& at) {
  const std::size_t location = plan.phases.front().agents[at.agent].steps[at.top].location;
  if (location == no_index || !plan.memory[location].is_shared()) return false;
  const Plan rest = without_step(plan, at);
  const PlannedAgent* owner = owner_of(rest, location);
  return owner != nullptr && owner->placement.block != owner_of(plan, location)->placement.block;
}

std::string why_needed(const Plan& plan, const std::map<std::size_t, int>& awaited, const Position& at) {
  const PlannedAgent& agent = plan.phases.front().agents[at.agent];
  for (const PlannedStep& step : std::span(agent.steps).subspan(at.top, vector_length(agent.steps, at.top))) {
    if (writes(step.op) && awaited.contains(step.location)) return "a wait or a branch depends on it";
    if (is_used(agent, step)) return "another step uses its register";
  }
  const PlannedStep& step = agent.steps[at.top];
  if (std::string why = why_copies_need(plan, step); !why.empty()) return why;
  const bool depends_on_order = std::ranges::any_of(awaited, [](const auto& cell) { return cell.second > 1; });
  if (step.op == Op::await && depends_on_order)
    return "a wait might block without it, as it depends on the order of several writes";
  return moves_shared_memory(plan, at) ? "without it the memory would be another block's" : "";
}

}  // namespace

std::string why_copies_need(const Plan& plan, const PlannedStep& step) {
  if (step.async != AsyncCopy::none || uses_mbarrier(step.op))
    return "an asynchronous copy or an mbarrier needs all its steps";
  if (step.op == Op::control_barrier && plan.reuses_mbarriers) return "it may keep an mbarrier's phases apart";
  return "";
}

std::vector<Omission> list_steps_of_threads(const Plan& plan) {
  const std::map<std::size_t, int> awaited = awaited_cells(plan);
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  std::vector<Omission> omissions;
  std::set<std::size_t> meetings;
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    for (std::size_t top = 0; top < agents[agent].steps.size(); ++top) {
      const PlannedStep& step = agents[agent].steps[top];
      if (is_control_flow(step.op) || step.op == Op::compute || step.continues_vector) continue;
      if (step.op == Op::control_barrier && !meetings.insert(step.meeting).second) continue;
      omissions.push_back({.at = {agent, top},
                           .path = step.path,
                           .op = step.op,
                           .operations = step.repeat,
                           .changes_kernel = agents[agent].on == AgentKind::thread,
                           .refusal = why_needed(plan, awaited, {agent, top})});
    }
  }
  return omissions;
}

Plan without_step(Plan plan, const Position& at) {
  std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  std::vector<PlannedStep>& steps = agents[at.agent].steps;
  if (steps[at.top].op == Op::control_barrier) {
    const std::size_t meeting = steps[at.top].meeting;
    for (PlannedAgent& agent : agents)
      std::erase_if(agent.steps, [&](const PlannedStep& step) { return step.meeting == meeting; });
    return plan;
  }
  const auto first = steps.begin() + static_cast<std::ptrdiff_t>(at.top);
  steps.erase(first, first + static_cast<std::ptrdiff_t>(vector_length(steps, at.top)));
  return plan;
}

Plan without_steps(Plan plan) {
  for (PlannedAgent& agent : plan.phases.front().agents) agent.steps.clear();
  return plan;
}

}  // namespace fenceline
