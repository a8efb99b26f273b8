#include "runners/engines/timing/thread_omissions.hpp"

#include <gmock/gmock.h>

#include "tests/support/plans.hpp"

namespace fenceline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::vector<std::pair<std::string, std::string>> refusals_of(const Plan& plan) {
  std::vector<std::pair<std::string, std::string>> refusals;
  for (const Omission& omission : list_steps_of_threads(plan)) refusals.emplace_back(omission.path, omission.refusal);
  return refusals;
}

TEST(ThreadOmissions, ALockKeepsItsAtomicsAndMayLoseItsFences) {
  const Plan plan = plan_of(R"("memory": {"lock": {"kind": "device"}, "x": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [
      {"op": "loop", "until": "old == 0", "steps": [{"op": "rmw", "at": "lock", "kind": "exchange", "into": "old"}]},
      {"op": "fence"}, {"op": "store", "to": "x"}, {"op": "store", "to": "lock", "value": 0}]}}, "exists": "x == 0")",
                            Api::cuda);
  EXPECT_THAT(refusals_of(plan), ElementsAre(Pair("t.steps[0].steps[0]", HasSubstr("a wait")), Pair("t.steps[1]", ""),
                                             Pair("t.steps[2]", ""), Pair("t.steps[3]", HasSubstr("a wait"))));
}

TEST(ThreadOmissions, ABarrierStaysWhereAnMbarrierHasSeveralPhases) {
  const Plan plan = plan_of(R"("memory": {"full": {"kind": "mbarrier"}, "x": {"kind": "device"}}, "agents": {
    "t": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "mbarrier_arrive", "at": "full"},
      {"op": "mbarrier_wait", "at": "full"}, {"op": "control_barrier"}, {"op": "mbarrier_arrive", "at": "full", "phase": 1}]},
    "u": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "mbarrier_wait", "at": "full"}, {"op": "control_barrier"}]}},
    "exists": "x == 1")",
                            Api::cuda);
  EXPECT_THAT(refusals_of(plan), testing::Contains(Pair("t.steps[2]", HasSubstr("phases apart"))));
}

TEST(ThreadOmissions, AWaitThatKeepsTwoWritesInOrderStays) {
  const Plan plan = plan_of(R"("memory": {"ask": {"kind": "device"}, "answer": {"kind": "device"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": "ask"}, {"op": "await", "at": "answer"},
                                               {"op": "store", "to": "ask", "value": 2}]},
               "u": {"on": "thread", "steps": [{"op": "await", "at": "ask"}, {"op": "store", "to": "answer"}]}},
    "exists": "ask == 0")",
                            Api::cuda);
  EXPECT_THAT(refusals_of(plan).at(1), Pair("t.steps[1]", HasSubstr("order of several writes")));
}

TEST(ThreadOmissions, AControlBarrierIsOneStepAndLeavesAllItsThreads) {
  const Plan plan = plan_of(R"("memory": {"x": {"kind": "shared"}},
    "agents": {"t": {"on": "thread", "place": {"block": 0}, "steps": [
                 {"op": "store", "to": "x"}, {"op": "control_barrier"}, {"op": "control_barrier"}]},
               "u": {"on": "thread", "place": {"block": 0}, "steps": [
                 {"op": "control_barrier"}, {"op": "load", "at": "x", "into": "r"}, {"op": "control_barrier"}]}},
    "exists": "u.r == 0")",
                            Api::cuda);
  EXPECT_THAT(refusals_of(plan), ElementsAre(Pair("t.steps[0]", ""), Pair("t.steps[1]", ""), Pair("t.steps[2]", ""),
                                             Pair("u.steps[1]", "")));
  const Plan rest = without_step(plan, {0, 1});
  const auto has_path = [](const char* path) { return testing::Field(&PlannedStep::path, path); };
  EXPECT_THAT(rest.phases[0].agents[0].steps, ElementsAre(has_path("t.steps[0]"), has_path("t.steps[2]")));
  EXPECT_THAT(rest.phases[0].agents[1].steps, ElementsAre(has_path("u.steps[1]"), has_path("u.steps[2]")));
}

}  // namespace
}  // namespace fenceline
