// The generator's in-kernel tests: what they are written with, and that they end.
#include <gmock/gmock.h>

#include "apis/apis.hpp"
#include "edits/controls.hpp"
#include "edits/minimal_form.hpp"
#include "edits/thread_groups.hpp"
#include "generate/kernel_cycles.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/syntax/test.hpp"
#include "oracle/judgement.hpp"
#include "reachability/untestable.hpp"
#include "tests/generate/generated.hpp"

namespace fenceline {
namespace {

using testing::IsEmpty;

TEST(Generator, InKernelTestsCoverEveryConstructAndHaveNoRace) {
  const Rulebook& rules = built_in_rulebook(Api::cuda);
  std::set<std::string> unseen = all_constructs();
  for (const GeneratedTest& test : generated(Api::cuda, 400, only_in_kernel())) {
    for (const auto& [dimension, value] : test.features) unseen.erase(value);
    const Plan plan = lower(test.source, Api::cuda);
    EXPECT_EQ(races_of(plan, rules), Races::none) << to_test_json(test.source);
  }
  EXPECT_THAT(unseen, IsEmpty());
}

// Runs the threads one step at a time, in a random order. Returns false if some never get to their ends.
bool ends_under_random_scheduling(const Case& source, Random& random) {
  std::vector<std::uint64_t> cells(source.memory.size());
  std::ranges::transform(source.memory, cells.begin(), &Location::init);
  std::vector<std::size_t> next(source.agents.size());
  std::vector<std::vector<std::uint64_t>> registers;
  registers.reserve(source.agents.size());
  for (const Agent& agent : source.agents) registers.emplace_back(agent.registers.size());
  for (int turn = 0; turn < 2000; ++turn) {
    const std::size_t thread = random.below(next.size());
    const std::vector<Step>& steps = source.agents[thread].steps;
    std::size_t& at = next[thread];
    if (at == steps.size()) continue;
    const Step& step = steps[at];
    std::vector<std::uint64_t>& own = registers[thread];
    const auto value_of = [&](const Value& value) {
      return value.kind == Value::Kind::reg ? own[value.number] : value.number;
    };
    const auto is_late = [&](const Position& arrival) { return next[arrival.agent] < arrival.top; };
    if (step.op == Op::control_barrier && step.waits &&
        std::ranges::any_of(arrivals_with(source, {thread, at}), is_late))
      continue;
    if (step.op == Op::await && cells[step.location] < step.value.number) continue;
    if (step.op == Op::compute)
      own[step.into] = applied(step.rmw, value_of(step.value), value_of(step.expected), step.bytes);
    if (step.location != no_index) {
      const std::uint64_t old = cells[step.location];
      if (writes(step.op) && (step.rmw != RmwKind::cas || old == value_of(step.expected)))
        cells[step.location] =
            applied(step.op == Op::rmw ? step.rmw : RmwKind::exchange, old, value_of(step.value), step.bytes);
      if (step.into != no_index) own[step.into] = old;
    }
    if (step.op == Op::otherwise || (step.op == Op::branch && !holds(step.condition, own))) at = next_marker(steps, at);
    if (step.op == Op::until && !holds(step.condition, own)) {
      while (steps[at].op != Op::loop) --at;
    }
    ++at;
  }
  return std::ranges::equal(next, source.agents, {}, {}, [](const Agent& agent) { return agent.steps.size(); });
}

TEST(Generator, InKernelTestsEndInWhateverOrderTheirThreadsRun) {
  Random random(1);
  std::vector<GeneratedTest> tests = generated(Api::cpu, 150, only_in_kernel());
  std::ranges::move(generated(Api::cuda, 50, only_in_kernel({"scalar_128"})), std::back_inserter(tests));
  for (const GeneratedTest& test : tests) {
    if (test.source.agents.front().on != AgentKind::thread) continue;
    for (int run = 0; run < 10; ++run)
      ASSERT_TRUE(ends_under_random_scheduling(test.source, random)) << to_test_json(test.source);
  }
}

// Drafts need no oracle, so there is time for shapes that come once in thousands.
TEST(Generator, DraftsOfCyclesEndInWhateverOrderTheirThreadsRun) {
  Random random(1);
  for (int draft = 0; draft < 20'000; ++draft) {
    const Case source = draft_kernel_cycle(descriptor_of(Api::cpu), RunBy::threads, random);
    ASSERT_TRUE(ends_under_random_scheduling(source, random)) << "draft " << draft;
  }
}

std::set<std::string> constructs_of_kernels(Api api) {
  const KernelTraits& has = descriptor_of(api).kernels;
  std::set<std::string> constructs = all_constructs();
  std::erase_if(constructs, [](const std::string& construct) { return !construct.starts_with("kernel_"); });
  for (const char* copy : {"kernel_cp_async", "kernel_bulk_copy", "kernel_mbarrier", "kernel_proxy_fence"}) {
    if (!has.has_async_copies) constructs.erase(copy);
  }
  if (has.first_warp_threads == 0) constructs.erase("kernel_warp_barrier");
  if (has.first_warp_threads == 0 || !has.has_named_barriers) constructs.erase("kernel_arrive");
  if (!has.has_clusters) constructs.erase("kernel_cluster_barrier");
  if (!has.has_narrow_cells) constructs.erase("kernel_narrow_cell");
  if (!has.has_vector_accesses) constructs.erase("kernel_vector");
  if (!has.has_scalar_128) constructs.erase("kernel_scalar_128");
  return constructs;
}

class InKernel : public testing::TestWithParam<Api> {};

TEST_P(InKernel, TestsHaveEachFormOfCellAndConstructOfAKernelThatTheApiHas) {
  const Rulebook& rules = built_in_rulebook(GetParam());
  const KernelTraits& has = descriptor_of(GetParam()).kernels;
  std::set<std::string> constructs = constructs_of_kernels(GetParam());
  constructs.insert({"cell_line", "payload_line"});
  if (has.has_narrow_cells) constructs.insert({"cell_8", "cell_16"});
  if (has.has_vector_accesses) constructs.insert("vector");
  if (has.has_scalar_128) constructs.insert("scalar_128");
  for (const std::string& construct : constructs) {
    for (const GeneratedTest& test : generated(GetParam(), 4, only_in_kernel({construct}))) {
      const std::string json = to_test_json(test.source);
      SCOPED_TRACE(json);
      const Case source = parse_test(json, "t.json").cases.at(0).litmus();
      const Plan plan = lower(source, GetParam());
      EXPECT_THAT(constructs_of(plan), testing::Contains(construct));
      EXPECT_EQ(judge_case(source, plan, rules).contract, Contract::forbidden);
      EXPECT_EQ(races_of(plan, rules), Races::none);
      EXPECT_EQ(why_untestable(source), std::nullopt);
    }
  }
}

// Each kernel as a thread, with nothing to hold it back.
Case kernels_as_threads(Case source) {
  for (const Agent& queue : std::exchange(source.agents, {})) {
    for (const Step& step : queue.steps) {
      if (step.op != Op::kernel) continue;
      std::vector<Step>& steps = source.agents.emplace_back(queue).steps = step.steps;
      std::erase_if(steps, [](const Step& inner) { return inner.op == Op::control_barrier; });  // all its threads come
    }
  }
  return source;
}

TEST_P(InKernel, KernelsEndWhetherOrNotTheOthersRun) {
  Random random(1);
  for (const GeneratedTest& test : generated(GetParam(), 40, only_in_kernel(constructs_of_kernels(GetParam())))) {
    SCOPED_TRACE(to_test_json(test.source));
    const Case all = kernels_as_threads(test.source);
    ASSERT_GE(all.agents.size(), 1);
    for (int run = 0; run < 5; ++run) EXPECT_TRUE(ends_under_random_scheduling(all, random));
    for (const Agent& kernel : all.agents) {
      Case alone = all;
      alone.agents = {kernel};
      EXPECT_TRUE(ends_under_random_scheduling(alone, random));
    }
  }
}

TEST_P(InKernel, KernelsHaveControlsAndTheseEndInAnyOrderToo) {
  Random random(1);
  for (const GeneratedTest& test : generated(GetParam(), 40, only_in_kernel({"kernel_loop"}))) {
    SCOPED_TRACE(to_test_json(test.source));
    const std::vector<Control> controls =
        derive_controls(test.source, lower(test.source, GetParam()), built_in_rulebook(GetParam()));
    EXPECT_FALSE(controls.empty());
    for (const Control& control : controls)
      EXPECT_TRUE(ends_under_random_scheduling(kernels_as_threads(control.source), random)) << control.change;
  }
}

TEST(Generator, WritesEachStepOfAKernelOnALineOfItsOwn) {
  const Case source = generated(Api::cpu, 1, only_in_kernel({"kernel_if"})).at(0).source;
  EXPECT_THAT(generated_test_json(source, "A test."), testing::HasSubstr("\n          { \"op\": \"if\""));
}

INSTANTIATE_TEST_SUITE_P(, InKernel, testing::ValuesIn(all_of<Api>()),
                         [](const auto& api) { return std::string(name_of(api.param)); });

bool some_step(const Case& source, const auto& predicate) {
  bool found = false;
  for_each_step(source, [&](const Step& step) { found |= predicate(step); });
  return found;
}

TEST(Generator, ScalarsAreTestedForTearingCoherenceAndOrder) {
  const Rulebook& rules = built_in_rulebook(Api::cuda);
  std::set<std::string> shapes;
  Steering steering;
  Generator generator(rules, only_in_kernel({"scalar_128"}), steering);
  for (int tries = 0; tries < 1000 && shapes.size() < 5; ++tries) {
    const Case source = generator.next().value().source;
    const bool needs_scalars =
        std::ranges::any_of(derive_controls(source, lower(source, Api::cuda), rules),
                            [](const Control& control) { return control.change.starts_with(R"(remove "scalar")"); });
    const bool spins = some_step(source, [](const Step& step) { return step.op == Op::loop; });
    if (source.memory.size() == 2 && needs_scalars) {
      const bool compares_halves = exists_text(source.exists).find("!=") != std::string::npos;
      shapes.insert(compares_halves ? (spins ? "flag with its data" : "tearing") : "coherence");
    }
    if (some_step(source, [](const Step& step) { return step.is_scalar && step.releases(); })) shapes.insert("release");
    if (some_step(source, [](const Step& step) { return step.is_scalar && step.acquires(); })) shapes.insert("acquire");
  }
  EXPECT_THAT(shapes,
              testing::UnorderedElementsAre("tearing", "flag with its data", "coherence", "release", "acquire"));
}

TEST(MinimalForm, WeakensAllElementsOfAVectorAtOnce) {
  constexpr const char* text = R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"a": {"kind": "device", "width": 64}, "b": {"kind": "device", "width": 64, "follows": "a"}},
    "agents": {"w": {"on": "thread", "steps": [{"op": "store", "to": ["a", "b"], "scalar": true, "order": "release"}]},
      "r": {"on": "thread", "steps": [{"op": "load", "at": ["a", "b"], "into": ["p", "q"], "scalar": true}]}},
    "exists": "r.p != r.q"})";
  Random random(1);
  const Case minimal = minimal_form(parse_test(text, "t").cases.at(0).litmus(), descriptor_of(Api::cuda),
                                    built_in_rulebook(Api::cuda), random.engine())
                           .value();
  EXPECT_FALSE(some_step(minimal, [](const Step& step) { return step.releases(); }));
}

}  // namespace
}  // namespace fenceline
