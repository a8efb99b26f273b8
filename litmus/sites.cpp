#include "litmus/sites.hpp"

namespace fenceline {
namespace {

Sites sites_of(const Case& source, bool updated) {
  const auto state = [&](const Step& step) { return updated && !step.updated.empty() ? step.updated.data() : &step; };
  Sites sites;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    for (std::size_t top = 0; top < steps.size(); ++top) {
      const Step* step = state(steps[top]);
      sites.push_back({step, nullptr, agent, top});
      for (const Step& inner : step->steps) sites.push_back({state(inner), step, agent, top});
    }
  }
  return sites;
}

}  // namespace

std::vector<Sites> sites_by_phase(const Case& source) {
  bool has_update = false;
  for_each_step(source, [&](const Step& step) { has_update = has_update || !step.updated.empty(); });
  std::vector<Sites> phases;
  phases.push_back(sites_of(source, false));
  if (has_update) phases.push_back(sites_of(source, true));
  return phases;
}

bool writes(Op op) {
  return op == Op::write || op == Op::store || op == Op::rmw || op == Op::copy || op == Op::fill ||
         op == Op::write_value;
}

bool is_spread(Op op, bool on_payload) { return on_payload && (op == Op::check || writes(op)); }

bool is_collective(Op op) { return op == Op::delay || op == Op::join || op == Op::trigger || op == Op::await_previous; }

bool needs_single_block(const Case& source, const Sites& sites, std::size_t kernel) {
  bool spread = false;
  bool on_one_thread = false;
  for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr && sites[i]->op != Op::join; ++i) {
    const Step& step = *sites[i].step;
    if (is_collective(step.op)) continue;
    const bool on_payload = step.location != no_index && source.memory[step.location].is_payload;
    (is_spread(step.op, on_payload) ? spread : on_one_thread) = true;
  }
  return spread && on_one_thread;
}

}  // namespace fenceline
