#include "knobs/instance_knobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace fenceline {
namespace {

using Values = std::vector<std::uint32_t>;

constexpr std::uint32_t k = 1024;
constexpr std::uint32_t resident_threads = 256;
constexpr std::uint32_t most_with_noise = 128 * k;  // which can make a launch a hundred times as long
constexpr std::uint32_t most_counted_jitter = 3;    // where the driver counts a shader's iterations

std::string nth_name(const char* name, std::size_t nth) { return fmt::format("{}_{}", name, nth); }

void add_each(KnobSpace& space, const char* name, std::size_t count, const Values& values, bool is_size = false,
              const RareValues& for_rare_outcomes = {}) {
  for (std::size_t nth = 0; nth < count; ++nth)
    space.add(
        {.name = nth_name(name, nth), .values = values, .is_size = is_size, .for_rare_outcomes = for_rare_outcomes});
}

std::uint32_t value_or(const Knobs& knobs, const std::string& name, std::uint32_t otherwise) {
  const auto found = knobs.find(name);
  return found == knobs.end() ? otherwise : found->second;
}

std::size_t tuned_cells(const InstanceShape& shape) { return std::min(shape.cells.size(), Arrangement::tuned_cells); }
std::size_t tuned(std::size_t agents) { return std::min(agents, Arrangement::tuned_agents); }

// Dense layouts and blocks that start a few sets apart hit most on an H100, and are drawn most; the rest is for
// hardware that differs.
void add_device_knobs(KnobSpace& space, const InstanceShape& shape, bool varies_threads) {
  space.add({.name = "instances",
             .values = {k * k, k * k, 2 * k * k, 2 * k * k, 4 * k * k, 512 * k, 128 * k},
             .is_size = true,
             .for_rare_outcomes = {.relayed = {128 * k, 512 * k, k * k, 2 * k * k, 2 * k * k},
                                   .uneven_visibility = {k * k, 2 * k * k}}});
  space.add({"threads",
             {128, 128, 256, 256, 64, 512, 1024},
             true,
             varies_threads,
             {.uneven_visibility = {128, 256, 256, 512}}});
  space.add({.name = "shuffle", .values = {1, 1, 3, 5, 9, 33}, .for_rare_outcomes = {.uneven_visibility = {1}}});
  space.add({.name = "noise", .values = {0, 0, 0, 0, 0, 2, 16}, .for_rare_outcomes = {.uneven_visibility = {0}}});
  space.add({.name = "jitter", .values = {0}, .for_rare_outcomes = {.relayed = {0, 3, 15, 15, 15, 63}}});
  space.add({.name = "prefetch", .values = {0}, .for_rare_outcomes = {.relayed = {0, 1, 1}}});
  space.add({.name = "flood", .values = {0}, .for_rare_outcomes = {.relayed = {0, 0, 0, 2, 8, 32}}});
  space.add({.name = "flood_lines", .values = {1}, .for_rare_outcomes = {.relayed = {1, 4, 16}}});
  Values agents(tuned(shape.threads.size()));
  std::iota(agents.begin(), agents.end(), 1);
  Values mostly_none = agents;
  mostly_none.resize(3 * agents.size());
  space.add({.name = "leading_store",
             .values = {0},
             .for_rare_outcomes = {.relayed = mostly_none, .uneven_visibility = agents}});
  space.add({.name = "leading_store_words",
             .values = {1, 2 * k * k, most_leading_store_words},
             .is_size = true,
             .for_rare_outcomes = {
                 .relayed = {1},
                 .uneven_visibility = {1, 2 * k * k, 2 * k * k, most_leading_store_words, most_leading_store_words}}});
  add_each(space, "spacing", tuned_cells(shape), {1, 1, 1, 1, 1, 2, 2, 8, 32}, true,
           {.relayed = {2, 2, 2, 8, 8, 32}, .uneven_visibility = {1, 1, 1, 1, 1, 1, 2, 8}});
  const std::vector<ClusterLayout::Cluster>& clusters = shape.layout.clusters;
  if (clusters.size() == 1 || shape.threads_await) return;
  const RareValues leads{.uneven_visibility = {0, 0, 0, 1, 2, 4, 8, 16, 32, 64}};
  space.add({.name = "lead_0", .values = {0, 0, 0, 1, 4, 16, 64}, .for_rare_outcomes = leads});
  for (const ClusterLayout::Cluster& cluster : clusters) {
    if (cluster.number == 0 || cluster.number >= Arrangement::tuned_agents) continue;
    space.add({.name = nth_name("lead", cluster.number),
               .values = {4, 0, 0, 1, 2, 8, 16, 32, 64, 128},
               .for_rare_outcomes = leads});
  }
}

void add_hosted_knobs(KnobSpace& space, const InstanceShape& shape, const InstanceLimits& limits) {
  const bool resident = limits.mode == ExecutionMode::resident;
  space.add({.name = "instances", .values = {4 * k, k, 2 * k, 8 * k, 16 * k}, .is_size = true});
  space.add({"per_set", resident ? Values{64, 32, 32, 64, 128, 256, 16, 4, 1} : Values{256, 16, 64, 1024}, true});
  add_each(space, "spacing", tuned_cells(shape), {8, 8, 1, 1, 2, 16, 16, 32, 64, 256}, true);
  add_each(space, "lag_ns", tuned(shape.hosts.size() + (resident ? 0 : shape.threads.size())),
           {0, 0, 0, 100, 300, 1000});
  if (!resident) return;
  space.add({"ahead", {0, 0, 1}});
  // Where the driver counts a shader's loops, none is spent on keeping time.
  if (!limits.ends_long_loops) space.add({"pace_ns", {60, 30, 0, 15, 25, 45, 100, 250}});
}

std::uint32_t threads_of(const InstanceLimits& limits, const Knobs& knobs) {
  return std::clamp(value_or(knobs, "threads", resident_threads), limits.least_threads, limits.most_threads);
}

std::uint32_t per_set_of(const InstanceShape& shape, const InstanceLimits& limits, const Knobs& knobs) {
  if (limits.mode == ExecutionMode::resident && shape.waits_both_ways()) return 1;
  const std::uint32_t positions =
      limits.mode == ExecutionMode::cpu ? UINT32_MAX : threads_of(limits, knobs) / shape.warps / shape.lanes;
  return std::min({value_or(knobs, "per_set", positions), positions, knobs.at("instances"), shape.most_per_set});
}

void fit(const InstanceShape& shape, const InstanceLimits& limits, Knobs& knobs) {
  if (knobs.contains("threads")) knobs["threads"] = threads_of(limits, knobs);
  std::uint32_t& instances = knobs.at("instances");
  instances = std::min(instances, limits.instances);
  const bool floods = value_or(knobs, "flood", 0) != 0;
  if (floods || value_or(knobs, "noise", 0) != 0) instances = std::min(instances, most_with_noise);
  if (!floods && knobs.contains("flood_lines")) knobs["flood_lines"] = 1;
  if (knobs.contains("leading_store"))
    knobs["leading_store_words"] =
        knobs["leading_store"] == 0 ? 1 : std::min(knobs["leading_store_words"], limits.leading_store_words);
  if (limits.ends_long_loops && knobs.contains("jitter"))
    knobs["jitter"] = std::min(knobs["jitter"], most_counted_jitter);
  // A prefetch reads the gap between two instances' cells.
  const std::uint32_t least_spacing = std::max(limits.least_spacing, value_or(knobs, "prefetch", 0) + 1);
  for (std::size_t nth = 0; nth < tuned_cells(shape); ++nth) {
    std::uint32_t& spacing = knobs.at(nth_name("spacing", nth));
    spacing = std::clamp(spacing, least_spacing, limits.cells);
    instances = std::min(instances, limits.cells / spacing);
  }
  const std::uint32_t per_set = per_set_of(shape, limits, knobs);
  instances = std::min(instances / per_set, limits.sets) * per_set;
  if (knobs.contains("per_set")) knobs["per_set"] = per_set;
  knobs["window"] = std::min(knobs.at("window"), instances);
}

}  // namespace

