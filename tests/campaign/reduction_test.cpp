// Rerunning a report, and reducing a case.
#include "campaign/reduction/reduction.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "litmus/ir/sites.hpp"
#include "litmus/syntax/test.hpp"
#include "tests/campaign/sandbox.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

// With "release" it is forbidden, and the first fence is all that the consumer needs.
constexpr const char* hand_off = R"({
  "schema": "fenceline.test/1", "name": "t", "params": {"order": ["release", "relaxed"]},
  "memory": {"flag": {"kind": "host"}, "data": {"kind": "host", "bytes": 4096}, "junk": {"kind": "host", "bytes": 64}},
  "agents": {
    "a": {"on": "host", "steps": [{"op": "delay", "ns": 5, "repeat": 8}, {"op": "write", "to": "data"},
                                  {"op": "store", "to": "flag", "order": "$order"}]},
    "b": {"on": "host", "steps": [{"op": "await", "at": "flag"}, {"op": "fence"}, {"op": "fence"},
                                  {"op": "check", "at": "data"}]},
    "c": {"on": "host", "steps": [{"op": "write", "to": "junk"}]}}})";

std::vector<Op> ops_of(const Case& source) {
  std::vector<Op> ops;
  for_each_step(source, [&](const Step& step) { ops.push_back(step.op); });
  return ops;
}

Reduction reduce_with(std::size_t index, const std::function<Counts(const Case&)>& device) {
  const Case original = parse_test(hand_off, "t").cases.at(index).litmus();
  return reduce_case(original, Shrinker(original, built_in_rulebook(Api::cpu)), {},
                     {[&](const Case& source, const Budget&) { return Observation{.counts = device(source)}; },
                      [](const std::string&, const Observation&) {}});
}

// Where everything hits, only the rules keep a reduction honest.
Counts always(const Case& /*source*/) { return {.rounds = 9, .live = 9, .hits = 1}; }

Case reduced_where_all_hits(const Case& original, Api api) {
  return reduce_case(original, Shrinker(original, built_in_rulebook(api)), {},
                     {[](const Case& source, const Budget&) { return Observation{.counts = always(source)}; },
                      [](const std::string&, const Observation&) {}})
      .source;
}

TEST(Reduce, KeepsTheWaitTheProducerAndWhatForbidsTheOutcome) {
  const Case reduced = reduce_with(0, always).source;
  EXPECT_THAT(ops_of(reduced), ElementsAre(Op::write, Op::store, Op::await, Op::fence, Op::check));
  EXPECT_EQ(reduced.memory.size(), 2);
  EXPECT_EQ(reduced.agents.size(), 2);
  EXPECT_EQ(largest_payload(reduced), 4);
}

TEST(Reduce, TakesFromThreadsTheBarriersIfsAndDependenciesThatTheProofDoesNotNeed) {
  const Case original = parse_test(R"({"schema": "fenceline.test/1", "name": "t", "exists": "b.r == 0 || b.n == 5",
    "memory": {"x": {"kind": "shared"}, "y": {"kind": "device"}},
    "agents": {
      "a": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "control_barrier"}, {"op": "load", "at": "y", "into": "n"},
        {"op": "if", "when": "n == 0", "steps": [{"op": "store", "to": "x", "order": "plain"}]},
        {"op": "control_barrier"}]},
      "b": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "control_barrier"}, {"op": "load", "at": "y", "into": "n"}, {"op": "control_barrier"},
        {"op": "load", "at": "x", "into": "r", "order": "plain", "address_depends_on": "n"}]}}})",
                                   "t")
                            .cases.at(0)
                            .litmus();
  const Case reduced = reduced_where_all_hits(original, Api::hip);
  EXPECT_THAT(ops_of(reduced), ElementsAre(Op::store, Op::control_barrier, Op::control_barrier, Op::load));
  EXPECT_FALSE(reduced.memory.at(0).is_shared());
}

