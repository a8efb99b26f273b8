// The unchanged `fenceline run` on the double. What the conformance suite cannot say on HSA is covered here.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/campaign/sandbox.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class RunOnTheDouble : public testing::Test {
 protected:
  json run(const std::string& what, const std::vector<std::string>& options) {
    std::vector<std::string> arguments{"run", what, "--on", "hsa"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    exited = box.fenceline(arguments);
    EXPECT_EQ(exited.status, 0) << exited.output << exited.errors;
    return box.report()["results"];
  }

  // Every round of every case ends alike: it hits if the case's name has "stale" in it, and else it does not.
  void expect_stale_as_named(const std::string& body, std::size_t cases, int rounds = 24) {
    const std::string file = box.write("t.json", R"({"schema": "fenceline.test/1", "name": "t", )" + body + "}");
    const json results = run(file, {"--rounds", std::to_string(rounds)});
    EXPECT_EQ(results.size(), cases);
    for (const json& result : results) {
      const std::string name = result["case"];
      SCOPED_TRACE(name + " " + result["reason"].dump());
      EXPECT_EQ(result["rounds"], rounds);
      EXPECT_EQ(result["hits"], name.find("stale") == std::string::npos ? 0 : rounds);
      EXPECT_EQ(result["hits_after_sync"], 0);
    }
  }

  Sandbox box;
  Exited exited;
};

TEST_F(RunOnTheDouble, ACardBehindAmdsEmulatorIsSoftware) {
  const auto is_software = [&] {
    const json targets = json::parse(box.fenceline({"devices", "--json"}).output)["targets"];
    return std::find_if(targets.begin(), targets.end(), [](const json& it) { return it["api"] == "hsa"; })
        ->at("software");
  };
  box.set_variable("DOUBLE_FAULT", "claims_to_be_amds");
  EXPECT_EQ(is_software(), false);
  box.set_variable("LD_PRELOAD", EMULATOR);
  EXPECT_EQ(is_software(), true);
}

TEST_F(RunOnTheDouble, PacketsAreTimedBehindAGate) {
  exited = box.fenceline({"bench", "cost-packet", "--on", "hsa", "--repetitions", "1", "--set", "acquire=none"});
  EXPECT_EQ(exited.status, 0) << exited.output << exited.errors;
  const json costs = box.report("fenceline-costs.json")["costs"];
  ASSERT_EQ(costs.size(), 12);
  for (const json& cost : costs) {
    EXPECT_TRUE(cost["device"].is_object()) << cost["no_device"] << cost["reason"];
    for (const json& step : cost["steps"]) EXPECT_TRUE(step["device"].is_object()) << step;
  }
}

TEST_F(RunOnTheDouble, TheControlsComeOutAsOnGfx1201) {
  const json results = run("aql", {"--rounds", "600"});
  ASSERT_EQ(results.size(), 5);
  for (const json& result : results) {
    const std::string control = result["params"]["control"];
    SCOPED_TRACE(result.dump());
    const bool stale = control == "agent-relaxed" || control == "agent-nofence";
    EXPECT_EQ(result["contract"], stale ? "allowed" : "forbidden");
    EXPECT_EQ(result["rounds"], 600);
    EXPECT_EQ(result["hits"] > 0, stale);
    EXPECT_EQ(result["verdict"] == "weak", stale);
    EXPECT_GT(result["checked_after_sync"], 0);
    EXPECT_EQ(result["hits_after_sync"], 0);
  }
  EXPECT_THAT(exited.output, testing::AllOf(HasSubstr("TEST DOUBLE"), HasSubstr("software target")));
}

TEST_F(RunOnTheDouble, AnEventPublishesOnlyWhatWasReleasedToTheSystem) {
  expect_stale_as_named(R"(
    "params": {"submit": ["eager", "graph"], "kind": ["host", "host_noncoherent", "registered"],
               "release": {"stale": "agent", "published": "system"}},
    "memory": {"a": {"kind": "$kind", "bytes": 4100}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit", "steps": [
        {"op": "kernel", "blocks": 3, "threads": 40, "steps": [{"op": "write", "to": "a"}]},
        {"op": "record", "event": "done", "hsa": {"release": "$release"}}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "event": "done"}, {"op": "check", "at": "a"}]}})",
                        12);
}

TEST_F(RunOnTheDouble, ADmaCopyKeepsItsPlaceAndAddsNoFence) {
  expect_stale_as_named(R"(
    "params": {"submit": ["eager", "graph"], "from": ["device", "host"], "to": ["device", "host", "registered"],
               "fence": {"stale": [], "system": {"op": "barrier", "scope": "system"}}},
    "memory": {"a": {"kind": "$from", "bytes": 4100}, "b": {"kind": "$to", "bytes": 4100}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [
      {"op": "kernel", "steps": [{"op": "write", "to": "a"}]}, "$fence",
      {"op": "copy", "from": "a", "to": "b", "engine": "dma"},
      {"op": "kernel", "steps": [{"op": "check", "at": "b"}]}]}})",
                        24);
}