KnobSpace instance_knobs(const InstanceShape& shape, const InstanceLimits& limits, bool varies_threads) {
  KnobSpace space;
  if (limits.mode == ExecutionMode::device) {
    add_device_knobs(space, shape, varies_threads);
  } else {
    add_hosted_knobs(space, shape, limits);
  }
  const bool on_device = limits.mode == ExecutionMode::device;
  if (limits.mode != ExecutionMode::cpu) {
    add_each(
        space, "stress", tuned(shape.threads.size()), {0, 0, 0, 0, 1, 1, 2, 4}, false,
        on_device ? RareValues{.relayed = {0, 0, 1, 2, 4, 8}, .uneven_visibility = {0, 0, 0, 0, 1, 2}} : RareValues{});
  }
  // Scattered widely, a line is shared by instances in many blocks, which touch it at different times.
  add_each(space, "scatter", tuned_cells(shape), {1, 1, 1, 3, 9, 33}, false,
           on_device ? RareValues{.relayed = {1, 1, 9, 33, 163}, .uneven_visibility = {1, 9}} : RareValues{});
  space.add({.name = "window",
             .values = {32, 32, 32, 256, k, 16 * k},
             .is_size = true,
             .for_rare_outcomes =
                 on_device ? RareValues{.relayed = {32, k, 16 * k, 16 * k}, .uneven_visibility = {32}} : RareValues{}});
  space.add({"offset", {0, 256, 512, 1024, 1792, 2304, 3840}});
  space.fit_with([&](Knobs& knobs) { fit(shape, limits, knobs); });
  return space;
}

