// The whole product, on the targets that need no GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sched.h>

#include <set>

#include "support/os/threads.hpp"
#include "tests/campaign/sandbox.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class SoftwareTarget : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const Exited listed = box.fenceline({"devices", "--json"});
    ASSERT_EQ(listed.status, 0) << "a runner is broken: " << listed.output;
    const json devices = json::parse(listed.output);
    for (const json& found : devices["targets"]) {
      if (found["api"] == GetParam() && found["software"] == true) target = found["id"];
    }
    if (!target.empty()) return;
    ASSERT_NE(GetParam(), "cpu") << listed.output;
    GTEST_SKIP() << "there is no software target for " << GetParam() << ": " << listed.output;
  }

  Sandbox box;
  std::string target;
};

constexpr const char* observed_by_a_host =
    "publication[bytes=544,fence=system,notify=release,producer=kernel,submit=eager]";

TEST_P(SoftwareTarget, CalibratesItsHostObserverOrSaysWhyNot) {
  if (usable_cpus() < 2) GTEST_SKIP() << "it takes two CPUs";
  json observer;
  EXPECT_TRUE(eventually([&] {
    box.fenceline({"run", observed_by_a_host, "--on", target, "--rounds", "16", "--no-controls"});
    observer = box.report()["targets"].at(0).at("host_observer");
    return GetParam() != "cpu" || !observer["shortest_ns"].is_null();
  })) << observer;
  // lavapipe's clock stands still within a shader.
  EXPECT_EQ(observer["shortest_ns"].is_null(), GetParam() == "vulkan") << observer;
  EXPECT_EQ(observer["reason"].get<std::string>().starts_with("no lateness can be planted"), GetParam() == "vulkan")
      << observer;
}

// Whether a control hit. None of the tests may.
bool runs_generated_tests(const Sandbox& box, const std::string& api, const std::string& target,
                          const std::string& constructs) {
  box.fenceline(
      {"generate", "--on", api, "--set", "construct=" + constructs, "--seed", "1", "--count", "16", "-o", "tests"});
  const Exited run = box.fenceline({"run", "tests", "--on", target, "--time", "2s"});
  EXPECT_EQ(run.status, 0) << run.output << run.errors;
  const json results = box.report()["results"];
  std::size_t ran = 0;
  bool a_control_hit = false;
  for (const json& result : results) {
    if (result["verdict"] == "unsupported") continue;
    ++ran;
    EXPECT_EQ(result["contract"], "forbidden") << result;
    EXPECT_EQ(result["hits"], 0) << result;
    a_control_hit |= result.value("/control/hits"_json_pointer, 0) > 0;
  }
  EXPECT_GT(ran, 0);
  return a_control_hit;
}

TEST_P(SoftwareTarget, RunsGeneratedKernelsThatBranchLoopAndShareMemoryWithoutAHit) {
  if (usable_cpus() < 2) GTEST_SKIP() << "it takes two CPUs";
  // lavapipe runs one kernel at a time, so no control can hit there.
  EXPECT_TRUE(eventually([&] {
    return runs_generated_tests(box, GetParam(), target,
                                "kernel_if,kernel_loop,kernel_address_dependency,kernel_shared_memory") ||
           GetParam() == "vulkan";
  }));
}

TEST(Cpu, RunsGeneratedNarrowCellsAndLinesWithoutAHitButTheirControlsHit) {
  if (usable_cpus() < 2) GTEST_SKIP() << "it takes two CPUs";
  const Sandbox box;
  EXPECT_TRUE(
      eventually([&] { return runs_generated_tests(box, "cpu", "cpu", "cell_8,cell_16,cell_line,payload_line"); }));
}

TEST(Cpu, HasNoFigureForAnObserverThatSharesTheWritersCpu) {
  const Sandbox box;
  box.shell(fmt::format("taskset -p -c {} $$ && fenceline run '{}' --on cpu --rounds 16", sched_getcpu(),
                        observed_by_a_host));
  const json observer = box.report()["targets"].at(0).at("host_observer");
  EXPECT_EQ(observer["shortest_ns"], nullptr) << observer;
}

