// What decides whether a wait ends. A ticket lock spins on one cell, but would also hang if two drew the same ticket
// from another.
#pragma once

#include <vector>

#include "litmus/ir/case.hpp"

namespace fenceline {

// For each location, whether a wait reads it, or its value can reach a wait through registers, conditions and other
// locations. A loop that ends by itself is no wait.
std::vector<bool> find_wait_inputs(const Case& source);

}  // namespace fenceline
