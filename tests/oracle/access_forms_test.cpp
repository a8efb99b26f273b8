// Volatile accesses, cache hints, narrow cells, shared lines and vectors.
#include <gmock/gmock.h>

#include "tests/oracle/steps.hpp"

namespace fenceline::access_forms {
namespace {

using namespace sketches;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr const char* apart = "'data': {'kind': 'device'}, 'flag': {'kind': 'device'}";
constexpr const char* adjacent = "'data': {'kind': 'device'}, 'flag': {'kind': 'device', 'follows': 'data'}";
constexpr const char* stale = "'exists': 'b.f == 1 && b.d == 0',";

// Fenced message passing, whose flag is accessed with these keys.
Case with_flag(const char* of_store, const char* of_load, const char* memory = apart) {
  return case_of(
      memory,
      thread("a", "",
             {store("data", 1, "plain"), fence("release"), op("store", fmt::format("'to': 'flag', {}", of_store))}) +
          ", " +
          thread("b", "",
                 {op("load", fmt::format("'at': 'flag', 'into': 'f', {}", of_load)), fence("acquire"),
                  load("data", "d", "plain")}),
      stale);
}

Case vectors(const char* of_store, const char* of_load) {
  return case_of(
      adjacent,
      thread("a", "", {op("store", fmt::format("'to': ['data', 'flag'], {}", of_store))}) + ", " +
          thread("b", "", {op("load", fmt::format("'at': ['data', 'flag'], 'into': ['d', 'f'], {}", of_load))}),
      stale);
}

TEST(AccessForms, OnlyPtxMakesAVolatileAccessAtomic) {
  const Case source = with_flag("'volatile': true", "'volatile': true");
  EXPECT_EQ(answers(source), "FUUAA");
  EXPECT_THAT(said(source, Api::cuda, Reason::Kind::rule), Contains("volatile_access"));
  EXPECT_THAT(said(source, Api::cpu, Reason::Kind::gap), Contains(HasSubstr("is volatile")));
}

TEST(AccessForms, ACacheHintPromisesNothing) {
  const Case hinted =
      with_flag("'order': 'plain', 'cuda': {'cache': 'wt'}", "'order': 'plain', 'cuda': {'cache': 'cv'}");
  EXPECT_EQ(answers(hinted), "AAAAA");
  EXPECT_THAT(said(hinted, Api::cuda, Reason::Kind::gap), Contains(HasSubstr("whatever its cache hint")));
  EXPECT_EQ(answers(with_flag("'order': 'plain', 'non_temporal': true", "'order': 'relaxed'")), "AAA--");
}

TEST(AccessForms, AnEditThatChangesTheOrderDropsTheForm) {
  Case source = with_flag("'volatile': true", "'order': 'plain', 'cuda': {'cache': 'cg'}");
  source.agents[0].steps[2].order = Order::release;
  source.agents[1].steps[0].order = Order::acquire;
  EXPECT_EQ(answers(source), "FFFFF");
  EXPECT_THAT(to_test_json(source), Not(testing::AnyOf(HasSubstr("volatile"), HasSubstr("cache"))));
}

TEST(AccessForms, AThreadsNonCoherentLoadIsOutsideTheModel) {
  const auto checking = [](const char* is_non_coherent) {
    return answers(case_of(
        "'data': {'kind': 'device', 'bytes': 16}, 'flag': {'kind': 'device'}",
        thread("a", "", {write("data", "t"), store("flag", 1)}) + ", " +
            thread("b", "",
                   {await("flag", 1),
                    op("check", fmt::format("'at': 'data', 'cuda': {{'non_coherent_load': {}}}", is_non_coherent))})));
  };
  EXPECT_EQ(checking("false"), "FFFFF");
  EXPECT_EQ(checking("true"), "AFFFF");
}

TEST(AccessForms, TheElementsOfAVectorAreInNoOrder) {
  EXPECT_EQ(answers(vectors("'volatile': true", "'volatile': true")), "AAA--");
  const Case ordered = vectors("'order': 'release'", "'order': 'acquire'");
  EXPECT_EQ(answers(ordered), "A----");
  EXPECT_THAT(said(ordered, Api::cuda, Reason::Kind::gap), Contains(HasSubstr("a.steps[0] is a vector")));
}

TEST(AccessForms, EachElementOfAVectorReleasesAndAcquiresWhatIsAroundIt) {
  for (const char* element : {"b.d == 1", "b.f == 1"}) {
    const Case source = case_of(
        fmt::format("{}, 'x': {{'kind': 'device'}}", adjacent),
        thread("a", "", {store("x", 1, "plain"), op("store", "'to': ['data', 'flag'], 'order': 'release'")}) + ", " +
            thread("b", "",
                   {op("load", "'at': ['data', 'flag'], 'into': ['d', 'f'], 'order': 'acquire'"), load("x", "r")}),
        exists(fmt::format("{} && b.r == 0", element).c_str()));
    EXPECT_EQ(answers(source), "F----") << element;
  }
}

TEST(AccessForms, NarrowCellsAndSharedLinesAreJudgedAsAnyOthers) {
  constexpr const char* bytes =
      "'data': {'kind': 'device', 'width': 8}, 'flag': {'kind': 'device', 'width': 16, 'follows': 'data'}";
  EXPECT_EQ(answers(with_flag("'order': 'relaxed'", "'order': 'relaxed'", bytes)), "FFF-F");
  EXPECT_EQ(answers(with_flag("'order': 'plain'", "'order': 'plain'", adjacent)), "AAAAA");
  const Plan plan = lower(with_flag("'order': 'relaxed'", "'order': 'relaxed'", bytes), Api::cuda);
  EXPECT_EQ(plan.memory[1].line.value_or(PlaceInLine{}).offset, 2U);
}

TEST(AccessForms, AreWrittenBackAsTheyWereRead) {
  for (const Case& source : {vectors("'value': [1, 1], 'volatile': true", "'order': 'plain', 'non_temporal': true"),
                             with_flag("'order': 'plain', 'cuda': {'cache': 'cg'}", "'volatile': true")}) {
    EXPECT_EQ(parse_test(to_test_json(source), "t.json").cases.at(0).litmus().agents, source.agents);
    EXPECT_EQ(parse_test(to_test_json(source), "t.json").cases.at(0).litmus().memory, source.memory);
  }
}

TEST(AccessForms, WhatNoInstructionDoesIsAnError) {
  const auto error = [](const char* memory, const std::string& step) {
    return error_in(memory, thread("a", "", {step}));
  };
  EXPECT_THAT(error(apart, op("store", "'to': 'flag', 'volatile': true, 'order': 'release'")),
              HasSubstr("has no \"order\""));
  EXPECT_THAT(error(apart, op("store", "'to': 'flag', 'cuda': {'cache': 'cg'}")), HasSubstr("ordinary plain access"));
  EXPECT_THAT(error(apart, op("store", "'to': 'flag', 'order': 'plain', 'cuda': {'cache': 'cv'}")),
              HasSubstr("cannot have the cache operator"));
  EXPECT_THAT(error(apart, op("store", "'to': ['data', 'flag']")), HasSubstr("does not lie just after"));
  EXPECT_THAT(error(adjacent, op("store", "'to': ['flag', 'data']")), HasSubstr("does not lie just after"));
  EXPECT_THAT(error(adjacent, op("store", "'to': ['data', 'flag'], 'value': [1]")), HasSubstr("has 2 cells"));
  EXPECT_THAT(error(adjacent, op("load", "'at': ['data', 'flag'], 'into': ['r', 'r']")), HasSubstr("one register"));
  EXPECT_THAT(error("'p': {'kind': 'device', 'bytes': 4}, 'x': {'kind': 'device', 'follows': 'p'}, 'y': {'kind': "
                    "'device', 'follows': 'x'}",
                    op("store", "'to': ['x', 'y']")),
              HasSubstr("start at byte 4"));
  EXPECT_THAT(error("'x': {'kind': 'device', 'width': 128}", store("x", 1)), HasSubstr("\"follows\""));
  EXPECT_THAT(error("'x': {'kind': 'device', 'width': 8}", store("x", 256)), HasSubstr("does not fit in 8 bits"));
  EXPECT_THAT(error("'x': {'kind': 'device', 'width': 8}", op("rmw", "'at': 'x'")), HasSubstr("rmw of 8 bits"));
  EXPECT_THAT(error("'p': {'kind': 'device', 'bytes': 128}, 'x': {'kind': 'device', 'follows': 'p'}", store("x", 1)),
              HasSubstr("end at byte 132"));
  EXPECT_THAT(error_in("'p': {'kind': 'device', 'bytes': 64}, 'x': {'kind': 'device', 'follows': 'p'}",
                       agent("q", "queue", op("alloc", "'at': 'p'") + ", " + op("free", "'at': 'p'"))),
              HasSubstr("shares its line"));
}

}  // namespace
}  // namespace fenceline::access_forms
