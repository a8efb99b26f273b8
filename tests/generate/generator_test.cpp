#include "generate/generator.hpp"

#include <gmock/gmock.h>

#include "apis/apis.hpp"
#include "apis/cuda/dialect.hpp"
#include "edits/controls.hpp"
#include "edits/minimal_form.hpp"
#include "generate/call_forms.hpp"
#include "generate/canonical.hpp"
#include "kernels/emitter.hpp"
#include "litmus/ir/step_order.hpp"
#include "litmus/lowering/widening.hpp"
#include "oracle/judgement.hpp"
#include "tests/generate/generated.hpp"
#include "tests/oracle/steps.hpp"
#include "tests/support/schema.hpp"

namespace fenceline {
namespace {

using sketches::agent;
using sketches::case_of;
using testing::IsEmpty;
using testing::IsSupersetOf;

class Generated : public testing::TestWithParam<Api> {};

TEST_P(Generated, TestsReadBackAreForbiddenAndNeedEverySynchronisingStep) {
  const Rulebook& rules = built_in_rulebook(GetParam());
  std::set<std::string> texts;
  std::vector<GeneratedTest> tests = generated(GetParam(), 30, {.seed = 1, .in_kernel_percent = 0});
  std::ranges::move(generated(GetParam(), 60, only_in_kernel()), std::back_inserter(tests));
  for (const GeneratedTest& test : tests) {
    const std::string json = generated_test_json(test.source, "A test.");
    SCOPED_TRACE(json);
    EXPECT_THAT(schema_errors(TEST_SCHEMA, json), IsEmpty());
    const Case source = parse_test(json, "t.json").cases.at(0).litmus();
    const Plan plan = lower(source, GetParam());
    EXPECT_EQ(judge_case(source, plan, rules).contract, Contract::forbidden);
    EXPECT_FALSE(may_wait_for_ever(plan));
    EXPECT_THAT(plan.why_only_judged, IsEmpty());
    for (const Case& weaker : weaker_forms(source, *plan.api))
      EXPECT_FALSE(is_safe_and_forbidden(weaker, *plan.api, rules)) << to_test_json(weaker);
    for (const Control& control : derive_controls(source, plan, rules)) {
      const Case read_back = parse_test(to_test_json(control.source), control.change).cases.at(0).litmus();
      EXPECT_FALSE(may_wait_for_ever(lower(read_back, GetParam()))) << control.change;
    }
    EXPECT_TRUE(texts.insert(canonical_text(source)).second);
  }
}

INSTANTIATE_TEST_SUITE_P(, Generated, testing::ValuesIn(all_of<Api>()),
                         [](const auto& api) { return std::string(name_of(api.param)); });

TEST(Generator, OtherFormsOfAGraphThatIsUpdatedReadBack) {
  using sketches::op;
  const Case source = Sketch{.q = steps(op("fill", "'to': 'mid', 'value': 1, 'update': {'value': 2}"),
                                        kernel(op("check", "'at': 'mid'"))),
                             .q_keys = as_graph,
                             .keys = "'reuse': ['kernels'],"}
                          .parsed();
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Case varied = vary_call_forms(source, descriptor_of(Api::cuda), built_in_rulebook(Api::cuda), random);
    EXPECT_NO_THROW(parse_test(to_test_json(varied), "t.json")) << seed;
  }
}

TEST(Generator, CoversTheLanguageInAFewHundredTests) {
  std::map<std::string, std::set<std::string>> seen;
  for (const GeneratedTest& test : generated(Api::cuda, 300)) {
    for (const auto& [dimension, value] : test.features) seen[dimension].insert(value);
  }
  EXPECT_THAT(seen["operation"],
              IsSupersetOf({"kernel", "upload", "download", "device_copy", "host_copy", "fill", "callback",
                            "write_value", "wait_value", "batch", "record", "wait", "alloc", "free"}));
  EXPECT_THAT(seen["link"],
              IsSupersetOf({"queue", "event", "value", "graph_edge", "null_stream", "host_wait", "submit"}));
  EXPECT_THAT(seen["memory"], IsSupersetOf({"upload pageable", "kernel managed", "download registered"}));
  EXPECT_THAT(seen["succession"], testing::Contains("wait wait eager"));
  EXPECT_THAT(seen["call_form"],
              IsSupersetOf({"priority", "second_launch", "timing_event", "odd_bytes", "source_offset", "pitched",
                            "narrow_fill", "child_graph", "conditional_node", "disabled_node", "ordered_hosts"}));
  EXPECT_GT(seen["combination"].size(), 300);
  EXPECT_GT(seen["thread"].size(), 40);
}

// Without a barrier, no two commands of a Vulkan queue are ordered, so its programs are the likeliest to race.
TEST(Generator, ProgramsOfVulkanQueuesHaveMasksAndNoRace) {
  std::set<Feature> seen;
  for (const GeneratedTest& test : generated(Api::vulkan, 60, {.seed = 1, .threads_percent = 0})) {
    seen.insert(test.features.begin(), test.features.end());
    const Judgement judgement =
        judge_case(test.source, lower(test.source, Api::vulkan), built_in_rulebook(Api::vulkan));
    EXPECT_EQ(std::ranges::count(judgement.reasons, Reason::Kind::race, &Reason::kind), 0) << to_test_json(test.source);
  }
  EXPECT_THAT(seen, IsSupersetOf({Feature("call_form", "barrier_masks"), Feature("call_form", "buffer_barrier"),
                                  Feature("call_form", "vk_event")}));
}

// Each takes a GPU's compiler longer than several programs take to run.
TEST(Generator, ProgramsOfQueuesShareTheirKernels) {
  std::set<std::string> kernels;
  std::size_t launches = 0;
  for (const GeneratedTest& test : generated(Api::cuda, 200, {.threads_percent = 0})) {
    const Plan plan = lower(test.source, Api::cuda);
    for (const Widening& widening : widenings_of(plan, true)) {
      for (const KernelSource& source : emit_kernels(widen(plan, widening).plan, cuda_dialect(), Naming::shareable)) {
        kernels.insert(source.text);
        ++launches;
      }
    }
  }
  EXPECT_LT(kernels.size(), launches / 10);
}

TEST(Generator, ASeedFixesTheTests) {
  const auto names = [](const GeneratorOptions& options) {
    std::set<std::string> all;
    for (const GeneratedTest& test : generated(Api::cpu, 5, options)) all.insert(test.source.name);
    return all;
  };
  EXPECT_EQ(names({.seed = 7}), names({.seed = 7}));
  EXPECT_NE(names({.seed = 7}), names({.seed = 8}));
}

TEST(Generator, TwoWithOneSteeringShareNoTest) {
  Steering steering;
  std::set<std::string> names;
  for (int nth = 0; nth < 2; ++nth) {
    Generator generator(built_in_rulebook(Api::cpu), {.seed = 7}, steering);
    for (int count = 0; count < 5; ++count) names.insert(generator.next().value().source.name);
  }
  EXPECT_EQ(names.size(), 10);
}

TEST(Generator, GivesOnlyTheWantedValues) {
  const GeneratorOptions options{.threads_percent = 0, .wanted = {{"link", {"value"}}, {"memory", {"managed"}}}};
  for (const GeneratedTest& test : generated(Api::cuda, 5, options)) {
    EXPECT_THAT(to_test_json(test.source),
                testing::AllOf(testing::HasSubstr("wait_value"), testing::HasSubstr("managed")));
  }
}

TEST(Generator, SteersAwayFromWhatItIsToldToAvoid) {
  const Feature callback{"operation", "callback"};
  const auto with_callbacks = [&](bool avoids) {
    Steering steering;
    Generator generator(built_in_rulebook(Api::cuda), {.threads_percent = 0}, steering);
    int count = 0;
    for (int nth = 0; nth < 100; ++nth) {
      const std::set<Feature> features = generator.next().value().features;
      if (!features.contains(callback)) continue;
      ++count;
      if (avoids) steering.avoid(features);
    }
    return count;
  };
  EXPECT_LT(2 * with_callbacks(true), with_callbacks(false));
}

TEST(Canonical, TextIgnoresNamesAndTheOrderOfThreadsButNotValuesOrOrders) {
  using sketches::exists, sketches::load, sketches::store;
  const auto text = [](const std::string& agents, const char* outcome) {
    return canonical_text(case_of("'x': {'kind': 'device'}, 'y': {'kind': 'device'}", agents, exists(outcome)));
  };
  const auto writer = [](const char* name, const char* data, const char* flag, const char* order) {
    return agent(name, "thread", steps(store(data, 1, "relaxed"), store(flag, 1, order)));
  };
  const std::string reader = agent("r", "thread", steps(load("y", "a"), load("x", "b")));
  const std::string original = text(steps(writer("w", "x", "y", "release"), reader), "r.a == 1 && r.b == 0");
  EXPECT_EQ(original,
            text(steps(agent("p", "thread", steps(load("x", "m"), load("y", "n"))), writer("q", "y", "x", "release")),
                 "p.n == 0 && p.m == 1"));
  EXPECT_NE(original, text(steps(writer("w", "x", "y", "relaxed"), reader), "r.a == 1 && r.b == 0"));
  EXPECT_NE(original, text(steps(writer("w", "x", "y", "release"), reader), "r.a == 0 && r.b == 1"));
}

TEST(Canonical, TextTellsBarriersAndConditionsApartButNotTheirLabels) {
  const auto text = [](const char* barrier, const char* when, const char* kind = "shared") {
    const std::string body = fmt::format(
        "{{'on': 'thread', 'place': {{'warp': 0}}, 'steps': [{{'op': 'control_barrier', {}}}, {}, "
        "{{'op': 'if', 'when': '{}', 'steps': [{{'op': 'store', 'to': 'x'}}]}}]}}",
        barrier, sketches::load("x", "r"), when);
    return canonical_text(case_of(fmt::format("'x': {{'kind': '{}'}}", kind), fmt::format("'a': {0}, 'b': {0}", body),
                                  sketches::exists("x == 0")));
  };
  const std::string original = text("'id': 1", "r < 1");
  EXPECT_EQ(original, text("'id': 2", "r < 1"));
  EXPECT_NE(original, text("'id': 1, 'among': 'warp', 'scope': 'block'", "r < 1"));
  EXPECT_NE(original, text("'id': 1, 'wait': false", "r < 1"));
  EXPECT_NE(original, text("'id': 1", "1 < r"));
  EXPECT_NE(original, text("'id': 1", "r < 1", "device"));
}

TEST(Canonical, TextTellsWhichCellsShareALine) {
  const auto text = [](const char* follows) {
    return canonical_text(case_of(
        fmt::format("'x': {{'kind': 'device'}}, 'y': {{'kind': 'device'}}, 'z': {{'kind': 'device'{}}}", follows),
        agent("t", "thread",
              steps(sketches::store("x", 1, "relaxed"), sketches::load("y", "a"), sketches::load("z", "b"))),
        sketches::exists("x == 0")));
  };
  EXPECT_EQ((std::set{text(""), text(", 'follows': 'x'"), text(", 'follows': 'y'")}).size(), 3);
}

TEST(WaitForAValue, IsUnsafeAheadOfItsWriteOrInOneGraphWithIt) {
  const auto may_hang = [](const std::string& agents) {
    return may_wait_for_ever(lower(case_of("'go': {'kind': 'signal'}", agents), Api::cuda));
  };
  const std::string writes = agent("w", "queue", "{'op': 'write_value', 'to': 'go'}");
  const std::string waits = agent("r", "queue", "{'op': 'wait_value', 'at': 'go'}");
  EXPECT_FALSE(may_hang(steps(writes, waits)));
  EXPECT_TRUE(may_hang(steps(waits, writes)));
  EXPECT_FALSE(may_hang(steps(waits, agent("cpu", "host", "{'op': 'store', 'to': 'go'}"))));
  EXPECT_TRUE(
      may_hang("'w': {'on': 'queue', 'submit': 'graph', 'steps': [{'op': 'record', 'event': 'e'}, {'op': "
               "'write_value', 'to': 'go'}]},"
               "'r': {'on': 'queue', 'submit': 'graph', 'steps': [{'op': 'wait', 'event': 'e'}, {'op': 'wait_value', "
               "'at': 'go'}]}"));
}

TEST(WaitForAValue, IsUnsafeBehindAWriteOfALowerOneOnly) {
  const auto at = [](const char* name, const char* key, int value) {
    return fmt::format("{{'op': '{}', '{}': 'go', 'value': {}}}", name, key, value);
  };
  const std::string first = agent("first", "queue", at("write_value", "to", 1));
  const std::string second = agent("second", "queue", steps(at("wait_value", "at", 1), at("write_value", "to", 2)));
  const std::string waits = agent("r", "queue", at("wait_value", "at", 2));
  for (const Api api : {Api::cuda, Api::vulkan}) {
    const auto may_hang = [&](const std::string& agents) {
      return may_wait_for_ever(lower(case_of("'go': {'kind': 'signal'}", agents), api));
    };
    EXPECT_FALSE(may_hang(steps(first, second, waits))) << name_of(api);
    EXPECT_TRUE(may_hang(steps(first, waits, second))) << name_of(api);
    EXPECT_TRUE(may_hang(steps(waits, second, agent("cpu", "host", at("store", "to", 1))))) << name_of(api);
  }
}

}  // namespace
}  // namespace fenceline
