// What NVRTC makes of the kernels: the orders and scopes asked for, and no others.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <regex>
#include <set>

#include "apis/apis.hpp"
#include "apis/cuda/dialect.hpp"
#include "kernels/emitter.hpp"
#include "litmus/builtin/suites.hpp"
#include "runners/drivers/nvidia/nvrtc.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/plans.hpp"

namespace fenceline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using Instructions = std::vector<std::string>;

// Those that touch global memory or order it.
Instructions compile_steps(const std::string& steps) {
  const Plan plan = kernel_plan(steps, Api::cuda);
  const std::string ptx = cuda::compile_to_ptx(emit_kernel(plan, plan.kernels.at(0), cuda_dialect()), 90);
  const std::regex mnemonic(R"(\s((ld|st|atom|red|fence|membar|bar|griddepcontrol)\.[\w.]+))");
  Instructions found;
  for (auto match = std::sregex_iterator(ptx.begin(), ptx.end(), mnemonic); match != std::sregex_iterator(); ++match) {
    const std::string name = (*match)[1];
    if (!name.starts_with("ld.param") && name.find(".shared") == std::string::npos) found.push_back(name);
  }
  return found;
}

TEST(Ptx, HasTheOrderAndScopeOfEachAccess) {
  for (const auto& [scope, ptx] : {std::pair("warp", "cta"), {"block", "cta"}, {"device", "gpu"}, {"system", "sys"}}) {
    const auto step = [&](const char* fields, const char* order) {
      return fmt::format(R"({{{}, "order": "{}", "scope": "{}"}})", fields, order, scope);
    };
    const auto in = [&](const char* before, const char* after) { return fmt::format("{}.{}{}", before, ptx, after); };
    const char* store = R"("op": "store", "to": "x")";
    const char* load = R"("op": "load", "at": "wide", "into": "r")";
    const char* rmw = R"("op": "rmw", "at": "x")";
    const char* fence = R"("op": "fence")";
    Instructions found = compile_steps(
        fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{}", step(store, "relaxed"), step(store, "release"),
                    step(store, "seq_cst"), step(load, "relaxed"), step(load, "acquire"), step(load, "seq_cst"),
                    step(rmw, "relaxed"), step(rmw, "acquire"), step(rmw, "release"), step(rmw, "acq_rel"),
                    step(fence, "release"), step(fence, "acq_rel"), step(fence, "seq_cst")));
    found.resize(15);  // the register's stores follow
    EXPECT_EQ(found, (Instructions{in("st.relaxed", ".global.u32"), in("st.release", ".global.u32"), in("fence.sc", ""),
                                   in("st.release", ".global.u32"), in("ld.relaxed", ".global.u64"),
                                   in("ld.acquire", ".global.u64"), in("fence.sc", ""), in("ld.acquire", ".global.u64"),
                                   in("atom.relaxed", ".global.add.u32"), in("atom.acquire", ".global.add.u32"),
                                   in("atom.release", ".global.add.u32"), in("atom.acq_rel", ".global.add.u32"),
                                   in("fence.acq_rel", ""), in("fence.acq_rel", ""), in("fence.sc", "")}));
  }
}

TEST(Ptx, ANotificationIsOneStore) {
  EXPECT_THAT(compile_steps(R"({"op": "store", "to": "x"})"), ElementsAre("st.relaxed.sys.global.u32"));
}

TEST(Ptx, PayloadAccessesArePlain) {
  const Instructions found = compile_steps(R"({"op": "write", "to": "data"})");
  EXPECT_EQ(std::set(found.begin(), found.end()), (std::set<std::string>{"ld.global.u32", "st.global.u32"}));

  const auto loads = [](const char* options) {
    const Plan plan =
        plan_of(fmt::format(R"("memory": {{"data": {{"kind": "host", "bytes": 4096}}}}, "agents": {{"q": {{
      "on": "queue", "steps": [{{"op": "fill", "to": "data"}}, {{"op": "kernel", "steps": [{{"op": "check", "at": "data"{}}}]}}]}}}})",
                            options),
                Api::cuda);
    return cuda::compile_to_ptx(emit_kernel(plan, plan.kernels.at(0), cuda_dialect()), 90);
  };
  EXPECT_FALSE(std::regex_search(loads(""), std::regex(R"(ld\.(volatile|relaxed|acquire|global\.nc))")));
  EXPECT_THAT(loads(R"(, "cuda": {"non_coherent_load": true})"), testing::HasSubstr("ld.global.nc.u32"));
}

