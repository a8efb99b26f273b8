// `fenceline hunt`, on a runner whose one fault is known: see has_hunted_fault() in double_runner.cpp.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "apis/apis.hpp"
#include "campaign/hunting/bug_report.hpp"
#include "campaign/hunting/fault_pattern.hpp"
#include "campaign/reduction/reduction.hpp"
#include "campaign/reduction/reduction_steps.hpp"
#include "campaign/selection/selection.hpp"
#include "litmus/ir/step_order.hpp"
#include "litmus/syntax/test.hpp"
#include "support/os/files.hpp"
#include "tests/campaign/sandbox.hpp"
#include "tests/generate/generated.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Hunts : public testing::Test {
 protected:
  // Most tests end at their first finding, so a slow machine only makes them take longer.
  static std::vector<std::string> until_found(std::vector<std::string> more = {}) {
    more.insert(more.begin(), {"hunt", "--time", "5m", "--max-findings", "1", "--seed", "4"});
    return more;
  }

  [[nodiscard]] json report() const { return box.report("fenceline-hunt.json"); }

  [[nodiscard]] std::vector<std::string> folders() const {
    std::vector<std::string> names;
    std::error_code none;
    for (const auto& entry : std::filesystem::directory_iterator(box / "fenceline-findings", none))
      names.push_back("fenceline-findings/" + entry.path().filename().string());
    return names;
  }

  [[nodiscard]] std::string text_of(const std::string& file) const { return read_file(box / file).value_or(""); }

  // Interrupts a hunt once its runner has had so many programs.
  Exited hunt_for(std::size_t programs, std::vector<std::string> arguments = {}) {
    const std::size_t before = box.logged("cuda", "program").size();
    arguments.insert(arguments.begin(), {"hunt", "--time", "5m", "--seed", "3"});
    const auto process = box.start(arguments);
    EXPECT_TRUE(eventually([&] { return box.logged("cuda", "program").size() > before + programs; }));
    ::kill(process->id(), SIGINT);
    return finish(*process);
  }

  Sandbox box;
};

TEST_F(Hunts, ThatFindNothingSayWhatTheyCoveredAndLeaveNoFolder) {
  box.add_double("cuda", "hunted_quietly");
  const Exited exited = box.fenceline({"hunt", "--time", "2s"});
  EXPECT_EQ(exited.status, 0) << exited.errors;
  EXPECT_THAT(exited.output, AllOf(HasSubstr("Seen: no violation, in "), HasSubstr("combinations of two operations")));
  const json target = report()["targets"][0];
  EXPECT_GT(target["hunt"]["programs"], 0);
  EXPECT_EQ(target["hunt"]["counts"]["live"], 900 * target["hunt"]["programs"].get<int>());
  EXPECT_THAT(target["coverage"]["link"], testing::Not(IsEmpty()));
  EXPECT_THAT(report()["results"], IsEmpty());
  EXPECT_FALSE(std::filesystem::exists(box / "fenceline-findings"));
  for (const char* format : {"terminal", "markdown", "junit", "html"}) {
    const Exited view = box.fenceline({"report", "fenceline-hunt.json", "--format", format});
    EXPECT_EQ(view.status, 0) << format << view.errors;
    EXPECT_THAT(view.output, HasSubstr(" program")) << format;
  }
}

