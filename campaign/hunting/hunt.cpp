#include "campaign/hunting/hunt.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "campaign/hunting/program_supply.hpp"
#include "campaign/hunting/triage.hpp"
#include "campaign/scheduling/coverage_count.hpp"
#include "campaign/scheduling/device_groups.hpp"
#include "campaign/targets/calibration.hpp"
#include "litmus/observations/hits.hpp"
#include "reports/text/text.hpp"
#include "support/os/signals.hpp"

namespace fenceline {
namespace {

using namespace std::chrono_literals;

// Most faults of a runtime show within a few dozen rounds of the right program, so many short programs find more than a
// few long ones. A launch of threads takes longer to set up, and runs thousands of rounds at once. An in-kernel test of
// queues gets as long, since its kernels are compiled for it alone.
constexpr double seconds_for_queues = 0.004;
constexpr double seconds_for_threads = 0.015;
// The runner compiles the kernels of these while it runs earlier ones.
constexpr std::size_t programs_announced = 128;
// These it has been asked to run, so that it does not wait for the next request.
constexpr std::size_t programs_sent_ahead = 3;
// What is found just before the end is still reduced, for at most this long.
constexpr Seconds grace_for_triage{10};
constexpr Seconds time_between_saves{2};
// Each costs a new runner, or the wait for one that hangs.
constexpr std::uint64_t most_failures_in_a_row = 10;

// Empty unless all the variants of the device have the same, since they all run the same programs.
std::string shared_runtime(const DeviceTargets& device) {
  const std::string& first = device.front()->target.info.device.runtime;
  const auto agrees = [&](const FoundTarget* found) { return found->target.info.device.runtime == first; };
  return std::ranges::all_of(device, agrees) ? first : "";
}

// The hunt on one device. Its variants run the same programs, and take turns.
class DeviceHunt {
 public:
  DeviceHunt(const DeviceTargets& device, std::uint64_t seed, const CampaignOptions& options, const HuntOptions& hunt,
             HuntOutput& output)
      : seed_(seed),
        most_findings_(hunt.most_findings),
        time_(options.time.value_or(default_hunt_time) * static_cast<double>(device.size())),
        rules_(rulebook_on(device.front()->target.api, shared_runtime(device), options.proposals)),
        output_(output),
        supply_(rules_, with_seed(hunt.programs)),
        triage_({variants_, rules_, output, options.runner.launcher.empty(),
                 [this] { return interrupted() || elapsed() > time_ + grace_for_triage; },
                 [this](std::string_view activity) { show_progress(activity); }}) {
    for (const FoundTarget* found : device) variants_.emplace_back(*found, options.runner);
  }

  // Returns why it ended early, if not by an interrupt.
  std::string run() {
    for (HuntedTarget& variant : variants_) {
      if (!interrupted() && variant.link.runner() == nullptr && !interrupted()) {
        output_.add_failure(variant.target, variant.link.failure().reason);
        return "the device did not open";
      }
      if (!interrupted()) variant.target.host_observer = calibrate_observer(variant.link);
      variant.link.take_time_lost();
    }
    start_ = Clock::now();
    std::string early_end;
    while (!interrupted() && elapsed() < time_ && (early_end = why_end_early()).empty()) {
      announce_programs();
      send_programs();
      if (!upcoming_.empty()) run_next_program();
      if (Clock::now() > next_save_) save();
    }
    while (sent_ > 0 && variants_.front().link.is_open() && why_end_early().empty()) run_next_program();
    save();
    triage_.finish();
    return early_end;
  }

 private:
  [[nodiscard]] GeneratorOptions with_seed(GeneratorOptions options) const {
    options.seed = seed_;
    return options;
  }

  [[nodiscard]] Seconds elapsed() const { return Clock::now() - start_ - time_lost_; }

  [[nodiscard]] std::string why_end_early() const {
    if (triage_.findings() >= most_findings_)
      return fmt::format("it has {} (--max-findings)", counted(triage_.findings(), "finding"));
    if (failures_in_a_row_ >= most_failures_in_a_row)
      return fmt::format("a runner failed in {} programs in a row", failures_in_a_row_);
    if (upcoming_.empty() && supply_.is_exhausted()) return "no further program fits the contract and the selection";
    return {};
  }

  // It waits for a program only if there is none to run.
  void announce_programs() {
    while (upcoming_.size() < programs_announced && !interrupted() && elapsed() < time_) {
      std::optional<Program> program = supply_.take(upcoming_.empty() ? 50ms : 0ms);
      if (!program) return;
      if (triage_.is_unsafe(program->features)) continue;
      for (HuntedTarget& variant : variants_) {
        variant.link.foresee(program->source);
        if (program->control) variant.link.foresee(*program->control);
      }
      upcoming_.push_back(std::move(*program));
    }
  }

  // Not with variants, which take turns on one device.
  void send_programs() {
    for (; variants_.size() == 1 && sent_ < std::min(programs_sent_ahead, upcoming_.size()); ++sent_)
      variants_.front().link.enqueue(upcoming_[sent_].source, budget_of(upcoming_[sent_]));
  }