TEST(Ptx, AJoinHasItsFenceOnBothSidesOfTheCounter) {
  const auto join = [](const char* fence) {
    Instructions found =
        compile_steps(fmt::format(R"({{"op": "join", "fence": "{}"}}, {{"op": "store", "to": "x"}})", fence));
    return found;
  };
  const char* counter = "atom.relaxed.gpu.global.add.u32";
  const char* flag = "st.relaxed.sys.global.u32";
  EXPECT_THAT(join("none"), ElementsAre("bar.sync", counter, "bar.sync", flag));
  EXPECT_THAT(join("device"),
              ElementsAre("bar.sync", "fence.acq_rel.gpu", counter, "fence.acq_rel.gpu", "bar.sync", flag));
  EXPECT_THAT(join("system"),
              ElementsAre("bar.sync", "fence.acq_rel.sys", counter, "fence.acq_rel.sys", "bar.sync", flag));
}

TEST(Ptx, AnAwaitPollsWithItsOwnOrderAndADependentLaunchHasBothEnds) {
  const Instructions found = compile_steps(R"({"op": "trigger"}, {"op": "await_previous"}, {"op": "store", "to": "x"},
                                              {"op": "await", "at": "x", "order": "acquire", "scope": "device"})");
  EXPECT_THAT(found, Contains("ld.acquire.gpu.global.u32"));
  EXPECT_THAT(found, Contains("griddepcontrol.launch_dependents"));
  EXPECT_THAT(found, Contains("griddepcontrol.wait"));
}

TEST(Ptx, EachAtomicIsItsOwnInstructionAndOnlyAReductionIsARed) {
  std::string steps = R"({"op": "rmw", "at": "x", "order": "release", "cuda": {"reduction": true}})";
  Instructions expected{"red.release.sys.global.add.u32"};
  for (const auto& [kind, type] :
       {std::pair("and", 'b'), {"or", 'b'}, {"xor", 'b'}, {"min", 'u'}, {"max", 'u'}, {"inc", 'u'}, {"dec", 'u'}}) {
    steps += fmt::format(R"(, {{"op": "rmw", "at": "x", "kind": "{}"}})", kind);
    expected.push_back(fmt::format("atom.relaxed.sys.global.{}.{}32", kind, type));
  }
  EXPECT_EQ(compile_steps(steps), expected);
}

// Of two threads in one block. It must also assemble.
std::string ptx_of_threads(const char* first, const char* second) {
  const Plan plan =
      plan_of(fmt::format(R"("memory": {{"tile": {{"kind": "shared"}}}}, "exists": "tile == 5", "agents": {{
      "a": {{"on": "thread", "place": {{"block": 0}}, "steps": [{}]}},
      "b": {{"on": "thread", "place": {{"block": 0}}, "steps": [{}]}}}})",
                          first, second),
              Api::cuda);
  const KernelSource source = emit_kernels(plan, cuda_dialect()).at(0);
  EXPECT_THAT(cuda::compile(source, 90), testing::StartsWith("\177ELF"));
  return cuda::compile_to_ptx(source, 90);
}

TEST(Ptx, AProducerArrivesAtTheBarrierThatItsConsumerWaitsAt) {
  const std::string ptx = ptx_of_threads(
      R"({"op": "store", "to": "tile", "order": "plain"}, {"op": "control_barrier", "wait": false})",
      R"({"op": "control_barrier"}, {"op": "control_barrier", "among": "warp"}, {"op": "rmw", "at": "tile", "scope": "block"})");
  for (const char* instruction : {"st.weak.shared.u32", "barrier.arrive 1,", "barrier.sync 1,", "bar.warp.sync",
                                  "atom.relaxed.cta.shared.add.u32"})
    EXPECT_THAT(ptx, testing::HasSubstr(instruction));
  EXPECT_THAT(ptx, testing::Not(testing::HasSubstr("fence.")));
}

