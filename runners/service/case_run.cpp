#include "runners/service/case_run.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "runners/common/limits.hpp"
#include "runners/common/observation_accumulator.hpp"
#include "runners/common/peers.hpp"
#include "runners/engines/queues/session.hpp"
#include "runners/engines/threads/instance_run.hpp"
#include "runners/engines/timing/repetition.hpp"

namespace fenceline {
namespace {

// A later round's fence can hide an earlier round's fault, so part of each case runs one round at a time.
constexpr double shallow_share = 0.2;
constexpr std::uint64_t rounds_per_shallow_round = 8;  // the same, for a budget in rounds
// Last, races are widened (litmus/lowering/widening.hpp). A brief case spends most of its time there.
constexpr double widened_share = 0.15;
constexpr double brief_widened_share = 0.7;
constexpr std::uint32_t brief_depth = 8;
constexpr std::uint32_t widened_depth = 16;
constexpr std::uint64_t least_rounds_to_widen = 128;
constexpr std::size_t most_widenings = 6;
constexpr double timed_share = 0.05;
constexpr double most_timed_seconds = 0.25;
constexpr double marginal_seconds_by_rounds = 0.01;
constexpr double least_seconds_for_marginal_costs = 0.1;  // setting that pass up takes about 10 ms
constexpr std::uint64_t most_timed_rounds = 1000;
constexpr double slices_per_stage = 32;
constexpr double longest_slice_seconds = 0.1;
constexpr double least_slice_per_preparation = 5;  // building a graph can take as long as ten batches
constexpr std::uint32_t batches_to_tell_speed = 4;
constexpr std::uint32_t rounds_to_tell_speed = 64;
constexpr std::size_t most_hints = 2;

// A part of the budget, spent at one depth.
struct Stage {
  std::uint32_t depth = 1;
  double seconds = 0;
  std::optional<std::uint64_t> rounds;
  std::optional<Knobs> fixed;
};

class CaseRun {
 public:
  CaseRun(DeviceContext& device_context, const Plan& plan, const Budget& budget, const Progress& progress)
      : device_context_(device_context),
        plan_(plan),
        budget_(budget),
        space_(plan, device_context.device().dialect() != nullptr),
        accumulator_(budget, progress, [this](Observation& observation) { describe(observation); }) {}

  Observation run() {
    try {
      require_cached_memory(plan_, device_context_.device().traits());
      require_atomicity(plan_, device_context_.device().traits());
      require_time_for_waits(plan_, device_context_.device().traits());
      if (waits_are_cut_short_ && plan_.exists.kind == Condition::Kind::timeout) throw Unsupported(short_waits_reason);
      const std::uint32_t slots = deepest();
      session_.emplace(device_context_, plan_, space_, slots, [this] { accumulator_.report(); });
      accumulator_.setup_is_done();
      if (budget_.replay.empty()) {
        sweep(slots);
      } else {
        replay(slots);
      }
      if (waits_are_cut_short_ && accumulator_.counts().rounds == 0 && accumulator_.going())
        accumulator_.end(Status::unsupported, short_waits_reason);
      // Timing a case that hangs would only hang again.
      if (going() && budget_.times_steps && !budget_.is_brief() &&
          (waits_are_cut_short_ || accumulator_.counts().timeouts == 0))
        time_rounds();
    } catch (const Unsupported& refusal) {
      // A driver may accept one update of a graph and turn down a later one. Hits until then stand, but a few rounds
      // without one clear nothing.
      const Counts& counts = accumulator_.counts();
      if (counts.hits + counts.hits_after_sync == 0) return {.status = Status::unsupported, .reason = refusal.what()};
    } catch (const std::exception& error) {
      accumulator_.end(Status::error, error.what());
    }
    return accumulator_.finish();
  }

 private:
  [[nodiscard]] std::uint32_t deepest() const {
    const Device& device = device_context_.device();
    std::uint32_t slots = slots_that_fit(plan_, device.info().software, device.traits());
    slots = plan_.one_at_a_time ? 1 : std::min(slots, slots_for_commands(plan_));
    if (budget_.rounds) slots = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(*budget_.rounds, 1, slots));
    if (budget_.is_brief() && !budget_.depth && budget_.replay.empty()) slots = std::min(slots, brief_depth);
    return budget_.depth ? std::min(slots, *budget_.depth) : std::bit_floor(slots);
  }

  // None where the user has fixed the depth, as for measuring a rate.
  [[nodiscard]] std::vector<Widening> choose_widenings() const {
    if (budget_.depth || budget_.rounds.value_or(least_rounds_to_widen) < least_rounds_to_widen) return {};
    std::vector<Widening> all = widenings_of(plan_, device_context_.device().traits().max_loop_iterations == 0);
    if (all.size() <= most_widenings) return all;
    std::ranges::rotate(all, all.begin() + static_cast<std::ptrdiff_t>(budget_.seed % all.size()));
    all.resize(most_widenings);
    return all;
  }

