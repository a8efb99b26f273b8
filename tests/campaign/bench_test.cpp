// `fenceline bench` over a runner's double, whose cases cost what their names say.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <set>

#include "tests/campaign/sandbox.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

class Bench : public testing::Test {
 protected:
  Bench() { box.add_double("cpu"); }

  [[nodiscard]] json costs() const { return box.report("fenceline-costs.json")["costs"]; }

  Sandbox box;
};

TEST_F(Bench, DropsTheWarmUpAndInterleavesTheRest) {
  box.write_acts({"ns2000", "ns1000"}, "forbidden");
  const Exited bench = box.fenceline({"bench", "acts.json", "--repetitions", "20"});
  EXPECT_EQ(bench.status, 0) << bench.errors;
  EXPECT_THAT(bench.output, testing::ContainsRegex("Cheapest guaranteed: [^\n]*ns1000"));
  const json dearer = costs()[0];
  EXPECT_EQ(dearer["repetitions"], 20);
  EXPECT_THAT(dearer["device"]["p99_ns"].get<double>(), AllOf(Ge(2000), Le(2003)));
  EXPECT_THAT(dearer["rank"]["over_reference"]["ns"].get<double>(), testing::DoubleNear(1000, 3));

  const std::vector<std::string> order = box.logged("cpu", "measure");
  ASSERT_EQ(order.size(), 50);
  for (std::size_t turn = 0; turn < order.size(); turn += 2) EXPECT_NE(order[turn], order[turn + 1]) << turn;
  // Each of five processes allocates in the same order.
  EXPECT_THAT(box.logged("cpu", "warm_up"), testing::ElementsAre("ns2000", "ns1000", "ns2000", "ns1000", "ns2000",
                                                                 "ns1000", "ns2000", "ns1000", "ns2000", "ns1000"));
}

// The double's samples vary by 3 ns: little of 2,000, and much of 10.
TEST_F(Bench, RepeatsACaseWhoseMedianIsUncertainUnlessTheNumberIsGiven) {
  box.write_acts({"ns2000", "ns10"});
  EXPECT_EQ(box.fenceline({"bench", "acts.json"}).status, 0);
  EXPECT_EQ(costs()[0]["repetitions"], 10);
  EXPECT_THAT(costs()[1]["repetitions"].get<int>(), AllOf(Ge(11), Le(100)));
  EXPECT_THAT(box.logged("cpu", "without_steps"),
              AllOf(testing::SizeIs(costs()[1]["repetitions"].get<std::size_t>() - 10), testing::Each("ns10")));
  EXPECT_EQ(box.report("fenceline-costs.json")["complete"], true);

  EXPECT_EQ(box.fenceline({"bench", "acts.json", "--repetitions", "10"}).status, 0);
  EXPECT_EQ(costs()[1]["repetitions"], 10);
}

TEST(BenchInProcesses, OneThatIsSlowWidensTheIntervalAndLeavesTheMedian) {
  Sandbox box;
  box.add_double("cpu", "slow_in_its_first_process");
  box.write_acts({"ns2000"});
  ASSERT_EQ(box.fenceline({"bench", "acts.json", "--repetitions", "10"}).status, 0);
  const json device = box.report("fenceline-costs.json")["costs"][0]["device"];
  EXPECT_NEAR(device["p50_ns"].get<double>(), 2000, 3);
  EXPECT_GE(device["high_ns"].get<double>(), 4000);
}

// From the second process on the median is uncertain, so four processes have further repetitions.
TEST(BenchInProcesses, FurtherRepetitionsAreSpreadOverThemToo) {
  Sandbox box;
  box.add_double("cpu", "slow_in_its_first_process");
  box.write_acts({"ns2000"});
  ASSERT_EQ(box.fenceline({"bench", "acts.json"}).status, 0);
  EXPECT_THAT(box.logged("cpu", "warm_up"), testing::SizeIs(5));
  const std::vector<std::string> pids = box.logged("cpu", "further_in");
  EXPECT_THAT(std::set(pids.begin(), pids.end()), testing::SizeIs(4));
  const json cost = box.report("fenceline-costs.json")["costs"][0];
  EXPECT_THAT(cost["repetitions"].get<int>(), AllOf(Ge(11), Le(2 + 4 * 20)));
  EXPECT_NEAR(cost["device"]["p50_ns"].get<double>(), 2000, 3);
  EXPECT_GE(cost["device"]["high_ns"].get<double>(), 4000);
}

TEST(BenchInProcesses, BehindALauncherThereIsOne) {
  Sandbox box;
  box.add_double("cpu", "slow_in_its_first_process");
  box.write_acts({"ns2000"});
  ASSERT_EQ(box.fenceline({"bench", "acts.json", "--launcher", "env"}).status, 0);
  EXPECT_NEAR(box.report("fenceline-costs.json")["costs"][0]["device"]["low_ns"].get<double>(), 4000, 3);
}

TEST_F(Bench, TheSeedFixesTheOrderOfRepetitions) {
  box.write_acts({"ns2000", "ns1000"});
  const auto order_with = [&](const char* seed) {
    const std::size_t before = box.logged("cpu", "measure").size();
    EXPECT_EQ(box.fenceline({"bench", "acts.json", "--seed", seed}).status, 0);
    std::vector<std::string> order = box.logged("cpu", "measure");
    order.erase(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(before));
    return order;
  };
  const std::vector<std::string> first = order_with("1");
  EXPECT_EQ(order_with("1"), first);
  EXPECT_NE(order_with("2"), first);
}

