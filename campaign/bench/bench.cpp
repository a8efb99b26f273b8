#include "campaign/bench/bench.hpp"

#include <algorithm>
#include <random>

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
constexpr Seconds least_further_time{0.25};  // in each process
constexpr std::uint32_t most_repetitions = 100;

struct TimedCase {
  const Case* source = nullptr;
  Cost cost;
  std::uint32_t most_rounds = max_depth;
  std::uint64_t runs_so_far = 0;
  std::vector<Repetition> repetitions;
};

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
    std::vector<TimedCase*> running;
    for (TimedCase& timed : timed_cases) {
      if (is_running(timed)) running.push_back(&timed);
    }
    progress_.begin_target(target_, running.size() * (repetitions + 1));

    warm_up(running);
    const auto refused = std::erase_if(running, [&](const TimedCase* timed) { return !is_running(*timed); });
    for (std::size_t skipped = 0; skipped < refused * repetitions; ++skipped) progress_.finished(Status::unsupported);
    // Judging and compiling are charged a part of the time at most, and the rest comes on top.
    began_ = std::max(began_, from_now(-time_ * TimeBudget::most_for_overhead));
    is_timing_ = true;
    if (!running.empty()) repeat_in_processes(running, repetitions);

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
  // dropped. What a process has run, and in which order it allocated, can shift a cost by a fifth. So each process
  // warms up with all cases, in the same order.
  void warm_up(const std::vector<TimedCase*>& cases) {
    const Clock::time_point start = Clock::now();
    for (TimedCase* timed : cases) repeat(*timed, Seconds(0), /*times_steps=*/true);
    start_up_time_ = Clock::now() - start;
  }

  // A cost can be alike in all repetitions of one process, and far from that in the next.
  void repeat_in_processes(const std::vector<TimedCase*>& cases, std::uint32_t repetitions) {
    const std::uint32_t processes = std::min(affordable_processes(), repetitions);
    for (process_ = 0; process_ < processes && complete_; ++process_) {
      if (process_ > 0) {
        link_.close();
        for (std::size_t nth = 0; nth < cases.size(); ++nth) progress_.add_case();
        warm_up(cases);
      }
      const std::uint32_t processes_left = processes - process_;
      const std::uint32_t turns = (repetitions + processes_left - 1) / processes_left;
      const Seconds left_before = time_left();
      const Seconds for_process = (left_before - start_up_time_ * (processes_left - 1)) * turns / repetitions;
      const Seconds for_turns = options_.repetitions ? for_process : for_process * (1 - further_share);
      repetitions -= turns;

      take_turns(cases, turns, left_before - for_turns);
      if (options_.repetitions) continue;
      // A bench of a few cases leaves most of its time unused, and should stay short.
      const Seconds for_further = std::max(left_before - time_left(), least_further_time);
      repeat_uncertain(cases, most_repetitions / processes, for_turns / static_cast<double>(cases.size() * turns),
                       std::max(time_left() - for_further, left_before - for_process));
    }
  }

  // Behind a launcher each start could wait in a scheduler's queue, and land on another node.
  [[nodiscard]] std::uint32_t affordable_processes() const {
    if (!options_.runner.launcher.empty()) return 1;
    const double restarts = time_ * most_for_restarts / std::max(start_up_time_, Seconds(1e-6));
    return static_cast<std::uint32_t>(std::min<double>(1 + restarts, most_processes));
  }

  // In each turn every case has one repetition, so that neither drift in the machine nor a slow process favours any.
  // They share the time but for `unused`.
  void take_turns(const std::vector<TimedCase*>& cases, std::uint32_t turns, Seconds unused) {
    std::size_t left = cases.size() * turns;
    for (std::uint32_t turn = 0; turn < turns; ++turn) {
      std::vector<TimedCase*> order = cases;
      std::ranges::shuffle(order, random_);
      for (TimedCase* timed : order)
        sample(*timed, (time_left() - unused) / static_cast<double>(left--), /*times_steps=*/true);
    }
  }

  // The cases with an uncertain median take turns until they have `most` repetitions in this process, or only `unused`
  // of the time is left.
  void repeat_uncertain(std::vector<TimedCase*> cases, std::uint32_t most, Seconds share, Seconds unused) {
    while (!cases.empty()) {
      std::erase_if(cases, [&](const TimedCase* timed) {
        return timed->cost.status != Status::ran ||
               std::ranges::count(timed->repetitions, process_, &Repetition::process) >= most ||
               !has_uncertain_median(timed->repetitions);
      });
      std::ranges::shuffle(cases, further_random_);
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
  std::mt19937_64 further_random_{~seed_};  // apart, since the number of its draws depends on what is measured
  Seconds time_ = options_.time.value_or(default_time);
  Clock::time_point began_ = Clock::now();
  std::uint32_t process_ = 0;  // the present one, from 0
  Seconds start_up_time_{0};   // how long the last runner took to start and warm up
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
