#include "edits/thread_groups.hpp"

#include <algorithm>
#include <tuple>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/placements.hpp"

namespace fenceline {

std::vector<std::size_t> group_of(const Case& source, std::size_t thread, Scope among) {
  const std::vector<ThreadPlacement> placements = placements_of(source);
  std::vector<std::size_t> group;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    if (source.agents[agent].on == AgentKind::thread && common_scope(placements[thread], placements[agent]) <= among)
      group.push_back(agent);
  }
  return group;
}

std::vector<Position> arrivals_with(const Case& source, const Position& at) {
  if (at.inner != no_index) return {at};  // in a kernel, one step stands for all its threads
  const Step& barrier = source.agents[at.agent].steps[at.top];
  std::vector<std::vector<Position>> by_thread;
  std::size_t nth = 0;
  bool is_fixed = true;
  for (const std::size_t agent : group_of(source, at.agent, barrier.among)) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    const std::vector<std::size_t> nesting = nesting_of(steps);
    std::vector<Position>& own = by_thread.emplace_back();
    for (std::size_t top = 0; top < steps.size(); ++top) {
      const Step& step = steps[top];
      const bool has_loaded_id = step.value.kind == Value::Kind::reg || barrier.value.kind == Value::Kind::reg;
      if (step.op != Op::control_barrier || step.among != barrier.among) continue;
      if (!has_loaded_id && step.value != barrier.value) continue;
      if (&step == &barrier) nth = own.size();
      is_fixed &= nesting[top] == 0 && !has_loaded_id;
      own.push_back({agent, top});
    }
  }
  std::vector<Position> arrivals;
  for (const std::vector<Position>& own : by_thread) {
    if (!is_fixed) arrivals.insert(arrivals.end(), own.begin(), own.end());
    if (is_fixed && nth < own.size()) arrivals.push_back(own[nth]);
  }
  return arrivals;
}

std::vector<Position> alike_arrivals_with(const Case& source, const Position& at) {
  const auto form_at = [&](const Position& each) {
    const Step& step = step_at(source, each);
    return std::tie(step.order, step.scope, step.options);
  };
  std::vector<Position> arrivals = arrivals_with(source, at);
  std::erase_if(arrivals, [&](const Position& each) { return form_at(each) != form_at(at); });
  return arrivals;
}

std::string paths_text(const Case& source, std::span<const Position> positions) {
  std::string text;
  for (const Position& at : positions)
    text += (text.empty() ? "" : ", ") + paths_of_steps(source.agents[at.agent])[at.top];
  return text;
}

bool extend_to_alike_arrivals(Edit& edit, const Case& source) {
  const std::vector<Position> arrivals = alike_arrivals_with(source, edit.changes.front().at);
  if (arrivals.front() != edit.changes.front().at) return false;
  const std::span others = std::span(arrivals).subspan(1);
  for (const Position& at : others) edit.changes.push_back({Change::Kind::modify, at, edit.changes.front().modify});
  if (!others.empty()) edit.text += ", " + paths_text(source, others);
  return true;
}

}  // namespace fenceline
