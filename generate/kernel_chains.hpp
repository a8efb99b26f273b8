// Kernels on queues that hand a value or a payload on, each after the one before. On the way the value goes through
// computations, branches, loops and shared memory, and the outcome is that it ends up wrong.
#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// It has more synchronisation than it needs. No kernel waits, and each loop counts its iterations in a register.
Case draft_kernel_chain(const ApiDescriptor& api, Random& random);

}  // namespace fenceline
