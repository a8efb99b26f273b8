// Mbarriers with several phases: what a wait hands over, and which tests are refused.
#include <gmock/gmock.h>

#include "tests/oracle/steps.hpp"

namespace fenceline::mbarrier_phases {
namespace {

using namespace sketches;
using Steps = std::vector<std::string>;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* memory =
    "'tile': {'kind': 'shared', 'bytes': 32}, 'other': {'kind': 'shared', 'bytes': 32},"
    "'out': {'kind': 'device', 'bytes': 32}, 'source': {'kind': 'device', 'bytes': 32, 'init': 'fresh'},"
    "'next': {'kind': 'device', 'bytes': 32, 'init': 'fresh'}, 'flag': {'kind': 'device'},"
    "'full': {'kind': 'mbarrier'}, 'empty': {'kind': 'mbarrier'}, 'turn': {'kind': 'mbarrier'}";
constexpr const char* own_block = "'cluster': 0, 'block': 0";
constexpr const char* next_block = "'cluster': 0, 'block': 1";

constexpr const char* barrier = "{'op': 'control_barrier'}";
constexpr const char* proxy_fence = "{'op': 'proxy_fence', 'proxy': 'async'}";
constexpr const char* relaxed = ", 'order': 'relaxed'";
constexpr const char* wide = ", 'scope': 'cluster'";
constexpr const char* bulk = ", 'async': 'bulk'";

std::string arrive(const char* at, int phase, const char* more = "") {
  return op("mbarrier_arrive", fmt::format("'at': '{}', 'phase': {}{}", at, phase, more));
}
std::string wait(const char* at, int phase, const char* more = "") {
  return op("mbarrier_wait", fmt::format("'at': '{}', 'phase': {}{}", at, phase, more));
}
std::string fetch(const char* from, const char* to, const char* tag, const char* kind = "bulk") {
  return op("copy", fmt::format("'from': '{}', 'to': '{}', 'async': '{}', 'tag': '{}'", from, to, kind, tag));
}
std::string maybe(const std::string& step) {
  return load("flag", "r") + ", " + op("if", fmt::format("'when': 'r == 0', 'steps': [{}]", step));
}

// They are named a, b and so on, and all but the first are in one block.
std::string threads(const std::vector<Steps>& steps, const char* place_of_a) {
  Steps agents;
  for (const Steps& own : steps) {
    const std::string name(1, static_cast<char>('a' + agents.size()));
    agents.push_back(thread(name, agents.empty() ? place_of_a : own_block, own));
  }
  return fmt::format("{}", fmt::join(agents, ", "));
}
Case case_with(const std::vector<Steps>& steps, const char* place_of_a = own_block) {
  return case_of(memory, threads(steps, place_of_a));
}
char on_cuda(const std::vector<Steps>& steps, const char* place_of_a = own_block) {
  return answers(case_with(steps, place_of_a)).front();
}
std::string error(const std::vector<Steps>& steps, const char* place_of_a = own_block) {
  return error_in(memory, threads(steps, place_of_a), exists("flag == 1"));
}
// For a valid test, `error` gives its JSON.
auto is_valid() { return StartsWith("{"); }

Case ring(const Steps& consumer) {
  return case_with({{fetch("source", "tile", "first"), arrive("full", 0, bulk), wait("empty", 0),
                     fetch("next", "tile", "second"), arrive("full", 1, bulk)},
                    consumer});
}

TEST(MbarrierPhases, ARingsSlotIsReleasedAfterItsReadsAndAProxyFence) {
  const auto with = [](const std::string& one, const std::string& two, const std::string& three) {
    return answers(ring({wait("full", 0), one, two, three, wait("full", 1), check("tile", "second")}));
  };
  const std::string read = check("tile", "first");
  EXPECT_EQ(with(read, proxy_fence, arrive("empty", 0)), "F----");
  EXPECT_EQ(with(read, "[]", arrive("empty", 0)), "A----");
  EXPECT_EQ(with(arrive("empty", 0), read, proxy_fence), "A----");
  EXPECT_EQ(with(read, proxy_fence, arrive("empty", 0, relaxed)), "A----");
}

TEST(MbarrierPhases, AnotherBlockConsumesThreeLaps) {
  const auto with = [](const char* scope_of_second_release) {
    Steps consumer;
    Steps producer;
    for (int lap = 0; lap < 3; ++lap) {
      const std::string tag = fmt::format("t{}", lap);
      if (lap > 0) producer.push_back(wait("empty", lap - 1, wide));
      producer.insert(producer.end(), {write("tile", tag.c_str()), arrive("full", lap, wide)});
      consumer.insert(consumer.end(), {wait("full", lap, wide), check("tile", tag.c_str()),
                                       arrive("empty", lap, lap == 1 ? scope_of_second_release : wide)});
    }
    return on_cuda({consumer, producer}, next_block);
  };
  EXPECT_EQ(with(wide), 'F');
  EXPECT_EQ(with(""), 'A');
}

TEST(MbarrierPhases, AWaitGainsNothingFromALaterPhase) {
  EXPECT_EQ(answers(ring({wait("full", 0), arrive("empty", 0), check("tile", "second")})).front(), 'A');
  const Steps producer{arrive("full", 0), wait("empty", 0), write("out", "t"), arrive("full", 1)};
  EXPECT_EQ(on_cuda({producer, {wait("full", 0), arrive("empty", 0), check("out", "t")}}), 'A');
  EXPECT_EQ(on_cuda({producer, {wait("full", 0), arrive("empty", 0), wait("full", 1), check("out", "t")}}), 'F');
  EXPECT_EQ(on_cuda({producer, {wait("full", 0), arrive("empty", 0), wait("full", 1, relaxed), check("out", "t")}}),
            'A');
}

TEST(MbarrierPhases, WhatAnEarlierPhaseHandsOverIsDisputed) {
  const auto with = [](const Steps& producer, const char* at, const char* first_wait) {
    return on_cuda({producer, {wait("full", 0, first_wait), arrive("full", 1), wait("full", 1), check(at, "t")}});
  };
  const Steps writer{write("out", "t"), arrive("full", 0)};
  const Steps copier{fetch("source", "tile", "t"), arrive("full", 0, bulk)};
  EXPECT_EQ(with(writer, "out", ""), 'F');
  EXPECT_EQ(with(writer, "out", relaxed), 'U');
  EXPECT_EQ(with(copier, "tile", ""), 'F');
  EXPECT_EQ(with(copier, "tile", relaxed), 'U');
}

TEST(MbarrierPhases, ABulkCopyBelongsToOnePhaseButAnArrivalTracksEveryEarlierCpAsync) {
  const auto with = [](const char* kind) {
    const std::string tracks = fmt::format(", 'async': '{}'", kind);
    return on_cuda(
        {{fetch("source", "tile", "t", kind), arrive("full", 0, tracks.c_str()), wait("full", 0, relaxed),
          fetch("next", "other", "u", kind), arrive("full", 1, tracks.c_str()), wait("full", 1), check("tile", "t")}});
  };
  EXPECT_EQ(with("bulk"), 'U');
  EXPECT_EQ(with("non_bulk"), 'F');
}

TEST(MbarrierPhases, ANarrowArrivalHidesAnotherBlocksOnlyIfItMayComeBeforeTheWait) {
  const Steps remote{write("out", "t"), arrive("full", 0, wide)};
  EXPECT_EQ(on_cuda({remote, {wait("full", 0, wide), check("out", "t"), arrive("full", 1)}}, next_block), 'F');
  // The third thread's arrival does not end phase 1, so the second's wait may read what it left.
  const auto with = [&](const char* scope) {
    return on_cuda({remote,
                    {arrive("full", 0, wide), wait("full", 0, wide), check("out", "t"), arrive("full", 1)},
                    {wait("full", 0, relaxed), arrive("full", 1, scope)}},
                   next_block);
  };
  EXPECT_EQ(with(wide), 'F');
  EXPECT_EQ(with(""), 'A');
}

TEST(MbarrierPhases, AreWrittenBackAndDescribed) {
  const Case source = ring({wait("full", 0), arrive("empty", 0), wait("full", 1), check("tile", "second")});
  const std::string text = to_test_json(source);
  EXPECT_EQ(parse_test(text, "t.json").cases.at(0).litmus().agents, source.agents);
  EXPECT_THAT(text, AllOf(HasSubstr(R"("phase":1)"), Not(HasSubstr(R"("phase":0)"))));
  const std::vector<std::string> lines = describe_lowering(lower(source, Api::cuda));
  EXPECT_THAT(lines, Contains(HasSubstr("completing on full, phase 1")));
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr("try_wait"), HasSubstr("full"), HasSubstr("phase 0"))));
  EXPECT_THAT(lines, Not(Contains(AllOf(HasSubstr("empty"), HasSubstr("phase")))));
}

