// Branches, loops, computations, barriers and shared memory of thread agents.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/conformance/conformance.hpp"

namespace fenceline {
namespace {

class InsideAKernel : public Conformance {
 protected:
  void expect_only(const std::string& outcome, const std::string& body, std::uint64_t rounds = 1003) {
    run_each(
        body,
        [&](const Case& /*source*/, const Observation& observation) {
          EXPECT_EQ(observation.status, Status::ran) << observation.reason;
          EXPECT_THAT(observation.outcomes, testing::ElementsAre(testing::Pair(outcome, rounds)));
        },
        rounds);
  }
};

TEST_F(InsideAKernel, EachAtomicLeavesItsValue) {
  expect_only("t.a=12 t.b=4 t.c=13 t.d=14 t.e=9 x=22", R"("params": {"x": {"narrow": {"kind": "device", "init": 12},
      "wide": {"kind": "device", "init": 12, "width": 64}, "shared": {"kind": "shared", "init": 12}}},
    "memory": {"x": "$x"},
    "agents": {"t": {"on": "thread", "steps": [
      {"op": "rmw", "at": "x", "kind": "and", "value": 6, "into": "a"}, {"op": "rmw", "at": "x", "kind": "or", "value": 9, "into": "b"},
      {"op": "rmw", "at": "x", "kind": "xor", "value": 3, "into": "c"}, {"op": "rmw", "at": "x", "kind": "min", "value": 9, "into": "d"},
      {"op": "rmw", "at": "x", "kind": "max", "value": 20, "into": "e", "address_depends_on": "d"},
      {"op": "rmw", "at": "x", "value": 2, "cuda": {"reduction": true}}]}},
    "exists": "t.a < t.b && t.c >= t.d || t.e > x")");
}

TEST_F(InsideAKernel, ComputationsWrapAtTheirWidthAndBranchesFollowThem) {
  expect_only("t.q=4294967293 t.w=30064771072 y=3",
              R"("memory": {"x": {"kind": "device", "init": 7}, "y": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [
      {"op": "load", "at": "x", "into": "r"}, {"op": "compute", "into": "n", "value": 0, "kind": "sub", "operand": "r"},
      {"op": "compute", "into": "q", "value": "n", "kind": "div", "operand": 2},
      {"op": "compute", "into": "w", "value": "r", "kind": "mul", "operand": 4294967296, "width": 64},
      {"op": "compute", "into": "m", "value": "n", "kind": "min", "operand": 3},
      {"op": "if", "when": "!(m == 3) || n < r", "steps": [{"op": "store", "to": "y", "value": 100}], "else": [
        {"op": "if", "when": "w > n", "steps": [{"op": "rmw", "at": "y", "value": "m"}]},
        {"op": "if", "when": "r != 7", "steps": [{"op": "rmw", "at": "y", "value": 50}]}]}]}},
    "exists": "t.q == 0 || t.w == 0 || y == 0")");
}

TEST_F(InsideAKernel, ALoopRunsUntilItsConditionHolds) {
  expect_only("t.old=4 x=5", R"("memory": {"x": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "loop", "until": "old >= 4", "steps": [{"op": "rmw", "at": "x", "into": "old"}]}]}},
    "exists": "t.old == x")");
}

TEST_F(InsideAKernel, ALoopThatNeverEndsExpires) {
  expect_a_stall();
  const Case source = cases_of(R"("memory": {"x": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "loop", "until": "r == 1", "steps": [{"op": "load", "at": "x", "into": "r"}]}]}},
    "exists": "t.r == 0")")
                          .at(0);
  const Observation observation = run(source, {.rounds = 16});
  EXPECT_EQ(observation.counts.rounds, 0U) << observation.reason;
  EXPECT_GT(observation.counts.timeouts, 0U);
}

