// Plainer forms of a test of threads, or of kernels that use the same constructs.
#pragma once

#include <vector>

#include "campaign/reduction/reduction_steps.hpp"

namespace fenceline {

// Each has one of the outcome's alternatives, lacks a control barrier, an if, an address dependency or a vector, has a
// shared location in device memory, or has a cell in a line or a word of its own. They are not judged, and some are
// invalid. Only one whose outcome is still forbidden can stand in for the case.
std::vector<Smaller> thread_reductions(const Case& source);

}  // namespace fenceline
