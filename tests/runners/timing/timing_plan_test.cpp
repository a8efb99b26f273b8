#include "runners/engines/timing/timing_plan.hpp"

#include <gmock/gmock.h>

#include "apis/apis.hpp"
#include "runners/common/limits.hpp"
#include "tests/litmus/sketch.hpp"
#include "tests/support/plans.hpp"

namespace fenceline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* wait_flag = "{'op': 'wait_value', 'at': 'flag'}";

TimingPlan timing_plan_of(const Sketch& sketch) { return make_timing_plan(lower(sketch.parsed(), Api::cuda)); }

std::vector<std::string> refused(const Sketch& sketch) {
  std::vector<std::string> paths;
  for (const Omission& omission : timing_plan_of(sketch).omissions) {
    if (!omission.refusal.empty()) paths.push_back(omission.path);
  }
  return paths;
}

auto is_refused_for(const char* words) { return testing::ThrowsMessage<Unsupported>(HasSubstr(words)); }

TEST(TimingPlan, HasNoObserverSoEvenTheNotificationCanBeLeftOut) {
  const Sketch sketch{.q = steps(kernel(write_data), signal_flag), .cpu = steps(await_flag, check_data)};
  EXPECT_THAT(timing_plan_of(sketch).awaited_hosts, IsEmpty());
  EXPECT_THAT(timing_plan_of(sketch).plan.phases[0].agents[2].steps, IsEmpty());
  EXPECT_EQ(timing_plan_of(sketch).omissions.size(), 3);
  EXPECT_THAT(refused(sketch), IsEmpty());
}

TEST(TimingPlan, KeepsAHostThatAQueueWaitsForAndWhatThatHostWaitsFor) {
  const Sketch sketch{.q = steps(kernel(write_data), "{'op': 'write_value', 'to': 'wide'}", wait_flag),
                      .cpu = steps("{'op': 'await', 'at': 'wide'}", check_data, store_flag)};
  const TimingPlan timing_plan = timing_plan_of(sketch);
  std::vector<Op> kept;
  for (const PlannedStep& step : timing_plan.plan.phases[0].agents[2].steps) kept.push_back(step.op);
  EXPECT_THAT(kept, ElementsAre(Op::await, Op::store));
  EXPECT_THAT(refused(sketch), ElementsAre("q.steps[1]"));
}

TEST(TimingPlan, KeepsTheLoadOfAnAddressAndTimesNoBranch) {
  const char* load = "{'op': 'load', 'at': 'flag', 'into': 'r'}";
  EXPECT_THAT(refused({.q = kernel(steps(load, "{'op': 'store', 'to': 'flag', 'address_depends_on': 'r'}"))}),
              ElementsAre("q.steps[0].steps[0]"));
  const Sketch branching{.q = kernel(steps(load, "{'op': 'if', 'when': 'r == 0'}"))};
  EXPECT_THAT([&] { require_timeable(lower(branching.parsed(), Api::cuda), {}); }, is_refused_for("an if or a loop"));
}

TEST(TimingPlan, NeverLeavesOutWhatAWaitNeeds) {
  EXPECT_THAT(refused({.q = steps(barrier, record_e), .p = wait_e}), ElementsAre("q.steps[1]"));
  EXPECT_THAT(refused({.q = kernel(steps("{'op': 'fence'}", store_flag)), .p = wait_flag}),
              ElementsAre("q.steps[0]", "q.steps[0].steps[1]"));
  EXPECT_THAT(refused({.q = "{'op': 'batch', 'steps': [{'op': 'barrier'}, {'op': 'write_value', 'to': 'flag'}]}",
                       .p = kernel(await_flag)}),
              ElementsAre("q.steps[0]", "q.steps[0].steps[1]"));
}

TEST(TimingPlan, LeavesOutNothingWhereAWaitDependsOnAnOrder) {
  const std::string pass_on = "{'op': 'copy', 'from': 'sig', 'to': 'flag'}";
  EXPECT_EQ(refused({.q = steps("{'op': 'write_value', 'to': 'sig'}", barrier, pass_on), .p = wait_flag}).size(), 4);
  EXPECT_EQ(
      refused({.q = steps("{'op': 'fill', 'to': 'flag', 'value': 0}", barrier, signal_flag), .p = wait_flag}).size(),
      4);
}

