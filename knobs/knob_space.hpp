// The choices that a test leaves to the harness, and the values that each may take.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "litmus/observations/observation.hpp"

namespace fenceline {

// The kinds of rare outcome, which need settings of their own.
enum class RareOutcome : std::uint8_t {
  relayed,           // threads run one after another, while a line stays stale or a store is held back
  uneven_visibility  // a store reaches some threads before others, which takes dense cells and a busy cache
};

// A knob's values for each of those kinds.
struct RareValues {
  std::vector<std::uint32_t> relayed;
  std::vector<std::uint32_t> uneven_visibility;
};

struct Knob {
  std::string name;
  std::vector<std::uint32_t> values;  // the first is the default; one that is listed twice is drawn twice as often
  bool is_size = false;               // any smaller power of two will do as well
  bool is_drawn = true;               // otherwise it keeps its default, unless a replay says otherwise
  // If any, what is drawn in place of `values` in the search for each kind of rare outcome. They may be slow.
  RareValues for_rare_outcomes;
};

// Every set of knobs that it returns is complete and has been fitted.
class KnobSpace {
 public:
  void add(Knob knob) { knobs_.push_back(std::move(knob)); }
  // For values that do not go together or do not fit the device: replaces them with those that will really be used.
  void fit_with(std::function<void(Knobs&)> fit) { fit_ = std::move(fit); }

  [[nodiscard]] Knobs defaults() const { return borrow({}); }
  [[nodiscard]] Knobs draw(std::mt19937_64& random) const;
  [[nodiscard]] bool has_values_for_rare_outcomes() const;
  [[nodiscard]] Knobs draw_for(RareOutcome kind, std::mt19937_64& random) const;
  // A neighbour: one knob drawn anew. It gets a value for rare outcomes only if it has one.
  [[nodiscard]] Knobs vary(Knobs knobs, std::mt19937_64& random) const;

  // What this space can use of another's knobs.
  [[nodiscard]] Knobs borrow(const Knobs& others) const;
  // The same, but throws std::invalid_argument where one of its own knobs cannot have the value.
  [[nodiscard]] Knobs require(const Knobs& given) const;

 private:
  [[nodiscard]] Knobs fitted(Knobs knobs) const;

  std::vector<Knob> knobs_;
  std::function<void(Knobs&)> fit_;
};

}  // namespace fenceline
