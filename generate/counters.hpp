// Tests in which threads update one cell at once, and the outcome is that an update is lost.
#pragma once

#include "generate/thread_steps.hpp"

namespace fenceline {

// Each thread updates it under a spin lock, by a cas loop, or by one atomic. Kernels take no lock. A cas fails only
// because another thread has made its update, so a cas loop ends whoever else runs.
Case draft_counter(const ApiDescriptor& api, RunBy run_by, Random& random);

}  // namespace fenceline
