// Which loops are waits, and the controls of kernels that loop or rest on atomicity.
#include <gmock/gmock.h>

#include "litmus/ir/loops.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/lowering/widening.hpp"
#include "tests/edits/threads.hpp"

namespace fenceline::sketches {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

std::string listed(const std::vector<std::string>& steps) { return fmt::format("{}", fmt::join(steps, ", ")); }
std::string loop_until(const char* until, const std::vector<std::string>& steps) {
  return op("loop", fmt::format("'until': '{}', 'steps': [{}]", until, listed(steps)));
}
std::string kernel_of(const std::vector<std::string>& steps) {
  return op("kernel", fmt::format("'steps': [{}]", listed(steps)));
}
std::string zeroing(const char* reg) { return op("compute", fmt::format("'into': '{}', 'value': 0", reg)); }
std::string counting(const char* reg) {
  return op("compute", fmt::format("'into': '{0}', 'value': '{0}', 'operand': 1", reg));
}
std::string twice(const std::string& step) {
  return listed({zeroing("i"), loop_until("i == 2", {step, counting("i")})});
}
std::string increment_by_cas(const char* load_order = "relaxed", const char* until = "old == seen") {
  return loop_until(until,
                    {load("x", "seen", load_order), op("compute", "'into': 'next', 'value': 'seen', 'operand': 1"),
                     op("rmw", "'at': 'x', 'kind': 'cas', 'expected': 'seen', 'value': 'next', 'into': 'old'")});
}
constexpr const char* increment = "{'op': 'rmw', 'at': 'x'}";

std::vector<Loop::Kind> kinds_of_loops(const std::vector<std::string>& steps) {
  std::vector<Loop::Kind> kinds;
  for (const Loop& loop : loops_in(threads_case(agent("t", "thread", listed(steps)), "x == 9").agents[0].steps))
    kinds.push_back(loop.kind);
  return kinds;
}

// It also checks that each can be written to a file and read back.
std::vector<std::string> changes_for(const Case& source) {
  std::vector<std::string> changes;
  for (const Control& control : derive_controls(source, lower(source, Api::cuda), built_in_rulebook(Api::cuda))) {
    const Case read_back = parse_test(to_test_json(control.source), "control.json").cases.at(0).litmus();
    EXPECT_EQ(case_sha256(read_back), case_sha256(control.source)) << control.change;
    changes.push_back(control.change);
  }
  return changes;
}

Case side_by_side(const std::vector<std::string>& one, const std::vector<std::string>& other, const char* outcome) {
  const Case source =
      threads_case(listed({agent("q", "queue", kernel_of(one)), agent("p", "queue", kernel_of(other))}), outcome);
  EXPECT_EQ(derived_on(source, Api::cuda), Contract::forbidden);
  return source;
}

// The first kernel stores to y, and the second has these steps and then loads it.
Case chain_with(const std::string& steps) {
  return threads_case(
      agent("q", "queue", listed({kernel_of({store("y", 1, "relaxed")}), kernel_of({steps, load("y", "got")})})),
      "q.got == 0");
}

TEST(Loops, AreCountedOnlyIfNothingThatIsReadDecidesTheirEnd) {
  using enum Loop::Kind;
  EXPECT_THAT(kinds_of_loops({twice(load("x", "r"))}), ElementsAre(counted));
  EXPECT_THAT(kinds_of_loops({loop_until("r == 1", {load("x", "r")})}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({load("x", "i"), loop_until("i == 2", {counting("i")})}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({zeroing("i"), loop_until("i == 0", {counting("i")})}), ElementsAre(wait));
  const std::string counts_if_set = op("if", fmt::format("'when': 'r == 1', 'steps': [{}]", counting("i")));
  EXPECT_THAT(kinds_of_loops({zeroing("i"), loop_until("i == 1", {load("x", "r"), counts_if_set})}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({loop_until("r == 1", {twice(load("x", "r"))})}), ElementsAre(wait, counted));
  // The inner one counts only the first time.
  EXPECT_THAT(
      kinds_of_loops({zeroing("i"), loop_until("i == 7", {loop_until("i == 2", {counting("i")}), load("x", "i")})}),
      ElementsAre(wait, wait));
}

TEST(Loops, AreRetriesOnlyIfTheyEndWhenACasFindsWhatWasJustLoaded) {
  using enum Loop::Kind;
  EXPECT_THAT(kinds_of_loops({increment_by_cas()}), ElementsAre(retry));
  EXPECT_THAT(kinds_of_loops({increment_by_cas("plain")}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({increment_by_cas("relaxed", "old != seen")}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({increment_by_cas("relaxed", "old == next")}), ElementsAre(wait));
  EXPECT_THAT(kinds_of_loops({increment_by_cas("relaxed", "old == 5")}), ElementsAre(wait));
}

TEST(KernelControls, AQueueIsSplitAndWidenedUnlessAKernelWaits) {
  for (const std::string& ending : {twice(increment), increment_by_cas()}) {
    const Case source = chain_with(ending);
    EXPECT_THAT(changes_for(source), Contains("move q.steps[1] and the steps after it to a queue of their own"));
    EXPECT_THAT(widenings_of(lower(source, Api::cuda), true), Not(IsEmpty()));
  }
  const std::string spin = loop_until("r == 0", {load("x", "r")});
  for (const std::string& waiting : {spin, twice(spin), twice(await("y", 1))}) {
    const Case source = chain_with(waiting);
    EXPECT_THAT(changes_for(source), Each(Not(StartsWith("move"))));
    EXPECT_THAT(widenings_of(lower(source, Api::cuda), true), IsEmpty());
  }
}

TEST(KernelControls, ThereAreNoneIfALateStoreCouldKeepALoopPolling) {
  const auto after_a_store_of = [](int first) {
    const std::string early = kernel_of({store("x", first, "relaxed"), store("y", 1, "relaxed")});
    const std::string late =
        kernel_of({store("x", 1, "relaxed"), loop_until("r == 1", {load("x", "r")}), load("y", "got")});
    return changes_for(threads_case(listed({agent("q", "queue", listed({early, op("record", "'event': 'e'")})),
                                            agent("p", "queue", listed({op("wait", "'event': 'e'"), late}))}),
                                    "p.got == 0"));
  };
  EXPECT_THAT(after_a_store_of(1), Contains("remove the wait at p.steps[0]"));
  EXPECT_THAT(after_a_store_of(2), IsEmpty());
}

TEST(KernelControls, AnRmwOfEachKindThatCanBeComputedIsSplit) {
  const char* split = "make the rmw at q.steps[0].steps[0] a load and a store";
  EXPECT_THAT(changes_for(side_by_side({increment}, {increment}, "x != 2")), Contains(split));
  for (const char* kind : {"'kind': 'exchange'", "'kind': 'or'", "'kind': 'cas', 'expected': 0"}) {
    const std::string take = op("rmw", fmt::format("'at': 'x', 'into': 'found', {}", kind));
    EXPECT_THAT(changes_for(side_by_side({take}, {take}, "q.found == 0 && p.found == 0")), Contains(split)) << kind;
  }
}

// Otherwise it would hit with no race, and show nothing.
TEST(KernelControls, ASplitRmwLeavesWhatTheRmwWouldIfNobodyComesBetween) {
  const std::string both = kernel_of({twice(increment), increment_by_cas()});
  const Case source = threads_case(agent("q", "queue", listed({both, kernel_of({increment})})), "x != 4");
  ASSERT_EQ(derived_on(source, Api::cuda), Contract::forbidden);
  EXPECT_THAT(changes_for(source), Each(Not(StartsWith("make the rmw"))));
}

TEST(KernelControls, ARetryLosesItsLoopWithItsCasAndKeepsItsCellCoherent) {
  const Case source = side_by_side({increment_by_cas()}, {twice(increment)}, "x != 3");
  EXPECT_THAT(changes_for(source), ElementsAre("make the rmw at q.steps[0].steps[0].steps[2] a load and a store",
                                               "make the rmw at p.steps[0].steps[1].steps[0] a load and a store"));
  const Case control = derive_controls(source, lower(source, Api::cuda), built_in_rulebook(Api::cuda)).at(0).source;
  EXPECT_THAT(loops_in(control.agents[0].steps[0].steps), IsEmpty());
}

TEST(KernelControls, AnAccessBecomesPlainOrLosesScope) {
  const Case source =
      side_by_side({store("x", 1, "relaxed")}, {load("x", "a"), load("x", "b")}, "p.a == 1 && p.b == 0");
  EXPECT_THAT(changes_for(source), testing::IsSupersetOf({R"(set "order": "plain" on q.steps[0].steps[0])",
                                                          R"(set "scope": "block" on q.steps[0].steps[0])"}));
}

TEST(KernelControls, NoRmwIsSplitWhereTheOutcomeAlsoTakesAnOrder) {
  const Case ordered = side_by_side({store("y", 1, "relaxed"), op("rmw", "'at': 'x', 'order': 'release'")},
                                    {op("rmw", "'at': 'x', 'order': 'acquire', 'into': 'old'"), load("y", "r")},
                                    "x != 2 || (p.old == 1 && p.r == 0)");
  EXPECT_THAT(changes_for(ordered), testing::AllOf(Not(IsEmpty()), Each(Not(StartsWith("make the rmw")))));
}

// Two that drew one ticket could leave a third waiting for a turn that has passed.
TEST(KernelControls, TheCellThatTicketsAreDrawnFromIsLeftAlone) {
  const std::string in_turn =
      listed({op("rmw", "'at': 'y', 'into': 'ticket'"), loop_until("turn == ticket", {load("z", "turn", "acquire")}),
              load("x", "n", "plain"), counting("n"), op("store", "'to': 'x', 'value': 'n', 'order': 'plain'"),
              op("rmw", "'at': 'z', 'order': 'release'")});
  const Case threads = threads_case(listed({agent("a", "thread", in_turn), agent("b", "thread", in_turn)}), "x != 2");
  for (const Case& source : {threads, side_by_side({in_turn}, {in_turn}, "x != 2")}) {
    EXPECT_THAT(changes_for(source), testing::AllOf(Not(IsEmpty()), Each(HasSubstr(R"("order": "relaxed")"))));
  }
}

}  // namespace
}  // namespace fenceline::sketches
