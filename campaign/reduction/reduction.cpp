#include "campaign/reduction/reduction.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "litmus/syntax/test.hpp"
#include "reports/model/report.hpp"

namespace fenceline {
namespace {

constexpr std::uint64_t word_bytes = 4;

// Hits get rarer as a case shrinks, and a case that hit only once would be hard to reproduce.
std::uint64_t enough_hits(const Observation& original) {
  return std::clamp<std::uint64_t>(hits_of(original.counts) / 20, 1, 1000);
}

// How a round went wrong: which payload was wrong, or none where the outcome is of registers.
std::set<std::string> symptoms(const Observation& seen) {
  std::set<std::string> found;
  for (const Witness& witness : seen.witnesses) found.insert(witness.word ? witness.word->location : "");
  return found;
}

class Reducer {
 public:
  Reducer(const Shrinker& shrinker, const Budget& budget, const ReductionRunner& runner)
      : shrinker_(shrinker), budget_(budget), runner_(runner) {}

  Reduction reduce(const Case& original) && {
    best_ = {original, observe(original)};
    best_.has_hit = hits_of(best_.seen.counts) > 0;
    if (!best_.has_hit) return std::move(best_);
    first_ = best_.seen;
    enough_hits_ = enough_hits(first_);
    keep_settings();
    // Each kind of change may make way for another.
    for (bool has_shrunk = true; has_shrunk;) {
      drop_steps();
      has_shrunk = cut_bytes();
      has_shrunk |= cut_leading_bytes();
    }
    return std::move(best_);
  }

 private:
  bool drop_a_step() {
    return std::ranges::any_of(shrinker_.with_fewer_steps(best_.source),
                               [&](const Smaller& smaller) { return take(smaller); });
  }

  void drop_steps() {
    while (drop_a_step()) {
    }
  }

  // Upwards, since a fault may show in a band of sizes and not just above one; then the band's lower edge.
  bool cut_bytes() {
    const std::uint64_t before = largest_payload(best_.source);
    const auto hits_at = [&](std::uint64_t bytes) {
      const std::optional<Smaller> smaller = shrinker_.within(best_.source, bytes);
      return smaller && take(*smaller);
    };
    std::uint64_t quiet = 0;
    for (std::uint64_t bytes = word_bytes; bytes < before && !hits_at(bytes); bytes *= 2) quiet = bytes;
    while (largest_payload(best_.source) > quiet + word_bytes) {
      const std::uint64_t middle = (quiet + largest_payload(best_.source)) / 2 / word_bytes * word_bytes;
      if (!hits_at(middle)) quiet = middle;
    }
    return largest_payload(best_.source) < before;
  }

  // A step near the end of a payload keeps that end from being cut off, but the bytes before it may go.
  bool cut_leading_bytes() {
    const std::uint64_t before = largest_payload(best_.source);
    for (std::uint64_t bytes = std::bit_floor(before); bytes >= word_bytes; bytes /= 2) {
      if (const std::optional<Smaller> smaller = shrinker_.beyond(best_.source, bytes)) take(*smaller);
    }
    return largest_payload(best_.source) < before;
  }

  bool take(const Smaller& smaller) {
    if (runner_.should_stop() || !tried_.insert(case_sha256(smaller.source)).second) return false;
    ++best_.tried;
    Observation seen = observe(smaller.source);
    if (is_failure(seen.status)) ++best_.failed;
    if (hits_of(seen.counts) < enough_hits_ || !is_same_fault(seen)) return false;
    best_.source = smaller.source;
    best_.seen = std::move(seen);
    keep_settings();
    runner_.on_kept(smaller.change, best_.seen);
    return true;
  }

  [[nodiscard]] bool is_same_fault(const Observation& seen) const {
    const Counts& now = seen.counts;
    const Counts& then = first_.counts;
    if (seen.status != Status::ran || (now.timeouts > 0 && then.timeouts == 0)) return false;
    // Data that stays wrong after a full sync is another fault than data that comes late.
    if ((now.hits > 0) != (then.hits > 0) || (now.hits_after_sync > 0) != (then.hits_after_sync > 0)) return false;
    return std::ranges::includes(symptoms(first_), symptoms(seen));
  }

  void keep_settings() {
    const std::vector<Trial>& trials = best_.seen.trials;
    if (!trials.empty() && trials.front().counts.hits > 0) budget_.replay = {trials.front()};
  }

  // First a short run at the settings that hit last, which usually decides. Then the tuner gets the rest of the time.
  Observation observe(const Case& source) {
    constexpr double brief_share = 0.25;
    Budget budget = budget_;
    if (!budget.replay.empty()) {
      budget.seconds = budget_.seconds * brief_share;
      Observation seen = runner_.run(source, budget);
      // A failure costs a new runner, and is likely to come again.
      if (hits_of(seen.counts) >= enough_hits_ || is_failure(seen.status) || runner_.should_stop()) return seen;
      budget.seconds = budget_.seconds * (1 - brief_share);
      budget.replay.clear();
    }
    return runner_.run(source, budget);
  }

  const Shrinker& shrinker_;
  Budget budget_;
  const ReductionRunner& runner_;
  Reduction best_;
  Observation first_;
  std::uint64_t enough_hits_ = 1;
  std::set<std::string> tried_;  // by hash
};

}  // namespace

Reduction reduce_case(const Case& original, const Shrinker& shrinker, const Budget& budget,
                      const ReductionRunner& runner) {
  return Reducer(shrinker, budget, runner).reduce(original);
}

}  // namespace fenceline
