// Memory that the host has to flush and invalidate. On lavapipe, the layer in tests/runners/vulkan provides it.
#include "tests/conformance/conformance.hpp"

namespace fenceline {
namespace {

TEST_F(Conformance, AFlushHandsTheHostsWritesToTheDevice) {
  run_each(R"(
    "params": {"submit": ["eager", "graph"], "bytes": [4, 544, "16KiB"]},
    "memory": {"a": {"kind": "host_noncoherent", "bytes": "$bytes"}},
    "agents": {
      "q": {"on": "queue", "submit": "$submit", "steps": [{"op": "kernel", "steps": [{"op": "check", "at": "a"}]}]},
      "cpu": {"on": "host", "steps": [{"op": "write", "to": "a"}, {"op": "flush", "at": "a"}, {"op": "submit", "queue": "q"}]}})",
           never_hits);
}

TEST_F(Conformance, AnInvalidateFetchesTheDevicesWrites) {
  run_each(R"(
    "params": {"bytes": [4, 544, "16KiB"], "reuse": {"default": ["graphs", "kernels"], "memory": ["memory", "graphs", "kernels"]},
               "producer": {"kernel": {"op": "kernel", "steps": [{"op": "write", "to": "a"}]},
                            "copy": {"op": "copy", "from": "source", "to": "a"}}},
    "reuse": "$reuse",
    "memory": {"source": {"kind": "device", "bytes": "$bytes", "init": "fresh"}, "a": {"kind": "host_noncoherent", "bytes": "$bytes"}},
    "agents": {
      "q": {"on": "queue", "steps": ["$producer", {"op": "barrier", "scope": "system"}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "queue": "q"}, {"op": "invalidate", "at": "a"}, {"op": "check", "at": "a"}]}})",
           never_hits);
}

// What the harness puts there must reach both sides, with no step of the test's own.
TEST_F(Conformance, NonCoherentMemoryStartsWithItsInitialContent) {
  run_each(R"(
    "memory": {"a": {"kind": "host_noncoherent", "bytes": 544, "init": "fresh"}, "x": {"kind": "host_noncoherent", "init": 5}},
    "agents": {
      "q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "check", "at": "a"}, {"op": "load", "at": "x", "into": "r"}]}]},
      "cpu": {"on": "host", "steps": [{"op": "check", "at": "a"}, {"op": "load", "at": "x", "into": "r"}]}},
    "exists": "q.r != 5 || cpu.r != 5")",
           never_hits);
}

// Each round must start from the initial value again, although the host never saw the device change it.
TEST_F(Conformance, ANonCoherentCellIsResetBetweenRounds) {
  run_each(R"(
    "memory": {"x": {"kind": "host_noncoherent"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "load", "at": "x", "into": "r"}, {"op": "store", "to": "x", "value": 3}]}]}},
    "exists": "q.r != 0")",
           never_hits);
}

TEST_F(Conformance, ThreadsHandOverNonCoherentCells) {
  run_each(R"(
    "memory": {"x": {"kind": "host_noncoherent", "init": 2}, "y": {"kind": "host_noncoherent"}},
    "agents": {
      "gpu": {"on": "thread", "steps": [{"op": "load", "at": "x", "into": "r"}, {"op": "store", "to": "x", "value": 3}]},
      "cpu": {"on": "host", "steps": [{"op": "load", "at": "y", "into": "r"}, {"op": "store", "to": "y", "value": 4}, {"op": "flush", "at": "y"}]}},
    "exists": "gpu.r != 2 || cpu.r != 0 || x != 3 || y != 4")",
           never_hits);
}

}  // namespace
}  // namespace fenceline