TEST(MbarrierPhaseErrors, EveryPhaseHasTheSameNumberOfArrivals) {
  EXPECT_THAT(error({{arrive("full", 0), wait("full", 1)}}), HasSubstr(R"(no thread arrives in phase 1 of "full")"));
  EXPECT_THAT(error({{arrive("full", 0), arrive("full", 2)}}), HasSubstr("no thread arrives in phase 1"));
  EXPECT_THAT(error({{arrive("full", 1)}}), HasSubstr("no thread arrives in phase 0"));
  EXPECT_THAT(error({{arrive("full", 0), wait("full", 0), arrive("full", 1)}, {arrive("full", 0)}}),
              AllOf(HasSubstr("is 2 in phase 0, but 1 in phase 1"), HasSubstr("a.steps[2]")));
  EXPECT_THAT(error({{arrive("full", 256)}}), AllOf(Not(is_valid()), HasSubstr("255")));
}

TEST(MbarrierPhaseErrors, AnArrivalFollowsAWaitForThePhaseBefore) {
  const auto is_early = HasSubstr(R"(arrival of phase 1 of "full" may come before a wait for phase 0 has succeeded)");
  const auto with = [](const std::string& of_producer, const std::string& of_consumer) {
    return error({{arrive("full", 0), of_producer, arrive("full", 1)}, {wait("full", 0), of_consumer}});
  };
  EXPECT_THAT(with(wait("empty", 0), arrive("empty", 0)), is_valid());
  EXPECT_THAT(with(wait("empty", 0, relaxed), arrive("empty", 0, relaxed)), is_valid());
  EXPECT_THAT(with("[]", "[]"), AllOf(is_early, HasSubstr("a.steps[")));
  EXPECT_THAT(with(maybe(wait("empty", 0)), arrive("empty", 0)), is_early);
  EXPECT_THAT(with(barrier, barrier), is_early);
  EXPECT_THAT(with(await("flag", 1), store("flag", 1)), is_early);
  EXPECT_THAT(error({{arrive("full", 0), arrive("full", 1)}}), is_early);
  EXPECT_THAT(error({{arrive("full", 0), maybe(wait("full", 0)), arrive("full", 1)}}), is_early);
}

