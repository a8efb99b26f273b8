// Which arrival at an mbarrier expects the bytes of each bulk copy into shared memory.
#pragma once

#include <cstddef>

#include "litmus/ir/case.hpp"

namespace fenceline {

template <typename Memory>
bool is_bulk_load(const Memory& memory, const Operands& step) {
  return step.is_bulk_copy() && memory[step.location].is_shared();
}

// The index of the arrival for the bulk load at this index of a thread's or a kernel's steps, or no_index. It is the
// next arrival for bulk copies in the load's block. If the last load there has none after it, they all have theirs
// first, and it is the one before.
template <typename Memory, typename Steps>
std::size_t arrival_for(const Memory& memory, const Steps& steps, std::size_t load) {
  std::size_t before = no_index;
  std::size_t after = no_index;
  bool ends_with_a_load = false;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Operands& step = steps[at];
    if (step.block != steps[load].block) continue;
    ends_with_a_load |= is_bulk_load(memory, step);
    if (step.op != Op::mbarrier_arrive || step.async != AsyncCopy::bulk) continue;
    ends_with_a_load = false;
    if (at < load) before = at;
    if (at > load && after == no_index) after = at;
  }
  return ends_with_a_load ? before : after;
}

}  // namespace fenceline