TEST(Reduce, TakesFromAKernelItsIfAndSharedMemoryButKeepsTheLoopThatWaits) {
  const Case original = parse_test(R"({"schema": "fenceline.test/1", "name": "t", "exists": "c.r == 0",
    "memory": {"s": {"kind": "shared", "init": 1}, "x": {"kind": "device"}, "flag": {"kind": "device"}},
    "agents": {
      "p": {"on": "queue", "steps": [{"op": "kernel", "steps": [{"op": "load", "at": "s", "into": "n"},
        {"op": "if", "when": "n == 1", "steps": [{"op": "store", "to": "x", "value": "n"}], "else": [{"op": "fence"}]},
        {"op": "store", "to": "flag", "order": "release"}]}]},
      "c": {"on": "queue", "steps": [{"op": "kernel", "steps": [
        {"op": "loop", "until": "f == 1", "steps": [{"op": "load", "at": "flag", "into": "f", "order": "acquire"}]},
        {"op": "load", "at": "x", "into": "r", "address_depends_on": "f"}]}]}}})",
                                   "t")
                            .cases.at(0)
                            .litmus();
  const Case reduced = reduced_where_all_hits(original, Api::cuda);
  EXPECT_THAT(ops_of(reduced), ElementsAre(Op::kernel, Op::load, Op::store, Op::store, Op::kernel, Op::loop, Op::load,
                                           Op::until, Op::load));
  EXPECT_FALSE(reduced.memory.at(0).is_shared());
  EXPECT_EQ(reduced.agents.at(1).steps.at(0).steps.back().address_register, no_index);
}

TEST(Reduce, KeepsARingsPhasesAndTheFenceBeforeItsRefill) {
  const Case original = parse_test(R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"a": {"kind": "device", "bytes": 64, "init": "fresh"}, "b": {"kind": "device", "bytes": 64, "init": "fresh"},
               "tile": {"kind": "shared", "bytes": 64}, "full": {"kind": "mbarrier"}, "empty": {"kind": "mbarrier"}},
    "agents": {
      "p": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "copy", "from": "a", "to": "tile", "async": "bulk", "tag": "first"},
        {"op": "mbarrier_arrive", "at": "full", "async": "bulk"}, {"op": "mbarrier_wait", "at": "empty"},
        {"op": "copy", "from": "b", "to": "tile", "async": "bulk", "tag": "second"},
        {"op": "mbarrier_arrive", "at": "full", "phase": 1, "async": "bulk"}]},
      "c": {"on": "thread", "place": {"block": 0}, "steps": [
        {"op": "mbarrier_wait", "at": "full"}, {"op": "check", "at": "tile", "expect": "first"}, {"op": "fence"},
        {"op": "proxy_fence", "proxy": "async"}, {"op": "mbarrier_arrive", "at": "empty"}]}}})",
                                   "t")
                            .cases.at(0)
                            .litmus();
  EXPECT_THAT(ops_of(reduced_where_all_hits(original, Api::cuda)),
              ElementsAre(Op::copy, Op::mbarrier_arrive, Op::mbarrier_wait, Op::copy, Op::mbarrier_arrive,
                          Op::mbarrier_wait, Op::check, Op::proxy_fence, Op::mbarrier_arrive));
}

TEST(Reduce, DropsNoFenceWithoutAProof) {
  EXPECT_THAT(ops_of(reduce_with(1, always).source),
              ElementsAre(Op::write, Op::store, Op::await, Op::fence, Op::fence, Op::check));
}

TEST(Reduce, DoesNotSlipIntoAnotherFault) {
  const Reduction reduced = reduce_with(0, [](const Case& source) {
    return Counts{.rounds = 9, .live = 9, .hits = 1, .hits_after_sync = largest_payload(source) < 1000 ? 1U : 0U};
  });
  EXPECT_EQ(largest_payload(reduced.source), 1000);
}

