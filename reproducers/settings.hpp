// The choices that a test leaves open, as one reproducer makes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "knobs/instance_knobs.hpp"
#include "knobs/tuning.hpp"
#include "litmus/ir/gpus.hpp"

namespace fenceline::reproducers {

// A Memory of the reproducer, with `stride` bytes for each round, after `offset` bytes that are not used.
struct Block {
  std::string name;
  Allocation allocation;
  std::uint64_t stride = 0;
  std::uint64_t offset = 0;
};

struct Settings {
  // Fits a trial's knobs and depth to the plan. Throws what write_reproducer() does.
  Settings(const Plan& plan, const Knobs& given, std::optional<std::uint32_t> most_depth);

  Knobs knobs;               // complete and fitted; none if none were given
  std::uint32_t depth = 1;   // rounds in a batch, or instances in a launch
  Tuning tuning;             // of a test of queues
  InstanceTuning instances;  // of a test of threads; its period is in nanoseconds

  [[nodiscard]] Block block_of(const Plan& plan, std::size_t location) const;
  // An expression: which of the location's copies belongs to the round `slot`.
  [[nodiscard]] std::string copy_of(const Plan& plan, std::size_t location) const;
  // An expression for the host's pointer to that copy, in the Memory of this name.
  [[nodiscard]] std::string pointer_into(const Plan& plan, std::size_t location, const std::string& memory) const;

 private:
  void fit_to_queues(const Plan& plan, const Knobs& given, std::optional<std::uint32_t> most_depth);
  void fit_to_threads(const Plan& plan, const InstanceShape& shape, const Knobs& given);
  void arrange_by_default(const Plan& plan, const InstanceShape& shape);
  [[nodiscard]] std::uint32_t rounds_that_fit(const Plan& plan, std::uint64_t most) const;
};

// The location whose Memory holds this one: itself, or the first of its line.
inline std::size_t holder_of(const Plan& plan, std::size_t location) {
  return plan.memory[location].line.value_or(PlaceInLine{location, 0}).first;
}

// Where it begins in that Memory's copy.
inline std::uint64_t offset_in_holder(const Plan& plan, std::size_t location) {
  return plan.memory[location].line.value_or(PlaceInLine{}).offset;
}

// An expression for the device's address of a byte of the location, in the copy with this index.
std::string address_expression(const Plan& plan, std::size_t location, std::string_view copy, std::uint64_t byte = 0);

}  // namespace fenceline::reproducers
