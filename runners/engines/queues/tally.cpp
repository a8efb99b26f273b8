#include "runners/engines/queues/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "runners/common/outcome_name.hpp"

namespace fenceline {
namespace {

constexpr std::ptrdiff_t witnesses_of_each_sort = 4;
constexpr std::size_t most_outcomes = 256;

// Of the segments that share a word, one whose bytes are wrong.
const Segment& segment_at_fault(const Batch& batch, const PlannedStep& check, std::uint32_t slot,
                                const Mismatch& wrong) {
  const Segment* found = nullptr;
  for (const Segment& segment : check.content) {
    const std::uint32_t mask = segment.mask(wrong.word);
    const bool differs = ((wrong.value ^ batch.ramp(segment.content).at(slot, wrong.word)) & mask) != 0;
    if (differs || (mask != 0 && found == nullptr)) found = &segment;
  }
  if (found == nullptr) throw std::logic_error("a check reported a word that it does not cover");
  return *found;
}

}  // namespace

Tally::Tally(DeviceContext& device_context, const Batch& batch, const TuningSpace& space)
    : device_context_(device_context),
      batch_(batch),
      space_(space),
      final_cells_(batch.plan.exists.observables.size()),
      key_(final_cells_.size() + 1) {
  for (const Phase& phase : batch.plan.phases) {
    Watched& watched = watched_.emplace_back();
    for (const PlannedStep* step : all_steps(batch.plan, phase)) {
      if (ends_a_spin(step->op)) watched.waits.push_back(step->entry);
      if (ends_a_spin(step->op) && step->op != Op::mbarrier_wait) watched.polls.push_back(step->entry);
      if (step->op == Op::check) watched.checks.push_back(step);
    }
  }
}

bool Tally::has_expired_wait(std::uint32_t slot) const {
  return std::ranges::any_of(watched_[batch_.phase_index()].waits, [&](std::size_t wait) {
    const RoundResults::Words& words = batch_.round_results.at(wait, slot);
    return words[entry::fate] == entry::expired || words[entry::gave_up] != 0;
  });
}

bool Tally::is_live(std::uint32_t slot) const {
  const std::vector<std::size_t>& polls = watched_[batch_.phase_index()].polls;
  return polls.empty() || std::ranges::any_of(polls, [&](std::size_t wait) {
           return batch_.round_results.at(wait, slot)[entry::fate] == entry::met_after_polling;
         });
}

Counts Tally::judge(bool released) {
  const Condition& exists = batch_.plan.exists;
  read_final_cells();
  Counts counts;
  std::vector<RoundToRecheck> rounds;
  std::vector<std::uint32_t> others;
  others.reserve(batch_.depth);
  for (std::uint32_t slot = 0; slot < batch_.depth; ++slot) {
    if (released || has_expired_wait(slot)) {
      ++counts.timeouts;
      if (exists.kind != Condition::Kind::timeout) continue;
      counts += {.rounds = 1, .live = 1, .hits = 1};
      ++timeouts_;
      add_witness(slot, "timeout", std::nullopt, false);
      continue;
    }
    ++counts.rounds;
    const std::optional<Failure> failure = failed_check(slot);
    read_observables(slot);
    key_.back() = failure ? 1 : 0;
    ++(outcomes_.size() < most_outcomes || outcomes_.contains(key_) ? outcomes_[key_] : unlisted_);
    counts.live += is_live(slot) ? 1 : 0;
    if (failure || (exists.kind == Condition::Kind::expression && holds(exists.expression, key_))) {
      if (counts.hits++ == 0) add_witness(slot, outcome_name(batch_.plan, key_, failure.has_value()), failure, false);
    }
    if (failure) {
      rounds.push_back({slot, failure->mismatch});
    } else {
      others.push_back(slot);
    }
  }
  recheck(std::move(rounds), others, counts);
  return counts;
}

void Tally::read_final_cells() {
  const std::vector<Observable>& observables = batch_.plan.exists.observables;
  for (std::size_t index = 0; index < observables.size(); ++index) {
    if (observables[index].kind != Observable::Kind::cell) continue;
    const Storage& storage = batch_.plan.memory[observables[index].index];
    const RoundCopies copies = batch_.layout.words_around(observables[index].index);
    std::vector<std::uint32_t> words;
    if (!storage.is_counted()) words = device_context_.read(copies, 0, batch_.depth, {0, copies.words});
    final_cells_[index].resize(batch_.depth);
    for (std::size_t slot = 0; slot < batch_.depth; ++slot) {
      std::uint64_t& value = final_cells_[index][slot];
      if (storage.is_counted()) {
        value = storage.counted_values.at(copies.slots[slot].signal->count(Order::acquire));
      } else {
        value = copies.words == 1 ? words[slot] : words[2 * slot] | std::uint64_t{words[2 * slot + 1]} << 32;
        if (storage.line) value = value >> storage.line->offset % 4 * 8 & all_bits_of(storage.bytes);
      }
    }
  }
}

void Tally::read_observables(std::uint32_t slot) {
  const std::vector<Observable>& observables = batch_.plan.exists.observables;
  for (std::size_t index = 0; index < observables.size(); ++index) {
    const Observable& observable = observables[index];
    key_[index] = observable.kind == Observable::Kind::cell
                      ? final_cells_[index][slot]
                      : batch_.round_results.register_value(
                            batch_.phase().agents[observable.agent].register_entries[observable.index], slot);
  }
}

std::optional<Tally::Failure> Tally::failed_check(std::uint32_t slot) const {
  for (const PlannedStep* check : watched_[batch_.phase_index()].checks) {
    const RoundResults::Words& words = batch_.round_results.at(check->entry, slot);
    if (words[entry::ran] == 0) throw std::runtime_error(fmt::format("the check at {} never ran", check->path));
    if (words[entry::failures] == 0) continue;
    const Mismatch wrong{words[entry::wrong_word], words[entry::wrong_value]};
    const Segment& segment = segment_at_fault(batch_, *check, slot, wrong);
    return Failure{check,
                   {.location = check->location,
                    .epoch = batch_.epoch,
                    .slot = slot,
                    .expected = segment.content,
                    .wrong = wrong,
                    .mask = segment.mask(wrong.word)}};
  }
  return std::nullopt;
}

// Rounds that hit come first; the others take turns.
void Tally::recheck(std::vector<RoundToRecheck> rounds, const std::vector<std::uint32_t>& others, Counts& counts) {
  const Rechecker rechecker(device_context_, batch_);
  const std::size_t sample = rechecker.sample_size();
  rounds.resize(std::min(rounds.size(), sample > 1 && !others.empty() ? sample - 1 : sample));
  for (std::size_t turn = 0; turn < others.size() && rounds.size() < sample; ++turn) {
    rounds.push_back({.slot = others[(batch_.epoch * sample + turn) % others.size()]});
  }
  for (const RoundToRecheck& round : rounds) {
    ++counts.checked_after_sync;
    if (const std::optional<LocatedMismatch> mismatch = rechecker.recheck(round)) {
      ++counts.hits_after_sync;
      add_witness(round.slot, "stale", Failure{.mismatch = *mismatch}, true);
    }
  }
}

void Tally::add_witness(std::uint32_t slot, std::string outcome, const std::optional<Failure>& failure,
                        bool after_sync) {
  const auto same_sort = [&](const Witness& kept) {
    return kept.after_sync == after_sync && kept.depth == batch_.depth;
  };
  if (std::ranges::count_if(witnesses_, same_sort) >= witnesses_of_each_sort) return;
  Witness& witness = witnesses_.emplace_back(Witness{.batch = batch_.epoch,
                                                     .depth = batch_.depth,
                                                     .slot = slot,
                                                     .knobs = space_.to_knobs(batch_.tuning),
                                                     .outcome = std::move(outcome),
                                                     .after_sync = after_sync});
  if (!failure) return;
  const LocatedMismatch& mismatch = failure->mismatch;
  witness.word = {.step = failure->check != nullptr ? failure->check->path : "",
                  .location = batch_.plan.memory[mismatch.location].name,
                  .offset = std::uint64_t{mismatch.wrong.word} * 4,
                  .expected = (batch_.ramp(mismatch.expected).at(slot, mismatch.wrong.word) & mismatch.mask) |
                              (mismatch.wrong.value & ~mismatch.mask),
                  .observed = mismatch.wrong.value,
                  .story = std::string(story_of(batch_.plan, mismatch))};
}

std::map<std::string, std::uint64_t> Tally::outcomes() const {
  std::map<std::string, std::uint64_t> named;
  for (const auto& [key, count] : outcomes_) named[outcome_name(batch_.plan, key, key.back() != 0)] = count;
  if (unlisted_ > 0) named["other"] = unlisted_;
  if (timeouts_ > 0) named["timeout"] = timeouts_;
  return named;
}

}  // namespace fenceline
