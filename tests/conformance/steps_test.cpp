// Each step does what it says, and hand-offs that every API guarantees raise no alarm.
#include "tests/conformance/conformance.hpp"

namespace fenceline {
namespace {

TEST_F(Conformance, GuaranteedPublicationNeverHits) {
  run_each(R"(
    "params": {
      "bytes": [4, 544, 65540], "submit": ["eager", "capture", "graph"], "width": [32, 64],
      "producer": {"kernel": {"op": "kernel", "steps": [{"op": "write", "to": "payload"}]},
                   "copy": {"op": "copy", "from": "source", "to": "payload"},
                   "fill": {"op": "fill", "to": "payload", "value": 7}}},
    "memory": {"source": {"kind": "device", "bytes": "$bytes", "init": "fresh"},
               "payload": {"kind": "host", "bytes": "$bytes"}, "ready": {"kind": "signal", "width": "$width"}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit",
            "steps": ["$producer", {"op": "barrier", "scope": "system"}, {"op": "write_value", "to": "ready", "value": 5}]},
      "cpu": {"on": "host", "steps": [{"op": "await", "at": "ready", "value": 5, "compare": "eq", "order": "acquire"},
                                      {"op": "check", "at": "payload"}]}})",
           [](const Case& source, const Observation& observation) {
             never_hits(source, observation);
             EXPECT_GT(observation.counts.checked_after_sync, 0U);
             EXPECT_EQ(observation.by_depth.size(), 2U);
             EXPECT_EQ(observation.outcomes.at("fresh"), observation.counts.rounds);
           });
}

TEST_F(Conformance, SyncShowsTheHostEveryWord) {
  run_each(R"(
    "params": {"submit": ["eager", "graph"], "kind": ["host", "registered", "host_write_combined", "managed"]},
    "memory": {"payload": {"kind": "$kind", "bytes": "8KiB"}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit", "steps": [
        {"op": "kernel", "steps": [{"op": "write", "to": "payload", "bytes": 1000}]},
        {"op": "fill", "to": "payload", "offset": 1000, "bytes": 24, "value": 9},
        {"op": "kernel", "blocks": 3, "threads": 40, "steps": [{"op": "write", "to": "payload", "offset": 1024}]},
        {"op": "barrier", "scope": "system"}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "queue": "q"}, {"op": "check", "at": "payload"}]}})",
           [](const Case& source, const Observation& observation) {
             never_hits(source, observation);
             EXPECT_EQ(observation.by_depth.at(1).rounds, observation.counts.rounds);
             EXPECT_EQ(observation.counts.live, observation.counts.rounds);
           });
}

TEST_F(Conformance, KernelsCheckWhatEarlierStepsWrote) {
  run_each(R"(
    "params": {"submit": ["eager", "graph"], "engine": ["auto", "kernel"]},
    "memory": {"a": {"kind": "device", "bytes": 40004}, "b": {"kind": "device", "bytes": 40004}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [
      {"op": "kernel", "steps": [{"op": "write", "to": "a"}, {"op": "check", "at": "a", "offset": 12}]},
      {"op": "barrier", "scope": "device"},
      {"op": "copy", "from": "a", "to": "b", "engine": "$engine"},
      {"op": "barrier", "scope": "device"},
      {"op": "kernel", "steps": [{"op": "check", "at": "b"}]}]}})",
           never_hits);
}

TEST_F(Conformance, AKernelsCheckFindsOneWrongWord) {
  run_each(R"(
    "params": {"word": [0, 20000, 40000]},
    "memory": {"a": {"kind": "host", "bytes": 40004}},
    "agents": {
      "q": {"on": "queue", "steps": [
        {"op": "fill", "to": "a", "value": 77, "tag": "old"}, {"op": "barrier", "scope": "system"},
        {"op": "kernel", "steps": [{"op": "check", "at": "a", "expect": "old"}]}]},
      "cpu": {"on": "host", "steps": [
        {"op": "sync", "queue": "q"}, {"op": "write", "to": "a", "offset": "$word", "bytes": 4, "tag": "new"},
        {"op": "submit", "queue": "q", "count": 1}]}})",
           [](const Case& source, const Observation& observation) {
             always_hits(source, observation);
             ASSERT_FALSE(observation.witnesses.empty());
             const WrongWord word = observation.witnesses.front().word.value();
             EXPECT_EQ(std::to_string(word.offset), source.params.at("word").text);
             EXPECT_EQ(word.expected, 77U);
             EXPECT_EQ(word.story, "other_write");
           });
}

