// A block waits for its copies after its last step. That would hide a bulk store that a test leaves to its kernel's
// end.
#pragma once

#include <string>

#include "litmus/ir/plan.hpp"

namespace fenceline {

// The first such store and why it cannot run, or nothing.
std::string why_a_store_at_exit_cannot_run(const Plan& plan);

}  // namespace fenceline
