// Every device time is a difference between two timed batches run back to back, in random order. What they share drops
// out: the timestamps, a graph's launch, and the state that the machine is in just then.
#pragma once

#include <cstdint>

#include "litmus/ir/plan.hpp"
#include "litmus/observations/timing.hpp"
#include "runners/common/device_context.hpp"

namespace fenceline {

struct TimedBatchBudget {
  double seconds = 0;             // shared among the comparisons
  double limit_seconds = 0;       // no comparison begins after it, and none spends longer on `least_pairs`
  std::uint32_t least_pairs = 1;  // of each comparison, however short `seconds` is
  std::uint32_t most_rounds = 1;  // in a timed batch
  double batch_us = 0;
  bool whole_round = true;  // whether to time the round as well as its steps
  bool times_steps = true;  // if not, their shares of the time are left unused
  std::uint64_t seed = 0;
};

// Fills in all but the latency and the clocks. What cannot be timed is given a reason; a wait that expires makes the
// status `timeout`. Throws if the API fails.
Repetition time_batches(DeviceContext& device_context, const Plan& plan, const TimedBatchBudget& budget);

}  // namespace fenceline