TEST(Reduce, TriesOnlyOnceACaseAtWhichTheRunnerBreaksDown) {
  const Case original = parse_test(hand_off, "t").cases.at(0).litmus();
  std::map<std::string, int> failures;
  const auto run = [&](const Case& source, const Budget&) {
    if (largest_payload(source) >= 1000)
      return Observation{.counts = always(source), .trials = {{.counts = always(source)}}};
    ++failures[case_sha256(source)];
    return Observation{.status = Status::crashed};
  };
  const Reduction reduced = reduce_case(original, Shrinker(original, built_in_rulebook(Api::cpu)), {},
                                        {run, [](const std::string&, const Observation&) {}});
  EXPECT_EQ(largest_payload(reduced.source), 1000);
  EXPECT_EQ(reduced.failed, failures.size());
  EXPECT_THAT(failures, testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::Pair(testing::_, 1))));
}

TEST(Reduce, StopsWhereHitsBecomeRare) {
  const auto smallest = [](std::uint64_t hits_at_first) {
    const auto device = [&](const Case& source) {
      const std::uint64_t bytes = largest_payload(source);
      return Counts{.rounds = 1'000'000, .live = 1'000'000, .hits = bytes == 4096 ? hits_at_first : bytes / 4};
    };
    return largest_payload(reduce_with(0, device).source);
  };
  EXPECT_EQ(smallest(5), 4);
  EXPECT_EQ(smallest(2000), 400);
  EXPECT_EQ(smallest(900'000), 4000);
}

TEST(Reduce, CutsBytesOffTheFrontWhereAStepIsAtTheEnd) {
  constexpr const char* text = R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"data": {"kind": "device", "bytes": 1032}},
    "agents": {"q": {"on": "queue", "steps": [
      {"op": "fill", "to": "data"}, {"op": "kernel", "steps": [{"op": "check", "at": "data", "offset": 1028}]}]}}})";
  const Case original = parse_test(text, "t").cases.at(0).litmus();
  const auto needs_a_fill_of_100_bytes = [](const Case& source, const Budget&) {
    const Step& first = source.agents[0].steps[0];
    return Observation{
        .counts = {.rounds = 9, .live = 9, .hits = first.op == Op::fill && first.bytes >= 100 ? 1U : 0U}};
  };
  const Reduction reduced = reduce_case(original, Shrinker(original, built_in_rulebook(Api::cuda)), {},
                                        {needs_a_fill_of_100_bytes, [](const std::string&, const Observation&) {}});
  EXPECT_EQ(largest_payload(reduced.source), 100);
}

TEST(Reduce, KeepsAScalarOf128BitsWhole) {
  constexpr const char* text = R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"a": {"kind": "device", "width": 64}, "b": {"kind": "device", "width": 64, "follows": "a"}},
    "agents": {"w": {"on": "thread", "steps": [{"op": "fence"}, {"op": "store", "to": ["a", "b"], "scalar": true}]},
      "r": {"on": "thread", "steps": [{"op": "load", "at": ["a", "b"], "into": ["p", "q"], "scalar": true}]}},
    "exists": "r.p != r.q"})";
  const Case original = parse_test(text, "t").cases.at(0).litmus();
  const auto hits = [](const Case&, const Budget&) {
    return Observation{.counts = {.rounds = 9, .live = 9, .hits = 1}};
  };
  const Reduction reduced = reduce_case(original, Shrinker(original, built_in_rulebook(Api::cuda)), {},
                                        {hits, [](const std::string&, const Observation&) {}});
  EXPECT_THAT(ops_of(reduced.source), ElementsAre(Op::store, Op::store, Op::load, Op::load));
  for_each_step(reduced.source, [](const Step& step) { EXPECT_TRUE(step.is_scalar); });
}

TEST(Reduce, PrintsATestThatStillViolates) {
  Sandbox box;
  box.add_double("cpu", "needs_delay_and_100_bytes");
  box.write("t.json", hand_off);
  EXPECT_EQ(box.fenceline({"reduce", "t.json"}).status, 2);
  const Exited exited = box.fenceline({"reduce", "t.json", "--set", "order=release"});
  ASSERT_EQ(exited.status, 0) << exited.errors;
  const Case reduced = parse_test(exited.output, "the output").cases.at(0).litmus();
  EXPECT_THAT(ops_of(reduced), ElementsAre(Op::delay, Op::write, Op::store, Op::await, Op::fence, Op::check));
  EXPECT_EQ(reduced.agents[0].steps[0].repeat, 1);
  EXPECT_EQ(largest_payload(reduced), 100);
  EXPECT_THAT(exited.errors, HasSubstr("it hit most with --depth 4 --settings blocks=2\n"));
  box.write("small.json", exited.output);
  EXPECT_EQ(box.fenceline({"run", "small.json"}).status, 1);
}

