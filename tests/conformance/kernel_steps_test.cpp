// Asynchronous copies, barriers of some warps, clusters, narrow cells and vectors, in a queue's kernel.
#include <gmock/gmock.h>

#include "tests/conformance/conformance.hpp"

namespace fenceline {
namespace {

TEST_F(Conformance, AKernelsAsynchronousLoadsBringWhatTheKernelBeforeWrote) {
  run_each(R"("params": {"submit": ["eager", "graph"], "load": {
      "bulk": [{"op": "copy", "from": "data", "to": "tile", "async": "bulk", "bytes": 1024},
        {"op": "copy", "from": "data", "to": "tile", "async": "bulk", "offset": 1024},
        {"op": "mbarrier_arrive", "at": "full", "async": "bulk"}, {"op": "mbarrier_wait", "at": "full"}],
      "expect_first": [{"op": "mbarrier_arrive", "at": "full", "async": "bulk"},
        {"op": "copy", "from": "data", "to": "tile", "async": "bulk"}, {"op": "mbarrier_wait", "at": "full"}],
      "group": [{"op": "copy", "from": "data", "to": "tile", "async": "non_bulk"}, {"op": "wait_group", "async": "non_bulk"}],
      "tracked": [{"op": "copy", "from": "data", "to": "tile", "async": "non_bulk"},
        {"op": "mbarrier_arrive", "at": "full", "async": "non_bulk"}, {"op": "mbarrier_wait", "at": "full"}]}},
    "memory": {"data": {"kind": "device", "bytes": 4096}, "tile": {"kind": "shared", "bytes": 4096}, "full": {"kind": "mbarrier"}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "data"}]},
      {"op": "kernel", "steps": ["$load", {"op": "check", "at": "tile"}]}]}})",
           never_hits);
}

TEST_F(Conformance, AKernelsBulkStoreReachesTheHostBeforeItsFlag) {
  run_each(
      R"("memory": {"tile": {"kind": "shared", "bytes": 4096}, "out": {"kind": "host", "bytes": 4096}, "flag": {"kind": "host"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "tile"},
        {"op": "proxy_fence", "proxy": "async", "every_thread": true}, {"op": "copy", "from": "tile", "to": "out", "async": "bulk"},
        {"op": "wait_group", "async": "bulk"}, {"op": "store", "to": "flag", "order": "release"}]}]},
      "cpu": {"on": "host", "steps": [{"op": "await", "at": "flag", "order": "acquire"}, {"op": "check", "at": "out"}]}})",
      never_hits);
}

TEST_F(Conformance, AKernelRefillsItsTileInEachPhase) {
  run_each(
      R"("memory": {"a": {"kind": "device", "bytes": 1024, "init": "fresh"}, "b": {"kind": "device", "bytes": 1024, "init": "fresh"},
      "tile": {"kind": "shared", "bytes": 1024}, "full": {"kind": "mbarrier"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "copy", "from": "a", "to": "tile", "async": "bulk", "tag": "first"}, {"op": "mbarrier_arrive", "at": "full", "async": "bulk"},
      {"op": "mbarrier_wait", "at": "full"}, {"op": "check", "at": "tile", "expect": "first"}, {"op": "proxy_fence", "proxy": "async"},
      {"op": "copy", "from": "b", "to": "tile", "async": "bulk", "tag": "second"},
      {"op": "mbarrier_arrive", "at": "full", "phase": 1, "async": "bulk"}, {"op": "mbarrier_wait", "at": "full", "phase": 1},
      {"op": "check", "at": "tile", "expect": "second"}]}]}})",
      never_hits);
}

// The flag's thread is in the first warp, which here has all the words.
TEST_F(Conformance, AWarpsBarrierLetsAKernelGoOn) {
  run_each(R"("memory": {"data": {"kind": "device", "bytes": 128}, "flag": {"kind": "device"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "data"},
      {"op": "control_barrier", "among": "warp"}, {"op": "store", "to": "flag", "order": "release"}, {"op": "control_barrier"},
      {"op": "check", "at": "data"}]}]}}, "exists": "flag != 1")",
           never_hits);
}

