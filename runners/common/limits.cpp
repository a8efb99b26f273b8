#include "runners/common/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/step_order.hpp"
#include "runners/common/plan_steps.hpp"

namespace fenceline {
namespace {

using std::chrono::microseconds;
using namespace std::chrono_literals;

constexpr std::uint64_t commands_per_batch = 16384;
constexpr double slowest_bytes_per_us = 50;
constexpr double slowest_command_us = 100;
// lavapipe's clock stands still within a shader, so a delay there takes all its spins, at about a nanosecond each.
constexpr std::uint64_t shortest_spin_ns = 1;
// Even at 100 ns a poll, this outlasts device_patience(): it ends a wait only if the device's clock stands still.
constexpr std::uint32_t most_spins = 1U << 25;

// A generous bound on one round's work, were it all done in turn.
microseconds round_allowance(const Plan& plan) {
  const auto own = [](const PlannedStep& step) {
    return static_cast<double>(step.ns) / 1000 + static_cast<double>(step.bytes) / slowest_bytes_per_us;
  };
  double us = 0;
  for (const Phase& phase : plan.phases) {
    for (const PlannedAgent& agent : phase.agents) {
      for (const PlannedStep& step : agent.steps) {
        double once = own(step) + (agent.on == AgentKind::queue ? slowest_command_us : 0);
        for (const PlannedStep& inner : steps_inside(plan, step)) once += own(inner) * inner.repeat;
        us += once * step.repeat * agent.launches;
      }
    }
  }
  return microseconds(static_cast<std::int64_t>(us));
}

// The longest that work may keep the device busy. A third leaves room for a clock whose rate is misjudged.
microseconds longest_on_device(const Traits& traits) {
  return traits.watchdog_ms == 0 ? microseconds::max() : microseconds(traits.watchdog_ms * 1000 / 3);
}

// All the delays of one round, in the phase that has most: only those in kernels, or those of every agent.
microseconds delays_of_a_round(const Plan& plan, bool only_in_kernels) {
  std::uint64_t most_ns = 0;
  for (const Phase& phase : plan.phases) {
    std::uint64_t ns = 0;
    for (const PlannedAgent& agent : phase.agents) {
      for (const PlannedStep& step : agent.steps) {
        if (only_in_kernels && step.kernel == no_index) continue;
        std::uint64_t once = step.ns;
        for (const PlannedStep& inner : steps_inside(plan, step)) once += inner.ns * inner.repeat;
        ns += once * step.repeat * agent.launches;
      }
    }
    most_ns = std::max(most_ns, ns);
  }
  return microseconds(most_ns / 1000);
}

// For a driver that ends long loops. A step on a payload, a repeat and a poll are loops too.
void refuse_fences_in_loops(const Plan& plan, const PlannedStep& launch) {
  const Kernel& kernel = plan.kernels[launch.kernel];
  if (std::ranges::any_of(kernel.steps, &PlannedStep::is_volatile))
    throw Unsupported(launch.path +
                      ": this driver puts a fence beside a volatile access, and silently ends a loop that holds one");
  if (!has_only_simple_loops(kernel.steps))
    throw Unsupported(launch.path + ": this driver silently ends a loop that holds a fence or another loop");
  const std::vector<std::size_t> loops = nesting_of(kernel.steps, Op::loop);
  for (std::size_t at = 0; at < loops.size(); ++at) {
    const PlannedStep& inner = kernel.steps[at];
    const bool iterates =
        loops[at] > 0 || inner.repeat > 1 || polls(inner.op) || how_it_runs(inner, plan.memory) == Runs::spread;
    if (iterates && shared_location_of(plan.memory, inner) != no_index)
      throw Unsupported(inner.path + ": this driver fences shared memory, and silently ends a loop that holds a fence");
  }
}

}  // namespace

void require_compute_capability(std::uint32_t least, const Traits& traits, std::string_view feature) {
  if (traits.compute_capability >= least) return;
  throw Unsupported(fmt::format("{} needs compute capability {}.{}", feature, least / 10, least % 10));
}

void require_time_for_delays(std::uint64_t delay_ns, const Traits& traits, std::string_view where) {
  if (microseconds(delay_ns / 1000) > longest_on_device(traits)) {
    throw Unsupported(
        fmt::format("the delays of {} come too near the {} ms after which this driver may reset the device", where,
                    traits.watchdog_ms));
  }
  if (traits.max_loop_iterations == 0 || delay_ns <= traits.max_loop_iterations / 2 * shortest_spin_ns) return;
  throw Unsupported(
      fmt::format("this driver silently ends a shader's loops before the delays of {} have passed", where));
}

void require_time_for_waits(const Plan& plan, const Traits& traits) {
  const auto awaits = [](const PlannedAgent& agent) {
    return agent.on == AgentKind::thread && std::ranges::count(agent.steps, Op::await, &PlannedStep::op) > 0;
  };
  if (!a_kernel_spins(plan) && std::ranges::none_of(plan.phases.front().agents, awaits)) return;
  if (delays_of_a_round(plan, false) <= longest_on_device(traits) / 2) return;
  throw Unsupported(
      fmt::format("a kernel cannot wait out this test's delays, since this driver may reset the device after {} ms",
                  traits.watchdog_ms));
}

std::uint32_t slots_within_watchdog(const Plan& plan, const Traits& traits) {
  const std::int64_t slots = longest_on_device(traits) / std::max(delays_of_a_round(plan, true), 1us);
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(slots, 1, max_depth));
}