TEST_F(Conformance, AfterAJoinOneBlockGoesOnAndSeesAll) {
  run_each(R"(
    "params": {"submit": ["eager", "graph"], "fence": ["device", "system"]},
    "memory": {"a": {"kind": "device", "bytes": "32KiB"}, "survivors": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [{"op": "kernel", "steps": [
      {"op": "write", "to": "a"}, {"op": "join", "fence": "$fence"}, {"op": "check", "at": "a"},
      {"op": "rmw", "at": "survivors", "kind": "add", "scope": "device"}]}]}},
    "exists": "survivors != 1")",
           never_hits);
}

TEST_F(Conformance, CellsAndRegistersHoldTheirValues) {
  run_each(R"(
    "params": {"kind": ["device", "host"], "order": ["relaxed", "seq_cst"]},
    "memory": {"narrow": {"kind": "$kind", "init": 10}, "wide": {"kind": "$kind", "width": 64, "init": 21474836487},
               "echo": {"kind": "$kind", "width": 64}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "load", "at": "wide", "into": "first", "order": "$order"},
      {"op": "fence", "scope": "block"},
      {"op": "store", "to": "echo", "value": "first", "order": "$order"},
      {"op": "rmw", "at": "narrow", "kind": "add", "value": 5, "repeat": 3, "order": "$order", "scope": "device"},
      {"op": "rmw", "at": "narrow", "kind": "sub", "value": 1, "into": "sum", "scope": "device"},
      {"op": "rmw", "at": "narrow", "kind": "cas", "expected": 23, "value": 1, "into": "missed", "scope": "device"},
      {"op": "rmw", "at": "narrow", "kind": "cas", "expected": 24, "value": 2, "order": "acq_rel", "scope": "device"},
      {"op": "rmw", "at": "wide", "kind": "exchange", "value": 4294967296, "scope": "device"},
      {"op": "await", "at": "narrow", "value": 2, "compare": "eq", "order": "acquire"}]}]}},
    "exists": "q.first == 21474836487 && echo == q.first && q.sum == 25 && q.missed == 24 && narrow == 2 && wide == 4294967296")",
           [](const Case& source, const Observation& observation) {
             always_hits(source, observation);
             EXPECT_EQ(observation.outcomes.size(), 1U);
             EXPECT_EQ(observation.counts.live, 0U) << "the await never had to poll";
           });
}

TEST_F(Conformance, EveryWayOfSettingAFlagReachesTheHost) {
  run_each(R"(
    "params": {"submit": ["eager", "capture", "graph"], "notify": {
      "store": {"op": "kernel", "steps": [{"op": "store", "to": "ready", "value": 6, "order": "release"}]},
      "fill": {"op": "fill", "to": "ready", "value": 6},
      "copy": {"op": "copy", "from": "six", "to": "ready"},
      "marker": {"op": "write_value", "to": "ready", "value": 6, "vulkan": {"via": "marker"}},
      "top_marker": {"op": "write_value", "to": "ready", "value": 6, "vulkan": {"via": "top_marker"}},
      "update": {"op": "write_value", "to": "ready", "value": 6, "vulkan": {"via": "update"}}}},
    "memory": {"six": {"kind": "device", "init": 6}, "ready": {"kind": "host"}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": ["$notify", {"op": "barrier", "scope": "system"}]},
               "cpu": {"on": "host", "steps": [{"op": "await", "at": "ready", "value": 2, "compare": "and"},
                                               {"op": "load", "at": "ready", "into": "seen"}]}},
    "exists": "cpu.seen == 6 && ready == 6")",
           always_hits);
}

TEST_F(Conformance, LatencyComesFromAPassOfItsOwn) {
  run_each(R"(
    "params": {"submit": ["eager", "graph"]},
    "memory": {"ready": {"kind": "host"}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [
                 {"op": "kernel", "steps": [{"op": "delay", "ns": 15000}, {"op": "store", "to": "ready"}]}]},
               "cpu": {"on": "host", "steps": [{"op": "await", "at": "ready"}]}})",
           [](const Case& source, const Observation& observation) {
             const bool eager = source.params.at("submit").text == "eager";
             ASSERT_GE(observation.latency.size(), 2U);
             EXPECT_EQ(observation.latency.front().step, "q.steps[0]");
             EXPECT_EQ(observation.latency.front().enqueue.has_value(), eager);
             EXPECT_TRUE(eager || observation.latency.at(3).op == "launch");
             const Percentiles notification = observation.latency.back().notification.value();
             // A driver that cuts loops short times a delay by its iterations alone.
             const bool has_clock = device_context().device().traits().max_loop_iterations == 0;
             EXPECT_GT(notification.p50_ns, has_clock ? 14000 : 0)
                 << "the flag cannot arrive before the delay has passed";
             EXPECT_GE(notification.p99_ns, notification.p50_ns);
           });
}

}  // namespace
}  // namespace fenceline
