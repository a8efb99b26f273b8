#include <fmt/format.h>

#include "reports/compare/change.hpp"
#include "tests/reports/lifecycle_sample.hpp"
#include "tests/views/view_fixture.hpp"

namespace fenceline {
namespace {

using sample::result;
using testing::AllOf;
using testing::HasSubstr;

class Comparing : public ViewFixture {
 protected:
  Exited compare(const std::vector<Result>& before, const std::vector<Result>& after, bool strict = false) {
    std::vector<std::string> words = {"compare", file(sample::report("a", before)), file(sample::report("b", after))};
    if (strict) words.emplace_back("--strict");
    return fenceline(words);
  }
};

TEST(RateTest, CountsABatchAsOneSample) {
  const auto at_depth = [](std::uint64_t hits, std::uint32_t depth) {
    Observation seen = result("1", hits).observation;
    seen.by_depth = {{depth, seen.counts}};
    for (Trial& trial : seen.trials) trial.depth = depth;
    return seen;
  };
  EXPECT_LT(test_rates(at_depth(0, 1), at_depth(512, 1), 4).p_changed, 1e-9);
  EXPECT_GT(test_rates(at_depth(0, 256), at_depth(512, 256), 4).p_changed, 0.5);
  EXPECT_EQ(test_rates(at_depth(0, 256), at_depth(90'000, 1), 4).p_changed, 1) << "they share no depth";
}

TEST(RateTest, DoesNotCreditALuckySettingOrRoundsThatWereNotLive) {
  Observation lucky = result("1", 20'000).observation;
  for (Trial& trial : lucky.trials) trial.counts.hits = 0;
  lucky.trials[0].counts.hits = 20'000;
  EXPECT_LT(test_rates(result("1", 0).observation, lucky, 4).p_changed, 1e-9) << "both sides ran that setting";
  lucky.trials[0].knobs["threads"] = 99;
  EXPECT_EQ(test_rates(result("1", 0).observation, lucky, 4).p_changed, 1);

  Observation late = result("1", 0).observation;
  late.counts.live = late.by_depth[1].live = 3;
  EXPECT_GT(test_rates(result("1", 20'000).observation, late, 4).p_changed, 0.5);
}

TEST(RateTest, CountsAllRoundsWhereThoseThatAreNotLiveHitToo) {
  const auto seldom_live = [](std::uint64_t hits, std::uint64_t live) {
    Observation seen = result("1", hits).observation;
    seen.counts.live = seen.by_depth[1].live = live;
    for (Trial& trial : seen.trials) trial.counts.live = live / 4;
    return seen;
  };
  const Evidence rise = test_rates(seldom_live(400, 400), seldom_live(8000, 400), 4);
  EXPECT_LT(rise.p_changed, 1e-9);
  EXPECT_TRUE(rise.is_rise);
  EXPECT_LT(test_rates(seldom_live(8000, 40), seldom_live(8000, 4000), 4).p_same, 1e-9);
  EXPECT_EQ(test_rates(seldom_live(400, 400), seldom_live(8000, 8000), 4).p_same, 1) << "twenty times the hits";
}

TEST(CostTest, HasTheExactTailsOfMannWhitney) {
  // Of the 20 rankings of three and three, one has U = 0 and one has U = 1.
  EXPECT_DOUBLE_EQ(test_costs({1e3, 2e3, 3e3}, {4e3, 5e3, 6e3}, 1).p_changed, 2.0 / 20);
  EXPECT_DOUBLE_EQ(test_costs({1e3, 2e3, 4e3}, {3e3, 5e3, 6e3}, 1).p_changed, 4.0 / 20);
  EXPECT_LT(test_costs(std::vector(30, 1e3), std::vector(30, 2e3), 1.1).p_changed, 1e-9);
  EXPECT_EQ(test_costs(std::vector(30, 1e3), std::vector(30, 2e3), 3).p_changed, 1);
}

TEST(Holm, ScalesEachValueByThoseThatAreLeft) {
  EXPECT_THAT(holm_adjusted({0.25, 0.0625, 0.15625}), testing::ElementsAre(0.3125, 0.1875, 0.3125));
}

TEST_F(Comparing, FailsOnARiseWhateverTheContractAndNotOnAFall) {
  const std::vector before = {result("up", 0), result("level", 9000), result("few", 0), result("none", 0)};
  const std::vector after = {result("up", 9000), result("level", 12'000), result("few", 4), result("none", 0)};
  const Exited worse = compare(before, after);
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.output,
              AllOf(HasSubstr("higher\n  cuda:0 [Card]  t[x=up]"), HasSubstr("2 same, 1 changed, 1 undecided")));
  const Exited better = compare(after, before);
  EXPECT_EQ(better.status, 0);
  EXPECT_THAT(better.output, HasSubstr("lower\n  cuda:0 [Card]  t[x=up]"));
}

TEST_F(Comparing, AsksForMoreEvidenceAmongMoreComparisons) {
  std::vector before = {result("edge", 0)};
  std::vector after = {result("edge", 32)};
  EXPECT_EQ(compare(before, after).status, 1);
  for (int index = 0; index < 300; ++index) {
    before.push_back(result(std::to_string(index), 40));
    after.push_back(before.back());
  }
  EXPECT_EQ(compare(before, after).status, 0);
}

TEST_F(Comparing, TakesOneForbiddenHitAsProof) {
  EXPECT_EQ(compare({result("1", 0, Contract::forbidden)}, {result("1", 1, Contract::forbidden)}).status, 1);
  EXPECT_EQ(compare({result("1", 0)}, {result("1", 0), result("new", 1, Contract::forbidden)}).status, 1);
  const Exited old = compare({result("1", 1, Contract::forbidden)}, {result("1", 1, Contract::forbidden)});
  EXPECT_EQ(old.status, 0);
  EXPECT_THAT(old.output, HasSubstr("Violations on both sides: 1"));
  for (const bool strict : {false, true}) {
    EXPECT_EQ(compare({result("1", 0, Contract::unspecified)}, {result("1", 1, Contract::unspecified)}, strict).status,
              strict);
  }
}

TEST_F(Comparing, MatchesByHashAndGivesNoAllClearForWhatWasNotTested) {
  Result renamed = result("1", 0);
  renamed.case_name = "t[renamed]";
  Result edited = result("2", 9000);
  edited.case_sha256 = sha256("edited");
  const std::vector before = {result("1", 0), result("2", 0)};
  const Exited exited = compare(before, {renamed, edited});
  EXPECT_EQ(exited.status, 0);
  EXPECT_THAT(exited.output, AllOf(HasSubstr("only before\n  cuda:0 [Card]  t[x=2]"),
                                   HasSubstr("only after\n  cuda:0 [Card]  t[x=2]"), HasSubstr("1 same")));
  EXPECT_EQ(compare(before, {renamed, edited}, true).status, 3);
  EXPECT_EQ(compare(before, {edited}).status, 3);
  EXPECT_EQ(compare(before, {renamed, result("2", 0, Contract::allowed, 0)}).status, 3);
  renamed.observation.status = Status::crashed;
  EXPECT_EQ(compare(before, {renamed, result("2", 0)}).status, 3);
}

TEST_F(Comparing, GivesNoAllClearIfFewOfTheCasesMatch) {
  std::vector<Result> all;
  all.reserve(20);
  for (int index = 0; index < 20; ++index) all.push_back(result(std::to_string(index), 0));
  const auto first = [&](int count) { return std::vector(all.begin(), all.begin() + count); };
  EXPECT_THAT(compare(all, first(1)).output, HasSubstr("too little was compared: 1 of 20 cases"));
  EXPECT_EQ(compare(all, first(1)).status, 3);
  EXPECT_EQ(compare(first(1), all).status, 3);
  EXPECT_EQ(compare(all, first(15)).status, 3);
  EXPECT_EQ(compare(all, first(19)).status, 0);
  EXPECT_EQ(compare(first(15), all).status, 0);
}

TEST_F(Comparing, GivesNoAllClearOnAFewRounds) {
  const auto with_rounds = [](std::uint64_t rounds) { return std::vector{result("1", 0, Contract::allowed, rounds)}; };
  EXPECT_EQ(compare(with_rounds(100'000), with_rounds(1)).status, 3);
  EXPECT_EQ(compare(with_rounds(1), with_rounds(100'000)).status, 3);
  EXPECT_EQ(compare(with_rounds(1), with_rounds(1)).status, 3);
  EXPECT_EQ(compare(with_rounds(100'000), with_rounds(100)).status, 3);
  EXPECT_EQ(compare(with_rounds(100'000), with_rounds(10'000)).status, 0);
  std::vector<Result> hardly_live = with_rounds(100'000);
  Observation& seen = hardly_live.front().observation;
  seen.counts.live = 1;
  for (auto& [depth, counts] : seen.by_depth) counts.live = 1;
  for (Trial& trial : seen.trials) trial.counts.live = 1;
  EXPECT_EQ(compare(with_rounds(100'000), hardly_live).status, 3);
}

TEST_F(Comparing, FailsOnALargeRiseInAFewBatches) {
  const auto deep = [](std::uint64_t hits) {
    Result made = result("1", hits, Contract::allowed, 3670);
    made.observation.by_depth = {{256, made.observation.counts}};
    for (Trial& trial : made.observation.trials) trial.depth = 256;
    return made;
  };
  EXPECT_EQ(compare({deep(0)}, {deep(3560)}).status, 1);
  EXPECT_EQ(compare({deep(0)}, {deep(256)}).status, 0) << "one batch";
  EXPECT_EQ(compare({deep(1500)}, {deep(3560)}).status, 0) << "within the margin";
}

TEST_F(Comparing, ListsACaseThatWasNotTestedBefore) {
  const Exited exited =
      compare({result("1", 0), result("2", 0, Contract::allowed, 0)}, {result("1", 0), result("2", 9000)});
  EXPECT_THAT(exited.output,
              HasSubstr("Not tested before\n  cuda:0 [Card]  t[x=2]\n    now 9% (9,000 of 100,000); allowed"));
}

class Fleets : public ViewFixture {
 protected:
  static Report on(const std::string& card, std::uint64_t hits) {
    Report report = sample::report("", {result("1", hits, Contract::forbidden)});
    report.targets[0].info.device.name = card;
    return report;
  }

  std::string merged(std::vector<Report> reports) {
    const std::string path = fmt::format("merged-{}.json", runs_);
    std::vector<std::string> words{"report", "-o", path};
    for (Report& report : reports) {
      report.run_id = std::to_string(++runs_);
      words.push_back(file(report));
    }
    fenceline(words);
    return path;
  }

  int compare(const std::vector<Report>& before, const std::vector<Report>& after) {
    return fenceline({"compare", merged(before), merged(after)}).status;
  }

 private:
  int runs_ = 0;
};

TEST_F(Fleets, PairCardsWhateverTheOrderOfTheMerge) {
  EXPECT_EQ(compare({on("A", 5), on("B", 0)}, {on("B", 0), on("A", 5)}), 0);
  EXPECT_EQ(compare({on("A", 5), on("B", 0)}, {on("B", 5), on("A", 0)}), 1);
  EXPECT_EQ(compare({on("A", 5), on("A", 0)}, {on("A", 0), on("A", 5)}), 0);
  EXPECT_EQ(compare({on("A", 5), on("A", 0)}, {on("A", 5), on("A", 5)}), 1);
}

TEST_F(Fleets, PairAMachineThatChangedWithTheOneMostLikeIt) {
  Report old_driver = on("A", 5);
  old_driver.targets[0].info.device.driver = "570";
  Report new_kernel = on("A", 5);
  new_kernel.targets[0].info.host.kernel = "6.2";
  EXPECT_EQ(compare({old_driver, on("A", 0)}, {new_kernel}), 1);

  Report new_driver = on("A", 5);
  new_driver.targets[0].info.device.driver = "590";
  EXPECT_EQ(compare({new_kernel, on("A", 0)}, {new_driver}), 1);
}

TEST_F(Fleets, PairTwinsByEachFigureAndByTheirFaults) {
  const auto timed = [](double device_ns, double latency_ns) {
    Report report = sample::report("", {});
    report.costs = {sample::cost("1", device_ns)};
    report.costs[0].latency = sample::cost("1", latency_ns).device;
    return report;
  };
  EXPECT_EQ(compare({timed(3000, 9000), timed(3001, 14'000)}, {timed(3001, 9000), timed(3000, 14'000)}), 0);
  EXPECT_EQ(compare({timed(3000, 9000), timed(3001, 14'000)}, {timed(3001, 14'000), timed(3000, 14'000)}), 1);

  const Report heap = sample::report("", {sample::cycle("c", "leak")});
  Report device = heap;
  std::vector<Growth>& growth = device.results[0].observation.lifecycle->growth;
  std::swap(growth[0].gauge, growth[1].gauge);
  growth[0].per_cycle = growth[0].low = growth[0].high = 1 << 20;
  std::swap(growth[0], growth[1]);
  EXPECT_EQ(compare({heap}, {device}), 1);
  EXPECT_EQ(compare({heap, device}, {device, heap}), 0);
}

TEST_F(Comparing, TakesTwoVariantsOfOneReportAndShowsFirstHowTheyDiffer) {
  Report report = sample::report("r", {});
  report.targets = {sample::target("cuda:0/old"), sample::target("cuda:0/new")};
  report.targets[0].variant = "old";
  report.targets[1].variant = "new";
  report.targets[1].info.libraries[0].sha256 = sha256("two");
  report.costs = {sample::cost("1", 3000), sample::cost("2", 3000), sample::cost("1", 6700), sample::cost("2", 3050)};
  for (std::size_t index = 0; index < 4; ++index) report.costs[index].target = report.targets[index / 2].id;
  const std::string path = file(report);

  const Exited slower = fenceline({"compare", path + ":old", path + ":cuda:0/new"});
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(
      slower.output,
      AllOf(testing::StartsWith("Targets\n"), HasSubstr("libcuda.so.1: " + sha256("one") + " -> " + sha256("two")),
            HasSubstr("device 3.000 -> 6.700 us"), HasSubstr("Costs: 1 same, 1 changed, 0 undecided")));
  EXPECT_EQ(fenceline({"compare", path + ":new", path + ":old"}).status, 0);
  EXPECT_EQ(fenceline({"compare", path + ":old", path + ":new", "--cost-margin", "3"}).status, 0);
  EXPECT_EQ(fenceline({"compare", path + ":old", path + ":newer"}).status, 2);
  EXPECT_THAT(fenceline({"compare", path, path}).output, HasSubstr("Costs: 4 same"));
}

// On this card HIP is a thin layer over CUDA, so these are two runs of one thing. Vulkan orders less.
TEST_F(Comparing, TellsRealDifferencesFromRealNoise) {
  const auto against_cuda = [&](const std::string& api, const std::string& suite) {
    const std::string start = PUBLISHED_REPORTS "/nvidia-h200-";
    return fenceline({"compare", start + "cuda-" + suite + ".json", start + api + "-" + suite + ".json"});
  };
  EXPECT_THAT(against_cuda("hip", "publication").output, HasSubstr(" 0 changed"));
  // In one process this case hit in nearly every round, and in the other hardly ever.
  EXPECT_THAT(against_cuda("hip", "queues").output,
              testing::AllOf(HasSubstr(" 1 changed"), testing::ContainsRegex("higher\n[^\n]*reused-flag")));
  // On Vulkan a later shader's flag does not wait for earlier ones.
  const auto on_vulkan = against_cuda("vulkan", "publication");
  EXPECT_THAT(on_vulkan.output, testing::ContainsRegex("higher\n[^\n]*publication[^\n]*fence=none"));
  EXPECT_EQ(on_vulkan.status, 1);
}

}  // namespace
}  // namespace fenceline
