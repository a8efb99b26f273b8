// A short cut for cells with many atomic writes, such as a counter, a ticket or a lock. Their executions grow as the
// factorial, but the writes must happen one after another, and the values that this can give are few.
#pragma once

#include <optional>

#include "litmus/oracle/execution.hpp"

namespace fenceline::oracle {

// The rules by which `exists` is false in whatever order those writes come. Nothing if that is not so, or not known.
std::optional<RuleSet> excluded_by_serial_writes(const Setting& setting);

}  // namespace fenceline::oracle