// The harness's own are those that arm the tile, and the last wait.
TEST(Ptx, AKernelsBulkStoreHasOnlyTheTestsFencesAndBarriers) {
  const Plan plan =
      plan_of(R"("memory": {"tile": {"kind": "shared", "bytes": 256}, "out": {"kind": "device", "bytes": 256},
      "flag": {"kind": "device"}}, "agents": {"q": {"on": "queue", "steps": [{"op": "kernel", "steps": [
    {"op": "write", "to": "tile"}, {"op": "control_barrier", "among": "warp"}, {"op": "copy", "from": "tile", "to": "out", "async": "bulk"},
    {"op": "wait_group", "async": "bulk", "read": true}, {"op": "store", "to": "flag"}]}]}})",
              Api::cuda);
  const KernelSource source = emit_kernels(plan, cuda_dialect()).at(0);
  const std::string ptx = cuda::compile_to_ptx(source, 90);
  const std::regex mnemonic(R"(\s((fence|membar|bar|barrier|cp)\.[\w.:]+))");
  EXPECT_THAT(
      Instructions(std::sregex_token_iterator(ptx.begin(), ptx.end(), mnemonic, 1), std::sregex_token_iterator()),
      ElementsAre("fence.proxy.async.shared::cta", "bar.sync", "bar.warp.sync",
                  "cp.async.bulk.global.shared::cta.bulk_group", "cp.async.bulk.commit_group",
                  "cp.async.bulk.wait_group.read", "cp.async.bulk.wait_group"));
  EXPECT_THROW(cuda::compile(source, 80), Unsupported);
}

TEST(Ptx, ALoopKeepsItsAccessAndReadsTheClock) {
  const std::string ptx = ptx_of_threads(R"({"op": "store", "to": "tile", "order": "release", "scope": "block"})",
                                         R"({"op": "loop", "until": "r == 1", "steps": [
    {"op": "load", "at": "tile", "into": "r", "order": "acquire", "scope": "block"}]})");
  for (const char* instruction : {"st.release.cta.shared.u32", "ld.acquire.cta.shared.u32", "globaltimer"})
    EXPECT_THAT(ptx, testing::HasSubstr(instruction));
}

// Of two blocks in one cluster, of which the first has `tile` and `data`.
KernelSource kernel_of_a_cluster(const char* first, const char* second) {
  const Plan plan = plan_of(fmt::format(R"("exists": "x == 5",
      "memory": {{"x": {{"kind": "device"}}, "tile": {{"kind": "shared"}}, "data": {{"kind": "shared", "bytes": 4}}}}, "agents": {{
      "a": {{"on": "thread", "place": {{"cluster": 0}}, "steps": [{}]}},
      "b": {{"on": "thread", "place": {{"cluster": 0}}, "steps": [{}]}}}})",
                                        first, second),
                            Api::cuda);
  return emit_kernels(plan, cuda_dialect()).at(0);
}

// Those that name the cluster, in the order of the text.
Instructions cluster_instructions(const KernelSource& source) {
  EXPECT_THAT(cuda::compile(source, 90), testing::StartsWith("\177ELF"));
  const std::string ptx = cuda::compile_to_ptx(source, 90);
  EXPECT_THAT(ptx, testing::HasSubstr(".reqnctapercluster 2, 1, 1"));
  const std::regex mnemonic(R"(\b(ld|st|atom|fence|barrier)[\w.:]*cluster[\w.:]*)");
  Instructions found;
  for (auto match = std::sregex_iterator(ptx.begin(), ptx.end(), mnemonic); match != std::sregex_iterator(); ++match)
    found.push_back(match->str());
  return found;
}

TEST(Ptx, AClustersBarrierReleasesOnlyIfItIsToldTo) {
  const KernelSource source = kernel_of_a_cluster(
      R"({"op": "store", "to": "x", "order": "release", "scope": "cluster"}, {"op": "control_barrier", "among": "cluster"})",
      R"({"op": "fence", "scope": "cluster"}, {"op": "control_barrier", "among": "cluster", "order": "relaxed"})");
  EXPECT_THAT(cluster_instructions(source),
              testing::UnorderedElementsAre("st.release.cluster.global.u32", "barrier.cluster.arrive.release",
                                            "barrier.cluster.wait.acquire", "fence.acq_rel.cluster",
                                            "barrier.cluster.arrive.relaxed", "barrier.cluster.wait.acquire"));
  EXPECT_THROW(cuda::compile(source, 89), Unsupported);
}

