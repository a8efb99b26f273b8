// A test of threads without each of its steps, from which that step's cost follows. Nothing here needs a device.
#pragma once

#include <vector>

#include "runners/engines/timing/timing_plan.hpp"

namespace fenceline {

// One for each step of each agent, but for what only steers or computes. A vector is one step, and so is a control
// barrier with all its threads: it stands with the first of those.
std::vector<Omission> list_steps_of_threads(const Plan& plan);

Plan without_step(Plan plan, const Position& at);
Plan without_steps(Plan plan);

// Why asynchronous copies or mbarriers cannot do without this step of a thread or a kernel. Empty if they can.
std::string why_copies_need(const Plan& plan, const PlannedStep& step);

}  // namespace fenceline