TEST_F(InsideAKernel, ASpinLockLosesNoUpdate) {
  constexpr const char* steps = R"([
    {"op": "loop", "until": "old == 0", "steps": [
      {"op": "rmw", "at": "lock", "kind": "cas", "expected": 0, "into": "old", "order": "acquire"}]},
    {"op": "load", "at": "count", "into": "n", "order": "plain"}, {"op": "compute", "into": "n", "value": "n", "operand": 1},
    {"op": "store", "to": "count", "value": "n", "order": "plain"}, {"op": "store", "to": "lock", "value": 0, "order": "release"}])";
  expect_only("count=2", fmt::format(R"("params": {{"block": [0, 1]}},
    "memory": {{"lock": {{"kind": "device"}}, "count": {{"kind": "device"}}}},
    "agents": {{"a": {{"on": "thread", "place": {{"block": 0}}, "steps": {0}}},
               "b": {{"on": "thread", "place": {{"block": "$block"}}, "steps": {0}}}}},
    "exists": "count != 2")",
                                     steps));
}

// Each reads what the other wrote, so no order of running them in turn could pass without the barriers.
TEST_F(InsideAKernel, BarriersHandDataBothWays) {
  expect_only("a.r=2 b.first=5 b.r=1 x=3", R"("params": {"kind": ["device", "shared"], "among": ["block", "warp"],
      "barrier": {"own": {"op": "control_barrier", "among": "$among"}}},
    "memory": {"x": {"kind": "$kind"}, "y": {"kind": "$kind", "init": 5}, "tile": {"kind": "device", "bytes": 64}},
    "agents": {
      "a": {"on": "thread", "place": {"warp": 0}, "steps": [{"op": "store", "to": "x", "order": "plain"}, "$barrier",
        {"op": "load", "at": "y", "into": "r", "order": "plain"}, {"op": "check", "at": "tile"}, "$barrier",
        {"op": "store", "to": "x", "value": 3, "order": "plain"}]},
      "b": {"on": "thread", "place": {"warp": 0}, "steps": [{"op": "load", "at": "y", "into": "first", "order": "plain"},
        {"op": "store", "to": "y", "value": 2, "order": "plain"}, {"op": "write", "to": "tile"}, "$barrier",
        {"op": "load", "at": "x", "into": "r", "order": "plain"}, "$barrier"]}},
    "exists": "a.r != 2 || b.r != 1 || b.first != 5 || x != 3")");
}

TEST_F(InsideAKernel, ABarrierHandsOverAPayloadInSharedMemory) {
  expect_only("x=1", R"("memory": {"x": {"kind": "device"}, "tile": {"kind": "shared", "bytes": 256}},
    "agents": {
      "a": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "control_barrier"}, {"op": "check", "at": "tile"}, {"op": "store", "to": "x"}]},
      "b": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "write", "to": "tile"}, {"op": "control_barrier"}]}},
    "exists": "x != 1")");
}

TEST_F(InsideAKernel, BlocksHaveBarriersAndSharedMemoryOfTheirOwn) {
  expect_only("a.r=2 b.r=1 c.r=9 sum=3", R"("params": {"scope": ["block", "device"],
      "barrier": {"own": {"op": "control_barrier", "scope": "$scope"}}},
    "memory": {"x": {"kind": "shared"}, "y": {"kind": "shared"}, "z": {"kind": "shared", "init": 9}, "sum": {"kind": "device"}},
    "agents": {
      "a": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "store", "to": "x", "order": "plain"}, "$barrier",
        {"op": "load", "at": "y", "into": "r", "order": "plain"}, {"op": "rmw", "at": "sum"}]},
      "c": {"on": "thread", "steps": [{"op": "load", "at": "z", "into": "r"}, {"op": "rmw", "at": "sum"}]},
      "b": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "store", "to": "y", "value": 2, "order": "plain"}, "$barrier",
        {"op": "load", "at": "x", "into": "r", "order": "plain"}, {"op": "rmw", "at": "sum"}]}},
    "exists": "a.r != 2 || b.r != 1 || c.r != 9 || sum != 3")");
}

