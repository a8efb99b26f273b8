// Thread agents: every instance runs exactly once on memory of its own, and is counted under its true outcome.
#include "support/os/threads.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/conformance/conformance.hpp"
#include "tests/conformance/faulty_device.hpp"

namespace fenceline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Pair;

// Not a multiple of any launch, and enough for many of them.
constexpr std::uint64_t instances = 5003;

constexpr const char* places = R"("place": {"blocks": {"block": 1}, "warps": {"block": 0, "warp": 1},
                                        "lanes": {"block": 0, "warp": 0}})";

class Threads : public Conformance {
 protected:
  // As lavapipe mostly does, and the double of the HSA runtime always.
  static bool runs_blocks_in_turn() {
    return (is_software() && api() != Api::cpu) || std::getenv("FENCELINE_TEST_ON_DOUBLE") != nullptr;
  }

  static Verify only(const std::string& outcome) {
    return [=](const Case& /*source*/, const Observation& observation) {
      EXPECT_EQ(observation.status, Status::ran) << observation.reason;
      EXPECT_THAT(observation.outcomes, ElementsAre(Pair(outcome, instances)));
    };
  }
};

TEST_F(Threads, StepsDoWhatTheySay) {
  run_each(
      R"("params": {"width": [32, 64]},
    "memory": {"x": {"kind": "device", "width": "$width", "init": 7}, "y": {"kind": "host", "width": "$width"}},
    "agents": {"t": {"on": "thread", "steps": [
      {"op": "rmw", "at": "x", "kind": "sub", "value": 2, "into": "a"},
      {"op": "rmw", "at": "x", "kind": "cas", "expected": 5, "value": 9, "order": "acq_rel"},
      {"op": "fence"}, {"op": "delay", "ns": 10},
      {"op": "load", "at": "x", "order": "plain", "into": "b"}, {"op": "store", "to": "y", "value": "b"}]}},
    "exists": "t.a == 7 && t.b == 9 && x == 9 && y == 9")",
      [](const Case& source, const Observation& observation) {
        only("t.a=7 t.b=9 x=9 y=9")(source, observation);
        always_hits(source, observation);
        EXPECT_THAT(observation.witnesses, ElementsAre(testing::Field(&Witness::outcome, "t.a=7 t.b=9 x=9 y=9")));
      },
      instances);
}

TEST_F(Threads, WideValuesKeepTheirHighHalves) {
  run_each(R"("memory": {"x": {"kind": "device", "width": 64, "init": "0x100000002"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "rmw", "at": "x", "value": "0x200000000", "into": "r"}]}},
    "exists": "t.r == 2 || x == 2")",
           only("t.r=4294967298 x=12884901890"), instances);
}

// An agent that missed an instance, took one twice, or met an earlier launch's value would change the sum.
TEST_F(Threads, EachAgentPlaysEachInstanceOnceUnderEveryArrangement) {
  run_each(
      std::string(R"("params": {)") + places + R"(},
    "memory": {"x": {"kind": "device", "init": 100}, "y": {"kind": "device"}},
    "agents": {"a": {"on": "thread", "place": {"block": 0, "warp": 0},
                     "steps": [{"op": "rmw", "at": "x", "value": 1}, {"op": "rmw", "at": "y", "into": "r"}]},
               "b": {"on": "thread", "place": "$place", "steps": [{"op": "rmw", "at": "x", "value": 10}]},
               "c": {"on": "thread", "steps": [{"op": "rmw", "at": "x", "value": 1000}]}},
    "exists": "x != 1111 || a.r != 0")",
      [](const Case& source, const Observation& observation) {
        only("a.r=0 x=1111")(source, observation);
        EXPECT_GT(observation.trials_run, 5U);
      },
      instances);
}

TEST_F(Threads, RegistersOfSeveralAgentsBelongToOneInstance) {
  run_each(std::string(R"("params": {)") + places + R"(}, "memory": {"x": {"kind": "device"}},
    "agents": {"a": {"on": "thread", "place": {"block": 0, "warp": 0},
                     "steps": [{"op": "rmw", "at": "x", "kind": "exchange", "value": 1, "into": "r"}]},
               "b": {"on": "thread", "place": "$place",
                     "steps": [{"op": "rmw", "at": "x", "kind": "exchange", "value": 2, "into": "r"}]}},
    "exists": "!(a.r == 0 && b.r == 1 && x == 2) && !(a.r == 2 && b.r == 0 && x == 1) ")",
           never_hits, 100'000);
}

