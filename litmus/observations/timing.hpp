// What a runner measured when it timed one case once, before any statistics.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "litmus/observations/observation.hpp"

namespace fenceline {

// Each sample is a timed batch with the step less a timed batch without it, divided by their rounds. It may be
// negative.
struct StepSamples {
  std::string step;  // its path
  std::string op;
  std::uint64_t operations = 1;  // in a round: its repeats, times those of its batch's members or of its kernel
  std::vector<double> device_ns;
  std::vector<double> enqueue_ns;
  std::string no_samples;  // why there are none
};

// The device's clocks. Each part is empty if the driver does not report it.
struct ClockReading {
  std::optional<std::uint32_t> core_mhz;
  std::optional<std::uint32_t> memory_mhz;
  std::optional<std::vector<std::string>> throttling;  // why the clocks are held down
};

// One set-up of a case, with its own queues and graphs. All times are for one round.
struct Repetition {
  Status status = Status::ran;
  std::string reason;        // unless it ran
  std::uint32_t rounds = 0;  // in a timed batch
  std::vector<double> device_ns;
  std::vector<double> enqueue_ns;
  std::string no_device;           // why those two are empty
  std::vector<double> latency_ns;  // empty if no host waits
  std::vector<StepSamples> steps;
  ClockReading clocks;
  std::vector<std::string> gpus;  // as in an Observation
  std::uint32_t process = 0;      // which of the bench's runners measured it; the runner does not say
};

}  // namespace fenceline