TEST_F(InsideAKernel, AProducerOnlyArrivesAtANamedBarrier) {
  expect_only("consumer.r=1 x=2", R"("memory": {"x": {"kind": "shared"}, "y": {"kind": "device"}},
    "agents": {
      "producer": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "store", "to": "x", "order": "plain"},
        {"op": "control_barrier", "wait": false}, {"op": "control_barrier", "id": 1}, {"op": "store", "to": "x", "value": 2, "order": "plain"}]},
      "bystander": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "store", "to": "y"}]},
      "consumer": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "control_barrier"},
        {"op": "load", "at": "x", "into": "r", "order": "plain"}, {"op": "control_barrier", "id": 1, "wait": false}]}},
    "exists": "consumer.r != 1 || x != 2")");
}

// Each of the two blocks reads what the other wrote. `c` has a cluster of its own, which the launch must fill up.
TEST_F(InsideAKernel, AClustersBarrierHandsDataBothWays) {
  expect_only("a.r=2 b.first=5 b.r=1 c.r=9 x=3", R"("params": {"kind": ["device", "shared"],
      "barrier": {"own": {"op": "control_barrier", "among": "cluster"},
                  "fenced": [{"op": "fence", "scope": "cluster"}, {"op": "control_barrier", "among": "cluster", "order": "acquire"}]}},
    "memory": {"x": {"kind": "$kind"}, "y": {"kind": "$kind", "init": 5}, "z": {"kind": "$kind", "init": 9},
               "tile": {"kind": "$kind", "bytes": 64}},
    "agents": {
      "a": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "store", "to": "x", "order": "plain"}, "$barrier",
        {"op": "load", "at": "y", "into": "r", "order": "plain"}, {"op": "check", "at": "tile"}]},
      "c": {"on": "thread", "steps": ["$barrier", {"op": "load", "at": "z", "into": "r"}]},
      "b": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "load", "at": "y", "into": "first", "order": "plain"},
        {"op": "store", "to": "y", "value": 2, "order": "plain"}, {"op": "write", "to": "tile"}, "$barrier",
        {"op": "load", "at": "x", "into": "r", "order": "plain"}, {"op": "store", "to": "x", "value": 3, "order": "plain"}]}},
    "exists": "a.r != 2 || b.r != 1 || b.first != 5 || c.r != 9 || x != 3")");
}

// Only the harness's own barriers keep the additions between the cell's first value and its last.
TEST_F(InsideAKernel, BlocksOfAClusterAddToOneCellOfSharedMemory) {
  expect_only("x=12", R"("params": {"width": [32, 64], "add": {"own": {"op": "rmw", "at": "x", "scope": "cluster"}}},
    "memory": {"x": {"kind": "shared", "init": 9, "width": "$width"}, "y": {"kind": "device"}},
    "agents": {"bystander": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "store", "to": "y"}]},
      "a": {"on": "thread", "place": {"cluster": 0}, "steps": ["$add"]},
      "b": {"on": "thread", "place": {"cluster": 0}, "steps": ["$add", "$add"]}},
    "exists": "x != 12")");
}

TEST_F(InsideAKernel, AProducerOnlyArrivesAtItsClustersBarrier) {
  expect_only("consumer.r=1 neighbour.r=1", R"("memory": {"x": {"kind": "shared"}},
    "agents": {
      "consumer": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "control_barrier", "among": "cluster"},
        {"op": "load", "at": "x", "into": "r", "order": "plain"}]},
      "producer": {"on": "thread", "place": {"cluster": 0, "block": 1}, "steps": [{"op": "store", "to": "x", "order": "plain"},
        {"op": "control_barrier", "among": "cluster", "wait": false}]},
      "neighbour": {"on": "thread", "place": {"cluster": 0, "block": 1}, "steps": [{"op": "control_barrier", "among": "cluster"},
        {"op": "load", "at": "x", "into": "r", "order": "plain"}]}},
    "exists": "consumer.r != 1 || neighbour.r != 1")");
}