TEST_F(Threads, OutcomesTooManyToNumberAreCountedOnTheHost) {
  run_each(R"("memory": {"x": {"kind": "device"}, "y": {"kind": "device"}},
    "agents": {"a": {"on": "thread", "steps": [{"op": "rmw", "at": "x", "repeat": 150}, {"op": "rmw", "at": "y", "into": "r"}]},
               "b": {"on": "thread", "steps": [{"op": "rmw", "at": "x", "value": 2, "repeat": 150}]}},
    "exists": "x != 450 || a.r != 0")",
           only("a.r=0 x=450"), instances);
}

TEST_F(Threads, ACheckTellsAFreshPayloadFromAStaleOne) {
  run_each(R"("params": {"kind": ["device", "host"]}, "memory": {"data": {"kind": "$kind", "bytes": 72}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "write", "to": "data"}, {"op": "check", "at": "data"}]}})",
           only("fresh"), instances);
  // Nothing makes the reader wait.
  run_each(
      R"("memory": {"data": {"kind": "device", "bytes": 72}},
    "agents": {"r": {"on": "thread", "steps": [{"op": "check", "at": "data"}]},
               "w": {"on": "thread", "steps": [{"op": "write", "to": "data"}]}})",
      [](const Case& /*source*/, const Observation& observation) {
        EXPECT_GT(observation.counts.hits, 0U);
        EXPECT_THAT(observation.outcomes, testing::Contains(Pair("stale", observation.counts.hits)));
      },
      100'000);
}

TEST_F(Threads, TakeVulkansFlags) {
  run_each(R"("params": {"width": [32, 64]}, "memory": {"x": {"kind": "device", "width": "$width"}},
    "agents": {"t": {"on": "thread", "steps": [
      {"op": "store", "to": "x", "value": 3, "order": "plain", "scope": "block", "vulkan": {"available": true}},
      {"op": "fence", "vulkan": {"available": false, "visible": false}},
      {"op": "load", "at": "x", "into": "a", "order": "plain", "vulkan": {"visible": true}},
      {"op": "load", "at": "x", "into": "b", "order": "plain", "vulkan": {"non_private": false}}]}},
    "exists": "t.a != t.b")",
           only("t.a=3 t.b=3"), instances);
}

TEST_F(Threads, ShareInstancesWithAHostInBothDirections) {
  run_each(R"("params": {"writer": {"gpu": "thread", "cpu": "host"}},
    "memory": {"data": {"kind": "host"}, "flag": {"kind": "host"}, "mine": {"kind": "host", "init": 4}},
    "agents": {"w": {"on": "$writer", "steps": [{"op": "store", "to": "data"}, {"op": "store", "to": "flag", "value": 2}]},
               "t": {"on": "thread", "steps": [{"op": "load", "at": "mine", "into": "r"}]},
               "h": {"on": "host", "steps": [{"op": "load", "at": "mine", "into": "r"}]}},
    "exists": "data == 1 && flag == 2 && t.r == 4 && h.r == 4")",
           only("data=1 flag=2 h.r=4 t.r=4"), instances);
}

// A device that kept host memory in a cache would meet its own store of the launch before.
TEST_F(Threads, BesideAHostStartFromWhatTheHostArmed) {
  run_each(R"("memory": {"x": {"kind": "host"}, "y": {"kind": "host"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "load", "at": "x", "into": "before"}, {"op": "store", "to": "x"},
                                               {"op": "load", "at": "x", "into": "after"}]},
               "h": {"on": "host", "steps": [{"op": "store", "to": "y"}]}},
    "exists": "t.before != 0 || t.after != 1")",
           only("t.after=1 t.before=0"), instances);
}

TEST_F(Threads, AHostThatAwaitsAReleaseFindsThePayload) {
  if (api() == Api::vulkan && !is_software()) GTEST_SKIP() << "a shader's release promises the host nothing";
  run_each(R"("memory": {"data": {"kind": "host", "bytes": 64}, "flag": {"kind": "host"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "write", "to": "data"}, {"op": "store", "to": "flag", "order": "release"}]},
               "h": {"on": "host", "steps": [{"op": "await", "at": "flag", "order": "acquire"}, {"op": "check", "at": "data"}]}})",
           only("fresh"), instances);
}

TEST_F(Threads, ThatAwaitAnotherWarpsReleaseFindThePayload) {
  if (runs_blocks_in_turn()) GTEST_SKIP() << "its waits within a kernel cannot be relied on";
  run_each(
      R"("params": {"block": [0, 1]}, "memory": {"data": {"kind": "device", "bytes": 64}, "flag": {"kind": "device"}},
    "agents": {"w": {"on": "thread", "place": {"block": 0},
                     "steps": [{"op": "write", "to": "data"}, {"op": "store", "to": "flag", "order": "release"}]},
               "r": {"on": "thread", "place": {"block": "$block"},
                     "steps": [{"op": "await", "at": "flag", "order": "acquire"}, {"op": "check", "at": "data"}]}})",
      only("fresh"), instances);
}