// The host lets the queue go only after it has submitted them all.
TEST_F(RunOnTheDouble, MoreDmaCopiesWaitThanTheRuntimesQueueHolds) {
  expect_stale_as_named(R"(
    "params": {"submit": ["eager", "graph"]},
    "memory": {"go": {"kind": "signal"}, "a": {"kind": "host", "bytes": 64, "init": "fresh"},
               "b": {"kind": "host", "bytes": 64}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit", "steps": [
        {"op": "wait_value", "at": "go"}, {"op": "copy", "from": "a", "to": "b", "engine": "dma", "repeat": 70},
        {"op": "record", "event": "done"}]},
      "cpu": {"on": "host", "steps": [{"op": "submit", "queue": "q"}, {"op": "store", "to": "go"},
                                      {"op": "sync", "event": "done"}, {"op": "check", "at": "b"}]}})",
                        2, 3);
}

TEST_F(RunOnTheDouble, ABlockingCopyFetchesWhatWasReleased) {
  expect_stale_as_named(R"(
    "params": {"to": ["host", "registered"], "release": {"stale": "agent", "published": "system"}},
    "memory": {"a": {"kind": "device", "bytes": 4100}, "b": {"kind": "$to", "bytes": 4100}},
    "agents": {
      "q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "a"}]},
                                     {"op": "record", "event": "done", "hsa": {"release": "$release"}}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "event": "done"}, {"op": "copy", "from": "a", "to": "b"},
                                      {"op": "check", "at": "b"}]}})",
                        4);
}

// The batch is longer than the double's ring, and its first wait is for a store that comes after the host's submit.
TEST_F(RunOnTheDouble, ALongBatchWaitsAndCountsItsWrites) {
  expect_stale_as_named(R"(
    "params": {"submit": ["eager", "graph"]},
    "memory": {"go": {"kind": "signal"}, "x": {"kind": "signal", "width": 64}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit", "steps": [
        {"op": "wait_value", "at": "go"}, {"op": "barrier", "repeat": 100},
        {"op": "batch", "steps": [{"op": "write_value", "to": "x", "value": 2, "repeat": 252},
                                  {"op": "wait_value", "at": "x", "value": 2, "compare": "eq"},
                                  {"op": "write_value", "to": "x", "value": 4294967297}]},
        {"op": "record", "event": "done"}]},
      "cpu": {"on": "host", "steps": [
        {"op": "submit", "queue": "q"}, {"op": "load", "at": "x", "into": "early"}, {"op": "store", "to": "go"},
        {"op": "sync", "event": "done"}, {"op": "load", "at": "x", "into": "late"}]}},
    "exists": "cpu.early != 0 || cpu.late != 4294967297")",
                        2);
}

// Each graph is several rings long, and neither gets far without the other.
TEST_F(RunOnTheDouble, GraphsThatWaitForEachOtherOverflowWithoutDeadlock) {
  expect_stale_as_named(R"(
    "memory": {"a": {"kind": "device", "bytes": 64}, "b": {"kind": "device", "bytes": 64}},
    "agents": {
      "trunk": {"on": "queue", "submit": "graph", "steps": [
        {"op": "kernel", "steps": [{"op": "write", "to": "a"}]}, {"op": "record", "event": "fork"},
        {"op": "wait", "event": "join"}, {"op": "kernel", "steps": [{"op": "check", "at": "b"}]}]},
      "branch": {"on": "queue", "submit": "graph", "steps": [
        {"op": "wait", "event": "fork"}, {"op": "copy", "from": "a", "to": "b"}, {"op": "record", "event": "join"}]}})",
                        1, 600);
}

TEST_F(RunOnTheDouble, LifecycleTestsCycleItsObjectsAndExit) {
  std::size_t ran = 0;
  for (const json& result : run("lifecycle", {"--filter", "leak-*", "--filter", "exit-after-teardown"})) {
    EXPECT_EQ(result["hits"], 0) << result;
    ran += result["status"] == "ran" ? 1U : 0U;
  }
  EXPECT_EQ(ran, 10);
}

TEST_F(RunOnTheDouble, ANewQueueWorksAfterATrap) {
  const json results = run("recovery-after-trap", {"--set", "context=primary"});
  ASSERT_EQ(results.size(), 2);
  for (const json& result : results) {
    EXPECT_EQ(result["lifecycle"]["outcome"], "recovered") << result;
    EXPECT_THAT(result["lifecycle"]["detail"].get<std::string>(), HasSubstr("a wave executed a trap"));
  }
}

// The runner waits in short calls, each of which returns.
TEST_F(RunOnTheDouble, AWaitThatPollsForEverIsAHangInItsCall) {
  box.set_variable("DOUBLE_FAULT", "trap_is_never_reported");
  const std::string test = box.write(
      "t.json", R"({"schema": "fenceline.lifecycle/1", "name": "t", "recovery": {"trap": "first"}, "patience_s": 2})");
  const json record = run(test, {}).at(0)["lifecycle"];
  EXPECT_EQ(record["outcome"], "hang");
  EXPECT_EQ(record["stage"], "trap");
  EXPECT_EQ(record["call"], "hsa_signal_wait_scacquire");
}

}  // namespace
}  // namespace fenceline