TEST_F(InsideAKernel, EachFormOfAccessMovesItsValue) {
  expect_only("t.r=7 x=9", R"("params": {"form": {"volatile": {"op": "store", "to": "x", "value": 9, "volatile": true},
        "cached": {"op": "store", "to": "x", "value": 9, "order": "plain", "cuda": {"cache": "wt"}}}, "width": [32, 64]},
    "memory": {"x": {"kind": "device", "init": 7, "width": "$width"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "load", "at": "x", "into": "r", "volatile": true}, "$form"]}},
    "exists": "t.r != 7 || x != 9")");
}

TEST_F(InsideAKernel, NonTemporalAccessesMoveAPayload) {
  expect_only("x=1", R"("memory": {"x": {"kind": "device"}, "data": {"kind": "device", "bytes": 64}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "write", "to": "data", "non_temporal": true},
      {"op": "check", "at": "data", "non_temporal": true}, {"op": "store", "to": "x", "order": "plain", "non_temporal": true}]}},
    "exists": "x != 1")");
}

TEST_F(InsideAKernel, CellsOfOneLineKeepTheirOwnValues) {
  expect_only("first=6 second=4294967303 t.a=5 t.b=4294967303", R"("params": {"kind": ["device", "host"]},
    "memory": {"data": {"kind": "$kind", "bytes": 112}, "first": {"kind": "$kind", "follows": "data", "init": 5},
               "second": {"kind": "$kind", "follows": "first", "width": 64, "init": 4294967303}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "write", "to": "data"}, {"op": "load", "at": "first", "into": "a"},
      {"op": "store", "to": "first", "value": 6}, {"op": "load", "at": "second", "into": "b"}, {"op": "check", "at": "data"}]}},
    "exists": "t.a != 5 || t.b != 4294967303 || first != 6 || second != 4294967303")");
}

TEST_F(InsideAKernel, ANarrowStoreLeavesItsNeighbours) {
  expect_only("a=3 b=255 c=513 s=200 t.r=513", R"("params": {"kind": ["device", "host"]},
    "memory": {"a": {"kind": "$kind", "width": 8, "init": 3}, "b": {"kind": "$kind", "width": 8, "follows": "a", "init": 4},
               "c": {"kind": "$kind", "width": 16, "follows": "b", "init": 513}, "s": {"kind": "shared", "width": 8, "init": 9}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": "b", "value": 255}, {"op": "load", "at": "c", "into": "r"},
      {"op": "store", "to": "s", "value": 200}]}},
    "exists": "t.r != 513 || a != 3 || b != 255 || c != 513 || s != 200")");
}

TEST_F(InsideAKernel, AHostSharesTheBytesOfAWordWithAThread) {
  expect_only("a=1 b=2",
              R"("memory": {"a": {"kind": "host", "width": 8}, "b": {"kind": "host", "width": 8, "follows": "a"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": "a"}]},
               "h": {"on": "host", "steps": [{"op": "store", "to": "b", "value": 2}]}},
    "exists": "a != 1 || b != 2")");
}

TEST_F(InsideAKernel, AVectorTakesEachOfItsCells) {
  expect_only("a=5 b=1 t.p=1 t.q=2", R"("params": {"width": [8, 32, 64]},
    "memory": {"a": {"kind": "device", "width": "$width", "init": 1}, "b": {"kind": "device", "width": "$width", "init": 2, "follows": "a"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "load", "at": ["a", "b"], "into": ["p", "q"], "volatile": true},
      {"op": "store", "to": ["a", "b"], "value": [5, "p"], "order": "plain"}]}},
    "exists": "t.p != 1 || t.q != 2 || a != 5 || b != 1")");
}