TEST_F(Hunts, ReduceAHitAndWriteAllThatABugReportNeeds) {
  box.add_double("cuda", "hunted_for_a_fill");
  const Exited exited = box.fenceline(until_found());
  EXPECT_EQ(exited.status, 1) << exited.errors;
  ASSERT_THAT(folders(), SizeIs(1));
  const std::string folder = folders().front();

  const Case small = load_test(box / folder / "test.json").cases.at(0).litmus();
  EXPECT_EQ(largest_payload(small), 100);
  EXPECT_LE(count_steps(small), 7) << to_test_json(small);
  EXPECT_THAT(text_of(folder + "/promise.txt"), AllOf(HasSubstr("on cuda: forbidden"), HasSubstr("promised")));
  EXPECT_THAT(
      text_of(folder + "/bug-report.md"),
      AllOf(HasSubstr("# CUDA on `Double 0`: "), HasSubstr("It hit again in a new process."), HasSubstr("Source: "),
            HasSubstr("no vendor has reviewed"), HasSubstr("cuStreamWaitEvent"), HasSubstr("has not been run")));
  EXPECT_THAT(box.shell("cat " + folder + "/*.c*").output, HasSubstr("int main("));
  EXPECT_THAT(box.logged("cuda", "pid"), SizeIs(3)) << "to list the devices, to hunt, and to confirm";

  EXPECT_THAT(exited.output, HasSubstr("run " + folder + "/report.json"));
  EXPECT_EQ(box.report(folder + "/report.json")["results"], report()["results"]);
  for (const char* file : {"/test.json", "/original.json", "/report.json"})
    EXPECT_EQ(box.fenceline({"run", folder + file}).status, 1) << file;

  // The same hunt again leaves the first one's folder alone.
  box.write(folder + "/bug-report.md", "my notes");
  box.fenceline(until_found());
  EXPECT_THAT(folders(), SizeIs(2));
  EXPECT_EQ(text_of(folder + "/bug-report.md"), "my notes");
}

TEST_F(Hunts, KeepASmallerProgramThatCrashedTheRunner) {
  box.add_double("cuda", "hunted_and_crashing_at_a_word");
  box.fenceline(until_found());
  ASSERT_THAT(folders(), SizeIs(1));
  EXPECT_THAT(text_of(folders().front() + "/bug-report.md"), HasSubstr("`failed/` has each"));
  const std::string failed = folders().front() + "/failed/1.json";
  EXPECT_THAT(text_of(failed), HasSubstr("killed by signal"));
  EXPECT_EQ(largest_payload(load_test(box / failed).cases.at(0).litmus()), 4);
}

TEST_F(Hunts, StopRunningADisabledNodeThatLosesItsOrder) {
  box.add_double("cuda", "hunted_for_a_disabled_fill");
  hunt_for(300, {"--set", "submit=graph"});
  const json hunt = report()["targets"][0]["hunt"];
  ASSERT_THAT(hunt["findings"], testing::Not(IsEmpty()));
  EXPECT_LE(hunt["with_hits"], 3) << "only the programs that had been sent ahead follow the first";
}

TEST_F(Hunts, OfOneFaultAreNoRegressionOfEachOther) {
  box.add_double("cuda", "hunted_for_a_fill");
  box.fenceline(until_found({"-o", "before.json", "--set", "submit=eager"}));
  box.fenceline(until_found({"-o", "after.json", "--set", "submit=graph"}));
  json after = box.report("after.json");
  after["results"][0]["case_sha256"] = std::string(64, '0');
  box.write("after.json", after.dump());
  const Exited compared = box.fenceline({"compare", "before.json", "after.json"});
  EXPECT_EQ(compared.status, 3) << compared.output;
  EXPECT_THAT(compared.output + compared.errors, HasSubstr("may or may not be new"));
}

TEST_F(Hunts, GroupLikeHits) {
  box.add_double("cuda", "hunted_for_a_fill");
  EXPECT_EQ(hunt_for(400, {"--set", "operation=fill"}).status, 130);
  const json hunt = report()["targets"][0]["hunt"];
  int grouped = 0;
  for (const json& finding : hunt["findings"]) grouped += finding["programs"].get<int>();
  EXPECT_EQ(grouped, hunt["with_hits"]);
  EXPECT_GT(grouped, hunt["findings"].size());
  EXPECT_THAT(folders(), SizeIs(hunt["findings"].size()));
  EXPECT_THAT(report()["results"], SizeIs(hunt["findings"].size()));
}

TEST_F(Hunts, KeepAHitThatDoesNotComeAgainAndSaySo) {
  box.add_double("cuda", "hunted_once");
  EXPECT_EQ(box.fenceline(until_found()).status, 1);
  ASSERT_THAT(folders(), SizeIs(1));
  EXPECT_THAT(text_of(folders().front() + "/bug-report.md"), HasSubstr("it did not hit when it was run again"));
}

