#include "reproducers/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernels/step_writer.hpp"
#include "litmus/ir/step_order.hpp"

namespace fenceline::reproducers {
namespace {

constexpr std::uint64_t batch_bytes = 64 << 20;
constexpr std::uint64_t managed_batch_bytes = 1 << 20;
constexpr std::uint64_t batch_delay_ns = 1'000'000'000;  // well below the time after which a wait expires
// No cache line, and no atom of non-coherent memory, is larger.
constexpr std::uint32_t line_bytes = 256;
constexpr std::uint32_t widest_warp = 64;
constexpr std::uint32_t resident_sets = 64;

std::uint64_t whole_lines(std::uint64_t bytes) { return (bytes + line_bytes - 1) / line_bytes * line_bytes; }

// Its place among the locations that are cells, as Arrangement counts them.
std::size_t nth_cell(const Plan& plan, std::size_t location) {
  const auto cells = std::ranges::count_if(std::span(plan.memory).first(location),
                                           [](const Storage& each) { return !each.is_payload && !each.line; });
  return static_cast<std::size_t>(cells) % Arrangement::tuned_cells;
}

bool has_noncoherent_memory(const Plan& plan) {
  return std::ranges::count(plan.memory, MemoryKind::host_noncoherent, &Storage::kind) > 0;
}

std::uint64_t rounds_for_the_queues(const Plan& plan) {
  constexpr std::uint64_t most_rounds = 256;
  constexpr std::uint64_t most_commands = 4096;
  // A runtime may block the call that gives it one more, and never return while a gate is closed.
  constexpr std::uint64_t most_dma_copies = 16;
  std::uint64_t commands = 1;
  std::uint64_t dma_copies = 0;
  std::uint64_t delay_ns = 1;
  for (const Phase& phase : plan.phases) {
    std::uint64_t copies_in_phase = 0;
    for (const PlannedAgent& agent : phase.agents) {
      for (const PlannedStep& step : agent.steps) {
        commands += step.repeat * (1 + step.steps.size()) * agent.launches;
        if (step.engine == Engine::dma) copies_in_phase += step.repeat;
        delay_ns += step.repeat * step.ns;
        for (const PlannedStep& inner : inner_steps(plan, step))
          delay_ns += inner.ns * inner.repeat * step.repeat * agent.launches;
      }
    }
    dma_copies = std::max(dma_copies, copies_in_phase);
  }
  if (dma_copies > most_dma_copies)
    throw Unsupported(fmt::format("a reproducer cannot hold over {} DMA copies in a round", most_dma_copies));
  if (plan.one_at_a_time) return 1;
  return std::min({most_rounds, most_commands / commands, batch_delay_ns / delay_ns,
                   dma_copies == 0 ? most_rounds : most_dma_copies / dma_copies});
}

}  // namespace

Settings::Settings(const Plan& plan, const Knobs& given, std::optional<std::uint32_t> most_depth) {
  if (!plan.has_threads) {
    fit_to_queues(plan, given, most_depth);
    return;
  }
  const InstanceShape shape(plan);
  if (shape.warps > 8 || shape.lanes > 8 || shape.accesses > 4096 || shape.delay_ns > 10'000 ||
      shape.touched.size() > 8) {
    throw Unsupported("a reproducer cannot hold threads this many or this long");
  }
  if (given.empty()) {
    arrange_by_default(plan, shape);
  } else {
    fit_to_threads(plan, shape, given);
  }
  depth = instances.arrangement.instances;
}

void Settings::fit_to_queues(const Plan& plan, const Knobs& given, std::optional<std::uint32_t> most_depth) {
  // Its arming replaces the whole of a location's memory.
  const auto refills_part_of_a_line = [&](const Storage& each) {
    return plan.reuse.memory && each.line && each.rearmed;
  };
  if (std::ranges::any_of(plan.memory, refills_part_of_a_line))
    throw Unsupported("a reproducer cannot refill a fresh payload and keep the reused cells of its line");
  if (given.empty()) {
    tuning = {.cell_stride = line_bytes, .prefetch = 0, .host_lag_ns = 16'000};
  } else {
    const TuningSpace space(plan, /*launches_grids=*/true);
    knobs = space.require(given);
    tuning = space.from_knobs(knobs);
  }
  std::uint64_t most = rounds_for_the_queues(plan);
  if (tuning.widening.held_queues != 0) most = std::min<std::uint64_t>(most, rounds_that_can_be_held(plan));
  depth = rounds_that_fit(plan, most);
  depth = most_depth ? std::clamp(*most_depth, 1U, depth) : std::bit_floor(depth);
}

void Settings::fit_to_threads(const Plan& plan, const InstanceShape& shape, const Knobs& given) {
  constexpr std::uint32_t most_instances = 1 << 20;
  constexpr std::uint32_t most_blocks = 65535;
  // An await needs its partner's block to be running. A spare block may come with each set.
  const std::uint32_t sets = (shape.threads_await ? blocks_that_fit_anywhere : most_blocks) / shape.set_blocks(true);
  const bool is_managed = std::ranges::count(plan.memory, MemoryKind::managed, &Storage::kind) > 0;
  const std::uint64_t cells = (is_managed ? managed_batch_bytes : batch_bytes) / 8 / plan.memory.size();
  const InstanceLimits limits{.mode = shape.is_resident() ? ExecutionMode::resident : ExecutionMode::device,
                              .instances = std::bit_floor(rounds_that_fit(plan, most_instances)),
                              .cells = static_cast<std::uint32_t>(std::bit_floor(cells)),
                              .least_spacing = shape.is_resident() && has_noncoherent_memory(plan) ? line_bytes / 4 : 1,
                              .sets = shape.is_resident() ? resident_sets : std::bit_floor(std::max(sets, 1U)),
                              .least_threads = shape.warps * widest_warp};
  knobs = instance_knobs(shape, limits, /*varies_threads=*/true).require(given);
  instances = instance_tuning(shape, limits, knobs);
}

// One arrangement, of those that the tuner tries first.
void Settings::arrange_by_default(const Plan& plan, const InstanceShape& shape) {
  constexpr std::uint32_t ns_per_instance = 60;
  Arrangement& arrangement = instances.arrangement;
  const bool resident = shape.is_resident();
  arrangement.spacing_bits.fill(resident ? (has_noncoherent_memory(plan) ? 6 : 3) : 0);
  arrangement.threads = std::max(128U, shape.warps * widest_warp);
  arrangement.per_set = std::min(arrangement.threads / shape.warps / shape.lanes, resident ? 64U : 128U);
  arrangement.per_set = shape.waits_both_ways() ? 1 : std::min(arrangement.per_set, shape.most_per_set);
  // An await needs its partner's block to be running.
  const std::uint32_t sets = resident ? resident_sets : (shape.threads_await ? 4 : 2048);
  arrangement.instances = std::bit_floor(rounds_that_fit(plan, std::uint64_t{arrangement.per_set} * sets));
  arrangement.per_set = std::min(arrangement.per_set, arrangement.instances);
  if (resident) arrangement.period_ticks = arrangement.per_set * ns_per_instance;
  if (!shape.threads_await) std::fill(arrangement.lead_bits.begin() + 1, arrangement.lead_bits.end(), 3);
}

std::uint32_t Settings::rounds_that_fit(const Plan& plan, std::uint64_t most) const {
  std::uint64_t bytes = 1;
  for (std::size_t location = 0; location < plan.memory.size(); ++location) {
    const Storage& storage = plan.memory[location];
    const std::uint64_t stride = block_of(plan, location).stride;
    bytes += stride;
    if (storage.kind == MemoryKind::signal && !storage.is_counted()) most = 1;  // HIP's comes 8 bytes at a time
    if (storage.kind == MemoryKind::managed) most = std::min(most, managed_batch_bytes / stride);
  }
  return static_cast<std::uint32_t>(std::max<std::uint64_t>(std::min(batch_bytes / bytes, most), 1));
}

Block Settings::block_of(const Plan& plan, std::size_t location) const {
  const Storage& storage = plan.memory[location];
  Block block{pointer_to(plan, location).name, allocation_of(plan, location), whole_lines(storage.bytes)};
  if (plan.has_threads) {
    if (!storage.is_payload)
      block.stride = storage.bytes << instances.arrangement.spacing_bits.at(nth_cell(plan, location));
    if (storage.line) block.stride = line_stride_bytes;
    block.offset = location * instances.offset % most_offset_bytes;
  } else if (storage.is_payload) {
    block.offset = tuning.payload_offset;
  } else if (storage.kind != MemoryKind::signal) {
    block.stride = storage.kind == MemoryKind::host_noncoherent ? whole_lines(tuning.cell_stride) : tuning.cell_stride;
    block.offset = tuning.cell_offset;
  }
  return block;
}

// As Arrangement::cell_index() has it.
std::string Settings::copy_of(const Plan& plan, std::size_t location) const {
  if (plan.memory[location].line) return "slot";
  const Arrangement& arrangement = instances.arrangement;
  const unsigned scatter = arrangement.scatter.at(nth_cell(plan, location));
  if (plan.memory[location].is_payload || scatter == 1) return "slot";
  return fmt::format("(slot & ~{0}u) | (slot * {1} & {0})", arrangement.window - 1, scatter);
}

std::string Settings::pointer_into(const Plan& plan, std::size_t location, const std::string& memory) const {
  const Storage& storage = plan.memory[location];
  const Pointer pointer = pointer_to(plan, location);
  if (!storage.line || storage.is_payload)
    return fmt::format("at{}({}, {})", pointer.wide ? "<u64>" : "", memory, copy_of(plan, location));
  const std::string narrow_type = storage.bytes == 1 ? "unsigned char" : "unsigned short";
  return fmt::format("(at<{}>({}, slot) + {})", storage.bytes < 4 ? narrow_type : pointer.type(), memory,
                     storage.line->offset / storage.bytes);
}

std::string address_expression(const Plan& plan, std::size_t location, std::string_view copy, std::uint64_t byte) {
  const std::uint64_t offset = offset_in_holder(plan, location) + byte;
  return fmt::format("address({}, {}){}", pointer_to(plan, holder_of(plan, location)).name, copy,
                     offset == 0 ? "" : fmt::format(" + {}", offset));
}

}  // namespace fenceline::reproducers
