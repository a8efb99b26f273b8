#include "runners/engines/threads/capacity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "runners/common/limits.hpp"

namespace fenceline {
namespace {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;

constexpr std::uint64_t most_accesses = 2 * mib;  // about a second of one GPU thread
constexpr std::uint64_t most_iterations = 512;
constexpr std::uint64_t harness_loops = 128;  // of an iteration, for stress and noise
// CPU threads and a resident kernel run their instances one after another; a launch runs some thousands at once.
constexpr std::uint64_t access_ns = 50;
constexpr std::uint64_t longest_batch_ns = 20'000'000;
constexpr std::uint64_t threads_at_once = 512;
// A flush hands over whole atoms of up to 256 bytes, and must not take a neighbour's cell along.
constexpr std::uint32_t cells_per_atom = 64;

std::uint64_t bytes_allowed(MemoryKind kind, bool software, const Traits& traits) {
  if (software) return 8 * mib;
  if (kind == MemoryKind::managed) return 256 * kib;
  // Locations and results each take a share, and half of what is free stays free.
  return kind == MemoryKind::device ? std::min(256 * mib, traits.free_bytes / 4) : 16 * mib;
}

void require_room_for_threads(const InstanceShape& shape, const Traits& traits) {
  if (shape.lanes > traits.narrowest_warp) {
    throw Unsupported(fmt::format("only {} threads are sure to share a warp on this device", traits.narrowest_warp));
  }
  if (shape.warps * traits.widest_warp > traits.max_threads) {
    throw Unsupported(
        fmt::format("a block has at most {} warps on this device", traits.max_threads / traits.widest_warp));
  }
  if (shape.accesses > most_accesses) {
    throw Unsupported("the threads of one instance touch more than 8 MiB; a kernel on a queue would spread that work");
  }
  if (shape.layout.is_needed) require_compute_capability(90, traits, "a cluster");
  require_time_for_delays(shape.delay_ns, traits, "the threads");
}

// The oracle assumes Vulkan's availability and visibility chains. A test can form one only with three threads and two
// scopes.
void require_chains(const Plan& plan, const InstanceShape& shape, const Traits& traits) {
  if (traits.chains_availability || shape.threads.size() < 3) return;
  std::set<Scope> scopes;
  for (const std::size_t agent : shape.threads) {
    for (const PlannedStep& step : plan.phases.front().agents[agent].steps) {
      if (step.makes_available() || step.makes_visible()) scopes.insert(std::min(step.scope, Scope::device));
    }
  }
  if (scopes.size() > 1) {
    throw Unsupported("threads that relay data between scopes need vulkanMemoryModelAvailabilityVisibilityChains");
  }
}

// Whether no spin waits for another agent, and the driver lets each run to its end.
bool spins_only_alone(const Plan& plan) {
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  const std::vector<PlannedStep>& steps = agents.front().steps;
  return agents.size() == 1 && std::ranges::count(steps, Op::await, &PlannedStep::op) == 0 &&
         has_only_simple_loops(steps);
}

// On lavapipe. Half of its loop iterations are for accesses, and half for spinning. It also takes every fence for a
// block barrier, and ends a block as soon as one warp ends: so a fence must not be in a loop that only some warps take.
std::uint64_t iterations_before_loops_end(const Plan& plan, const InstanceShape& shape, const Traits& traits) {
  if (traits.max_loop_iterations == 0) return most_iterations;
  if (shape.threads_await && !spins_only_alone(plan)) throw Unsupported(short_waits_reason);
  bool fences = false;
  for (const std::size_t agent : shape.threads) {
    for (const PlannedStep& step : plan.phases.front().agents[agent].steps) {
      if (!holds_a_fence(step)) continue;
      if (step.repeat > 1 || step.op == Op::write || step.op == Op::check)
        throw Unsupported(step.path + ": this driver silently ends a loop that holds a fence");
      fences = true;
    }
  }
  const std::uint64_t iterations = traits.max_loop_iterations / 2 / (shape.accesses + harness_loops);
  if (iterations == 0) {
    throw Unsupported(
        fmt::format("this driver silently ends a shader's loops, and the threads need {} iterations", shape.accesses));
  }
  return fences || shape.spinning_steps > 0 ? 1 : iterations;
}

std::uint32_t power_below(std::uint64_t most) {
  return static_cast<std::uint32_t>(std::bit_floor(std::clamp<std::uint64_t>(most, 1, 8 * mib)));
}

}  // namespace

std::uint64_t instance_ns(const Plan& plan) {
  std::uint64_t ns = 1;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    for (const PlannedStep& step : agent.steps)
      ns += step.repeat * (step.ns + std::max<std::uint64_t>(step.total_bytes() / 4, step.rows) * access_ns);
  }
  return ns;
}