  void sweep(std::uint32_t slots) {
    const std::vector<Widening> widenings = choose_widenings();
    const double share = widenings.empty() ? 0 : (budget_.is_brief() ? brief_widened_share : widened_share);
    const double seconds = seconds_left() * share;
    const std::uint32_t depth =
        std::bit_floor(std::clamp(rounds_that_can_be_held(plan_), 1U, std::min(slots, widened_depth)));
    std::uint64_t rounds_each = 0;
    if (budget_.rounds && !widenings.empty()) {
      const std::uint64_t unit = std::max<std::uint64_t>(depth, plan_.phases.size());
      rounds_each =
          std::max<std::uint64_t>(*budget_.rounds / rounds_per_shallow_round / widenings.size() / unit, 1) * unit;
    }
    const auto run_as_written = [&](double kept_seconds) {
      kept_seconds_ = kept_seconds;
      sweep_depths(slots, budget_.rounds.value_or(0) - rounds_each * widenings.size());
      kept_seconds_ = 0;
    };
    // A widened race is the likelier to hit, but a hit without widening says more.
    if (!budget_.ends_at_hit) run_as_written(seconds);
    for (const Widening& widening : widenings) {
      Tuning tuning;
      tuning.widening = widening;
      Stage stage{
          .depth = depth, .seconds = seconds / static_cast<double>(widenings.size()), .fixed = space_.to_knobs(tuning)};
      if (budget_.rounds) stage.rounds = rounds_each;
      run_widened_stage(stage);
    }
    if (budget_.ends_at_hit) run_as_written(0);
  }

  // A device that cannot slow a kernel, for want of a clock, can still hold its queue. A widening that is refused even
  // so is left out.
  void run_widened_stage(Stage stage) try { run_stage(stage); } catch (const Unsupported&) {
    if (std::exchange(stage.fixed->at("slow_step"), 0) != 0) run_widened_stage(stage);
  }

  void sweep_depths(std::uint32_t slots, std::uint64_t rounds) {
    const bool one_depth = budget_.depth || slots == 1 || budget_.is_brief();
    if (budget_.rounds) {
      const std::uint64_t deep = (rounds - (one_depth ? 0 : 1 + rounds / rounds_per_shallow_round)) / slots * slots;
      const std::uint64_t rest = rounds - deep;
      if (rest > 0) run_stage({.depth = one_depth ? static_cast<std::uint32_t>(rest) : 1, .rounds = rest});
      if (deep > 0) run_stage({.depth = slots, .rounds = deep});
    } else if (one_depth) {
      run_stage({.depth = slots, .seconds = seconds_left()});
    } else {
      const double deep_seconds = seconds_left() * (1 - shallow_share);
      run_stage({.depth = 1, .seconds = seconds_left() * shallow_share});
      if (!going()) return;
      const double seconds = std::max(seconds_left(), deep_seconds / 2);
      // On a slow device, no deeper than lets a batch end in that time.
      const double affordable = seconds * accumulator_.tuner(1).fastest();
      if (affordable >= 1)
        run_stage({.depth = std::bit_floor(static_cast<std::uint32_t>(std::min<double>(affordable, slots))),
                   .seconds = seconds});
    }
  }

  void replay(std::uint32_t slots) {
    std::size_t left = budget_.replay.size();
    for (const Trial& trial : budget_.replay) {
      Stage stage{.depth = std::clamp(trial.depth, 1U, slots), .fixed = space_.require(trial.knobs)};
      if (space_.from_knobs(*stage.fixed).widening.held_queues != 0)
        stage.depth = std::min(stage.depth, rounds_that_can_be_held(plan_));
      stage.seconds = seconds_left() / static_cast<double>(left--);
      if (budget_.rounds) stage.rounds = *budget_.rounds / budget_.replay.size();
      run_stage(stage);
    }
  }

  // At least one batch for each phase, however small the budget.
  void run_stage(Stage stage) {
    Tuner& tuner = accumulator_.tuner(stage.depth, space_.knobs(),
                                      {.seed = budget_.seed + stage.depth, .hints = hints_, .keeps_up = true});
    const CaseClock clock;
    std::uint64_t rounds = 0;
    const auto progress = [&] {
      if (stage.rounds)
        return static_cast<double>(rounds) / static_cast<double>(std::max<std::uint64_t>(*stage.rounds, 1));
      return stage.seconds > 0 ? clock.seconds() / stage.seconds : 1;
    };
    const auto run_slice = [&](Tuner::Candidate& candidate) {
      const CaseClock since_chosen;
      session_->prepare(stage.depth, space_.from_knobs(candidate.knobs));
      const double shortest = since_chosen.seconds() * least_slice_per_preparation;
      const double slice_end = progress() + 1 / slices_per_stage;
      for (std::uint32_t batches = 1;; ++batches) {
        count(session_->run_batch(), stage.depth, candidate);
        rounds += stage.depth;
        if (!going() || progress() >= 1) return;
        if (batches >= batches_to_tell_speed && batches * stage.depth >= rounds_to_tell_speed && !stage.fixed &&
            tuner.is_slow(candidate))
          return;
        const double lasted = since_chosen.seconds();
        if (lasted > shortest && (progress() >= slice_end || lasted > longest_slice_seconds)) return;
      }
    };
    while (going() && (rounds < plan_.phases.size() || progress() < 1)) {
      Tuner::Candidate& candidate = stage.fixed ? tuner.find(*stage.fixed) : tuner.choose(progress());
      try {
        run_slice(candidate);
      } catch (const Unsupported&) {
        // A driver may turn down an update or a pitched copy only at some addresses. The default knobs then go on.
        if (stage.fixed || candidate.knobs == space_.knobs().defaults()) throw;
        stage.fixed = space_.knobs().defaults();
      }
    }
  }