TEST_F(InsideAKernel, AScalarOf128BitsTakesBothItsCells) {
  expect_only("a=5 b=1 t.p=1 t.q=2", R"("params": {"kind": ["device", "host"]},
    "memory": {"a": {"kind": "$kind", "width": 64, "init": 1}, "b": {"kind": "$kind", "width": 64, "init": 2, "follows": "a"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "load", "at": ["a", "b"], "into": ["p", "q"], "scalar": true},
      {"op": "store", "to": ["a", "b"], "value": [5, "p"], "scalar": true}]}},
    "exists": "t.p != 1 || t.q != 2 || a != 5 || b != 1")");
}

// A tile goes from global memory through one warp's fetch and another's bulk store back to global memory.
TEST_F(InsideAKernel, AsynchronousCopiesBringEveryWord) {
  run_each(
      R"("params": {"async": ["non_bulk", "bulk"], "offset": [0, 16]},
    "memory": {"source": {"kind": "device", "bytes": 64, "init": "fresh"}, "tile": {"kind": "shared", "bytes": 64},
               "out": {"kind": "device", "bytes": 64}, "full": {"kind": "mbarrier"}},
    "agents": {
      "fetcher": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "copy", "from": "source", "to": "tile", "async": "$async", "offset": "$offset"},
        {"op": "mbarrier_arrive", "at": "full", "async": "$async"}]},
      "sender": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "mbarrier_wait", "at": "full"},
        {"op": "check", "at": "tile", "offset": "$offset"}, {"op": "proxy_fence", "proxy": "async"},
        {"op": "copy", "from": "tile", "to": "out", "async": "bulk", "offset": "$offset"}, {"op": "wait_group", "async": "bulk"},
        {"op": "check", "at": "out", "offset": "$offset"}]}})",
      [](const Case& /*source*/, const Observation& observation) {
        EXPECT_EQ(observation.status, Status::ran) << observation.reason;
        EXPECT_EQ(observation.counts.rounds, 1003U);
        EXPECT_EQ(observation.counts.hits, 0U);
      },
      1003);
}

TEST_F(InsideAKernel, AnMbarrierWaitsForEveryArrivalOfItsCluster) {
  expect_only("consumer.r=1 consumer.s=2",
              R"("memory": {"x": {"kind": "device"}, "y": {"kind": "device"}, "full": {"kind": "mbarrier"}},
    "agents": {
      "far": {"on": "thread", "place": {"cluster": 0, "block": 1}, "steps": [{"op": "store", "to": "x", "order": "plain"},
        {"op": "mbarrier_arrive", "at": "full", "scope": "cluster"}]},
      "near": {"on": "thread", "place": {"cluster": 0, "block": 0}, "steps": [{"op": "store", "to": "y", "value": 2, "order": "plain"},
        {"op": "mbarrier_arrive", "at": "full", "scope": "cluster"}]},
      "consumer": {"on": "thread", "place": {"cluster": 0, "block": 0}, "steps": [{"op": "mbarrier_wait", "at": "full", "scope": "cluster"},
        {"op": "load", "at": "x", "into": "r", "order": "plain"}, {"op": "load", "at": "y", "into": "s", "order": "plain"}]}},
    "exists": "consumer.r != 1 || consumer.s != 2")");
}