Capacity::Capacity(const Plan& plan, const InstanceShape& shape, const Device& device,
                   std::optional<std::uint64_t> rounds)
    : traits(device.traits()) {
  most_threads = std::bit_floor(traits.max_threads);
  ticks_per_us = traits.ticks_per_us;
  ends_long_loops = traits.max_loop_iterations != 0;
  if (shape.is_resident()) mode = ExecutionMode::resident;
  if (device.dialect() == nullptr) mode = ExecutionMode::cpu;

  std::uint64_t most_sets = UINT32_MAX;
  if (mode != ExecutionMode::cpu) {
    require_room_for_threads(shape, traits);
    require_chains(plan, shape, traits);
    require_cached_memory(plan, traits);
    require_atomicity(plan, traits);
    require_time_for_waits(plan, traits);
    least_threads = shape.warps * traits.widest_warp;
    const std::uint64_t iterations = iterations_before_loops_end(plan, shape, traits);
    // An await needs its partner's block to be running. A spare block may come with each set.
    const std::uint64_t blocks = shape.threads_await ? blocks_that_fit_anywhere : traits.max_blocks;
    most_sets = mode == ExecutionMode::resident ? iterations : blocks / shape.set_blocks(true);
  }
  sets = power_below(most_sets);

  const bool software = device.info().software;
  std::uint64_t most =
      longest_batch_ns * (mode == ExecutionMode::device && !software ? threads_at_once : 1) / instance_ns(plan);
  std::uint64_t most_cells = UINT32_MAX;
  for (const Storage& storage : plan.memory) {
    const auto same_kind = static_cast<std::uint64_t>(std::ranges::count(plan.memory, storage.kind, &Storage::kind));
    const std::uint64_t share = bytes_allowed(storage.kind, software, traits) / same_kind;
    if (storage.is_payload) most = std::min(most, share / 4 / payload_stride_words(storage));
    if (storage.line) most = std::min(most, share / line_stride_bytes);
    if (!storage.is_payload && !storage.line) most_cells = std::min(most_cells, share / storage.bytes);
    if (storage.kind == MemoryKind::host_noncoherent && mode == ExecutionMode::resident) least_spacing = cells_per_atom;
    if (storage.kind == MemoryKind::managed && storage.bytes > 8 * mib && !software) {
      throw Unsupported("an instance may have at most 8 MiB of managed memory in a payload");
    }
  }
  const std::uint64_t room_for_words = bytes_allowed(MemoryKind::device, software, traits) / 2 / 4;
  leading_store_words = static_cast<std::uint32_t>(
      mode == ExecutionMode::device ? std::bit_floor(std::clamp<std::uint64_t>(room_for_words, 1, leading_store_words))
                                    : 1);
  cells = std::max(power_below(most_cells), least_spacing);
  most = std::min({most, std::uint64_t{cells / least_spacing},
                   bytes_allowed(MemoryKind::device, software, traits) / 4 / std::max(shape.rows, 1U)});
  instances = power_below(most);
  if (rounds) instances = std::min(instances, power_below(*rounds / slices_of_a_count));
}

}  // namespace fenceline
