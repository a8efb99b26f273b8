#include "edits/spins.hpp"

#include <algorithm>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/placements.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

// Whether all the steps that use the location are in one cluster of this kernel.
bool is_kept_in_a_cluster(const Case& source, const Step& kernel, std::size_t location) {
  if (kernel.cluster_size == 1) return false;
  const auto uses_it = [&](const Step& step) { return step.location == location || step.source == location; };
  const auto first = std::ranges::find_if(kernel.steps, uses_it);
  if (first == kernel.steps.end()) return false;
  std::ptrdiff_t users = 0;
  for_each_step(source, [&](const Step& step) { users += uses_it(step) ? 1 : 0; });
  return users == std::ranges::count_if(kernel.steps, [&](const Step& step) {
           return uses_it(step) && step.block / kernel.cluster_size == first->block / kernel.cluster_size;
         });
}

}  // namespace

bool spins(const std::vector<Step>& steps, std::size_t at) {
  const Step& step = steps[at];
  if (polls(step.op)) return true;
  return step.location != no_index && step.into != no_index && nesting_of(steps, Op::loop)[at] > 0;
}

bool is_spun_on(const Case& source, std::size_t location) {
  return std::ranges::any_of(source.agents, [&](const Agent& agent) {
    for (std::size_t top = 0; top < agent.steps.size(); ++top) {
      if (agent.steps[top].location == location && spins(agent.steps, top)) return true;
    }
    return false;
  });
}

Scope scope_of_users(const Case& source, std::size_t location) {
  const std::vector<ThreadPlacement> placements = placements_of(source);
  Scope scope = Scope::warp;
  std::size_t first = no_index;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const Agent& user = source.agents[agent];
    for (const Step& step : user.steps) {
      if (!mentions(step, location)) continue;
      first = std::min(first, agent);
      if (user.on == AgentKind::thread && source.agents[first].on == AgentKind::thread) {
        scope = std::max(scope, common_scope(placements[first], placements[agent]));
      } else if (is_kept_in_a_cluster(source, step, location)) {
        scope = std::max(scope, Scope::cluster);
      } else {
        const bool shares_a_gpu =
            step.op == Op::kernel && user.place.gpu.value_or(0) == source.agents[first].place.gpu.value_or(0);
        scope = std::max(scope, shares_a_gpu ? Scope::device : Scope::system);
      }
    }
  }
  return scope;
}

}  // namespace fenceline
