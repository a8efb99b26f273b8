// Controls for atomicity: an rmw of a thread or a kernel becomes relaxed accesses between which another can come.
#pragma once

#include "edits/edit.hpp"

namespace fenceline {

// A load, and a store of what a thread's rmw would write to the cell's first value. With one other step on the cell and
// only registers in the outcome, the two differ only if that step comes in between. Nothing for any other rmw.
std::optional<Edit> splitting_into_constants(const Case& source, const Placed& placed);

// A load, and a store of what the rmw would make of the loaded value. The cas of a loop that retries it becomes a
// store, and the loop goes. Nothing for `inc` and `dec`, which no computation has, or for an rmw that repeats.
std::optional<Edit> splitting_by_computation(const Case& source, const Placed& placed);

}  // namespace fenceline
