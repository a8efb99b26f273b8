// The shapes of in-kernel tests, and how often each is drawn.
#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// Makes drafts of one shape. Their agents are threads, or else queues of which no kernel waits for another.
using Drafter = Case (*)(const ApiDescriptor& api, Random& random);

// One that suits the API. The steering chooses only among drafts of one shape, since a shape with few features would
// never be the rarest.
Drafter draw_in_kernel_drafter(const ApiDescriptor& api, Random& random);

}  // namespace fenceline