TEST(MbarrierPhaseErrors, SoDoesABulkCopy) {
  EXPECT_THAT(error({{arrive("full", 0), fetch("source", "tile", "t"), wait("full", 0), arrive("full", 1, bulk)}}),
              AllOf(HasSubstr("this copy of phase 1"), HasSubstr("a.steps[1]")));
}

TEST(MbarrierPhaseErrors, AWaitIsSynchronizedWithTheEndOfThePhaseBefore) {
  const auto is_early = HasSubstr(R"(wait for phase 1 of "full" may start before phase 0 has ended)");
  // Two consumers take turns.
  const auto with = [](const std::string& of_first, const std::string& of_second) {
    return error({{arrive("full", 0), wait("full", 0), arrive("full", 1), of_first}, {of_second, wait("full", 1)}});
  };
  EXPECT_THAT(with(arrive("turn", 0), wait("turn", 0)), is_valid());
  EXPECT_THAT(with("[]", "[]"), is_early);
  EXPECT_THAT(with(arrive("turn", 0, relaxed), wait("turn", 0)), is_early);
  EXPECT_THAT(with(arrive("turn", 0), wait("turn", 0, relaxed)), is_early);
  EXPECT_THAT(with(barrier, barrier), is_early);
  // A thread's own arrival in the phase shows that the one before has ended.
  EXPECT_THAT(error({{arrive("full", 0), wait("full", 0), arrive("turn", 0, relaxed)},
                     {wait("turn", 0, relaxed), arrive("full", 1), wait("full", 1)}}),
              is_valid());
}

TEST(MbarrierPhaseErrors, ThatSynchronizationNeedsTheScopeOfEachBlockOnTheWay) {
  const auto with = [](const char* scope) {
    return error({{wait("empty", 0, wide), arrive("turn", 0, scope)},
                  {arrive("full", 0), wait("full", 0), arrive("empty", 0, wide), arrive("full", 1)},
                  {wait("turn", 0, wide), wait("full", 1)}},
                 next_block);
  };
  EXPECT_THAT(with(wide), is_valid());
  EXPECT_THAT(with(""), HasSubstr("may start before phase 0 has ended"));
}

TEST(MbarrierPhaseErrors, TheNextPhaseDoesNotEndBeforeAWaitHasSucceeded) {
  const auto is_late = HasSubstr(R"(phase 1 of "full" may end before this wait for phase 0 has succeeded)");
  const auto with = [](const std::string& of_producer, const std::string& of_consumer) {
    return error(
        {{arrive("full", 0), wait("full", 0), of_producer, arrive("full", 1)}, {wait("full", 0), of_consumer}});
  };
  constexpr const char* only_arrives = "{'op': 'control_barrier', 'wait': false}";
  constexpr const char* any_one = "{'op': 'control_barrier', 'quorum': 1}";
  EXPECT_THAT(with(barrier, barrier), is_valid());
  EXPECT_THAT(with(barrier, only_arrives), is_valid());
  EXPECT_THAT(with("[]", "[]"), AllOf(is_late, HasSubstr("b.steps[0]")));
  EXPECT_THAT(with(only_arrives, barrier), is_late);
  EXPECT_THAT(with(any_one, any_one), is_late);
  EXPECT_THAT(with(barrier, "{'op': 'control_barrier', 'id': 1}"), is_late);
  EXPECT_THAT(with(maybe(barrier), barrier), is_late);
  EXPECT_THAT(error({{arrive("full", 0), wait("full", 0), arrive("full", 1)}, {maybe(wait("full", 0))}}), is_late);
}

TEST(MbarrierPhaseErrors, ThreadsDoNotWaitForEachOther) {
  EXPECT_THAT(error({{arrive("full", 0), wait("empty", 0), arrive("full", 1)},
                     {wait("full", 0), wait("full", 1), arrive("empty", 0)}}),
              AllOf(HasSubstr("this mbarrier_wait never ends"), HasSubstr("a.steps[1]")));
}

}  // namespace
}  // namespace fenceline::mbarrier_phases