TEST_F(Threads, ALaunchThatDidNotRunIsAnErrorAndNoOutcome) {
  const Case source = cases_of(R"("memory": {"x": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "load", "at": "x", "into": "r"}]}}, "exists": "t.r != 0")")
                          .at(0);
  if (device_context().device().dialect() == nullptr) GTEST_SKIP() << "nothing is launched";
  DeviceContext faulty(with_lost_launches(open_device()));
  const Observation observation = run(source, {.rounds = instances}, faulty);
  EXPECT_EQ(observation.status, Status::error);
  EXPECT_THAT(observation.reason, HasSubstr("a value that no step writes"));
  EXPECT_EQ(observation.counts.hits, 0U);
  EXPECT_THAT(observation.outcomes, ElementsAre(Key("t.r=0")));
  EXPECT_LT(observation.counts.rounds, instances / 4);
}

TEST_F(Threads, ReplayRunsOnlyTheRecordedSettings) {
  const Case source = cases_of(R"("memory": {"x": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": "x"}]}}, "exists": "x == 0")")
                          .at(0);
  const Observation first = run(source, {.rounds = instances, .seed = 5});
  ASSERT_GT(first.trials.size(), 1U);
  const Observation again = run(source, {.rounds = instances, .seed = 6, .replay = {first.trials.back()}});
  ASSERT_EQ(again.trials.size(), 1U);
  EXPECT_EQ(again.trials[0].knobs, first.trials.back().knobs);
  EXPECT_EQ(again.counts.rounds, instances);
}

// With a barrier the kernel is written another way. CPU threads have none of these knobs, and ignore them.
TEST_F(Threads, DisturbancesChangeNoValue) {
  const Knobs knobs{{"jitter", 63}, {"prefetch", 1},   {"flood", 8},         {"flood_lines", 16},
                    {"noise", 2},   {"scatter_0", 33}, {"leading_store", 1}, {"leading_store_words", 4096}};
  for (const Case& source : cases_of(R"("params": {"between": {"nothing": [], "barrier": {"op": "control_barrier"}}},
    "memory": {"x": {"kind": "device", "init": 7}, "y": {"kind": "device", "init": 3, "width": 64}},
    "agents": {"a": {"on": "thread", "steps": [{"op": "load", "at": "y", "into": "r"}, "$between", {"op": "rmw", "at": "x"}]},
               "b": {"on": "thread", "steps": [{"op": "rmw", "at": "x"}]}},
    "exists": "a.r != 3 || x != 9")")) {
    const Observation observation = run(source, {.rounds = 4096, .replay = {{.knobs = knobs}}});
    EXPECT_THAT(observation.outcomes, testing::ElementsAre(testing::Pair("a.r=3 x=9", 4096))) << observation.reason;
    if (api() == Api::cpu) continue;
    ASSERT_EQ(observation.trials.size(), 1U);
    EXPECT_THAT(observation.trials[0].knobs,
                testing::IsSupersetOf(
                    {testing::Pair("prefetch", 1), testing::Pair("flood", 8), testing::Pair("leading_store", 1)}));
  }
}

TEST_F(Threads, StoreBufferingShowsUnlessFenced) {
  const std::vector<Case> cases =
      cases_of(R"("params": {"fence": {"a": [], "b": {"op": "fence", "order": "seq_cst", "scope": "device"}}},
    "memory": {"x": {"kind": "device"}, "y": {"kind": "device"}},
    "agents": {"a": {"on": "thread", "steps": [{"op": "store", "to": "x"}, "$fence", {"op": "load", "at": "y", "into": "r"}]},
               "b": {"on": "thread", "steps": [{"op": "store", "to": "y"}, "$fence", {"op": "load", "at": "x", "into": "r"}]}},
    "exists": "a.r == 0 && b.r == 0")");
  if (runs_blocks_in_turn()) GTEST_SKIP() << "its blocks seldom run at the same time";
  if (api() == Api::cpu && usable_cpus() < 2) GTEST_SKIP() << "it takes two CPUs";
  // A loaded machine may run the two in turn for a while.
  Observation weak;
  for (std::uint64_t seed = 0; seed < 50 && weak.counts.hits < 100; ++seed) {
    weak = run(cases.at(0), {.rounds = 2'000'000, .seed = seed});
  }
  ASSERT_GE(weak.counts.hits, 100U);
  if (cases.size() == 1) return;  // the API has no seq_cst
  const Observation fenced = run(cases[1], {.rounds = 2'000'000, .replay = {weak.trials.front()}});
  never_hits(cases[1], fenced);
  EXPECT_EQ(fenced.counts.rounds, 2'000'000U);
}

}  // namespace
}  // namespace fenceline
