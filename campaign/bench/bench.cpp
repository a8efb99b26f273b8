#include "campaign/bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "apis/apis.hpp"
#include "campaign/scheduling/progress_view.hpp"
#include "campaign/scheduling/time_budget.hpp"
#include "campaign/targets/target_link.hpp"
#include "litmus/ir/sites.hpp"
#include "reachability/untestable.hpp"
#include "support/os/signals.hpp"

namespace fenceline {
namespace {

constexpr Seconds default_time{50};
constexpr Seconds least_grace{15};
// A repetition's usual length if few cases share the default time, and its greatest if the time is given.
constexpr Seconds default_repetition{0.1};
constexpr Seconds longest_repetition{2};
// The repetitions are spread over so many runners, as far as starting them fits into this share of the time.
constexpr std::uint32_t most_processes = 5;
constexpr double most_for_restarts = 0.25;
// Unless their number is given, a case with an uncertain median gets further repetitions, in this share of the time.
constexpr double further_share = 0.3;
constexpr Seconds least_further_time{1};
constexpr std::size_t most_repetitions = 100;

struct TimedCase {
  const Case* source = nullptr;
  Cost cost;
  std::uint32_t most_rounds = max_depth;
  std::uint64_t runs_so_far = 0;
  std::vector<Repetition> repetitions;

  [[nodiscard]] bool needs_further_repetitions() const {
    return cost.status == Status::ran && repetitions.size() < most_repetitions && has_uncertain_median(repetitions);
  }
};

// What else a process has run can shift a cost: on CUDA, a host's wait was a tenth cheaper where only a few graphs had
// run. To warm up with every case would leave time for too few processes, so these stand for the rest.
std::vector<TimedCase*> uncertain_and_first_of_each_test(const std::vector<TimedCase*>& cases) {
  std::set<std::string> tests;
  std::vector<TimedCase*> chosen;
  for (TimedCase* timed : cases) {
    const bool is_first = tests.insert(timed->cost.test).second;
    if (is_first || timed->needs_further_repetitions()) chosen.push_back(timed);
  }
  return chosen;
}

TimedCase prepare(const AnyCase& any, const Target& target, const CampaignOptions& options) {
  TimedCase timed{std::get_if<Case>(&any), blank_cost(any, target.id)};
  Cost& cost = timed.cost;
  try {
    const Case& source = any.litmus();
    const Plan plan = lower(source, target.api);
    cost.lowering = describe_lowering(plan);
    if (const std::optional<Judgement> untestable = judge_untestable(source)) {
      cost.contract = untestable->contract;
    } else if (has_outcome(source) || source.expected.contains(target.api)) {
      cost.contract =
          judge_case(source, plan, rulebook_on(target.api, target.info.device.runtime, options.proposals)).contract;
    }
  } catch (const Unsupported& unsupported) {
    cost.status = Status::unsupported;
    cost.reason = unsupported.what();
  }
  return timed;
}

// One target's part of the run.
class TargetBench {
 public:
  TargetBench(const FoundTarget& found, Target& target, std::uint64_t seed, const CampaignOptions& options,
              ProgressView& progress)
      : link_(found, target, options.runner), target_(target), seed_(seed), options_(options), progress_(progress) {}

