// How large a launch may be, and how long a wait: no test may hang a device, or be cut short by it unnoticed.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "knobs/tuning.hpp"
#include "runners/hal/backend.hpp"

namespace fenceline {

// The blocks and threads: what the step asks for, else what the tuning says. Throws Unsupported if the device cannot
// run the kernel to its end.
LaunchParameters launch_shape(const Plan& plan, const PlannedStep& step, const Tuning& tuning, const Traits& traits);

// Throws Unsupported if the plan has `host` memory and the device has only an uncached type to give for it.
void require_cached_memory(const Plan& plan, const Traits& traits);

// Throws Unsupported if a kernel's read-modify-write meets the CPU's writes on a platform where it is not atomic.
void require_atomicity(const Plan& plan, const Traits& traits);

// Throws Unsupported, saying that `feature` needs it, unless the device has that compute capability or a later one.
void require_compute_capability(std::uint32_t least, const Traits& traits, std::string_view feature);

// Whether a kernel awaits on a driver that lets it poll for only some microseconds.
bool cuts_waits_short(const Plan& plan, const Traits& traits);
inline constexpr const char* short_waits_reason =
    "this driver ends a shader's loops before an `await` can be relied on to succeed";

// Throws Unsupported if the driver would end the loops of such delays early, or reset the device. `where` is whose they
// are.
void require_time_for_delays(std::uint64_t delay_ns, const Traits& traits, std::string_view where);

// Throws Unsupported if a kernel's await would have to give up, for the watchdog's sake, before the test's own delays
// have passed. That would read as a lost notification.
void require_time_for_waits(const Plan& plan, const Traits& traits);

// How many rounds' delays one submission can hold, well within the watchdog's time; from 1 to max_depth.
std::uint32_t slots_within_watchdog(const Plan& plan, const Traits& traits);

// Each word of the control block that bounds a kernel's loops, with its value. A thread takes at most `spinning_steps`
// awaits and delays.
std::vector<std::pair<std::uint32_t, std::uint32_t>> control_words(const Plan& plan, std::uint64_t spinning_steps,
                                                                   const Traits& traits);

// How many rounds' commands are worth holding at once; at least 1.
std::uint32_t slots_for_commands(const Plan& plan);

// How long a kernel's await polls, and how long a batch may take before its waits are ended.
std::chrono::microseconds device_patience(const Plan& plan, const Traits& traits);
// How long a batch may stall beyond what its work takes: enough for a driver that compiles at a first launch.
inline constexpr std::chrono::seconds longest_stall{5};
std::chrono::microseconds batch_patience(const Plan& plan, std::uint32_t depth,
                                         std::chrono::microseconds stall = longest_stall);

// A driver's compiler puts a fence beside an access that is made available or visible, as all to shared memory are.
bool holds_a_fence(const PlannedStep& step);

// For a driver that ends long loops: whether each iteration of the test's loops takes only one of the driver's, and
// holds no fence.
bool has_only_simple_loops(const std::vector<PlannedStep>& steps);

}  // namespace fenceline
