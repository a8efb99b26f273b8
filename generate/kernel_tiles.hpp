// Kernels of queues that move a payload by asynchronous copies, through clusters, or past a barrier of some warps.
#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// Each kernel loads the payload into a tile and stores it elsewhere, and the last checks its tile. A kernel waits only
// for its own copies and its own cluster. For an API that has asynchronous copies and clusters.
Case draft_kernel_tiles(const ApiDescriptor& api, Random& random);

// A kernel writes a payload, and sets a flag for a host after a barrier at which only its first warp waits. For an API
// whose kernels have warp barriers.
Case draft_partial_barrier(const ApiDescriptor& api, Random& random);

}  // namespace fenceline
