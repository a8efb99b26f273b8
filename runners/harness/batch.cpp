#include "runners/harness/batch.hpp"

namespace fenceline {

std::vector<const Action*> all_actions(const Plan& plan, const Phase& phase) {
  std::vector<const Action*> actions;
  for (const Actor& actor : phase.actors) {
    for (const Action& action : actor.actions) {
      actions.push_back(&action);
      for (const Action& inner : action.kernel == no_index ? action.actions : plan.kernels[action.kernel].actions) {
        actions.push_back(&inner);
      }
    }
  }
  return actions;
}

}  // namespace fenceline
