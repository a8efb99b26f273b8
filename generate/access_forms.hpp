#pragma once

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"
#include "oracle/rules.hpp"

namespace fenceline {

// Gives some plain accesses of threads and kernels a cache hint, and makes some relaxed ones volatile where the
// contract takes that for the same. Neither changes what the test relies on.
Case vary_access_forms(Case source, const ApiDescriptor& api, const Rulebook& rules, Random& random);

}  // namespace fenceline
