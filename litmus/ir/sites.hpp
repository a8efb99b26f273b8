// A case's steps as one flat list, which is how every analysis wants them.
#pragma once

#include <cstddef>
#include <vector>

#include "litmus/ir/case.hpp"

namespace fenceline {

// A step in one phase, and where it stands.
struct StepSite {
  const Step* step = nullptr;
  const Step* parent = nullptr;  // the kernel, batch or callback around it
  std::size_t agent = 0;
  std::size_t top = 0;      // the index, among the agent's own steps, of the step or its parent
  bool is_skipped = false;  // it or its parent is a disabled node, or is in a conditional node whose condition is false

  const Step* operator->() const { return step; }
};

// Agent by agent in program order, each kernel, batch and callback just before its steps.
using StepSites = std::vector<StepSite>;

// One list, or two if a step has an `update`. They point into `source`.
std::vector<StepSites> sites_by_phase(const Case& source);

// Whether both are, or are inside, the same step of one agent.
inline bool share_step(const StepSite& a, const StepSite& b) { return a.agent == b.agent && a.top == b.top; }

// Its position among its parent's steps. `site` is an element of `sites`, and has a parent.
std::size_t index_in_parent(const StepSites& sites, const StepSite& site);

// Whether the test can have a hit: it has a check or an "exists". Otherwise it only measures.
bool has_outcome(const Case& source);

// For each location, whether it is a block: one that an `alloc` or a `free` names.
std::vector<bool> find_blocks(const Case& source);

// Whether the step, one inside it, or its update names the location.
bool mentions(const Step& step, std::size_t location);

// The number of blocks of the kernel at this index, if its steps name blocks; otherwise 0.
std::uint32_t roles_in(const StepSites& sites, std::size_t kernel);

// Whether the kernel at this index has no such roles, and has shared memory, a control barrier, or both spread and
// one-thread steps before any join.
bool needs_single_block(const Case& source, const StepSites& sites, std::size_t kernel);

// Every step in every state: a step, then its steps, then its update.
template <typename Visit>
void for_each_step(const std::vector<Step>& steps, const Visit& visit) {
  for (const Step& step : steps) {
    visit(step);
    for_each_step(step.steps, visit);
    for_each_step(step.updated, visit);
  }
}

template <typename Visit>
void for_each_step(const Case& source, const Visit& visit) {
  for (const Agent& agent : source.agents) for_each_step(agent.steps, visit);
}

// Each agent's own steps, and those of each kernel, batch and callback in every state. `source` is a Case, perhaps
// const.
void for_each_list(auto& source, const auto& visit) {
  for (auto& agent : source.agents) {
    visit(agent.steps);
    for (auto& step : agent.steps) {
      visit(step.steps);
      for (auto& updated : step.updated) visit(updated.steps);
    }
  }
}

// Like for_each_step, to change them.
void change_each_step(std::vector<Step>& steps, const auto& change) {
  for (Step& step : steps) {
    change(step);
    change_each_step(step.steps, change);
    change_each_step(step.updated, change);
  }
}

void change_each_step(Case& source, const auto& change) {
  for (Agent& agent : source.agents) change_each_step(agent.steps, change);
}

}  // namespace fenceline