TEST_F(Hunts, LoseNoFindingEvenIfKilledWhileTheyConfirmIt) {
  box.add_double("cuda", "hunted_until_confirmed");
  const auto process = box.start(until_found());
  ASSERT_TRUE(eventually([&] { return !box.logged("cuda", "act").empty(); }));
  ::kill(process->id(), SIGKILL);
  finish(*process);
  ASSERT_THAT(folders(), SizeIs(1));
  EXPECT_THAT(text_of(folders().front() + "/bug-report.md"), HasSubstr("it has not been run again"));
  EXPECT_EQ(box.report(folders().front() + "/report.json")["results"][0]["verdict"], "violation");
  EXPECT_EQ(report()["results"][0]["verdict"], "violation");
}

TEST_F(Hunts, ReportAProgramThatBreaksItsRunner) {
  box.add_double("cuda", "hunted_crashing");
  EXPECT_EQ(box.fenceline(until_found()).status, 3);
  ASSERT_THAT(folders(), SizeIs(1));
  EXPECT_THAT(text_of(folders().front() + "/bug-report.md"),
              AllOf(HasSubstr("The run ended with `crashed`"), HasSubstr("It ended so again in a new process."),
                    testing::Not(HasSubstr("\x1b"))));
}

TEST_F(Hunts, FailIfOneDeviceDoesNotOpen) {
  box.add_double("cuda", "hunted_quietly");
  box.add_double("cpu", "no_open");
  const Exited exited = box.fenceline({"hunt", "--time", "1s"});
  EXPECT_EQ(exited.status, 3);
  EXPECT_THAT(exited.output, HasSubstr("the card is busy"));
}

TEST_F(Hunts, SetAFindingBesideTheOtherVariantsThroughALauncher) {
  box.add_double("cuda", "hunted_for_a_fill");
  const Exited exited =
      box.fenceline(until_found({"--variant", "new:env=SIDE=fixed", "--variant", "old", "--launcher", "env"}));
  EXPECT_EQ(exited.status, 1) << exited.errors;
  const json results = report()["results"];
  ASSERT_THAT(results, SizeIs(2));
  EXPECT_EQ(results[0]["target"], "cuda:0/old");
  EXPECT_EQ(results[0]["verdict"], "violation");
  EXPECT_EQ(results[1]["verdict"], "not_seen");
  EXPECT_THAT(text_of(folders().at(0) + "/bug-report.md"),
              AllOf(HasSubstr("`cuda:0/new`: none in 900 live rounds"), HasSubstr("a new process was not tried")));
}

TEST(BugReports, CountEachOutcomeAndSayWhatAWitnessSaw) {
  Report report;
  report.targets.emplace_back();
  ProgramFinding finding{.name = "found", .pattern = FaultPattern(Observation{})};
  Result& result = finding.results.emplace_back();
  result.judgement.contract = result.judgement.derived = Contract::forbidden;
  result.observation = {.counts = {.rounds = 1000, .live = 1000, .hits = 20, .seconds = 1}};
  result.observation.outcomes = {{"t.r0=1 t.r1=0", 20}, {"t.r0=1 t.r1=1", 980}};
  result.observation.witnesses = {{.depth = 1, .outcome = "t.r0=1 t.r1=0"}};
  EXPECT_THAT(bug_report_markdown(finding, report, {}),
              HasSubstr("    980     98%  t.r0=1 t.r1=1\n     20      2%  t.r0=1 t.r1=0  <- hit\n"));

  result.observation.outcomes = {{"stale", 20}, {"fresh", 980}};
  result.observation.witnesses = {{.depth = 1, .outcome = "stale"}};
  EXPECT_THAT(bug_report_markdown(finding, report, {}),
              AllOf(HasSubstr("a check found stale data"), testing::Not(HasSubstr("ended like this"))));
}

