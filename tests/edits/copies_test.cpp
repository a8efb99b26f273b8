// Fixes, controls and relaxed forms of asynchronous copies, access forms, roles and peers.
#include <gmock/gmock.h>

#include "edits/relax.hpp"
#include "tests/edits/threads.hpp"

namespace fenceline::sketches {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* tile_memory =
    "'source': {'kind': 'device', 'bytes': 16, 'init': 'fresh'}, 'tile': {'kind': 'shared', 'bytes': 16},"
    "'other': {'kind': 'shared', 'bytes': 16}, 'full': {'kind': 'mbarrier'}";

std::string fetch(const char* to, const char* kind) {
  return op("copy", fmt::format("'from': 'source', 'to': '{}', 'async': '{}'", to, kind));
}

std::vector<std::string> control_changes(const Case& source) {
  std::vector<std::string> changes;
  for (const Control& control : derive_controls(source, lower(source, Api::cuda), built_in_rulebook(Api::cuda)))
    changes.push_back(control.change);
  return changes;
}

TEST(Controls, NoneIfAKernelMightThenSkipTheStoreThatAQueueAwaits) {
  const auto changes = [](const std::string& notify) {
    return control_changes(case_of(
        "'x': {'kind': 'device'}, 'flag': {'kind': 'device'}, 'done': {'kind': 'device'},"
        "'data': {'kind': 'device', 'bytes': 16}",
        "'a': {'on': 'queue', 'steps': [{'op': 'kernel', 'steps': [{'op': 'write', 'to': 'data'},"
        "{'op': 'store', 'to': 'x'}, {'op': 'store', 'to': 'flag', 'order': 'release'}]}]},"
        "'b': {'on': 'queue', 'steps': [{'op': 'kernel', 'steps': [{'op': 'await', 'at': 'flag', 'order': 'acquire'},"
        "{'op': 'check', 'at': 'data'}, {'op': 'load', 'at': 'x', 'into': 'r'}, " +
            notify + "]}]}, 'c': {'on': 'queue', 'steps': [{'op': 'wait_value', 'at': 'done'}]}"));
  };
  const std::string notify = "{'op': 'store', 'to': 'done'}";
  EXPECT_FALSE(changes(notify).empty());
  EXPECT_THAT(changes("{'op': 'if', 'when': 'r == 1', 'steps': [" + notify + "]}"), ElementsAre());
}

TEST(SharedQueue, AKernelsLoopIsAWaitThatSeveralHostsCannotSubmit) {
  const auto plan = [](const std::string& step) {
    return lower(case_of("'x': {'kind': 'device'}",
                         "'q': {'on': 'queue', 'steps': [{'op': 'kernel', 'steps': [" + step +
                             "]}, {'op': 'kernel', 'steps': [{'op': 'store', 'to': 'x'}]}]},"
                             "'a': {'on': 'host', 'steps': [{'op': 'submit', 'queue': 'q', 'count': 1}]},"
                             "'b': {'on': 'host', 'steps': [{'op': 'submit', 'queue': 'q', 'count': 1}]}"),
                 Api::cuda);
  };
  const std::string load = "{'op': 'load', 'at': 'x', 'into': 'r'}";
  EXPECT_NO_THROW(plan(load));
  EXPECT_THROW(plan("{'op': 'loop', 'until': 'r == 1', 'steps': [" + load + "]}"), Unsupported);
}

std::vector<std::string> relaxing_changes(const Case& source, Api api = Api::cuda) {
  const JudgedApi on{descriptor_of(api), built_in_rulebook(api)};
  return relax_case(source, {&on, 1}, {.forms = 1}).forms.at(0).changes;
}

TEST(CopyFix, OfABrokenFormIsItsMendedForm) {
  for (const auto* name : {"proxy-before-bulk-store[bytes=16,form={}]", "flag-after-bulk-store[form={}]",
                           "barrier-before-async-wait[form={}]"}) {
    const auto form = [&](const char* which) { return kernel_case(fmt::format(fmt::runtime(name), which)); };
    const Case broken = form("broken");
    const Repair repair = find_repair(broken, lower(broken, Api::cuda), built_in_rulebook(Api::cuda));
    EXPECT_EQ(to_test_json(repair.repaired.value()), to_test_json(form("mended")));
  }
}

TEST(CopyFix, PutsTheProxyFenceAndTheWaitBeforeANewBarrier) {
  const Case source =
      case_of("'tile': {'kind': 'shared', 'bytes': 16}, 'out': {'kind': 'device', 'bytes': 16}",
              steps(thread("a", "'block': 0", op("write", "'to': 'tile'")),
                    thread("b", "'block': 0", op("copy", "'from': 'tile', 'to': 'out', 'async': 'bulk'")),
                    thread("c", "'block': 0", op("check", "'at': 'out'"))));
  EXPECT_THAT(fix_of(source), testing::UnorderedElementsAre(HasSubstr("proxy_fence"), HasSubstr("control_barrier"),
                                                            HasSubstr("wait_group"), HasSubstr("control_barrier")));
}

TEST(CopyFix, LeavesAsManyCopiesPendingAsItCan) {
  const Case source = case_of(
      tile_memory, agent("t", "thread",
                         steps(fetch("tile", "non_bulk"), fetch("other", "non_bulk"),
                               op("wait_group", "'async': 'non_bulk', 'pending': 2"), op("check", "'at': 'tile'"))));
  EXPECT_THAT(fix_of(source), ElementsAre(R"(set "pending": 1 on t.steps[2])"));
}

TEST(CopyFix, WaitsAtTheMbarrierOrAcquiresThere) {
  const auto with = [](const std::string& wait) {
    return case_of(tile_memory,
                   agent("t", "thread",
                         steps(fetch("tile", "bulk"), op("mbarrier_arrive", "'at': 'full', 'async': 'bulk'"), wait,
                               op("check", "'at': 'tile'"))));
  };
  EXPECT_THAT(fix_of(with(op("delay", "'ns': 1"))),
              ElementsAre(R"(before t.steps[3], add an mbarrier_wait at "full")"));
  EXPECT_THAT(fix_of(with(op("mbarrier_wait", "'at': 'full', 'order': 'relaxed'"))),
              ElementsAre(R"(set "order": "acquire" on t.steps[2])"));
}

TEST(CopyForm, ABulkLoadsArrivalReleases) {
  const auto with = [](const std::string& order) {
    return case_of(tile_memory,
                   agent("t", "thread",
                         steps(fetch("tile", "bulk"),
                               op("mbarrier_arrive", "'at': 'full', 'async': 'bulk', 'order': '" + order + "'"),
                               op("mbarrier_wait", "'at': 'full'"), op("check", "'at': 'tile'"))));
  };
  EXPECT_THAT(fix_of(with("relaxed")), ElementsAre(R"(set "order": "release" on t.steps[1])"));
  EXPECT_THAT(relaxing_changes(with("release")), testing::IsEmpty());
}

TEST(CopyControl, RemovesTheProxyFenceOrShortensTheWait) {
  EXPECT_THAT(control_changes(kernel_case("flag-after-bulk-store[form=mended]")),
              testing::IsSupersetOf({"remove the proxy_fence at producer.steps[1]",
                                     "remove the wait_group at producer.steps[3]",
                                     R"(set "read": true on producer.steps[3])"}));
  EXPECT_THAT(control_changes(kernel_case("proxy-before-bulk-load[bytes=16,form=mended]")),
              Contains("remove the mbarrier_wait at fetcher.steps[3]"));
}

TEST(CopyFix, WaitsForThePhaseOfTheCopy) {
  const Case source = case_of(
      tile_memory,
      agent("t", "thread",
            steps(op("mbarrier_arrive", "'at': 'full'"), op("mbarrier_wait", "'at': 'full'"), fetch("tile", "bulk"),
                  op("mbarrier_arrive", "'at': 'full', 'phase': 1, 'async': 'bulk'"), op("check", "'at': 'tile'"))));
  EXPECT_THAT(fix_of(source), ElementsAre(R"(before t.steps[4], add an mbarrier_wait at "full" with "phase": 1)"));
}

TEST(CopyControl, KeepsTheWaitsThatKeepPhasesApart) {
  const std::vector<std::string> changes =
      control_changes(kernel_case("ring-release-after-read[bytes=128,form=mended]"));
  EXPECT_THAT(changes, Contains("remove the proxy_fence at consumer.steps[2]"));
  EXPECT_THAT(changes, Each(testing::Not(HasSubstr("remove the mbarrier_wait"))));
}

TEST(CopyForm, DropsOnlyTheWaitThatNoPhaseDependsOn) {
  const Case source = case_of(
      tile_memory, agent("t", "thread",
                         steps(op("write", "'to': 'tile'"), op("mbarrier_arrive", "'at': 'full'"),
                               op("mbarrier_wait", "'at': 'full'"), op("mbarrier_arrive", "'at': 'full', 'phase': 1"),
                               op("mbarrier_wait", "'at': 'full', 'phase': 1"), op("check", "'at': 'tile'"))));
  EXPECT_THAT(relaxing_changes(source), Contains(HasSubstr("remove the mbarrier_wait")).Times(1));
  EXPECT_THAT(relaxing_changes(source), Contains("remove the mbarrier_wait at t.steps[4]"));
}

// Real code must not let its block end while a copy reads its shared memory.
TEST(CopyForm, KeepsAThreadsLastWaitButOnlyUntilTheSourceIsRead) {
  const Case source = case_of("'tile': {'kind': 'shared', 'bytes': 16}, 'out': {'kind': 'device', 'bytes': 16}",
                              agent("t", "thread",
                                    steps(op("write", "'to': 'tile'"), op("proxy_fence", "'proxy': 'async'"),
                                          op("copy", "'from': 'tile', 'to': 'out', 'async': 'bulk'"),
                                          op("check", "'at': 'tile'"), op("wait_group", "'async': 'bulk'"))));
  EXPECT_THAT(relaxing_changes(source), Contains(R"(set "read": true on t.steps[4])"));
}

TEST(VolatileFlag, BecomesAnAtomicWhereThatIsNotTheSame) {
  const Case source = kernel_case("volatile-flag[form=mended]");
  EXPECT_THAT(fix_of(source, Api::hip), testing::AllOf(testing::SizeIs(2), Each(HasSubstr("a relaxed atomic"))));
  EXPECT_THAT(relaxing_changes(source, Api::hip), Contains(HasSubstr(R"(remove "volatile" from)")));
}

TEST(VectorAccess, ChangesAsOne) {
  const Case source =
      case_of("'x': {'kind': 'device'}, 'a': {'kind': 'device'}, 'b': {'kind': 'device', 'follows': 'a'}",
              steps(agent("w", "thread", steps(store("x", 1, "plain"), op("store", "'to': ['a', 'b']"))),
                    agent("r", "thread", steps(await("b", 1), load("x", "r", "plain")))),
              exists("r.r == 0"));
  EXPECT_THAT(fix_of(source), ElementsAre(R"(set "order": "release" on w.steps[1])"));
  EXPECT_THAT(relaxing_changes(source), Contains(R"(set "order": "release" on w.steps[1])"));
}

TEST(NewFence, GoesIntoTheBlockThatNeedsIt) {
  const auto in = [](const std::string& step, int block) {
    return fmt::format("{}, 'block': {}}}", step.substr(0, step.size() - 1), block);
  };
  const Case source = case_of("'x': {'kind': 'device'}, 'y': {'kind': 'device'}",
                              agent("q", "queue",
                                    kernel(steps(in(store("x", 1, "relaxed"), 0), in(load("y", "r"), 0),
                                                 in(store("y", 1, "relaxed"), 1), in(load("x", "s"), 1)))),
                              exists("q.r == 0 && q.s == 0"));
  const auto fences = ElementsAre(HasSubstr("seq_cst fence of device scope in block 0"), HasSubstr("in block 1"));
  EXPECT_THAT(fix_of(source), fences);
  std::vector<std::string> changes = relaxing_changes(source);
  std::erase_if(changes, [](const std::string& change) { return change.starts_with("set"); });
  EXPECT_THAT(changes, fences);
}

TEST(FlagBetweenGpus, GetsAndKeepsSystemScope) {
  const auto at_scope = [](const char* scope) {
    const std::string more = fmt::format(", 'scope': '{}'", scope);
    return case_of(
        "'x': {'kind': 'device'}, 'y': {'kind': 'device'}",
        steps(agent("p", "queue", kernel(steps(store("x", 1, "plain"), store("y", 1, "release", more.c_str())))),
              fmt::format("'q': {{'on': 'queue', 'place': {{'gpu': 1}}, 'steps': [{}]}}",
                          kernel(steps(await("y", 1, "acquire", more.c_str()), load("x", "r", "plain"))))),
        exists("q.r == 0"));
  };
  EXPECT_THAT(fix_of(at_scope("device")), ElementsAre(HasSubstr(R"(set "scope": "system")")));
  EXPECT_THAT(relaxing_changes(at_scope("system")), testing::IsEmpty());
}

}  // namespace
}  // namespace fenceline::sketches