bool holds_a_fence(const PlannedStep& step) {
  return step.order > Order::relaxed || step.is_volatile || step.options.available == true ||
         step.options.visible == true;
}

bool has_only_simple_loops(const std::vector<PlannedStep>& steps) {
  const std::vector<std::size_t> loops = nesting_of(steps, Op::loop);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const PlannedStep& step = steps[at];
    const bool iterates = EnumSet{Op::loop, Op::await, Op::write, Op::check, Op::delay}.has(step.op) || step.repeat > 1;
    if (loops[at] > 0 && (iterates || holds_a_fence(step))) return false;
  }
  return true;
}

LaunchParameters launch_shape(const Plan& plan, const PlannedStep& step, const Tuning& tuning, const Traits& traits) {
  if (step.threads > traits.max_threads || step.blocks > traits.max_blocks) {
    throw Unsupported(
        fmt::format("this device launches at most {} blocks of {} threads", traits.max_blocks, traits.max_threads));
  }
  const Kernel& kernel = plan.kernels[step.kernel];
  const KernelInterface interface = interface_of(plan, kernel);
  require_time_for_delays(interface.delay_ns, traits, step.path);
  if (traits.max_loop_iterations != 0) refuse_fences_in_loops(plan, step);
  const std::uint32_t most_blocks = interface.delay_ns > long_delay_ns ? blocks_that_fit_anywhere : traits.max_blocks;
  const auto shape_with = [&](std::uint32_t threads, std::uint32_t words_per_thread) {
    if (interface.grid_words == 0 && interface.block_words == 0) threads = 1;
    threads = step.threads != 0 ? step.threads : std::min(threads, traits.max_threads);
    const std::uint32_t per_block = threads * words_per_thread;
    const std::uint32_t blocks = std::clamp((interface.grid_words + per_block - 1) / per_block, 1U, most_blocks);
    return LaunchParameters{.blocks = step.blocks != 0 ? step.blocks : blocks, .threads = threads};
  };
  // Half of the driver's iterations are for loops over words, and half for spinning.
  const auto finishes = [&](const LaunchParameters& shape) {
    return traits.max_loop_iterations == 0 ||
           loop_iterations(plan, kernel, shape.blocks, shape.threads) <= traits.max_loop_iterations / 2;
  };
  if (const LaunchParameters tuned = shape_with(tuning.threads, tuning.words_per_thread); finishes(tuned)) return tuned;
  if (const LaunchParameters widest = shape_with(traits.max_threads, 1); finishes(widest)) return widest;
  throw Unsupported(fmt::format("this driver silently ends a shader's loops, and {} needs more than {} iterations",
                                step.path, traits.max_loop_iterations / 2));
}