TEST(Ptx, AnotherBlocksSharedMemoryIsTouchedOnlyBetweenTwoBarriersOfTheCluster) {
  const KernelSource source =
      kernel_of_a_cluster(R"({"op": "rmw", "at": "tile", "scope": "block"}, {"op": "check", "at": "data"})",
                          R"({"op": "rmw", "at": "tile", "scope": "cluster"}, {"op": "write", "to": "data"})");
  const Instructions found = cluster_instructions(source);
  const auto remote = std::ranges::find(found, "atom.relaxed.cluster.shared::cluster.add.u32");
  ASSERT_NE(remote, found.end());
  EXPECT_EQ(std::ranges::count(found, "barrier.cluster.arrive.release"), 4);
  EXPECT_EQ(std::ranges::count(found, "barrier.cluster.wait.acquire"), 4);
  const std::string second_block = source.text.substr(source.text.find("a.set_blocks == 1u"));
  EXPECT_THAT(second_block, testing::ContainsRegex("cluster.wait.*cluster_address.0u.*in_block.0u.*cluster.arrive"));
}

// The instructions of a test of threads that match, in the order of the source. The kernel must also assemble.
Instructions thread_instructions(const std::string& body, const char* pattern) {
  const KernelSource source = emit_kernels(plan_of(body, Api::cuda), cuda_dialect()).at(0);
  EXPECT_THAT(cuda::compile(source, 90), testing::StartsWith("\177ELF"));
  const std::regex mnemonic(pattern);
  Instructions found;
  for (auto match = std::sregex_iterator(source.text.begin(), source.text.end(), mnemonic);
       match != std::sregex_iterator(); ++match)
    found.push_back(match->str());
  return found;
}

TEST(Ptx, HasTheFormAndTheWidthOfEachAccess) {
  EXPECT_THAT(thread_instructions(R"("exists": "a == 9", "memory": {"a": {"kind": "device", "width": 8},
      "b": {"kind": "device", "width": 8, "follows": "a"}, "c": {"kind": "device", "width": 64},
      "d": {"kind": "device", "width": 64, "follows": "c"}, "data": {"kind": "device", "bytes": 8}},
      "agents": {"t": {"on": "thread", "steps": [{"op": "store", "to": ["a", "b"], "volatile": true},
        {"op": "load", "at": ["c", "d"], "into": ["p", "q"], "order": "acquire"},
        {"op": "store", "to": "b", "order": "plain", "cuda": {"cache": "wt"}}, {"op": "write", "to": "data", "non_temporal": true},
        {"op": "check", "at": "data", "cuda": {"cache": "cv"}}]}})",
                                  R"((ld|st)\.(volatile|weak|acquire)[\w.]+)"),
              ElementsAre("st.volatile.global.v2.u8", "ld.acquire.sys.global.v2.u64", "st.weak.global.wt.u8",
                          "st.weak.global.cs.u32", "ld.weak.global.cv.u32"));
}

// The first and the last three are the harness's: the set-up, and the wait for what is still in flight.
TEST(Ptx, ABulkLoadCompletesOnItsMbarrierAndNoCopyOutlivesItsThread) {
  EXPECT_THAT(thread_instructions(R"("memory": {"full": {"kind": "mbarrier"}, "tile": {"kind": "shared", "bytes": 32},
      "source": {"kind": "device", "bytes": 32, "init": "fresh"}, "out": {"kind": "device", "bytes": 32}},
      "agents": {"t": {"on": "thread", "steps": [{"op": "copy", "from": "source", "to": "tile", "async": "bulk"},
        {"op": "mbarrier_arrive", "at": "full", "async": "bulk"}, {"op": "copy", "from": "tile", "to": "out", "async": "bulk"},
        {"op": "wait_group", "async": "bulk", "read": true}, {"op": "check", "at": "out"}]}})",
                                  R"((cp\.async|mbarrier\.)[^;]+)"),
              ElementsAre("mbarrier.init.shared.b64 [%0], 1",
                          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 32, [%2]",
                          "mbarrier.arrive.expect_tx.release.cta.shared.b64 _, [%0], 32",
                          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 32", "cp.async.bulk.commit_group",
                          "cp.async.bulk.wait_group.read 0", "cp.async.bulk.wait_group 0",
                          testing::StartsWith("mbarrier.try_wait"), testing::StartsWith("mbarrier.try_wait")));
}

TEST(Ptx, AnMbarrierIsInTheBlockThatWaitsAtIt) {
  const std::string body =
      R"("exists": "x == 2", "memory": {"full": {"kind": "mbarrier"}, "x": {"kind": "device"}}, "agents": {
      "a": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "mbarrier_arrive", "at": "full", "scope": "cluster"}]},
      "b": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "mbarrier_wait", "at": "full", "scope": "cluster"}]}})";
  EXPECT_THAT(thread_instructions(body, R"(mbarrier\.(init|arrive)[\w.:]+|cluster_address\(\du)"),
              ElementsAre("mbarrier.arrive.release.cluster.shared::cluster.b64", "cluster_address(1u",
                          "mbarrier.init.shared.b64"));
}

