#include "knobs/knob_space.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>
#include <stdexcept>

namespace fenceline {
namespace {

constexpr int most_tries = 16;  // fitting may undo a change

// Not std::uniform_int_distribution, whose draws differ between standard libraries.
template <typename T>
const T& pick(const std::vector<T>& choices, std::mt19937_64& random) {
  return choices[random() % choices.size()];
}

std::vector<std::uint32_t> rare_values(const Knob& knob) {
  const auto& [relayed, uneven_visibility] = knob.for_rare_outcomes;
  std::vector<std::uint32_t> all = relayed;
  all.insert(all.end(), uneven_visibility.begin(), uneven_visibility.end());
  return all;
}

bool takes(const Knob& knob, std::uint32_t value) {
  if (std::ranges::count(rare_values(knob), value) > 0) return true;
  if (knob.is_size) return std::has_single_bit(value) && value <= std::ranges::max(knob.values);
  return std::ranges::count(knob.values, value) > 0;
}

}  // namespace

Knobs KnobSpace::draw(std::mt19937_64& random) const {
  Knobs knobs;
  for (const Knob& knob : knobs_) knobs[knob.name] = knob.is_drawn ? pick(knob.values, random) : knob.values.front();
  return fitted(std::move(knobs));
}

bool KnobSpace::has_values_for_rare_outcomes() const {
  return std::ranges::any_of(knobs_, [](const Knob& knob) { return !rare_values(knob).empty(); });
}

Knobs KnobSpace::draw_for(RareOutcome kind, std::mt19937_64& random) const {
  Knobs knobs;
  for (const Knob& knob : knobs_) {
    const RareValues& rare = knob.for_rare_outcomes;
    const std::vector<std::uint32_t>& own = kind == RareOutcome::relayed ? rare.relayed : rare.uneven_visibility;
    knobs[knob.name] = knob.is_drawn ? pick(own.empty() ? knob.values : own, random) : knob.values.front();
  }
  return fitted(std::move(knobs));
}

Knobs KnobSpace::vary(Knobs knobs, std::mt19937_64& random) const {
  for (int tries = 0; tries < most_tries && !knobs_.empty(); ++tries) {
    const Knob& knob = pick(knobs_, random);
    if (!knob.is_drawn) continue;
    Knobs neighbour = knobs;
    std::uint32_t& value = neighbour[knob.name];
    const std::vector<std::uint32_t> rare = rare_values(knob);
    const bool is_rare = std::ranges::count(rare, value) > 0 && std::ranges::count(knob.values, value) == 0;
    value = pick(is_rare ? rare : knob.values, random);
    neighbour = fitted(std::move(neighbour));
    if (neighbour != knobs) return neighbour;
  }
  return knobs;
}

Knobs KnobSpace::borrow(const Knobs& others) const {
  Knobs knobs;
  for (const Knob& knob : knobs_) {
    const auto other = others.find(knob.name);
    knobs[knob.name] = other != others.end() && takes(knob, other->second) ? other->second : knob.values.front();
  }
  return fitted(std::move(knobs));
}

Knobs KnobSpace::require(const Knobs& given) const {
  for (const Knob& knob : knobs_) {
    const auto found = given.find(knob.name);
    if (found == given.end() || takes(knob, found->second)) continue;
    std::set<std::uint32_t> values(knob.values.begin(), knob.values.end());
    for (const std::uint32_t value : rare_values(knob)) values.insert(value);
    const std::string choices = knob.is_size ? fmt::format("a power of two up to {}", *values.rbegin())
                                             : fmt::format("one of {}", fmt::join(values, ", "));
    throw std::invalid_argument(
        fmt::format("the setting {} cannot be {}; it is {}", knob.name, found->second, choices));
  }
  return borrow(given);
}

Knobs KnobSpace::fitted(Knobs knobs) const {
  if (fit_) fit_(knobs);
  return knobs;
}

}  // namespace fenceline