void require_cached_memory(const Plan& plan, const Traits& traits) {
  if (traits.caches_host_memory) return;
  for (const Storage& storage : plan.memory) {
    if (storage.kind != MemoryKind::host) continue;
    throw Unsupported(
        fmt::format("this device has no cached, coherent `host` memory for `{}`; its `host_write_combined` is uncached",
                    storage.name));
  }
}

void require_atomicity(const Plan& plan, const Traits& traits) {
  if (traits.shares_atomics) return;
  std::set<std::size_t> modified;
  const auto note_modified = [&](const std::vector<PlannedStep>& steps) {
    for (const PlannedStep& step : steps) {
      if (step.op != Op::rmw) continue;
      const MemoryKind kind = plan.memory[step.location].kind;
      if (traits.drops_host_atomics && kind != MemoryKind::device)
        throw Unsupported(fmt::format("{}: this GPU's link to host memory has no atomics", step.path));
      // CUDA promises atomics on managed memory wherever the runner accepts it; HIP's contract promises none.
      if (kind != MemoryKind::managed) modified.insert(step.location);
    }
  };
  for (const Kernel& kernel : plan.kernels) note_modified(kernel.steps);
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    if (agent.on == AgentKind::thread) note_modified(agent.steps);
  }
  const auto refuse_writes = [&](const std::vector<PlannedStep>& steps) {
    for (const PlannedStep& step : steps) {
      if ((step.op != Op::rmw && step.op != Op::store) || !modified.contains(step.location)) continue;
      throw Unsupported(
          fmt::format("this platform has no atomic read-modify-write between CPU and GPU, which `{}` needs",
                      plan.memory[step.location].name));
    }
  };
  for (const Phase& phase : plan.phases) {
    for (const PlannedAgent& agent : phase.agents) {
      if (agent.on == AgentKind::thread) continue;
      refuse_writes(agent.steps);
      for (const PlannedStep& step : agent.steps) refuse_writes(step.steps);
    }
  }
}

bool cuts_waits_short(const Plan& plan, const Traits& traits) {
  return traits.max_loop_iterations != 0 && a_kernel_spins(plan);
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> control_words(const Plan& plan, std::uint64_t spinning_steps,
                                                                   const Traits& traits) {
  const std::uint64_t spins = traits.max_loop_iterations / 2 / std::max<std::uint64_t>(spinning_steps, 1);
  return {{control::ticks_per_us, traits.ticks_per_us},
          {control::patience_us, static_cast<std::uint32_t>(device_patience(plan, traits).count())},
          {control::spin_limit, traits.max_loop_iterations == 0 ? most_spins : static_cast<std::uint32_t>(spins)},
          {control::abandoned, 0}};
}

std::uint32_t slots_for_commands(const Plan& plan) {
  std::uint64_t commands = 1;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    if (agent.on != AgentKind::queue) continue;
    for (const PlannedStep& step : agent.steps) {
      std::uint64_t members = 0;
      for (const PlannedStep& member : step.steps) members += member.repeat;
      commands += step.repeat * (1 + members / 4) * agent.launches;
    }
  }
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(commands_per_batch / commands, 1, max_depth));
}

microseconds device_patience(const Plan& plan, const Traits& traits) {
  return std::min<microseconds>({500ms + round_allowance(plan), 1500ms, longest_on_device(traits)});
}

// Below the silence after which the parent takes the runner for hung.
microseconds batch_patience(const Plan& plan, std::uint32_t depth, microseconds stall) {
  return std::min<microseconds>(stall + depth * round_allowance(plan), 20s);
}

}  // namespace fenceline