// Three laps, so that a parity comes round again. Each phase of `empty` has two arrivals.
TEST_F(InsideAKernel, ARingBringsEachLapsTileInItsOwnPhase) {
  run_each(
      R"("params": {"async": ["bulk", "non_bulk"]},
    "memory": {"a": {"kind": "device", "bytes": 64, "init": "fresh"}, "b": {"kind": "device", "bytes": 64, "init": "fresh"},
               "c": {"kind": "device", "bytes": 64, "init": "fresh"}, "tile": {"kind": "shared", "bytes": 64},
               "full": {"kind": "mbarrier"}, "empty": {"kind": "mbarrier"}},
    "agents": {
      "producer": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "copy", "from": "a", "to": "tile", "async": "$async", "tag": "first"},
        {"op": "mbarrier_arrive", "at": "full", "async": "$async"},
        {"op": "mbarrier_arrive", "at": "empty"}, {"op": "mbarrier_wait", "at": "empty"},
        {"op": "copy", "from": "b", "to": "tile", "async": "$async", "tag": "second"},
        {"op": "mbarrier_arrive", "at": "full", "phase": 1, "async": "$async"},
        {"op": "mbarrier_arrive", "at": "empty", "phase": 1}, {"op": "mbarrier_wait", "at": "empty", "phase": 1},
        {"op": "copy", "from": "c", "to": "tile", "async": "$async", "tag": "third"},
        {"op": "mbarrier_arrive", "at": "full", "phase": 2, "async": "$async"}]},
      "consumer": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "mbarrier_wait", "at": "full"}, {"op": "check", "at": "tile", "expect": "first"},
        {"op": "proxy_fence", "proxy": "async"}, {"op": "mbarrier_arrive", "at": "empty"},
        {"op": "mbarrier_wait", "at": "full", "phase": 1}, {"op": "check", "at": "tile", "expect": "second"},
        {"op": "proxy_fence", "proxy": "async"}, {"op": "mbarrier_arrive", "at": "empty", "phase": 1},
        {"op": "mbarrier_wait", "at": "full", "phase": 2}, {"op": "check", "at": "tile", "expect": "third"}]}})",
      [](const Case& /*source*/, const Observation& observation) {
        EXPECT_EQ(observation.status, Status::ran) << observation.reason;
        EXPECT_EQ(observation.counts.rounds, 1003U);
        EXPECT_EQ(observation.counts.hits, 0U);
        EXPECT_EQ(observation.counts.timeouts, 0U);
      },
      1003);
}

TEST_F(InsideAKernel, AKernelComputesAndBranchesOnOneThread) {
  expect_only("q.n=21 y=21", R"("params": {"between": {"nothing": [], "join": {"op": "join"}}},
    "memory": {"data": {"kind": "device", "bytes": 4096}, "x": {"kind": "device", "init": 7}, "y": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "data"}, "$between",
      {"op": "load", "at": "x", "into": "r"}, {"op": "compute", "into": "n", "value": "r", "kind": "mul", "operand": 3},
      {"op": "if", "when": "n < r", "steps": [{"op": "rmw", "at": "y", "value": 100}], "else": [
        {"op": "if", "when": "n == 21", "steps": [{"op": "rmw", "at": "y", "value": "n", "address_depends_on": "r"}]},
        {"op": "if", "when": "r != 7", "steps": [{"op": "rmw", "at": "y", "value": 50}]}]},
      {"op": "check", "at": "data"}]}]}},
    "exists": "q.n != y")");
}

TEST_F(InsideAKernel, AKernelsLoopRunsUntilItsConditionHolds) {
  expect_only("q.old=4 x=5", R"("memory": {"x": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "threads": 64, "steps": [
      {"op": "loop", "until": "old >= 4", "steps": [{"op": "rmw", "at": "x", "into": "old"}]}]}]}},
    "exists": "q.old == x")");
}

TEST_F(InsideAKernel, AWaitThatAKernelsPathGoesRoundHasNotExpired) {
  expect_only("q.r=0", R"("params": {"wait": {"await": {"op": "await", "at": "x", "value": 0},
      "loop": {"op": "loop", "until": "s == 0", "steps": [{"op": "load", "at": "x", "into": "s"}]}}},
    "memory": {"x": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "load", "at": "x", "into": "r"},
      {"op": "if", "when": "r == 1", "steps": ["$wait"]}]}]}},
    "exists": "q.r == 1")");
}