  // Whether every case had all its repetitions.
  bool run(const std::vector<const AnyCase*>& cases, std::vector<Cost>& costs) {
    std::vector<TimedCase> timed_cases;
    for (const AnyCase* source : cases) {
      if (interrupted()) return false;
      timed_cases.push_back(prepare(*source, target_, options_));
    }
    const auto is_running = [](const TimedCase& timed) { return timed.cost.status == Status::ran; };
    const std::uint32_t repetitions = options_.repetitions.value_or(default_repetitions);
    progress_.begin_target(
        target_, static_cast<std::size_t>(std::ranges::count_if(timed_cases, is_running)) * (repetitions + 1));

    std::vector<TimedCase*> running;
    for (TimedCase& timed : timed_cases) {
      if (is_running(timed)) running.push_back(&timed);
    }
    const Clock::time_point start = Clock::now();
    warm_up(running, /*times_steps=*/true);
    start_time_ = Clock::now() - start;
    const auto refused = std::erase_if(running, [&](const TimedCase* timed) { return !is_running(*timed); });
    for (std::size_t skipped = 0; skipped < refused * repetitions; ++skipped) progress_.finished(Status::unsupported);
    // Judging and compiling are charged a part of the time at most, and the rest comes on top.
    began_ = std::max(began_, from_now(-time_ * TimeBudget::most_for_overhead));
    is_timing_ = true;
    const Seconds available = time_left();
    const Seconds usual =
        repeat_all(running, repetitions, options_.repetitions ? Seconds(0) : available * further_share);
    if (!options_.repetitions) {
      // A bench of a few cases leaves most of its time unused, and should stay short.
      const Seconds spent = available - time_left();
      repeat_uncertain(running, usual, std::max(time_left() - std::max(spent, least_further_time), Seconds(0)));
    }

    for (TimedCase& timed : timed_cases) {
      if (is_running(timed) && timed.repetitions.empty()) {
        timed.cost.status = Status::interrupted;
        timed.cost.reason = interrupted() ? "stopped by a signal"
                                          : "not timed, as the time had run out: raise --time, or select fewer cases";
      }
      drop_downclocked(timed.repetitions, highest_mhz_);
      add_figures(timed.cost, timed.repetitions);
      costs.push_back(std::move(timed.cost));
    }
    return complete_;
  }

 private:
  [[nodiscard]] Seconds time_left() const { return time_ - (Clock::now() - began_); }

  // A first repetition compiles the kernels, finds what the device refuses, and lets the clocks rise. Its samples are
  // dropped. It also allocates the memory that the later ones reuse. Where that lands can shift a cost by several
  // percent, so each process takes the cases in the same order.
  void warm_up(const std::vector<TimedCase*>& cases, bool times_steps) {
    for (TimedCase* timed : cases) repeat(*timed, Seconds(0), times_steps);
  }

  // A cost can be alike in all repetitions of one process, and far from that in the next.
  void restart_runner(const std::vector<TimedCase*>& cases, bool times_steps) {
    const Clock::time_point start = Clock::now();
    link_.close();
    ++process_;
    for (std::size_t nth = 0; nth < cases.size(); ++nth) progress_.add_case();
    warm_up(cases, times_steps);
    start_time_ = Clock::now() - start;
  }

  // How many restarts fit into that time. Behind a launcher each could wait in a scheduler's queue, and land on
  // another node, so there are none.
  [[nodiscard]] double restarts_within(Seconds time) const {
    return options_.runner.launcher.empty() ? std::floor(time / std::max(start_time_, Seconds(1e-6))) : 0;
  }

  // In each turn every case has one repetition, so that neither drift in the machine nor a slow process favours any.
  // Leaves `reserved` of the time, and returns a repetition's mean share of the rest.
  Seconds repeat_all(const std::vector<TimedCase*>& cases, std::uint32_t turns, Seconds reserved) {
    const auto processes = static_cast<std::uint32_t>(
        std::min<double>(1 + restarts_within(time_ * most_for_restarts), std::min(most_processes, turns)));
    const std::size_t all = cases.size() * turns;
    std::size_t left = all;
    Seconds mean_share{0};
    std::vector<TimedCase*> order = cases;
    for (std::uint32_t turn = 0; turn < turns && complete_; ++turn) {
      if (std::uint64_t{turn} * processes / turns > process_) restart_runner(cases, /*times_steps=*/true);
      const Seconds kept = reserved + start_time_ * (processes - 1 - process_);
      std::ranges::shuffle(order, random_);
      for (TimedCase* timed : order) {
        const Seconds share = (time_left() - kept) / static_cast<double>(left--);
        mean_share += share / static_cast<double>(all);
        sample(*timed, share, /*times_steps=*/true);
      }
    }
    return mean_share;
  }