TEST(TimingPlan, NeverLeavesOutWhatKeepsABlockMapped) {
  Sketch sketch{.q = steps("{'op': 'alloc', 'at': 'block'}", record_e),
                .p = steps(wait_e, "{'op': 'free', 'at': 'block'}"),
                .memory = "'block': {'kind': 'device', 'bytes': 64},"};
  EXPECT_THAT(refused(sketch), ElementsAre("q.steps[0]", "q.steps[1]", "p.steps[1]"));
}

TEST(TimingPlan, KeepsALoadWhoseRegisterIsUsed) {
  const std::string load = "{'op': 'load', 'at': 'flag', 'into': 'r'}";
  EXPECT_THAT(refused({.q = kernel(steps(load, "{'op': 'store', 'to': 'sig', 'value': 'r'}"))}),
              ElementsAre("q.steps[0].steps[0]"));
  EXPECT_THAT(refused({.q = kernel(load)}), IsEmpty());
}

TEST(TimingPlan, KeepsVectorsAndAsynchronousCopiesWholeAndPricesTheirFences) {
  const Plan plan =
      plan_of(R"("memory": {"out": {"kind": "device", "bytes": 64}, "tile": {"kind": "shared", "bytes": 64},
      "a": {"kind": "device"}, "b": {"kind": "device", "follows": "a"}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
      {"op": "write", "to": "tile"}, {"op": "control_barrier", "among": "warp"}, {"op": "proxy_fence", "proxy": "async"},
      {"op": "copy", "from": "tile", "to": "out", "async": "bulk"}, {"op": "wait_group", "async": "bulk"},
      {"op": "fence"}, {"op": "store", "to": ["a", "b"]}]}]}})",
              Api::cuda);
  std::vector<Op> priced;
  for (const Omission& omission : make_timing_plan(plan).omissions) {
    if (omission.refusal.empty()) priced.push_back(omission.op);
  }
  EXPECT_THAT(priced, ElementsAre(Op::kernel, Op::write, Op::proxy_fence, Op::fence));
}

// Otherwise one thread would fill the tile, and the write would seem to save time.
TEST(TimingPlan, AKernelWithoutItsWriteKeepsTheThreadsThatFillSharedMemory) {
  Plan plan =
      plan_of(R"("memory": {"out": {"kind": "device", "bytes": 4096}, "tile": {"kind": "shared", "bytes": 4096}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "tile"},
      {"op": "copy", "from": "tile", "to": "out", "async": "bulk"}, {"op": "wait_group", "async": "bulk"}]}]}})",
              Api::cuda);
  const Omission write = list_steps(plan).at(1);
  plan.kernels.emplace_back();
  const Phase rest = leave_out(plan, write, 1);
  EXPECT_EQ(launch_shape(plan, rest.agents[0].steps[0], {}, {}).threads, Tuning{}.threads);
}

TEST(TimingPlan, RefusesWhatAGateWouldDeadlock) {
  const Sketch pageable{.q = "{'op': 'copy', 'from': 'src', 'to': 'heap'}",
                        .memory = "'heap': {'kind': 'pageable', 'bytes': 64},"};
  EXPECT_THAT([&] { timing_plan_of(pageable); }, is_refused_for("pageable"));
  const Sketch syncs{.q = barrier, .p = wait_flag, .cpu = steps("{'op': 'sync', 'queue': 'q'}", store_flag)};
  EXPECT_THAT([&] { timing_plan_of(syncs); }, is_refused_for("blocks in the API"));
  const Plan hangs = lower(Sketch{.q = wait_flag, .keys = "'exists': 'timeout',"}.parsed(), Api::cuda);
  EXPECT_THAT([&] { require_timeable(hangs, {}); }, is_refused_for("timeouts"));
}

TEST(TimingPlan, ABatchFitsBehindAGate) {
  const auto rounds = [](const Sketch& sketch) {
    return rounds_per_timed_batch(timing_plan_of(sketch).plan, 1e9, false);
  };
  EXPECT_EQ(rounds({.q = kernel(store_flag)}), 64);
  EXPECT_EQ(rounds({.q = barrier}), 256);
  EXPECT_EQ(rounds({.q = "{'op': 'barrier', 'repeat': 100}"}), 4);
  EXPECT_EQ(rounds({.q = barrier, .memory = "'large': {'kind': 'host', 'bytes': '100MiB'},"}), 1);
  EXPECT_EQ(rounds({.q = barrier, .cpu = "{'op': 'sync', 'queue': 'q'}"}), 1);
}

}  // namespace
}  // namespace fenceline
