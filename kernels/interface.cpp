#include "kernels/interface.hpp"

#include <algorithm>

#include "kernels/abi.hpp"
#include "kernels/dialect.hpp"

namespace fenceline {
namespace {

constexpr std::size_t portable_argument_bytes = 128;  // Vulkan promises no more push constants
constexpr std::size_t launch_numbers = 3;

bool reads_epoch(const PlannedStep& step) {
  if (step.value.kind == Value::Kind::round || step.expected.kind == Value::Kind::round) return true;
  return step.op != Op::copy && std::ranges::any_of(step.content, [](const Segment& segment) {
           return segment.content.kind != Content::Kind::constant;
         });
}

void add_numbers(const Plan& plan, const PlannedStep& step, std::vector<StepNumber>& numbers) {
  using enum StepNumber::Role;
  const auto add_range = [&](std::size_t segment, const ByteRun& bytes) {
    if (bytes.first_word() != 0) numbers.push_back({first, &step, segment, bytes.first_word()});
    numbers.push_back({end, &step, segment, bytes.end_word()});
  };
  if (step.op == Op::check || step.op == Op::join)
    numbers.push_back({entry, &step, 0, static_cast<std::uint32_t>(step.entry * entry::words)});
  if (how_it_runs(step, plan.memory) != Runs::spread) return;
  if (step.op == Op::copy) return add_range(0, step.extent());
  for (std::size_t segment = 0; segment < step.content.size(); ++segment) {
    const Segment& part = step.content[segment];
    const Content& content = part.content;
    add_range(segment, part);
    if (needs_byte_check(part)) {
      numbers.push_back({head, &step, segment, part.mask(part.first_word())});
      numbers.push_back({tail, &step, segment, part.mask(part.end_word() - 1)});
      if (content.kind == Content::Kind::pattern) numbers.push_back({lead, &step, segment, lead_of(content)});
      if (content.kind != Content::Kind::constant) numbers.push_back({skew, &step, segment, skew_of(content)});
    }
    if (content.kind == Content::Kind::constant) numbers.push_back({value, &step, segment, content.value});
    if (content.kind != Content::Kind::pattern) continue;
    numbers.push_back({origin, &step, segment, content.value});
    if (std::ranges::count(numbers, origins, &StepNumber::role) == 0)
      numbers.push_back({origins, nullptr, 0, plan.origins});
  }
}

}  // namespace

KernelSource assemble(const Dialect& dialect, const Signature& signature, const std::string& body) {
  return {.name = signature.name,
          .text = dialect.prologue(signature) + body + "}\n",
          .argument_bytes = Arguments::size_for(signature.pointers.size(), signature.numbers.size())};
}

KernelInterface interface_of(const Plan& plan, const Kernel& kernel) {
  KernelInterface result;
  bool joined = false;
  for (const PlannedStep& step : kernel.steps) {
    for (const std::size_t location : {step.location, step.source}) {
      if (location == no_index) continue;
      const Storage& storage = plan.memory[location];
      if (!storage.is_shared() && std::ranges::count(result.locations, location) == 0)
        result.locations.push_back(location);
      // The block's threads give it its first values.
      if (storage.is_shared() && storage.is_payload)
        result.block_words = std::max(result.block_words, static_cast<std::uint32_t>(storage.bytes / 4));
    }
    const bool spins = step.op == Op::await || step.op == Op::loop || step.op == Op::delay ||
                       step.op == Op::mbarrier_wait || step.mbarrier != no_index;
    if (spins) result.spinning_steps += step.repeat;
    result.delay_ns += step.ns * step.repeat;
    result.uses_control |= spins || reads_epoch(step);
    result.uses_entries |= step.entry != no_index || step.into != no_index;
    joined |= step.op == Op::join;
    result.sets_condition |= step.op == Op::set_condition;
    if (how_it_runs(step, plan.memory) == Runs::spread) {
      std::uint32_t& words = joined || kernel.single_block || kernel.roles > 0 ? result.block_words : result.grid_words;
      words = std::max(words, step.row(0).words());
    }
    add_numbers(plan, step, result.numbers);
  }
  if (Arguments::size_for(result.pointers(), launch_numbers + result.numbers.size()) > portable_argument_bytes)
    result.numbers.clear();
  return result;
}

std::uint64_t loop_iterations(const Plan& plan, const Kernel& kernel, std::uint32_t blocks, std::uint32_t threads) {
  std::uint64_t iterations = 0;
  std::uint64_t workers = std::uint64_t{kernel.roles > 0 ? 1 : blocks} * threads;
  for (const PlannedStep& step : kernel.steps) {
    if (step.op == Op::join) workers = threads;
    std::uint64_t once = 2;
    if (how_it_runs(step, plan.memory) == Runs::spread)
      once += step.total_bytes() / 4 / workers + 2 * step.content.size();
    iterations += once * step.repeat;
  }
  return iterations;
}

}  // namespace fenceline