TEST_F(InsideAKernel, AKernelsLoopThatNeverEndsGivesNoOutcome) {
  expect_a_stall();
  const Case source = cases_of(R"("memory": {"x": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "loop", "until": "r == 1", "steps": [{"op": "load", "at": "x", "into": "r"}]}]}]}},
    "exists": "q.r == 0")")
                          .at(0);
  const Observation observation = run(source, {.rounds = 16});
  EXPECT_EQ(observation.counts.rounds, 0U) << observation.reason;
  EXPECT_EQ(observation.status,
            device_context().device().traits().max_loop_iterations == 0 ? Status::timeout : Status::unsupported);
}

TEST_F(InsideAKernel, ALockBetweenKernelsLosesNoUpdate) {
  constexpr const char* queue = R"({"on": "queue", "steps": [{"op": "kernel", "steps": [
    {"op": "loop", "until": "old == 0", "steps": [{"op": "rmw", "at": "lock", "kind": "cas", "expected": 0, "into": "old"}]},
    {"op": "fence", "order": "acquire"},
    {"op": "load", "at": "count", "into": "n", "order": "plain"}, {"op": "compute", "into": "n", "value": "n", "operand": 1},
    {"op": "store", "to": "count", "value": "n", "order": "plain"}, {"op": "store", "to": "lock", "value": 0, "order": "release"}]}]})";
  expect_only("count=2", fmt::format(R"("memory": {{"lock": {{"kind": "device"}}, "count": {{"kind": "device"}}}},
    "agents": {{"a": {0}, "b": {0}}}, "exists": "count != 2")",
                                     queue));
}

TEST_F(InsideAKernel, AKernelsSharedCellStartsEachRoundAtItsInit) {
  expect_only("q.first=5 q.last=8", R"("memory": {"s": {"kind": "shared", "init": 5}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "threads": 64, "steps": [
      {"op": "rmw", "at": "s", "value": 3, "into": "first", "scope": "block"}, {"op": "load", "at": "s", "into": "last", "order": "plain"}]}]}},
    "exists": "q.first == q.last")");
}

TEST_F(Conformance, AKernelStagesAPayloadThroughSharedMemory) {
  run_each(
      R"("memory": {"in": {"kind": "device", "bytes": 8192, "init": "fresh"}, "tile": {"kind": "shared", "bytes": 8192},
      "out": {"kind": "host", "bytes": 8192}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "check", "at": "tile", "expect": "initial"},
      {"op": "copy", "from": "in", "to": "tile", "tag": "t"}, {"op": "block_barrier"}, {"op": "check", "at": "tile", "expect": "t"},
      {"op": "copy", "from": "tile", "to": "out"}]}, {"op": "barrier"}, {"op": "record", "event": "done"}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "event": "done"}, {"op": "check", "at": "out"}]}})",
      never_hits);
}

TEST_F(Conformance, BlocksWithRolesEachRunTheirOwnSteps) {
  run_each(
      R"("memory": {"data": {"kind": "device", "bytes": 4096}, "x": {"kind": "device", "init": 7}, "count": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [
      {"op": "kernel", "steps": [{"op": "write", "to": "data", "bytes": 1024, "block": 0}, {"op": "rmw", "at": "count", "block": 0},
        {"op": "write", "to": "data", "offset": 1024, "block": 2}, {"op": "load", "at": "x", "into": "r", "block": 2},
        {"op": "rmw", "at": "count", "value": "r", "block": 2}]},
      {"op": "barrier"}, {"op": "kernel", "steps": [{"op": "check", "at": "data"}]}]}},
    "exists": "q.r != 7 || count != 8")",
      never_hits);
}

TEST_F(Conformance, AFenceByEveryThreadAfterABlockBarrierPublishesTheBlocksWrites) {
  run_each(R"("memory": {"data": {"kind": "device", "bytes": 4096}, "flag": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "data"}, {"op": "block_barrier"},
      {"op": "fence", "scope": "device", "every_thread": true}, {"op": "store", "to": "flag"}, {"op": "check", "at": "data"}]}]}},
    "exists": "flag != 1")",
           never_hits);
}

}  // namespace
}  // namespace fenceline
