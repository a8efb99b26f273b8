// Whether a check of a payload must find what it expects.
#pragma once

#include <optional>

#include "litmus/oracle/execution.hpp"

namespace fenceline::oracle {

// How a check can fail.
struct Flaw {
  enum class Kind {
    stale,        // the read may miss `write`
    overwritten,  // it may find `write`, which leaves something else
    race,         // it races with `write`, which leaves the same
  };

  Kind kind = Kind::stale;
  std::size_t check = 0;
  std::size_t read = 0;  // the check, or a copy on the way to it
  std::size_t write = no_index;
  std::size_t rival = no_index;  // if overwritten: the write that should have replaced it
};

// If there is none, `argument` says why, of the check `focus` or else of all.
std::optional<Flaw> find_flaw(const Execution& execution, Argument& argument, std::size_t focus = no_index);

}  // namespace fenceline::oracle
