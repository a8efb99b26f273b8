#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

StepSites sites_of(const Case& source, bool updated) {
  const auto state = [&](const Step& step) { return updated && !step.updated.empty() ? step.updated.data() : &step; };
  StepSites sites;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    bool condition = false;  // of the next conditional node
    for (std::size_t top = 0; top < steps.size(); ++top) {
      const Step* step = state(steps[top]);
      const bool is_conditional = step->subgraph == Subgraph::conditional;
      const bool is_skipped = !step->is_enabled || (is_conditional && !condition);
      sites.push_back({step, nullptr, agent, top, is_skipped});
      for (const Step& inner : step->steps) {
        sites.push_back({state(inner), step, agent, top, is_skipped});
        if (inner.op == Op::set_condition) condition = state(inner)->value.number != 0;
      }
    }
  }
  return sites;
}

}  // namespace

std::vector<StepSites> sites_by_phase(const Case& source) {
  bool has_update = false;
  for_each_step(source, [&](const Step& step) { has_update = has_update || !step.updated.empty(); });
  std::vector<StepSites> phases;
  phases.push_back(sites_of(source, false));
  if (has_update) phases.push_back(sites_of(source, true));
  return phases;
}

bool has_outcome(const Case& source) {
  bool checks = false;
  for_each_step(source, [&](const Step& step) { checks = checks || step.op == Op::check; });
  return checks || source.exists.kind != Condition::Kind::failed_check;
}

std::vector<bool> find_blocks(const Case& source) {
  std::vector<bool> is_block(source.memory.size());
  for (const Agent& agent : source.agents) {
    for (const Step& step : agent.steps) {
      if (calls_allocator(step.op)) is_block[step.location] = true;
    }
  }
  return is_block;
}

std::size_t index_in_parent(const StepSites& sites, const StepSite& site) {
  const StepSite& parent = *std::ranges::find(sites, site.parent, &StepSite::step);
  return static_cast<std::size_t>(&site - &parent) - 1;
}

bool mentions(const Step& step, std::size_t location) {
  const auto does = [&](const Step& part) { return mentions(part, location); };
  return step.location == location || step.source == location || std::ranges::any_of(step.steps, does) ||
         std::ranges::any_of(step.updated, does);
}

std::uint32_t roles_in(const StepSites& sites, std::size_t kernel) {
  std::uint32_t roles = 0;
  for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr; ++i) {
    if (sites[i]->block != every_block) roles = std::max(roles, sites[i]->block + 1);
  }
  return roles;
}

bool needs_single_block(const Case& source, const StepSites& sites, std::size_t kernel) {
  const auto is_within_a_block = [&](const Step& step) {
    return step.op == Op::control_barrier || shared_location_of(source.memory, step) != no_index;
  };
  if (std::ranges::any_of(sites[kernel]->steps, is_within_a_block)) return roles_in(sites, kernel) == 0;
  bool spread = false;
  bool on_one_thread = false;
  for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr && sites[i]->op != Op::join; ++i) {
    const Step& step = *sites[i].step;
    if (step.block != every_block) return false;
    if (step.is_collective()) continue;
    (is_spread(source.memory, step) ? spread : on_one_thread) = true;
  }
  return spread && on_one_thread;
}

}  // namespace fenceline
