// The smallest change to a case that makes its outcome forbidden.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "litmus/oracle/judgement.hpp"

namespace fenceline {

struct Repair {
  std::vector<std::string> changes;  // their paths are those of the case as it was; empty if none was found
  std::optional<Case> repaired;
  std::size_t searched = 0;  // every combination of up to this many changes was tried
};

// Tries single changes, then pairs, then triples, and judges each changed case.
Repair find_repair(const Case& source, const Plan& plan, const Rulebook& rules);

// judge_case, and where the rules do not forbid the outcome, the repair or the lack of one as a last reason.
Judgement explain_case(const Case& source, const Plan& plan, const Rulebook& rules);

}  // namespace fenceline
