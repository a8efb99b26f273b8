// A kernel's barriers: one that leaves warps out becomes the whole block's, and a cluster gets one of its own.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "edits/spins.hpp"
#include "edits/strengthen.hpp"

namespace fenceline {
namespace {

void widen_to_the_block(Strengthenings& to, const Placed& barrier) {
  const char* words = barrier.step.waits ? R"(set "among": "block" on)" : R"(remove "wait" from)";
  to.add_change(barrier, modifying(barrier, fmt::format("{} {}", words, barrier.path), 0, [](Step& step) {
                  step.among = step.scope = Scope::block;
                  step.waits = true;
                }));
}

// Whether a step before this index may wait for one from there on, which a barrier there would hold back.
bool waits_across(const std::vector<Step>& steps, std::size_t place) {
  for (std::size_t at = 0; at < place; ++at) {
    // What a poll waits for may come from any later step, by way of another agent.
    if (spins(steps, at)) return true;
    const auto may_end_it = [&](const Step& later) {
      return later.op == Op::mbarrier_arrive && later.location == steps[at].location &&
             later.mbarrier_phase <= steps[at].mbarrier_phase;
    };
    if (steps[at].op == Op::mbarrier_wait && std::ranges::any_of(std::span(steps).subspan(place), may_end_it))
      return true;
  }
  return false;
}

// It goes where the list of steps passes from one block to another.
void add_cluster_barrier_before(Strengthenings& to, const Placed& placed) {
  const std::vector<Step>& steps = placed.parent->steps;
  const std::size_t place = placed.at.inner;
  if (place == 0 || steps[place - 1].block == placed.step.block || waits_across(steps, place)) return;
  to.add_step(fmt::format("before {}, add a control_barrier of the cluster", placed.path), placed.at,
              {{.op = Op::control_barrier,
                .value = {.number = 0},
                .order = Order::acq_rel,
                .scope = Scope::cluster,
                .among = Scope::cluster}},
              Means::restructure);
}

}  // namespace

void strengthen_kernel_barriers(Strengthenings& to) {
  for (const Placed& placed : to.steps) {
    if (placed.parent == nullptr || placed.parent->op != Op::kernel) continue;
    if (placed.step.is_partial_barrier()) widen_to_the_block(to, placed);
    if (placed.parent->cluster_size > 1) add_cluster_barrier_before(to, placed);
  }
}

}  // namespace fenceline