  void count(const Counts& counts, std::uint32_t depth, Tuner::Candidate& candidate) {
    accumulator_.count(counts, depth, candidate);
    if (counts.timeouts > 0) after_void_round();
  }

  void time_rounds() {
    Stopwatch stopwatch(plan_);
    session_->prepare(1, {});
    const Clock::time_point start = Clock::now();
    // The first round only warms up, unless there is no time for another.
    for (std::uint64_t round = 0; round <= most_timed_rounds; ++round) {
      const bool valid = session_->time_batch(stopwatch);
      const bool late = seconds_since(start) > timed_seconds();
      stopwatch.end_round(valid && (round > 0 || late));
      if (late) break;
    }
    latency_ = stopwatch.latencies();
    // The next pass needs the session's memory and threads, so its outcomes are recorded before it is closed.
    accumulator_.report();
    if (!going() || (!budget_.rounds && budget_.seconds < least_seconds_for_marginal_costs)) return;
    session_.reset();
    add_marginal_costs(device_context_, plan_, budget_.rounds ? marginal_seconds_by_rounds : timed_seconds(),
                       budget_.seed, latency_);
  }

  [[nodiscard]] double timed_seconds() const {
    return std::min(most_timed_seconds, timed_share * (budget_.rounds ? 1 : budget_.seconds));
  }
  [[nodiscard]] double seconds_left() const {
    return accumulator_.seconds_left() - kept_seconds_ -
           (budget_.times_steps && !budget_.is_brief() ? 2 * timed_seconds() : 0);
  }
  [[nodiscard]] bool going() const {
    const bool has_its_hit = budget_.ends_at_hit && accumulator_.counts().hits > 0;
    return accumulator_.going() && !memory_is_tainted_ && !has_its_hit;
  }

  void after_void_round() {
    // Reused memory may now hold a flag that came too late, which the next round would take for its own.
    memory_is_tainted_ = plan_.reuse.memory;
    if (!waits_are_cut_short_ && plan_.exists.kind != Condition::Kind::timeout) accumulator_.end_for_timeouts();
  }

  void describe(Observation& observation) const {
    observation.latency = latency_;
    if (!session_) return;
    observation.outcomes = session_->tally().outcomes();
    observation.witnesses = session_->tally().witnesses();
  }

  DeviceContext& device_context_;
  const Plan& plan_;
  const Budget& budget_;
  const bool waits_are_cut_short_ = cuts_waits_short(plan_, device_context_.device().traits());
  TuningSpace space_;
  const std::vector<Knobs> hints_ =
      device_context_.tuning_history().hints(plan_, space_.knobs().defaults(), most_hints);
  ObservationAccumulator accumulator_;
  std::vector<StepLatency> latency_;
  bool memory_is_tainted_ = false;
  double kept_seconds_ = 0;  // for the stages that are still to come
  std::optional<Session> session_;
};

Observation run_engine(DeviceContext& device_context, const Plan& plan, const Budget& budget,
                       const Progress& progress) {
  return plan.has_threads ? run_instances(device_context, plan, budget, progress)
                          : CaseRun(device_context, plan, budget, progress).run();
}

// Every observation names the GPUs, since the last one to arrive may be from before a hang.
Observation run_on_peers(DeviceContext& device_context, const Plan& plan, const Budget& budget,
                         const Progress& progress) {
  std::vector<std::string> gpus;
  try {
    gpus = connect_gpus(device_context, plan);
  } catch (const Unsupported& refusal) {
    return {.status = Status::unsupported, .reason = refusal.what()};
  } catch (const std::exception& error) {
    return {.status = Status::error, .reason = error.what()};
  }
  const auto with_gpus = [&](Observation observation) {
    observation.gpus = gpus;
    return observation;
  };
  return with_gpus(
      run_engine(device_context, plan, budget, [&](const Observation& so_far) { return progress(with_gpus(so_far)); }));
}

}  // namespace

Observation run_case(DeviceContext& device_context, const Plan& plan, const Budget& budget, const Progress& progress) {
  plan.require_runnable();
  Observation observation = (plan.has_peers ? run_on_peers : run_engine)(device_context, plan, budget, progress);
  if (budget.replay.empty()) device_context.tuning_history().learn(plan, observation.trials);
  return observation;
}

}  // namespace fenceline
