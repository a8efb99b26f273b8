// Tests whose outcome is that the halves of a scalar of 128 bits come from different stores.
#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// Threads load and store one scalar, and every store gives both halves one value. Or one half is a flag, for whose only
// write the other threads spin, and the other half is its data.
Case draft_torn_scalar(const ApiDescriptor& api, Random& random);

}  // namespace fenceline