  // The cases with an uncertain median take turns until none is left, or only `unused` of the time is. A runner is
  // replaced once it has measured for as long as it took to start.
  void repeat_uncertain(std::vector<TimedCase*> cases, Seconds share, Seconds unused) {
    const std::vector<TimedCase*> to_warm_up = uncertain_and_first_of_each_test(cases);
    Clock::time_point replace_at = Clock::now();
    while (true) {
      std::erase_if(cases, [](const TimedCase* timed) { return !timed->needs_further_repetitions(); });
      if (cases.empty() || !complete_) return;
      if (Clock::now() >= replace_at && restarts_within(time_left() - unused) >= 2) {
        restart_runner(to_warm_up, /*times_steps=*/false);
        replace_at = from_now(start_time_);
      }
      std::ranges::shuffle(cases, random_);
      for (TimedCase* timed : cases) {
        if (!complete_ || time_left() <= unused) return;
        progress_.add_case();
        sample(*timed, share, /*times_steps=*/false);
      }
    }
  }

  void sample(TimedCase& timed, Seconds share, bool times_steps) {
    const Seconds most = options_.time ? longest_repetition : default_repetition;
    std::optional<Repetition> repetition = repeat(timed, std::clamp(share, Seconds(1e-6), most), times_steps);
    if (repetition) timed.repetitions.push_back(std::move(*repetition));
  }

  // A case that has failed once is not tried again.
  std::optional<Repetition> repeat(TimedCase& timed, Seconds seconds, bool times_steps) {
    Cost& cost = timed.cost;
    if (cost.status != Status::ran) {
      progress_.finished(Status::unsupported);
      return std::nullopt;
    }
    if (interrupted() || (is_timing_ && Clock::now() - began_ > time_ + std::max(least_grace, time_ / 10))) {
      complete_ = false;
      return std::nullopt;
    }
    progress_.running(cost.case_name);
    const Clock::time_point start = Clock::now();
    const std::uint64_t seed = case_seed(seed_, cost.case_sha256) + timed.runs_so_far++;
    Repetition repetition = link_.measure(*timed.source, {seconds.count(), timed.most_rounds, seed, times_steps});
    repetition.process = process_;
    progress_.finished(repetition.status);
    // Time lost to a hang or in a queue is not taken from the other cases.
    const auto queued = std::chrono::duration_cast<Clock::duration>(link_.take_time_lost());
    began_ += repetition.status == Status::timeout ? Clock::now() - start : queued;
    if (repetition.status == Status::ran) {
      highest_mhz_ = std::max(highest_mhz_, repetition.clocks.core_mhz.value_or(0));
      if (repetition.rounds > 0) timed.most_rounds = repetition.rounds;
      return repetition;
    }
    if (repetition.status == Status::interrupted) {
      complete_ = false;
    } else {
      cost.status = repetition.status;
      cost.reason = repetition.reason;
    }
    return std::nullopt;
  }

  TargetLink link_;
  const Target& target_;  // in the report
  std::uint64_t seed_;
  const CampaignOptions& options_;
  ProgressView& progress_;

  std::mt19937_64 random_{seed_};
  Seconds time_ = options_.time.value_or(default_time);
  Clock::time_point began_ = Clock::now();
  std::uint32_t process_ = 0;  // counts the restarts
  Seconds start_time_{0};      // of the last runner, with its warm-up
  std::uint32_t highest_mhz_ = 0;
  bool is_timing_ = false;
  bool complete_ = true;
};

}  // namespace

Report run_bench(const std::vector<Source>& sources, const Discovery& discovery, const CampaignOptions& options) {
  Report report = begin_report(sources, discovery, options);
  ProgressView progress("repetition", options.runner.verbose);
  report.complete = !interrupted();
  for (std::size_t index = 0; index < report.targets.size(); ++index) {
    TargetBench bench(discovery.found[index], report.targets[index], report.seed, options, progress);
    report.complete &= bench.run(all_cases(sources), report.costs);
  }
  rank_costs(report.costs);
  return report;
}

}  // namespace fenceline