// The one thread fetches a tile in the first and the last of three phases, and does not wait for the last.
constexpr const char* three_phases =
    R"("memory": {"full": {"kind": "mbarrier"}, "tile": {"kind": "shared", "bytes": 32},
    "source": {"kind": "device", "bytes": 32, "init": "fresh"}}, "agents": {"t": {"on": "thread", "steps": [
      {"op": "copy", "from": "source", "to": "tile", "async": "bulk"}, {"op": "mbarrier_arrive", "at": "full", "async": "bulk"},
      {"op": "mbarrier_wait", "at": "full"}, {"op": "check", "at": "tile"},
      {"op": "mbarrier_arrive", "at": "full", "phase": 1}, {"op": "mbarrier_wait", "at": "full", "phase": 1},
      {"op": "copy", "from": "source", "to": "tile", "async": "bulk", "bytes": 16},
      {"op": "mbarrier_arrive", "at": "full", "phase": 2, "async": "bulk"}]}})";

// Each of the test's waits tries in two places. The last two are the harness's, for a copy of either parity.
TEST(Ptx, AnMbarrierCountsTheArrivalsOfOnePhaseAndAWaitNamesItsParity) {
  EXPECT_THAT(thread_instructions(three_phases, R"(init\.shared[^;]+|_, \[%0\], \d+|p, \[%1\], \d)"),
              ElementsAre("init.shared.b64 [%0], 1", "_, [%0], 32", "p, [%1], 0", "p, [%1], 0", "p, [%1], 1",
                          "p, [%1], 1", "_, [%0], 16", "p, [%1], 0", "p, [%1], 1"));
}

TEST(Ptx, AThreadWhoseWaitExpiredLeavesMbarriersAloneButFinishesItsCopy) {
  const char* guard = "if (gave_up == 0)";
  EXPECT_THAT(
      thread_instructions(
          three_phases,
          R"(if \(gave_up == 0\)|gave_up = 1u|cp\.async\.bulk|mbarrier\.arrive|copying\d = \du|if \(copying\d != 0\))"),
      ElementsAre("cp.async.bulk", "copying0 = 1u", "mbarrier.arrive", "gave_up = 1u", guard, "mbarrier.arrive", guard,
                  "gave_up = 1u", guard, "cp.async.bulk", "copying0 = 3u", guard, "mbarrier.arrive",
                  "if (copying0 != 0)"));
}

// The driver takes the sign of the difference, so such a wait would end at once and fake a hit.
TEST(WaitValue, GeqIsRefusedWhereItWouldWrap) {
  const auto plan_for = [](const std::string& value) {
    return plan_of(R"("memory": {"go": {"kind": "host"}}, "agents": {
      "q": {"on": "queue", "steps": [{"op": "wait_value", "at": "go", "value": )" +
                       value + R"(}]},
      "cpu": {"on": "host", "steps": [{"op": "store", "to": "go", "value": )" +
                       value + "}]}}",
                   Api::cuda);
  };
  EXPECT_NO_THROW(plan_for("2147483647"));
  EXPECT_THROW(plan_for("2147483648"), Unsupported);
}

TEST(Nvrtc, CompilesEveryKernelOfTheSuites) {
  std::set<std::string> seen;
  for (const std::string& suite : suite_names()) {
    for (const fenceline::Test& test : load_suite(suite)) {
      std::vector<Case> cases = litmus_cases(test);
      std::ranges::reverse(cases);
      for (const Case& source : cases) {
        Plan plan;
        try {
          plan = lower(source, Api::cuda);
        } catch (const Unsupported&) {
          continue;
        }
        if (!plan.why_only_judged.empty()) continue;
        for (const KernelSource& text : emit_kernels(plan, cuda_dialect())) {
          if (!seen.insert(text.text).second) continue;
          EXPECT_THAT(cuda::compile(text, 90), testing::StartsWith("\177ELF")) << source.name;
        }
        // The cases of a test of threads differ in a fence or an order, and are many. So the last that runs will do.
        if (plan.has_threads) break;
      }
    }
  }
  EXPECT_GT(seen.size(), 20U);
}

}  // namespace
}  // namespace fenceline