  [[nodiscard]] Budget budget_of(const Program& program) const {
    const bool is_of_queues = program.source.name.starts_with(queue_programs_name);
    return {.seconds = is_of_queues ? seconds_for_queues : seconds_for_threads,
            .seed = case_seed(seed_, program.source.name),
            .times_steps = false};
  }

  void run_next_program() {
    const Program program = std::move(upcoming_.front());
    upcoming_.pop_front();
    const bool was_sent = sent_ > 0;
    sent_ -= was_sent ? 1 : 0;
    bool has_failed = false;
    // Who goes first rotates, so that a card that the other has warmed favours no variant.
    for (std::size_t turn = 0; turn < variants_.size() && (was_sent || !interrupted()); ++turn) {
      HuntedTarget& variant = variants_[(programs_ + turn) % variants_.size()];
      if (!was_sent) variant.link.enqueue(program.source, budget_of(program));
      has_failed |= is_failure(take_observation(program, variant));
      time_lost_ += variant.link.take_time_lost();
    }
    failures_in_a_row_ = has_failed ? failures_in_a_row_ + 1 : 0;
    ++programs_;
  }

  Status take_observation(const Program& program, HuntedTarget& variant) {
    const Budget budget = budget_of(program);
    const Observation seen = variant.link.take_next([this] { show_progress(""); });
    show_progress("");
    const bool has_hit = hits_of(seen.counts) > 0;
    const bool was_tested = has_hit || seen.counts.live > 0;
    if (seen.status == Status::interrupted && !was_tested) return seen.status;

    HuntRecord& record = variant.record();
    count_coverage(variant.target.coverage, program.features, was_tested);
    if (was_tested) record.add_program(seen.counts);
    if (!was_tested && !is_failure(seen.status)) ++record.untested;
    if (has_hit) ++record.with_hits;
    if (is_failure(seen.status)) ++record.failed;

    // Steering away from a fault that is known leaves more time for those that are not.
    if (has_hit || !was_tested || is_failure(seen.status)) program.steering->avoid(program.features);
    if (has_hit || is_failure(seen.status)) {
      triage_.take(program.source, variant, budget, seen);
      const auto is_unsafe = [this](const Program& later) { return triage_.is_unsafe(later.features); };
      upcoming_.erase(
          std::remove_if(upcoming_.begin() + static_cast<std::ptrdiff_t>(sent_), upcoming_.end(), is_unsafe),
          upcoming_.end());
    } else if (was_tested && program.control && !interrupted()) {
      run_control(*program.control, variant, budget);
    }
    return seen.status;
  }

  void run_control(const Case& control, HuntedTarget& variant, Budget budget) {
    budget.ends_at_hit = true;
    const Observation seen = variant.link.run(control, budget, [this] { show_progress(""); });
    if (is_failure(seen.status)) {
      ++variant.record().failed;
      triage_.take(control, variant, budget, {.status = seen.status, .reason = seen.reason}, true);
    }
    if (seen.status != Status::ran) return;
    ++variant.record().controls;
    if (hits_of(seen.counts) > 0) ++variant.record().controls_that_hit;
  }

  void show_progress(std::string_view activity) {
    note_time();
    output_.show_progress(variants_.front().target, elapsed() / time_, activity);
  }

  void note_time() {
    for (HuntedTarget& variant : variants_)
      variant.record().seconds = elapsed().count() / static_cast<double>(variants_.size());
  }

  void save() {
    note_time();
    for (const HuntedTarget& variant : variants_) output_.update(variant.target);
    next_save_ = from_now(time_between_saves);
  }

  const std::uint64_t seed_;
  const std::size_t most_findings_;
  const Seconds time_;  // of all the variants
  const Rulebook rules_;
  HuntOutput& output_;
  std::deque<HuntedTarget> variants_;
  ProgramSupply supply_;
  Triage triage_;
  std::deque<Program> upcoming_;
  std::size_t sent_ = 0;  // the first so many of those
  std::uint64_t programs_ = 0;
  std::uint64_t failures_in_a_row_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_save_ = from_now(time_between_saves);
  Seconds time_lost_{0};  // in a scheduler's queue
};

}  // namespace

Hunt run_hunt(const Discovery& discovery, const CampaignOptions& options, const HuntOptions& hunt, ReportFile& file) {
  Hunt result{begin_report({}, discovery, options)};
  HuntOutput output(result.report, file, hunt.findings, options.runner.verbose);
  // Shards that were given one seed must not run the same programs.
  const std::uint64_t seed =
      case_seed(result.report.seed, fmt::format("shard {}", options.shard.value_or(Shard{}).index));
  const auto begin = [&](const Target& all, std::size_t /*targets*/) {
    output.begin(all, options.time.value_or(default_hunt_time));
  };
  std::mutex notes_mutex;
  const auto run = [&](const DeviceTargets& device) {
    const std::string early_end = DeviceHunt(device, seed, options, hunt, output).run();
    const std::scoped_lock lock(notes_mutex);
    if (!early_end.empty())
      result.notes.push_back(
          fmt::format("{}: the hunt ended early, as {}", device_id(device.front()->target), early_end));
    return !interrupted();
  };
  result.report.complete = for_each_device(discovery, options.parallel, {begin, run});
  result.problem = output.problem();
  return result;
}

}  // namespace fenceline
