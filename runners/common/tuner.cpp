#include "runners/common/tuner.hpp"

#include <algorithm>
#include <tuple>

namespace fenceline {
namespace {

// Exploring ends at whichever comes first.
constexpr double exploring_share = 0.35;
constexpr std::uint64_t most_exploring_slices = 600;
constexpr std::uint64_t slices_per_neighbour = 5;  // afterwards, one slice in so many tries a neighbour of the best
constexpr double slow_below = 0.9;                 // of the best rate
constexpr double least_pace = 0.25;                // of the best rate, on average
constexpr std::uint64_t significant_hits = 1000;
constexpr double outclassed_factor = 8;

}  // namespace

double Tuner::Candidate::hits_per_second() const {
  if (counts.rounds == 0) return 0;
  return rounds_per_second * static_cast<double>(counts.hits) / static_cast<double>(counts.rounds);
}

Tuner::Tuner(const KnobSpace& space, const Options& options)
    : space_(space),
      keeps_up_(options.keeps_up),
      first_tries_{space.defaults()},
      rare_hits_(options.rare_hits),
      random_(options.seed) {
  for (const Knobs& hint : options.hints) {
    Knobs knobs = space.borrow(hint);
    if (std::ranges::count(first_tries_, knobs) == 0) first_tries_.push_back(std::move(knobs));
  }
}

Tuner::Candidate& Tuner::choose(double progress) {
  if (slices_ < first_tries_.size()) return find(first_tries_[slices_++]);
  ++slices_;
  Candidate* leader = best();
  if (is_behind_pace()) return *std::ranges::max_element(candidates_, {}, &Candidate::rounds_per_second);
  if (total_.hits == 0 && !keeps_up_ && slices_ % 3 != 0 && space_.has_values_for_rare_outcomes())
    return find(for_a_rare_outcome(slices_ % 3 == 1 ? RareOutcome::relayed : RareOutcome::uneven_visibility));
  if (leader == nullptr) return find(space_.draw(random_));
  const bool hits = leader->counts.hits > 0;
  if (hits && (++slices_with_leader_ > most_exploring_slices || progress >= exploring_share)) {
    return slices_ % slices_per_neighbour == 0 ? near(*leader) : *leader;
  }
  // The leader runs again now and then, in case it was only lucky.
  const std::uint64_t die = random_() % 6;
  if (die == 0) return *leader;
  return die < 3 ? find(space_.draw(random_)) : near(*leader);
}

Knobs Tuner::for_a_rare_outcome(RareOutcome kind) {
  Knobs knobs = space_.draw_for(kind, random_);
  if (rare_hits_.empty() || random_() % 2 == 0) return knobs;
  // Three settings in four come from the other case.
  for (const auto& [name, value] : rare_hits_[random_() % rare_hits_.size()]) {
    if (random_() % 4 != 0) knobs[name] = value;
  }
  return space_.borrow(knobs);
}

// While nothing hits, the rounds are the only evidence, and slow knobs must not take all the time.
bool Tuner::is_behind_pace() const {
  return !keeps_up_ && total_.hits == 0 && static_cast<double>(total_.rounds) < least_pace * fastest_ * total_.seconds;
}

// Some knobs help only together, so one neighbour in three has two changes.
Tuner::Candidate& Tuner::near(const Candidate& candidate) {
  const Knobs neighbour = space_.vary(candidate.knobs, random_);
  return find(random_() % 3 == 0 ? space_.vary(neighbour, random_) : neighbour);
}

void Tuner::record(Candidate& candidate, const Counts& batch, double overlap) {
  candidate.overlap = candidate.counts.rounds == 0 ? overlap : (candidate.overlap + overlap) / 2;
  candidate.counts += batch;
  total_ += batch;
  if (batch.seconds <= 0) return;
  candidate.rounds_per_second =
      std::max(candidate.rounds_per_second, static_cast<double>(batch.rounds) / batch.seconds);
  fastest_ = std::max(fastest_, candidate.rounds_per_second);
  if (candidate.counts.hits > 0) fastest_with_hits_ = std::max(fastest_with_hits_, candidate.rounds_per_second);
}

// Slow knobs are worth their time while they are the only ones to hit.
bool Tuner::is_slow(const Candidate& candidate) const {
  return candidate.rounds_per_second < slow_below * (candidate.counts.hits > 0 ? fastest_with_hits_ : fastest_);
}

bool Tuner::may_lead(const Candidate& candidate) const {
  return std::ranges::all_of(candidates_, [&](const Candidate& other) {
    return other.counts.hits < significant_hits ||
           other.hits_per_second() <= outclassed_factor * candidate.hits_per_second();
  });
}

Tuner::Candidate& Tuner::find(const Knobs& knobs) {
  Candidate*& known = by_knobs_[knobs];
  if (known == nullptr) known = &candidates_.emplace_back(Candidate{.knobs = knobs});
  return *known;
}

Tuner::Candidate* Tuner::best() {
  const auto score = [&](const Candidate& candidate) {
    const bool hits = candidate.counts.hits > 0;
    return std::tuple(hits, hits && keeps_up_ && !is_slow(candidate), candidate.hits_per_second(), candidate.overlap);
  };
  Candidate& leader = *std::ranges::max_element(candidates_, {}, score);
  return leader.counts.hits > 0 || leader.overlap > 0 ? &leader : nullptr;
}

}  // namespace fenceline
