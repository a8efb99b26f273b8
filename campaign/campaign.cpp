#include "campaign/campaign.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <tuple>

#include "campaign/time_budget.hpp"
#include "litmus/plan.hpp"
#include "litmus/sha256.hpp"
#include "platform/signals.hpp"

namespace fenceline {
namespace {

// A device that will not open this often in a row is not tried again.
constexpr int most_failed_starts = 3;

Contract contract_of(const Case& source, Api api) {
  const auto expected = source.expected.find(api);
  return expected == source.expected.end() ? Contract::unknown : expected->second;
}

// A result with all that is known before a runner is asked. Its status is `unsupported` if none need be.
Result prepare(const Case& source, const Target& target, std::uint64_t run_seed) {
  Result result{.case_name = source.name,
                .case_sha256 = case_sha256(source),
                .test = source.test,
                .params = source.params,
                .target = target.id,
                .contract = contract_of(source, target.api)};
  result.settings.seed = case_seed(run_seed, result.case_sha256);
  try {
    result.lowering = describe_lowering(lower(source, target.api));
  } catch (const Unsupported& unsupported) {
    result.observation = {.status = Status::unsupported, .reason = unsupported.what()};
  }
  return result;
}

// A library that was replaced on disk between two processes is listed with both its hashes.
void add_libraries(std::vector<LibraryHash>& libraries, const std::vector<LibraryHash>& more) {
  if (more.empty()) return;
  const auto key = [](const LibraryHash& library) { return std::tie(library.name, library.sha256); };
  libraries.insert(libraries.end(), more.begin(), more.end());
  std::ranges::sort(libraries, {}, key);
  libraries.erase(std::ranges::unique(libraries, {}, key).begin(), libraries.end());
}

// One target's part of the run.
class TargetRun {
 public:
  TargetRun(const FoundTarget& found, Target& target, Report& report, const CampaignOptions& options,
            CampaignObserver& observer)
      : found_(found), target_(target), report_(report), options_(options), observer_(observer), time_(options.time) {}

  // Whether every case had its turn.
  bool run(const std::vector<Source>& sources) {
    std::vector<std::pair<const Case*, Result>> cases;
    for (const Source& source : sources) {
      for (const Case& each : source.test.cases) {
        if (interrupted()) return false;
        cases.emplace_back(&each, prepare(each, target_, report_.seed));
        if (cases.back().second.observation.status != Status::unsupported) ++cases_left_;
      }
    }

    observer_.target_begins(target_, cases.size());
    bool complete = true;
    for (auto& [source, result] : cases) {
      if (interrupted()) return false;
      if (result.observation.status != Status::unsupported) {
        run_case(*source, result);
        --cases_left_;
      }
      if (result.observation.status == Status::interrupted) complete = false;
      observer_.case_ends(report_.results.emplace_back(std::move(result)));
    }
    return complete;
  }

 private:
  void run_case(const Case& source, Result& result) {
    const auto announce = [&] { observer_.case_runs(report_, source.name); };
    announce();
    // Starting the runner comes out of the target's time, and not out of one case's share.
    if (next_budget(result.settings.seed) && !ensure_runner()) {
      result.observation = failed_start_;
      return;
    }
    const std::optional<Budget> budget = next_budget(result.settings.seed);
    if (!budget) {
      result.observation = {.status = Status::interrupted,
                            .reason = "not started, as the time had run out: raise --time, or select fewer cases"};
      return;
    }
    result.settings.rounds = budget->rounds;
    result.settings.depth = budget->depth;
    if (!budget->rounds) result.settings.seconds = budget->seconds;

    const Clock::time_point start = Clock::now();
    protocol::Finished finished = runner_->run(source, *budget, announce);
    result.observation = std::move(finished.observation);
    add_libraries(target_.info.libraries, finished.new_libraries);
    if (result.observation.status == Status::timeout) {
      time_.refund(std::max<Seconds>(Clock::now() - start - Seconds(budget->seconds), Seconds(0)));
    }
  }

  [[nodiscard]] std::optional<Budget> next_budget(std::uint64_t seed) const {
    Budget budget{.rounds = options_.rounds, .depth = options_.depth, .seed = seed};
    if (budget.rounds) return budget;
    const std::optional<Seconds> share = time_.share(Clock::now() - began_, cases_left_);
    if (!share) return std::nullopt;
    budget.seconds = share->count();
    return budget;
  }

  bool ensure_runner() {
    if (runner_ && runner_->is_usable()) return true;
    if (failed_starts_ >= most_failed_starts) return false;
    const Clock::time_point start = Clock::now();
    try {
      TargetInfo info = runner_.emplace(found_.program, options_.runner).open(found_.device);
      std::vector<LibraryHash> libraries = std::move(target_.info.libraries);
      add_libraries(libraries, info.libraries);
      info.libraries = std::move(libraries);
      target_.info = std::move(info);
      failed_starts_ = 0;
      return true;
    } catch (const RunnerLost& lost) {
      ++failed_starts_;
      failed_start_ = {.status = lost.status, .reason = fmt::format("the device was not opened: {}", lost.what())};
      if (lost.status == Status::timeout) time_.refund(Clock::now() - start);
      return false;
    }
  }

  const FoundTarget& found_;
  Target& target_;  // in the report
  Report& report_;
  const CampaignOptions& options_;
  CampaignObserver& observer_;

  Clock::time_point began_ = Clock::now();
  TimeBudget time_;
  std::size_t cases_left_ = 0;
  std::optional<Runner> runner_;
  int failed_starts_ = 0;
  Observation failed_start_;
};

}  // namespace

Report run_campaign(const std::vector<Source>& sources, const Discovery& discovery, const CampaignOptions& options,
                    CampaignObserver& observer) {
  std::random_device entropy;
  Report report{.tool = options.tool,
                .run_id = fmt::format("{:08x}{:08x}", entropy(), entropy()),
                .started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr))),
                .seed = options.seed.value_or(entropy()),
                .missing = discovery.missing};
  for (const Source& source : sources) report.tests.push_back(source.test.json);
  for (const FoundTarget& found : discovery.found) report.targets.push_back(found.target);

  bool complete = !interrupted();
  for (std::size_t index = 0; index < report.targets.size(); ++index) {
    complete &= TargetRun(discovery.found[index], report.targets[index], report, options, observer).run(sources);
  }
  report.complete = complete;
  return report;
}

std::uint64_t case_seed(std::uint64_t run_seed, std::string_view case_sha256) {
  // 52 bits, which survive a JSON reader that keeps numbers as doubles.
  return std::stoull(sha256(fmt::format("{}:{}", run_seed, case_sha256)).substr(0, 13), nullptr, 16);
}

}  // namespace fenceline