InstanceTuning instance_tuning(const InstanceShape& shape, const InstanceLimits& limits, const Knobs& knobs) {
  InstanceTuning tuning{.arrangement = {.instances = knobs.at("instances"),
                                        .threads = threads_of(limits, knobs),
                                        .per_set = per_set_of(shape, limits, knobs),
                                        .shuffle = value_or(knobs, "shuffle", 1),
                                        .window = knobs.at("window")},
                        .offset = knobs.at("offset"),
                        .ahead = value_or(knobs, "ahead", 0)};
  Arrangement& arrangement = tuning.arrangement;
  for (const auto& [which, name] : {std::pair(Arrangement::noise, "noise"),
                                    {Arrangement::flood, "flood"},
                                    {Arrangement::jitter, "jitter"},
                                    {Arrangement::prefetch, "prefetch"},
                                    {Arrangement::leading_store, "leading_store"}})
    arrangement.disturbances.at(which) = static_cast<std::uint8_t>(value_or(knobs, name, 0));
  arrangement.disturbances[Arrangement::flood_mask] = static_cast<std::uint8_t>(value_or(knobs, "flood_lines", 1) - 1);
  arrangement.disturbances[Arrangement::leading_store_bits] =
      static_cast<std::uint8_t>(std::countr_zero(value_or(knobs, "leading_store_words", 1)));
  arrangement.period_ticks = value_or(knobs, "pace_ns", 0) * arrangement.per_set * limits.ticks_per_us / 1000;
  for (std::size_t nth = 0; nth < Arrangement::tuned_agents; ++nth) {
    arrangement.lead_bits.at(nth) =
        static_cast<std::uint8_t>(std::bit_width(value_or(knobs, nth_name("lead", nth), 0)));
    arrangement.stress.at(nth) = static_cast<std::uint8_t>(value_or(knobs, nth_name("stress", nth), 0));
    tuning.lag_ns.at(nth) = value_or(knobs, nth_name("lag_ns", nth), 0);
  }
  for (std::size_t nth = 0; nth < tuned_cells(shape); ++nth) {
    arrangement.spacing_bits.at(nth) = static_cast<std::uint8_t>(std::countr_zero(knobs.at(nth_name("spacing", nth))));
    arrangement.scatter.at(nth) = static_cast<std::uint8_t>(knobs.at(nth_name("scatter", nth)));
  }
  return tuning;
}

}  // namespace fenceline