TEST(Reduce, PrintsNothingForACaseThatDoesNotHit) {
  Sandbox box;
  box.add_double("cpu");
  box.write_acts({"quiet"});
  const Exited exited = box.fenceline({"reduce", "acts.json"});
  EXPECT_EQ(exited.status, 3);
  EXPECT_EQ(exited.output, "");
}

class Rerun : public testing::Test {
 protected:
  Rerun() {
    box.add_double("cpu");
    box.add_double("cuda");
    box.write_acts({"hit", "echo", "left_out"});
    box.fenceline({"run", "acts.json", "--on", "cpu", "--set", "act=hit,echo", "--rounds", "77"});
    std::filesystem::remove(box / "acts.json");
  }

  Sandbox box;
};

TEST_F(Rerun, TakesCasesTargetsAndSettingsFromTheReportAlone) {
  const json before = box.report();
  ASSERT_EQ(box.fenceline({"run", "fenceline-report.json"}).status, 0);
  EXPECT_EQ(box.report("fenceline-rerun.json")["results"], before["results"]);
  EXPECT_THAT(box.logged("cpu", "replay"), ElementsAre("4:2", "4:2"));
  EXPECT_EQ(box.report(), before);

  box.fenceline({"run", "fenceline-report.json", "--on", "cuda", "--rounds", "5"});
  EXPECT_EQ(box.report("fenceline-rerun.json")["results"][1]["outcomes"]["rounds"], 5);
  EXPECT_THAT(box.logged("cuda", "replay"), ElementsAre());
}

TEST_F(Rerun, TakesAReportWithSortedKeysAndSaysIfItIsIncomplete) {
  json sorted = box.report();
  sorted["complete"] = false;
  sorted["a long note"] = std::string(100'000, 'x');
  box.write("fenceline-rerun.json", sorted.dump(1));
  const Exited exited = box.fenceline({"run", "fenceline-rerun.json"});
  EXPECT_EQ(exited.status, 0) << exited.errors;
  EXPECT_THAT(exited.errors, HasSubstr("is incomplete, and the cases that it lacks are not rerun"));
  EXPECT_EQ(box.report("fenceline-rerun-again.json")["results"].size(), 2);
  EXPECT_THAT(box.fenceline({"check", "fenceline-rerun.json"}).errors, HasSubstr("this is a report, not a test"));
}

TEST_F(Rerun, TheCommandForItKeepsTheKnobsThatWereFixed) {
  box.write_acts({"hit"});
  const Exited ran = box.fenceline({"run", "acts.json", "--on", "cpu", "--settings", "threads=32,blocks=2"});
  EXPECT_THAT(ran.output, HasSubstr(" --settings blocks=2,threads=32\n"));
  EXPECT_THAT(box.fenceline({"report", "fenceline-report.json"}).output,
              HasSubstr(" --settings blocks=2,threads=32\n"));
}

TEST_F(Rerun, RefusesToReplaceTheReportOrToRunAnotherCaseInItsName) {
  EXPECT_EQ(box.fenceline({"run", "fenceline-report.json", "-o", "fenceline-report.json"}).status, 2);
  auto edited = nlohmann::ordered_json::parse(std::ifstream(box / "fenceline-report.json"));
  edited["tests"][0]["memory"]["flag"]["init"] = 5;
  box.write("edited.json", edited.dump());
  const Exited exited = box.fenceline({"run", "edited.json"});
  EXPECT_EQ(exited.status, 2);
  EXPECT_THAT(exited.errors, HasSubstr("with the hash that its result has"));
}

}  // namespace
}  // namespace fenceline
