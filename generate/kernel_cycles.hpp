// Cycles of ordering edges, written as real kernels are: with control barriers, shared memory, spins, branches,
// dependencies and every kind of atomic.
#pragma once

#include "generate/thread_steps.hpp"

namespace fenceline {

// It has more synchronisation than it needs. It cannot deadlock: a thread spins only for the one write of a cell, which
// an earlier thread is sure to make, and all threads meet their barriers in one order.
Case draft_kernel_cycle(const ApiDescriptor& api, RunBy run_by, Random& random);

}  // namespace fenceline
