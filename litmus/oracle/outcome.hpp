// Whether a plan's outcome can occur under one set of rules.
#pragma once

#include <set>
#include <span>
#include <string>

#include "litmus/oracle/reasons.hpp"

namespace fenceline::oracle {

struct Finding {
  enum class Answer { impossible, undecided, possible };  // of several rounds, the latest of these counts

  Answer answer = Answer::impossible;
  std::string doubt;  // if undecided
  // If a check can fail: which.
  const Program* program = nullptr;
  std::size_t check = no_index;
};

// Where the words go. Both may be null.
struct Telling {
  Reasons* why_not = nullptr;
  Reasons* how = nullptr;
  const Finding* focus = nullptr;  // say only why not that
};

// `phases` has a program for each of the plan's.
Finding find_outcome(std::span<const Program> phases, RuleSet in_force, const Telling& telling = {});

using Cells = std::vector<std::uint64_t>;  // by location

// With `endings`, it also collects every state in which the round can leave its cells. Throws Undecided.
Finding find_in_round(const Setting& setting, const Telling& telling, std::set<Cells>* endings);

// Whether a wait can expire in this round. Throws Undecided.
bool may_time_out(const Setting& setting, const Telling& telling);

}  // namespace fenceline::oracle