TEST_F(Conformance, AKernelsOtherWarpsOnlyArriveBeforeItsFlag) {
  run_each(R"("params": {"threads": [1, 100, 1024]},
    "memory": {"data": {"kind": "host", "bytes": 8192}, "flag": {"kind": "host"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "threads": "$threads", "steps": [
        {"op": "write", "to": "data", "bytes": 4096}, {"op": "control_barrier", "wait": false},
        {"op": "write", "to": "data", "offset": 4096}, {"op": "control_barrier", "wait": false},
        {"op": "store", "to": "flag", "order": "release"}]}]},
      "cpu": {"on": "host", "steps": [{"op": "await", "at": "flag", "order": "acquire"}, {"op": "check", "at": "data"}]}})",
           never_hits);
}

TEST_F(Conformance, AKernelsClustersEachShareTheirOwnMemory) {
  run_each(R"("params": {"submit": ["eager", "capture", "graph"]},
    "memory": {"tile": {"kind": "shared", "bytes": 4096}, "count": {"kind": "shared", "init": 5}, "ready": {"kind": "mbarrier"},
      "far": {"kind": "shared", "bytes": 1024}},
    "agents": {"q": {"on": "queue", "submit": "$submit", "steps": [{"op": "kernel", "cluster_size": 2, "steps": [
      {"op": "write", "to": "tile", "block": 0}, {"op": "rmw", "at": "count", "scope": "cluster", "block": 1},
      {"op": "rmw", "at": "count", "value": 2, "scope": "cluster", "block": 0},
      {"op": "write", "to": "far", "block": 3}, {"op": "mbarrier_arrive", "at": "ready", "scope": "cluster", "block": 3},
      {"op": "mbarrier_wait", "at": "ready", "scope": "cluster", "block": 2}, {"op": "check", "at": "far", "block": 2},
      {"op": "control_barrier", "among": "cluster"},
      {"op": "check", "at": "tile", "block": 1}, {"op": "load", "at": "count", "into": "r", "order": "plain", "block": 0}]}]}},
    "exists": "q.r != 8")",
           never_hits);
}

TEST_F(Conformance, AKernelsNarrowStoresLeaveTheirNeighbours) {
  run_each(R"("params": {"kind": ["device", "host"]},
    "memory": {"a": {"kind": "$kind", "width": 8, "init": 1}, "b": {"kind": "$kind", "width": 8, "init": 2, "follows": "a"},
      "c": {"kind": "$kind", "width": 16, "init": 515, "follows": "b"}, "d": {"kind": "$kind", "width": 16, "init": 4, "follows": "c"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "load", "at": "b", "into": "old"},
      {"op": "store", "to": "b", "value": 255}, {"op": "load", "at": "c", "into": "r"}, {"op": "store", "to": "d", "value": "r"}]}]}},
    "exists": "q.old != 2 || a != 1 || b != 255 || c != 515 || d != 515")",
           never_hits);
}

TEST_F(Conformance, CellsFollowAKernelsPayloadInItsLine) {
  run_each(
      R"("memory": {"data": {"kind": "device", "bytes": 100}, "x": {"kind": "device", "init": 3, "follows": "data"},
      "y": {"kind": "device", "width": 64, "init": 4294967301, "follows": "x"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "data"},
      {"op": "rmw", "at": "x"}, {"op": "rmw", "at": "y"}, {"op": "check", "at": "data"}]}]}},
    "exists": "x != 4 || y != 4294967302")",
      never_hits);
}

TEST_F(Conformance, AKernelsVectorTakesEachOfItsCells) {
  run_each(R"("memory": {"a": {"kind": "device", "init": 1}, "b": {"kind": "device", "init": 2, "follows": "a"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "load", "at": ["a", "b"], "into": ["r", "s"], "order": "plain"},
      {"op": "store", "to": ["a", "b"], "value": ["s", "r"], "order": "plain"}]}]}}, "exists": "a != 2 || b != 1")",
           never_hits);
}

TEST_F(Conformance, AKernelsScalarOf128BitsTakesBothItsCells) {
  run_each(
      R"("memory": {"a": {"kind": "device", "width": 64, "init": 4294967296}, "b": {"kind": "device", "width": 64, "init": 2, "follows": "a"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "load", "at": ["a", "b"], "into": ["r", "s"], "scalar": true},
      {"op": "store", "to": ["a", "b"], "value": ["s", "r"], "scalar": true}]}]}}, "exists": "a != 2 || b != 4294967296")",
      never_hits);
}

}  // namespace
}  // namespace fenceline
