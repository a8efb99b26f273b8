// Decides which tuning gets the next slice of a case's time: explore first, then stay where the hits are.
#pragma once

#include <cstdint>
#include <deque>
#include <random>

#include "runners/harness/tuning.hpp"

namespace fenceline {

class Tuner {
 public:
  struct Candidate {
    Tuning tuning;
    Counts counts;
    // Of its fastest batch. A first batch, or one that lost its CPU, says little about the tuning.
    double rounds_per_second = 0;

    [[nodiscard]] double per_second(std::uint64_t count) const;
  };

  Tuner(const TuningSpace& space, std::uint64_t seed) : space_(space), random_(seed) {}

  // `progress` runs from 0 to 1. The reference stays valid.
  Candidate& choose(double progress);

  void record(Candidate& candidate, const Counts& batch);

  // Whether it runs rounds so much slower than another that its slice should end early.
  [[nodiscard]] bool is_slow(const Candidate& candidate) const;

  [[nodiscard]] double fastest() const { return fastest_; }
  [[nodiscard]] const std::deque<Candidate>& candidates() const { return candidates_; }
  // The candidate for this tuning, new or not.
  Candidate& find(const Tuning& tuning);

 private:
  Candidate* best();

  const TuningSpace& space_;
  std::mt19937_64 random_;
  std::deque<Candidate> candidates_;
  std::uint64_t slices_ = 0;
  double fastest_ = 0;  // in rounds a second
  double fastest_with_hits_ = 0;
};

}  // namespace fenceline
