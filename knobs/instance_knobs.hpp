// The choices that a test of threads leaves to the harness. docs/threads.md says what each does.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/arrangement.hpp"
#include "kernels/instance_shape.hpp"
#include "knobs/knob_space.hpp"

namespace fenceline {

inline constexpr std::uint32_t most_offset_bytes = 4096;
// 128 MiB, which is more than an H100's L2 cache holds.
inline constexpr std::uint32_t most_leading_store_words = 1U << 25;

// Where the thread agents run.
enum class ExecutionMode {
  device,    // in a kernel, with no host agents
  resident,  // in one long-running kernel, which host agents follow set by set
  cpu,       // on CPU threads, like the hosts
};

// What the knobs are fitted to. All sizes are powers of two.
struct InstanceLimits {
  ExecutionMode mode = ExecutionMode::device;
  std::uint32_t instances = 1;
  std::uint32_t cells = 1;          // room for one cell's copies, with the gaps between them
  std::uint32_t least_spacing = 1;  // in cells
  std::uint32_t leading_store_words = most_leading_store_words;
  std::uint32_t sets = 1;
  std::uint32_t least_threads = 1;  // in a block
  std::uint32_t most_threads = 1024;
  std::uint32_t ticks_per_us = 1000;  // of the clock that kernels read
  bool ends_long_loops = false;       // the driver counts a shader's iterations
};

struct InstanceTuning {
  Arrangement arrangement;
  std::uint32_t offset = 0;  // each location starts this many bytes further into its page than the one before
  std::uint32_t ahead = 0;   // sets by which hosts may run before a resident kernel
  std::array<std::uint32_t, Arrangement::tuned_agents> lag_ns{};  // of each CPU thread, before each set
};

// `varies_threads`: whether there is time to try several block sizes.
KnobSpace instance_knobs(const InstanceShape& shape, const InstanceLimits& limits, bool varies_threads);

InstanceTuning instance_tuning(const InstanceShape& shape, const InstanceLimits& limits, const Knobs& knobs);

}  // namespace fenceline
