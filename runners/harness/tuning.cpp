#include "runners/harness/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/interface.hpp"

namespace fenceline {
namespace {

// Not std::uniform_int_distribution, whose draws differ between standard libraries.
template <typename T>
const T& pick(const std::vector<T>& choices, std::mt19937_64& random) {
  return choices[random() % choices.size()];
}

}  // namespace

bool Tuning::encodes_like(const Tuning& other) const {
  return threads == other.threads && words_per_thread == other.words_per_thread && cell_stride == other.cell_stride &&
         cell_offset == other.cell_offset && payload_offset == other.payload_offset;
}

bool leads_the_round(const Actor& host) {
  if (host.on != AgentKind::host || host.actions.empty()) return false;
  const bool calls_api = std::ranges::any_of(host.actions, [](const Action& action) {
    return action.op == Op::submit || action.op == Op::sync || action.op == Op::copy;
  });
  return !calls_api && (host.actions.front().op == Op::write || host.actions.front().op == Op::store);
}

TuningSpace::TuningSpace(const Plan& plan, bool launches_grids) {
  bool grid = false;
  bool block = false;
  for (const Kernel& kernel : plan.kernels) {
    const KernelInterface interface = interface_of(plan, kernel);
    grid |= launches_grids && interface.grid_words > 0;
    block |= launches_grids && interface.block_words > 0;
  }
  if (grid || block) knobs_.push_back({"threads", &Tuning::threads, {64, 128, 256, 512, 1024}});
  if (grid) knobs_.push_back({"words_per_thread", &Tuning::words_per_thread, {1, 2, 4, 8}});

  // Memory that is reused keeps its values, so it cannot move.
  if (!plan.reuse.memory && !std::ranges::all_of(plan.memory, &Storage::is_payload)) {
    knobs_.push_back({"cell_stride", &Tuning::cell_stride, {128, 256, 1280, max_cell_stride}});
    knobs_.push_back({"cell_offset", &Tuning::cell_offset, {0, 256, 512, 1024, 1792, 2304, 3840}});
  }
  if (!plan.reuse.memory && std::ranges::any_of(plan.memory, &Storage::is_payload)) {
    knobs_.push_back({"payload_offset", &Tuning::payload_offset, {0, 256, 1024, 2304}});
  }

  const std::vector<Actor>& actors = plan.phases.front().actors;
  if (std::ranges::any_of(plan.entries, [&](const Entry& entry) {
        return entry.kind == Entry::Kind::check && (!entry.in_kernel || !launches_grids);
      })) {
    knobs_.push_back({"probe", &Tuning::probe, {tail_words, tail_lines, head_words, scattered_words}});
    knobs_.push_back({"prefetch", &Tuning::prefetch, {0, 1}});
  }
  if (std::ranges::any_of(actors, leads_the_round)) {
    knobs_.push_back({"host_lag_ns", &Tuning::host_lag_ns, {0, 2000, 4000, 8000, 16000, 32000}});
  }
}

Tuning TuningSpace::draw(std::mt19937_64& random) const {
  Tuning tuning;
  for (const Knob& knob : knobs_) tuning.*knob.member = pick(knob.values, random);
  return tuning;
}

Tuning TuningSpace::vary(Tuning tuning, std::mt19937_64& random) const {
  if (knobs_.empty()) return tuning;
  const Knob& knob = pick(knobs_, random);
  const std::uint32_t before = tuning.*knob.member;
  while (tuning.*knob.member == before) tuning.*knob.member = pick(knob.values, random);
  return tuning;
}

Knobs TuningSpace::to_knobs(const Tuning& tuning) const {
  Knobs knobs;
  for (const Knob& knob : knobs_) knobs[knob.name] = tuning.*knob.member;
  return knobs;
}

Tuning TuningSpace::from_knobs(const Knobs& knobs) const {
  Tuning tuning;
  for (const Knob& knob : knobs_) {
    const auto given = knobs.find(knob.name);
    if (given == knobs.end()) continue;
    if (std::ranges::count(knob.values, given->second) == 0) {
      throw std::invalid_argument(fmt::format("the setting {} cannot be {}", knob.name, given->second));
    }
    tuning.*knob.member = given->second;
  }
  return tuning;
}

}  // namespace fenceline
