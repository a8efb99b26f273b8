#include "generate/access_forms.hpp"

#include "litmus/ir/sites.hpp"

namespace fenceline {

Case vary_access_forms(Case source, const ApiDescriptor& api, const Rulebook& rules, Random& random) {
  using enum CacheOperator;
  const bool has_cache_operators = api.own_options({.cache = cg}).cache != none;
  const bool makes_volatile = rules.down_to(Standing::promised).has(Rule::volatile_access) && random.percent(20);
  const Step* instruction = nullptr;  // the first element of the vector that the step may belong to
  const auto vary = [&](Step& step) {
    if (!has_access_forms(step.op)) return;
    if (!step.continues_vector) instruction = &step;
    if (step.order == Order::relaxed && makes_volatile) {
      step.is_volatile = true;
      step.scope = Scope::system;
    }
    if (instruction != &step) {
      step.options.cache = instruction->options.cache;
      step.is_non_temporal = instruction->is_non_temporal;
      return;
    }
    if (step.order != Order::plain || source.memory[step.location].is_shared() || !random.percent(30)) return;
    if (has_cache_operators && random.percent(75)) {
      step.options.cache = writes(step.op) ? random.pick({wb, cg, cs, wt}) : random.pick({ca, cg, cs, cv});
    } else {
      step.is_non_temporal = api.kernels.has_non_temporal_accesses;
    }
  };
  for (Agent& agent : source.agents) {
    if (agent.on != AgentKind::host) change_each_step(agent.steps, vary);
  }
  return source;
}

}  // namespace fenceline
