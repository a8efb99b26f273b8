// Tests of threads whose locations lie in one cache line, where hardware may merge writes or let them pass each other.
#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// Each thread writes a cell of its own, next to the others'. The outcome is that a write is undone.
Case draft_neighbours(const ApiDescriptor& api, Random& random);

// A thread hands a payload over by a flag that lies just after it, and may get it back to overwrite it.
Case draft_flag_in_a_line(const ApiDescriptor& api, Random& random);

}  // namespace fenceline