TEST_F(Hunts, InShardsRunOtherProgramsAndAddUp) {
  box.add_double("cuda", "hunted_quietly");
  hunt_for(10, {"--shard", "1/2"});
  const std::vector<std::string> first = box.logged("cuda", "program");
  hunt_for(10, {"--shard", "2/2"});
  EXPECT_NE(box.logged("cuda", "program").at(first.size()), first.front());

  const std::vector<std::string> shards{"fenceline-hunt-1-of-2.json", "fenceline-hunt-2-of-2.json"};
  const auto programs = [&](const std::string& file) {
    return box.report(file)["targets"][0]["hunt"]["programs"].get<int>();
  };
  box.fenceline({"report", shards[0], shards[1], shards[1], "-o", "all.json"});
  EXPECT_THAT(box.report("all.json")["targets"], SizeIs(1));
  EXPECT_EQ(programs("all.json"), programs(shards[0]) + programs(shards[1]));
  EXPECT_THAT(box.fenceline({"report", shards[0]}).output, HasSubstr("shard 2 of 2 is missing"));
}

TEST_F(Hunts, RefuseBadInputBeforeTheyStart) {
  box.add_double("cuda", "hunted_quietly");
  box.write("a-file", "");
  EXPECT_THAT(box.fenceline({"hunt", "--findings", "a-file/x"}).errors, HasSubstr("cannot write findings into"));
  EXPECT_THAT(box.fenceline({"hunt", "--set", "link=evnt"}).errors, HasSubstr(R"(did you mean "event"?)"));
  EXPECT_EQ(box.fenceline({"hunt", "--filter", "nothing"}).status, 3);
  EXPECT_THAT(box.logged("cuda", "pid"), IsEmpty());
}

TEST(HuntSelection, ChoosesAmongTheThreeKindsOfProgram) {
  const auto shares = [](const Selection& selection) {
    const std::optional<GeneratorOptions> options = select_programs({}, selection);
    return options ? std::pair(options->threads_percent, options->in_kernel_percent) : std::pair(0U, 0U);
  };
  EXPECT_EQ(shares({.filters = {"in-kernel"}}), std::pair(100U, 100U));
  EXPECT_EQ(shares({.filters = {"threads"}}), std::pair(100U, 0U));
  EXPECT_EQ(shares({.filters = {"threads", "in-kernel"}}), std::pair(100U, 50U));
  EXPECT_EQ(shares({.sets = {"construct=arrive"}}), std::pair(100U, 100U));
  EXPECT_EQ(shares({.sets = {"link=event"}}).first, 0U);
  EXPECT_FALSE(select_programs({}, {.sets = {"construct=arrive", "link=event"}}));
}

// Queue `a` does the first operation, and `b` the second after an event; a kernel then checks what that left.
FaultPattern pattern_of(const std::string& first, const std::string& second) {
  const Case source = parse_test(R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"x": {"kind": "device", "bytes": 64}, "y": {"kind": "device", "bytes": 64}},
    "agents": {"a": {"on": "queue", "steps": [)" +
                                     first + R"(, {"op": "record", "event": "e"}]},
               "b": {"on": "queue", "steps": [{"op": "wait", "event": "e"}, )" +
                                     second + R"(,
                                              {"op": "kernel", "steps": [{"op": "check", "at": "y"}]}]}}})",
                                 "t")
                          .cases.at(0)
                          .litmus();
  return {lower(source, Api::cuda), {}};
}

TEST(FaultPatterns, HaveOnlyThePairsThatLeadToTheWitness) {
  const Plan plan = lower(parse_test(R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"x": {"kind": "host", "bytes": 64, "init": "fresh"}, "y": {"kind": "device", "bytes": 64}},
    "agents": {"q": {"on": "queue", "steps": [{"op": "copy", "from": "x", "to": "y", "tag": "copied"},
      {"op": "kernel", "steps": [{"op": "check", "at": "y", "expect": "copied"}]}, {"op": "fill", "to": "y"}]}}})",
                                     "t")
                              .cases.at(0)
                              .litmus(),
                          Api::cuda);
  const auto title_for = [&](const char* story) {
    const Witness witness{.word = WrongWord{.step = "q.steps[1].steps[0]", .story = story}};
    return FaultPattern(plan, {}, {&witness, 1}).title();
  };
  EXPECT_EQ(title_for("poison"), "upload, then kernel, ordered by their queue");
  EXPECT_EQ(title_for("other_write"), "kernel, then fill, ordered by their queue");
}

