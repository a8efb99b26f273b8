#include "runners/harness/tuner.hpp"

#include <algorithm>
#include <utility>

namespace fenceline {
namespace {

constexpr double exploring_share = 0.35;
constexpr std::uint64_t slices_per_excursion = 5;  // afterwards, one slice in so many tries a neighbour of the best
constexpr double slow_below = 0.9;                 // of the best rate

}  // namespace

double Tuner::Candidate::per_second(std::uint64_t count) const {
  return counts.rounds == 0 ? 0 : rounds_per_second * static_cast<double>(count) / static_cast<double>(counts.rounds);
}

Tuner::Candidate& Tuner::choose(double progress) {
  if (slices_++ == 0) return find({});
  Candidate* leader = best();
  if (leader == nullptr) return find(space_.draw(random_));
  if (progress < exploring_share) {
    return find(random_() % 2 == 0 ? space_.draw(random_) : space_.vary(leader->tuning, random_));
  }
  return slices_ % slices_per_excursion == 0 ? find(space_.vary(leader->tuning, random_)) : *leader;
}

void Tuner::record(Candidate& candidate, const Counts& batch) {
  candidate.counts += batch;
  if (batch.seconds <= 0) return;
  candidate.rounds_per_second =
      std::max(candidate.rounds_per_second, static_cast<double>(batch.rounds) / batch.seconds);
  fastest_ = std::max(fastest_, candidate.rounds_per_second);
  if (candidate.counts.hits > 0) fastest_with_hits_ = std::max(fastest_with_hits_, candidate.rounds_per_second);
}

// A slow tuning is worth its time while it is the only one to hit.
bool Tuner::is_slow(const Candidate& candidate) const {
  return candidate.rounds_per_second < slow_below * (candidate.counts.hits > 0 ? fastest_with_hits_ : fastest_);
}

Tuner::Candidate& Tuner::find(const Tuning& tuning) {
  const auto known = std::ranges::find(candidates_, tuning, &Candidate::tuning);
  return known != candidates_.end() ? *known : candidates_.emplace_back(Candidate{.tuning = tuning});
}

// The most hits a second among the tunings that hit, preferring those that keep up.
Tuner::Candidate* Tuner::best() {
  Candidate* leader = nullptr;
  std::pair<bool, double> best_score;
  for (Candidate& candidate : candidates_) {
    if (candidate.counts.hits == 0) continue;
    const std::pair score(!is_slow(candidate), candidate.per_second(candidate.counts.hits));
    if (leader == nullptr || score > best_score) {
      leader = &candidate;
      best_score = score;
    }
  }
  return leader;
}

}  // namespace fenceline
