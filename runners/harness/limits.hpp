// How large a launch may be, and how long a wait: no test may hang a device, or be cut short by it unnoticed.
#pragma once

#include <chrono>
#include <cstdint>

#include "runners/harness/backend.hpp"
#include "runners/harness/tuning.hpp"

namespace fenceline {

struct Shape {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
};

// What the step asks for, else what the tuning says. Throws Unsupported if the device cannot run the kernel to its end.
Shape launch_shape(const Plan& plan, const Action& action, const Tuning& tuning, const Traits& traits);

// Throws Unsupported if a kernel's read-modify-write meets the CPU's writes on a platform where it is not atomic.
void require_atomicity(const Plan& plan, const Traits& traits);

// Whether a kernel awaits on a driver that lets it poll for only some microseconds.
bool cuts_waits_short(const Plan& plan, const Traits& traits);

// For control::spin_limit.
std::uint32_t spin_limit(const Plan& plan, const Traits& traits);

// How many rounds' commands are worth holding at once; at least 1.
std::uint32_t slots_for_commands(const Plan& plan);

// How long a kernel's await polls, and how long a batch may take before its waits are ended.
std::chrono::microseconds device_patience(const Plan& plan);
std::chrono::microseconds batch_patience(const Plan& plan, std::uint32_t depth);

}  // namespace fenceline