FaultPattern pattern_of_agents(const std::string& agents) {
  const std::string test = R"({"schema": "fenceline.test/1", "name": "t", "memory": {"turn": {"kind": "host"},
    "x": {"kind": "device", "bytes": 64}, "y": {"kind": "device", "bytes": 64}}, "agents": {)";
  return {lower(parse_test(test + agents + "}}", "t").cases.at(0).litmus(), Api::cuda), {}};
}

TEST(FaultPatterns, PastADisabledNodeAreAlikeWhateverItsNeighbours) {
  const auto graph_of = [](const char* first, const char* between) {
    return pattern_of_agents(fmt::format(R"("q": {{"on": "queue", "submit": "graph", "steps": [{}, {}
      {{"op": "kernel", "steps": [{{"op": "check", "at": "x"}}]}}]}})",
                                         first, between));
  };
  const char* write = R"({"op": "kernel", "steps": [{"op": "write", "to": "x"}]})";
  const char* disabled = R"({"op": "fill", "to": "y", "enabled": false},)";
  const FaultPattern pattern = graph_of(write, disabled);
  EXPECT_EQ(pattern.title(), "kernel, then kernel, ordered by their queue in a graph, past a disabled fill");
  EXPECT_TRUE(pattern.explains(graph_of(R"({"op": "fill", "to": "x", "value": 2})", disabled)));
  EXPECT_FALSE(pattern.explains(graph_of(write, "")));
}

TEST(FaultPatterns, OfAKernelsConstructExplainNoProgramWithoutIt) {
  const auto after = [](const char* steps) {
    return pattern_of_agents(fmt::format(R"("q": {{"on": "queue", "steps": [
      {{"op": "kernel", "steps": [{} {{"op": "write", "to": "x"}}]}},
      {{"op": "kernel", "steps": [{{"op": "check", "at": "x"}}]}}]}})",
                                         steps));
  };
  const FaultPattern plain = after("");
  FaultPattern with_a_loop =
      after(R"({"op": "loop", "until": "r == 1", "steps": [{"op": "compute", "into": "r", "value": 1}]},)");
  EXPECT_EQ(with_a_loop.title(), "kernel, then kernel, ordered by their queue (with kernel_loop)");
  EXPECT_TRUE(plain.explains(with_a_loop));
  EXPECT_FALSE(with_a_loop.explains(plain));
  EXPECT_FALSE(with_a_loop.generalise_to(plain));
}

TEST(FaultPatterns, OfKernelsSideBySideNameTheirRulesAndNoPair) {
  const Case source = generated(Api::cuda, 1, only_in_kernel({"kernel_cas_loop"})).front().source;
  const Plan plan = lower(source, Api::cuda);
  const FaultPattern pattern(plan, judge_case(source, plan, built_in_rulebook(Api::cuda)));
  EXPECT_THAT(pattern.title(), AllOf(testing::StartsWith("kernels that rely on "), HasSubstr("kernel_cas_loop")));
  EXPECT_EQ(pattern.short_name(), "in-kernel");
}

// On a device on which a program hits if it has the construct.
Case reduced_for(const std::string& construct, const Case& original) {
  const auto run = [&](const Case& source, const Budget&) {
    const bool hits = constructs_of(lower(source, Api::cuda)).contains(construct);
    return Observation{.counts = {.rounds = 9, .live = 9, .hits = hits ? 1U : 0U}};
  };
  return reduce_case(original, Shrinker(original, built_in_rulebook(Api::cuda)), {},
                     {run, [](const std::string&, const Observation&) {}})
      .source;
}

TEST(InKernelFindings, AreReducedToForbiddenTestsThatKeepTheConstructAtFault) {
  for (const std::string construct : {"scalar_128", "vector", "cell_8", "payload_line", "kernel_if", "kernel_loop",
                                      "kernel_address_dependency", "kernel_shared_memory"}) {
    std::size_t changed = 0;
    for (const GeneratedTest& test : generated(Api::cuda, 8, only_in_kernel({construct}))) {
      const Case small = reduced_for(construct, test.source);
      SCOPED_TRACE(to_test_json(small));
      const Plan plan = lower(small, Api::cuda);
      const Judgement judgement = judge_case(small, plan, built_in_rulebook(Api::cuda));
      EXPECT_EQ(judgement.contract, Contract::forbidden);
      EXPECT_FALSE(may_wait_for_ever(plan));
      EXPECT_THAT(FaultPattern(plan, judgement).title(), HasSubstr(construct));
      changed += small == test.source ? 0 : 1;
    }
    EXPECT_GT(changed, 0) << construct;
  }
}