TEST_F(Bench, WritesGoogleBenchmarksJsonEvenIfNothingWasTimed) {
  box.write_acts({"refuse"});
  EXPECT_EQ(box.fenceline({"bench", "acts.json", "--benchmark-out", "out.json"}).status, 3);
  EXPECT_EQ(json::parse(std::ifstream(box / "out.json"))["benchmarks"], json::array());
}

TEST_F(Bench, WritesGoogleBenchmarksJsonWithManualTimeAndNoHostName) {
  box.write_acts({"ns2000", "refuse"});
  box.set_variable("BENCHMARK_FILTER", "nothing");
  ASSERT_EQ(box.fenceline({"bench", "acts.json", "--benchmark-out", "out.json"}).status, 0);
  const json written = json::parse(std::ifstream(box / "out.json"));
  EXPECT_EQ(written["context"]["host_name"], "<host>");
  EXPECT_EQ(written["context"]["executable"], "fenceline");
  std::vector<double> times;
  for (const json& run : written["benchmarks"]) {
    EXPECT_THAT(run["name"].get<std::string>(), AllOf(testing::StartsWith("cpu:0/"), HasSubstr("manual_time")));
    if (run["run_type"] == "iteration") times.push_back(run["real_time"]);
    if (run["run_type"] != "iteration" && run["aggregate_name"] != "median") continue;
    EXPECT_NEAR(run["cpu_time"].get<double>(), 2 * run["real_time"].get<double>(), 1e-6);
  }
  EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(1e-6),
                                        costs()[0]["device"]["medians_ns"].get<std::vector<double>>()));
}

TEST_F(Bench, OfRelaxedFormsNamesTheCheapestAndItsSaving) {
  box.write("t.json", R"({"schema": "fenceline.test/1", "name": "t", "exists": "reader.ns500 == 0",
    "memory": {"data": {"kind": "host"}, "flag": {"kind": "host"}},
    "agents": {
      "reader": {"on": "host", "steps": [{"op": "await", "at": "flag"}, {"op": "fence"}, {"op": "fence"},
                                         {"op": "load", "at": "data", "into": "ns500", "order": "plain"}]},
      "writer": {"on": "host", "steps": [{"op": "store", "to": "data", "order": "plain"},
                                         {"op": "store", "to": "flag", "order": "release"}]}}})");
  const Exited timed = box.fenceline({"relax", "t.json", "--on", "cpu", "--forms", "1", "--bench"});
  EXPECT_EQ(timed.status, 0);
  EXPECT_THAT(timed.output,
              testing::ContainsRegex(R"(cpu:0: the cheapest, form 1, saves (1\.99|2\.00). us a round \(95%: )"));
}

TEST_F(Bench, ARunnerThatBreaksDownCostsOneCase) {
  box.write_acts({"crash", "later_crash", "later_throw", "later_hang", "refuse", "ns500"});
  const Exited bench = box.fenceline({"bench", "acts.json", "--hang-limit", "3s", "--benchmark-out", "out.json"});
  EXPECT_EQ(bench.status, 3);
  std::vector<std::string> statuses;
  for (const json& cost : costs()) statuses.push_back(cost["status"]);
  EXPECT_THAT(statuses, testing::ElementsAre("crashed", "crashed", "error", "timeout", "unsupported", "ran"));
  EXPECT_EQ(costs()[5]["repetitions"], 10);
  EXPECT_THAT(bench.output, HasSubstr("cuLaunchKernel: 719"));
  EXPECT_EQ(std::ranges::count(box.logged("cpu", "measure"), "later_crash"), 2);
}

TEST_F(Bench, AnInterruptLeavesAReportAndNoRunner) {
  box.write_acts({"ns500", "later_hang"});
  const auto process = box.start({"bench", "acts.json", "--hang-limit", "1h", "--repetitions", "100"});
  ASSERT_TRUE(eventually([&] { return std::ranges::count(box.logged("cpu", "measure"), "later_hang") == 2; }));
  ::kill(process->id(), SIGINT);
  EXPECT_EQ(finish(*process).status, 130);
  EXPECT_EQ(box.report("fenceline-costs.json")["complete"], false);
  EXPECT_EQ(costs()[1]["status"], "interrupted");
  for (const std::string& pid : box.logged("cpu", "pid")) EXPECT_TRUE(eventually([&] { return !is_running(pid); }));
}

TEST_F(Bench, RefusesOutputsThatWouldDestroySomething) {
  box.write_acts({"ns500"});
  for (const char* path : {"acts.json", "./fenceline-costs.json", "no/such/folder.json", "-", ""}) {
    EXPECT_EQ(box.fenceline({"bench", "acts.json", "--benchmark-out", path}).status, 2) << path;
  }
  EXPECT_EQ(box.fenceline({"bench", "acts.json", "--repetitions", "0"}).status, 2);
  EXPECT_THAT(box.logged("cpu", "measure"), testing::IsEmpty());
}

}  // namespace
}  // namespace fenceline
