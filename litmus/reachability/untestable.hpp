// Cases in which a lack of hits says nothing about a device, as no lack of ordering could have caused one.
#pragma once

#include <optional>
#include <string>

#include "litmus/case.hpp"

namespace fenceline {

// The cause, if the case has no outcome, an agent without steps, or an outcome that could not occur even on a device
// that orders nothing. It holds for every API. In doubt, a case is testable.
std::optional<std::string> why_untestable(const Case& source);

// Whether it has a `check` or an `exists`. A case with neither only measures.
bool has_outcome(const Case& source);

}  // namespace fenceline