TEST(InKernelFindings, LoseTheFormsOfCellsThatTheFaultDoesNotNeed) {
  constexpr const char* text = R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"a": {"kind": "device", "width": 8}, "b": {"kind": "device", "width": 8, "follows": "a"}},
    "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": ["a", "b"], "volatile": true}]}},
    "exists": "a == 0 && b == 0"})";
  const Case small = reduced_for("volatile", parse_test(text, "t").cases.at(0).litmus());
  EXPECT_THAT(constructs_of(lower(small, Api::cuda)), testing::ElementsAre("volatile"));
}

TEST(FaultPatterns, DoNotBlameADisabledNodeOfAnotherQueue) {
  const FaultPattern pattern = pattern_of_agents(R"(
    "a": {"on": "queue", "steps": [{"op": "fill", "to": "x", "value": 2}, {"op": "record", "event": "e"}]},
    "other": {"on": "queue", "submit": "graph", "steps": [{"op": "fill", "to": "y", "enabled": false}]},
    "b": {"on": "queue", "steps": [{"op": "wait", "event": "e"}, {"op": "kernel", "steps": [{"op": "check", "at": "x"}]}]})");
  EXPECT_EQ(pattern.title(), "fill, then kernel, ordered by an event");
}

TEST(FaultPatterns, BlameAHostsWaitOnlyIfAHostWaited) {
  const auto title_with = [](const char* wait) {
    return pattern_of_agents(fmt::format(R"(
      "a": {{"on": "queue", "kind": "default", "steps": [{{"op": "fill", "to": "x", "value": 2}}]}},
      "b": {{"on": "queue", "kind": "blocking", "steps": [{{"op": "kernel", "steps": [{{"op": "check", "at": "x"}}]}}]}},
      "cpu": {{"on": "host", "steps": [{} {{"op": "submit", "queue": "b"}}]}})",
                                         wait))
        .title();
  };
  EXPECT_EQ(title_with(""), "fill, then kernel, ordered by the null stream");
  EXPECT_EQ(title_with(R"({"op": "sync", "queue": "a"},)"), "fill, then kernel, ordered by a host's wait");
}

TEST(FaultPatterns, TakeInALongerProgramThatHasALikePair) {
  const std::string write = R"({"op": "kernel", "steps": [{"op": "write", "to": "x", "tag": "last"}]})";
  const std::string fill = R"({"op": "fill", "to": "x", "value": 2})";
  const std::string copy = R"({"op": "copy", "from": "x", "to": "y"})";
  const FaultPattern longer =
      pattern_of(fill + "," + write, R"({"op": "copy", "from": "x", "to": "y", "expect": "last"})");
  EXPECT_THAT(longer.title(), HasSubstr("; "));
  EXPECT_TRUE(pattern_of(fill, copy).generalise_to(longer));
}

TEST(FaultPatterns, GeneraliseOverOneOperationButNeverBoth) {
  const std::string fill = R"({"op": "fill", "to": "x", "value": 2})";
  const std::string write = R"({"op": "kernel", "steps": [{"op": "write", "to": "x"}]})";
  const std::string copy = R"({"op": "copy", "from": "x", "to": "y"})";
  const std::string kernel_copy = R"({"op": "kernel", "steps": [)" + copy + "]}";

  FaultPattern pattern = pattern_of(fill, copy);
  EXPECT_EQ(pattern.title(), "fill, then device_copy, ordered by an event");
  EXPECT_FALSE(pattern.explains(pattern_of(write, copy)));
  EXPECT_FALSE(pattern.generalise_to(pattern_of(write, kernel_copy)));
  EXPECT_TRUE(pattern.generalise_to(pattern_of(write, copy)));
  EXPECT_TRUE(pattern.explains(pattern_of(write, copy)));
  EXPECT_FALSE(pattern.generalise_to(pattern_of(fill, kernel_copy)));
}

}  // namespace
}  // namespace fenceline
