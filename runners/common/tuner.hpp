// Decides which knobs get the next slice of a case's time: explore first, then stay where the hits are.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <random>
#include <vector>

#include "knobs/knob_space.hpp"

namespace fenceline {

class Tuner {
 public:
  struct Candidate {
    Knobs knobs;
    Counts counts;
    // Of its fastest batch. A first batch, or one that lost its CPU, says little about the knobs.
    double rounds_per_second = 0;
    double overlap = 0;  // a running mean of what record() was given

    [[nodiscard]] double hits_per_second() const;
  };

  struct Options {
    std::uint64_t seed = 0;
    std::vector<Knobs> hints;  // tried first, after the defaults
    // Among those that hit, prefer the ones that run rounds nearly as fast as any. Otherwise the fastest gets
    // slices of its own whenever nothing has hit and the rounds fall behind, and until something hits every
    // second slice tries the values for rare outcomes.
    bool keeps_up = false;
    std::vector<Knobs> rare_hits;  // half of those slices start from one of these
  };

  Tuner(const KnobSpace& space, const Options& options);

  // `progress` runs from 0 to 1. The reference stays valid.
  Candidate& choose(double progress);

  // Until something hits, the search follows `overlap`: any measure of how much the agents ran at the same time.
  void record(Candidate& candidate, const Counts& batch, double overlap = 0);

  // Whether it runs rounds so much slower than another that its slice should end early.
  [[nodiscard]] bool is_slow(const Candidate& candidate) const;

  // False only if another candidate clearly hits far more often.
  [[nodiscard]] bool may_lead(const Candidate& candidate) const;

  [[nodiscard]] double fastest() const { return fastest_; }
  [[nodiscard]] const std::deque<Candidate>& candidates() const { return candidates_; }
  // The candidate for these knobs, new or not.
  Candidate& find(const Knobs& knobs);

 private:
  Candidate* best();
  [[nodiscard]] bool is_behind_pace() const;
  Candidate& near(const Candidate& candidate);
  Knobs for_a_rare_outcome(RareOutcome kind);

  const KnobSpace& space_;
  bool keeps_up_;
  std::vector<Knobs> first_tries_;
  std::vector<Knobs> rare_hits_;
  std::mt19937_64 random_;
  std::deque<Candidate> candidates_;
  std::map<Knobs, Candidate*> by_knobs_;
  Counts total_;
  std::uint64_t slices_ = 0;
  std::uint64_t slices_with_leader_ = 0;
  double fastest_ = 0;  // in rounds a second
  double fastest_with_hits_ = 0;
};

}  // namespace fenceline
