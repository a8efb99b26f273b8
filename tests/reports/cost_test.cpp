#include "reports/model/cost.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "reports/io/report_json.hpp"
#include "reports/views/views.hpp"
#include "tests/support/schema.hpp"

namespace fenceline {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Ten repetitions, a nanosecond apart. The latency falls as the device time rises.
Cost costing(const std::string& by, double ns, std::optional<Contract> contract, std::uint64_t bytes = 64) {
  Cost cost{.case_name = "t[by=" + by + "]",
            .case_sha256 = std::string(64, 'a'),
            .test = "t",
            .params = {{"by", {by}}},
            .target = "cuda:0",
            .payload_bytes = bytes,
            .contract = contract};
  std::vector<Repetition> repetitions;
  for (std::uint32_t index = 0; index < 10; ++index) {
    const StepSamples batch{"q.steps[0]", "batch", 8, {800}, {80}};
    const StepSamples needed{.step = "q.steps[1]", .op = "record", .no_samples = "a wait would block without it"};
    ClockReading clocks{1980 - index, 2619, std::vector<std::string>(index % 2, "power_cap")};
    repetitions.push_back({.rounds = 64,
                           .device_ns = {ns + index},
                           .enqueue_ns = {10},
                           .latency_ns = {9000 - ns + index},
                           .steps = {batch, needed},
                           .clocks = clocks});
  }
  add_figures(cost, repetitions);
  return cost;
}

Report ranked(std::vector<Cost> costs) {
  rank_costs(costs);
  return {.run_id = "1",
          .started = "2026-01-01T00:00:00Z",
          .complete = true,
          .targets = {{"cuda:0", Api::cuda}},
          .costs = std::move(costs)};
}

TEST(Ranking, NamesTheCheapestThatIsGuaranteedAndNotTheCheapest) {
  const Report report =
      ranked({costing("dear", 3000, Contract::forbidden), costing("weak", 1000, Contract::allowed),
              costing("disputed", 1500, Contract::unspecified), costing("safe", 2000, Contract::forbidden),
              costing("close", 2001, Contract::forbidden)});
  std::vector<std::size_t> places;
  for (const Cost& cost : report.costs) {
    places.push_back(cost.rank.value().place);
    EXPECT_EQ(cost.rank->cheapest_guaranteed, "t[by=safe]");
  }
  EXPECT_THAT(places, ElementsAre(5, 1, 2, 3, 4));
  EXPECT_EQ(report.costs[1].rank->over_reference.value().ns, -1000);
  EXPECT_FALSE(report.costs[3].rank->over_reference);
  EXPECT_THAT(cost_table(report, {}),
              AllOf(HasSubstr("    by=weak\n"), HasSubstr("*  by=dear\n"), HasSubstr("*~ by=close\n"),
                    HasSubstr("Cheapest guaranteed: t[by=safe]\n")));
}

// Four processes agree, and a fifth does not. It has too few of the repetitions to reach their own interval.
TEST(Figures, HaveAnIntervalThatHoldsTheMedianOfEachProcess) {
  std::vector<Repetition> repetitions(50);
  for (std::uint32_t nth = 0; nth < 50; ++nth)
    repetitions[nth] = {.device_ns = {nth < 40 ? 1000.0 : 1500.0}, .process = nth / 10};
  Cost cost;
  add_figures(cost, repetitions);
  EXPECT_EQ(cost.device.value().estimate.p50_ns, 1000);
  EXPECT_EQ(cost.device.value().estimate.high_ns, 1500);
  EXPECT_TRUE(has_uncertain_median(repetitions));

  for (Repetition& repetition : repetitions) repetition.process = 0;
  EXPECT_FALSE(has_uncertain_median(repetitions));
}

TEST(Figures, HaveAnIntervalThatOneOutlierDoesNotWiden) {
  std::vector<Repetition> repetitions(10, {.device_ns = {1000}});
  for (std::uint32_t nth = 0; nth < 10; ++nth) repetitions[nth].process = nth / 2;
  repetitions.front().device_ns = {9000};
  repetitions.back().device_ns = {1};
  EXPECT_FALSE(has_uncertain_median(repetitions));
}

TEST(Figures, OfTooFewRepetitionsForAnIntervalAreUncertainByTheirRange) {
  EXPECT_FALSE(has_uncertain_median({{.device_ns = {1000}}, {.device_ns = {1030}}}));
  EXPECT_TRUE(has_uncertain_median({{.device_ns = {1000}}, {.device_ns = {1050}}}));
}

TEST(Ranking, KeepsSizesAndTargetsApartAndLeavesOutWhatFailed) {
  std::vector<Cost> costs = {costing("a", 1000, Contract::allowed), costing("b", 2000, Contract::forbidden, 128),
                             costing("c", 2000, Contract::forbidden), costing("d", 500, Contract::forbidden)};
  costs[2].target = "hip:0";
  costs[3].status = Status::timeout;
  Report report = ranked(costs);
  report.targets.push_back({"hip:0", Api::hip});
  EXPECT_EQ(report.costs[0].rank.value().of, 1);
  EXPECT_EQ(report.costs[0].rank->cheapest_guaranteed, "");
  EXPECT_FALSE(report.costs[3].rank);
  EXPECT_EQ(conclude(report, false), Conclusion::failure);
  EXPECT_THAT(cost_table(report, {}), AllOf(HasSubstr("None of these is guaranteed"), HasSubstr("timeout t[by=d]")));
}

TEST(Ranking, GoesByLatencyWhereAHostWaitsInTheApi) {
  std::vector<Cost> costs = {costing("poll", 1000, Contract::forbidden), costing("sync", 2000, Contract::forbidden)};
  costs[1].waits_in_api = true;
  const Rank rank = ranked(costs).costs[0].rank.value();
  EXPECT_EQ(rank.by, Measure::latency);
  EXPECT_EQ(rank.cheapest_guaranteed, "t[by=sync]");
}

TEST(Ranking, NamesAGuaranteedCaseThatItCannotRankAndAProposalThatJudged) {
  std::vector<Cost> costs = {costing("queues", 1000, Contract::allowed), costing("copy", 2000, Contract::forbidden)};
  costs[0].latency.reset();
  costs[1].device.reset();
  Report report = ranked(costs);
  EXPECT_THAT(cost_table(report, {}),
              AllOf(HasSubstr("not ranked for lack of that time: t[by=copy]"), testing::Not(HasSubstr("proposed"))));
  report.contracts = {"{}"};
  EXPECT_THAT(cost_table(report, {}), HasSubstr("by a proposed contract"));
}

TEST(Costs, LeaveOutRepetitionsAtAnIdlingClockWhileAFewRemain) {
  const auto at = [](std::uint32_t mhz, const char* reason) {
    return Repetition{.clocks = {.core_mhz = mhz, .throttling = std::vector<std::string>{reason}}};
  };
  std::vector<Repetition> repetitions = {at(900, "idle"), at(1980, "idle"), at(1950, "idle")};
  drop_downclocked(repetitions, 1980);
  EXPECT_EQ(repetitions.size(), 3);
  repetitions.push_back(at(1200, "power_cap"));
  drop_downclocked(repetitions, 1980);
  ASSERT_EQ(repetitions.size(), 3);
  EXPECT_EQ(repetitions.front().clocks.core_mhz, 1980);
}

TEST(Costs, ComeWithAWarningIfTheClockMoved) {
  Report report = ranked({costing("a", 1000, std::nullopt)});
  EXPECT_THAT(cost_table(report, {}), testing::Not(HasSubstr("clock moved")));
  report.costs[0].clocks.add({.core = MhzRange{945, 945}});
  EXPECT_THAT(cost_table(report, {}), HasSubstr("clock moved"));
}

TEST(Costs, AreShownByTheOperationAndWrittenByTheStep) {
  Cost refused{
      .case_name = "u", .case_sha256 = std::string(64, 'b'), .target = "cuda:0", .status = Status::unsupported};
  const Report report = ranked({costing("a", 1000, std::nullopt), costing("b", 2000, std::nullopt), refused});
  const std::string table = cost_table(report, {.steps = true});
  EXPECT_THAT(table, AllOf(HasSubstr("cores at 1,971 to 1,980 MHz, memory at 2,619 MHz, throttle reasons: power_cap"),
                           testing::ContainsRegex("0.100 +0.010 .* q.steps.0. batch, each of 8"),
                           HasSubstr("q.steps[1] record: a wait would block"), HasSubstr("1 case unsupported"),
                           testing::Not(HasSubstr("uaranteed"))));

  const std::string text = report_json(report);
  EXPECT_THAT(schema_errors(REPORT_SCHEMA, text), testing::IsEmpty());
  const nlohmann::json cost = nlohmann::json::parse(text)["costs"][1];
  EXPECT_EQ(cost["device"]["p50_ns"], 2004.5);
  EXPECT_EQ(cost["steps"][0]["device"]["p50_ns"], 800);
  EXPECT_EQ(cost["rank"]["over_reference"]["different"], true);
  EXPECT_EQ(cost["guaranteed"], false);
}

}  // namespace
}  // namespace fenceline
