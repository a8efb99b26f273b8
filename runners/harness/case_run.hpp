#pragma once

#include "litmus/observation.hpp"
#include "litmus/plan.hpp"
#include "runners/harness/device_context.hpp"
#include "runners/protocol/service.hpp"

namespace fenceline {

// Spends the budget on the plan: first at depth 1, then with many rounds in flight, then on the timed pass; or, if
// it has threads, on launches of many instances. A failure becomes the observation's status, and keeps the counts so
// far.
Observation run_case(DeviceContext& device_context, const Plan& plan, const Budget& budget, const Progress& progress);

}  // namespace fenceline
