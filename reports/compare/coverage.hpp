// Whether enough was compared for the lack of regressions to mean anything.
#pragma once

#include <optional>
#include <string>

#include "reports/compare/comparison.hpp"

namespace fenceline {

// Whether both sides of a pair of results ran long enough for their rates to be compared.
bool has_enough_rounds(const Counts& before, const Counts& after);

// Why too little was compared, if so.
std::optional<std::string> coverage_gap(const ComparedSide& before, const ComparedSide& after,
                                        const ReportComparison& comparison);

}  // namespace fenceline
