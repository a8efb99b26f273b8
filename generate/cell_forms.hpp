// Other ways to lay out the cells of a test of threads: narrower, as vectors or scalars of 128 bits, and in one line.
#pragma once

#include <optional>

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

enum class CellForm { scalar, vector, narrow, in_one_line };

// Gives some cells a form that the API has; nothing if none can take it. Every read waits or looks for the same value
// as before, so a draft that is sure to end stays so. The result may be invalid, as when a register no longer fits
// where it is used.
std::optional<Case> with_cell_form(const Case& source, CellForm form, const ApiDescriptor& api, Random& random);

}  // namespace fenceline