TEST(Cpu, ShowsStoreBufferingUnlessFencedAndReplaysItsSettings) {
  if (usable_cpus() < 2) GTEST_SKIP() << "it takes two CPUs";
  const Sandbox box;
  const std::string weak = "sb[place=different-blocks,scope=device,sync=none]";
  const std::string fenced = "sb[place=different-blocks,scope=device,sync=seq_cst-fences]";
  Exited run;
  json results;
  ASSERT_TRUE(eventually([&] {
    run = box.fenceline({"run", weak, fenced, "--on", "cpu", "--time", "3s"});
    results = box.report()["results"];
    EXPECT_EQ(results.at(1)["hits"], 0);
    return results.at(0)["verdict"] == "weak" && results.at(1)["verdict"] == "clean";
  })) << run.output;
  EXPECT_THAT(run.output, HasSubstr("a.r0=0 b.r0=0  <- hit"));
  EXPECT_EQ(results[0]["outcomes"]["a.r0=0 b.r0=0"], results[0]["hits"]);

  const json knobs = results[0]["settings"]["trials"].at(0)["knobs"];
  run = box.fenceline({"run", weak, "--on", "cpu", "--time", "100ms", "--settings", knobs.dump()});
  const json trials = box.report()["results"].at(0)["settings"]["trials"];
  ASSERT_EQ(trials.size(), 1U) << run.errors;
  EXPECT_EQ(trials[0]["knobs"], knobs);

  run = box.fenceline({"run", weak, "--on", "cpu", "--rounds", "9", "--settings", "ofset=1,spacing_0=3"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.output, HasSubstr("spacing_0 cannot be 3"));
  EXPECT_THAT(run.errors, HasSubstr("\"ofset\""));
}

TEST_P(SoftwareTarget, SeesANotificationThatComesBeforeItsData) {
  for (const char* name :
       {"notify-before-data[bytes=64KiB,submit=eager]", "notify-before-data[bytes=64KiB,submit=graph]",
        "notify-before-data[bytes=1MiB,submit=eager]", "notify-before-data[bytes=1MiB,submit=graph]"}) {
    SCOPED_TRACE(name);
    // On a loaded machine the writer and the reader can share one core for a whole run, and then nothing shows.
    Exited run;
    json result;
    ASSERT_TRUE(eventually([&] {
      run = box.fenceline({"run", name, "--on", target, "--rounds", "500"});
      result = box.report()["results"].at(0);
      return result["hits"] > 0 || result["status"] != "ran";
    }));

    EXPECT_EQ(run.status, 0) << run.output << run.errors;
    EXPECT_THAT(run.output, testing::AllOf(HasSubstr("Weak behaviour"), HasSubstr("software target")));
    EXPECT_EQ(result["verdict"], "weak");
    EXPECT_EQ(result["hits_after_sync"], 0);
    EXPECT_EQ(result["witnesses"][0]["word"]["location"], "payload");
    EXPECT_THAT(result["latency"], Not(IsEmpty()));
  }
}

TEST_P(SoftwareTarget, RaisesNoAlarmOverACorrectHandOff) {
  const Exited run =
      box.fenceline({"run", "publication[bytes=64KiB,fence=system,notify=release,producer=kernel,submit=eager]", "--on",
                     target, "--rounds", "1000"});
  EXPECT_THAT(run.output, Not(HasSubstr("Failures")));
  const json result = box.report()["results"].at(0);
  EXPECT_EQ(result["status"], "ran");
  EXPECT_GT(result["rounds"], 0);
  EXPECT_EQ(result["hits"], 0);
  EXPECT_EQ(result["hits_after_sync"], 0);
}

// Whether a control hits is up to the hardware; that it runs, and what follows from its counts, is not.
TEST_P(SoftwareTarget, RunsAControlAndCallsTheCaseCleanOnlyIfItHit) {
  const Exited run = box.fenceline({"run", "next-step[barrier=device,producer=kernel]", "volatile-poll[form=mended]",
                                    "--on", target, "--rounds", "300"});
  const json results = box.report()["results"];
  const json& result = results.at(GetParam() == "cpu" ? 1 : 0);
  ASSERT_EQ(result["contract"], "forbidden");
  EXPECT_EQ(result["rounds"].get<int>() + result["timeouts"].get<int>(), 300);
  if (result["live"] == 0) GTEST_SKIP() << "the machine is too busy for a live round";
  ASSERT_TRUE(result["control"].is_object()) << run.output << result["no_control"];
  EXPECT_EQ(result["control"]["status"], "ran");
  EXPECT_EQ(result["control"]["contract"], "allowed");
  EXPECT_GT(result["control"]["rounds"], 0);
  const json& hit_at = result["control"]["hit_at"];
  if (hit_at.is_null() || hit_at["bursts"] < 5) {
    EXPECT_EQ(result["verdict"], "not_seen");
  } else {
    EXPECT_THAT(result["verdict"].get<std::string>(), testing::AnyOf("clean", "not_seen"));
  }
}

// For form, not for speed.
TEST_P(SoftwareTarget, TimesTheCostSuite) {
  const Exited bench = box.fenceline(
      {"bench", "--on", target, "--repetitions", "1", "--set", "bytes=544", "--benchmark-out", "benchmark.json"});
  EXPECT_EQ(bench.status, 0) << bench.output << bench.errors;
  // Vulkan promises nothing to a host that only polls.
  const bool is_vulkan = std::string_view(target).starts_with("vulkan");
  EXPECT_THAT(bench.output,
              HasSubstr(is_vulkan ? "None of these is guaranteed" : "Cheapest guaranteed: cost-hand-off["));
  EXPECT_THAT(bench.output, HasSubstr("about a GPU"));
  const json report = box.report("fenceline-costs.json");
  std::set<std::string> timed;
  for (const json& cost : report["costs"]) {
    SCOPED_TRACE(cost["case"].get<std::string>());
    if (cost["status"] == "unsupported") continue;
    ASSERT_EQ(cost["status"], "ran") << cost["reason"];
    timed.insert(cost["test"].get<std::string>());
    for (const char* key : {"device", "enqueue", "latency", "rank"}) EXPECT_TRUE(cost[key].is_object()) << key;
    for (const json& step : cost["steps"])
      EXPECT_NE(step["device"].is_null(), step["no_marginal"].get<std::string>().empty()) << step;
  }
  EXPECT_THAT(timed, testing::IsSupersetOf({"cost-barrier", "cost-fence", "cost-hand-off", "cost-host-wait",
                                            "cost-notification", "cost-round-trip"}));
}

INSTANTIATE_TEST_SUITE_P(, SoftwareTarget, testing::Values("cpu", "vulkan"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace fenceline
