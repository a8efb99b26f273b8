// In a queue's kernel: asynchronous copies, barriers of some warps, clusters, narrow cells and vectors.
#include <gmock/gmock.h>

#include "tests/oracle/steps.hpp"

namespace fenceline::kernel_steps {
namespace {

using namespace sketches;
using Steps = std::vector<std::string>;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* locations =
    "'data': {'kind': 'device', 'bytes': 256}, 'small': {'kind': 'device', 'bytes': 128}, 'flag': {'kind': 'device'}, "
    "'tile': {'kind': 'shared', 'bytes': 256}, 'full': {'kind': 'mbarrier'}, "
    "'lo': {'kind': 'device', 'width': 64}, 'hi': {'kind': 'device', 'width': 64, 'follows': 'lo'}";
constexpr const char* proxy_fence = "{'op': 'proxy_fence', 'proxy': 'async'}";
constexpr const char* all_proxy_fence = "{'op': 'proxy_fence', 'proxy': 'async', 'every_thread': true}";
constexpr const char* bulk_store = "{'op': 'copy', 'from': 'tile', 'to': 'data', 'async': 'bulk'}";
constexpr const char* bulk_load = "{'op': 'copy', 'from': 'data', 'to': 'tile', 'async': 'bulk'}";
constexpr const char* cp_async = "{'op': 'copy', 'from': 'data', 'to': 'tile', 'async': 'non_bulk'}";
constexpr const char* wait_for_stores = "{'op': 'wait_group', 'async': 'bulk'}";
constexpr const char* wait_for_reads = "{'op': 'wait_group', 'async': 'bulk', 'read': true}";
constexpr const char* expect_tx = "{'op': 'mbarrier_arrive', 'at': 'full', 'async': 'bulk'}";
constexpr const char* wait_until_full = "{'op': 'mbarrier_wait', 'at': 'full'}";
constexpr const char* syncwarp = "{'op': 'control_barrier', 'among': 'warp'}";
constexpr const char* only_arrive = "{'op': 'control_barrier', 'wait': false}";
constexpr const char* cluster_sync = "{'op': 'control_barrier', 'among': 'cluster'}";
constexpr const char* relaxed_cluster_sync = "{'op': 'control_barrier', 'among': 'cluster', 'order': 'relaxed'}";

std::string kernel(const Steps& steps, const char* more = "") {
  return op("kernel", fmt::format("'steps': [{}]{}", fmt::join(steps, ", "), more));
}
std::string queue(const char* name, const Steps& steps) {
  return agent(name, "queue", fmt::to_string(fmt::join(steps, ", ")));
}
std::string in_block(int block, const std::string& step) {
  return fmt::format("{{'block': {}, {}", block, step.substr(1));
}
Case two_queues(const Steps& producer, const Steps& consumer, const char* more = "", const std::string& keys = "") {
  return case_of(locations, queue("p", {kernel(producer, more)}) + ", " + queue("c", {kernel(consumer)}), keys);
}
char on_cuda(const Case& source) { return answers(source).front(); }
std::string error_in_kernel(const Steps& steps, const char* more = "") {
  return error_in(locations, queue("q", {kernel(steps, more)}));
}

// The answer for two kernels, which must be that for two threads with the same steps.
char with_twin(const Steps& producer, const Steps& consumer, const std::string& keys = "") {
  const char answer = on_cuda(two_queues(producer, consumer, "", keys));
  EXPECT_EQ(on_cuda(case_of(locations, thread("p", "", producer) + ", " + thread("c", "", consumer), keys)), answer);
  return answer;
}

TEST(KernelCopies, ABulkStoreNeedsAProxyFenceBeforeItAndAFullWaitAfterIt) {
  const Steps consumer{await("flag", 1), check("data", "t")};
  const std::string fill = write("tile", "t"), set = store("flag", 1);
  EXPECT_EQ(with_twin({fill, proxy_fence, bulk_store, wait_for_stores, set}, consumer), 'F');
  EXPECT_EQ(with_twin({fill, bulk_store, wait_for_stores, set}, consumer), 'A');
  EXPECT_EQ(with_twin({proxy_fence, fill, bulk_store, wait_for_stores, set}, consumer), 'A');
  EXPECT_EQ(with_twin({fill, proxy_fence, bulk_store, wait_for_reads, set}, consumer), 'A');
  EXPECT_EQ(answers(two_queues({fill, all_proxy_fence, bulk_store, wait_for_stores, set}, consumer)), "F----");
}

TEST(KernelCopies, ALoadAfterAFlagNeedsItsWaitAndIfBulkAProxyFenceInItsBlock) {
  const std::string fill = write("data", "t"), set = store("flag", 1), poll = await("flag", 1),
                    look = check("tile", "t");
  EXPECT_EQ(with_twin({fill, set}, {poll, proxy_fence, bulk_load, expect_tx, wait_until_full, look}), 'F');
  EXPECT_EQ(with_twin({fill, set}, {poll, proxy_fence, bulk_load, expect_tx, look}), 'A');
  EXPECT_EQ(with_twin({fill, set}, {poll, bulk_load, expect_tx, wait_until_full, look}), 'A');
  EXPECT_EQ(with_twin({fill, proxy_fence, set}, {poll, bulk_load, expect_tx, wait_until_full, look}), 'U');
  EXPECT_EQ(with_twin({fill, set}, {poll, cp_async, "{'op': 'wait_group', 'async': 'non_bulk'}", look}), 'F');
  EXPECT_EQ(with_twin({fill, set}, {poll, cp_async, look}), 'A');
}

TEST(KernelCopies, PtxDoesNotListALoadThatFollowsItsArrival) {
  const Steps producer{write("data", "t"), store("flag", 1)};
  const std::string poll = await("flag", 1), look = check("tile", "t");
  EXPECT_EQ(with_twin(producer, {poll, proxy_fence, expect_tx, bulk_load, wait_until_full, look}), 'U');
  EXPECT_EQ(with_twin(producer, {poll, proxy_fence, expect_tx, bulk_load, look}), 'A');
  EXPECT_THAT(error_in_kernel({write("data", "t"), expect_tx, wait_until_full, bulk_load}), HasSubstr("never ends"));
}

TEST(KernelCopies, OnlyTheStartOfItsOwnKernelIsPromisedToFenceForABulkLoad) {
  const std::string writer = kernel({write("data", "t")});
  const auto loading_after = [](const std::string& first, const char* more = "") {
    return kernel({first, bulk_load, expect_tx, wait_until_full, check("tile", "t")}, more);
  };
  const Case in_order = case_of(locations, queue("q", {writer, loading_after("[]")}));
  EXPECT_THAT(said(in_order, Api::cuda, Reason::Kind::rule), Contains("launch_proxy_fence"));
  EXPECT_EQ(on_cuda(in_order), 'F');
  EXPECT_EQ(
      on_cuda(case_of(locations, queue("q", {writer, loading_after("{'op': 'await_previous'}", ", 'overlap': true")}))),
      'U');
  EXPECT_EQ(on_cuda(case_of(locations, queue("p", {writer, kernel({store("flag", 1)})}) + ", " +
                                           queue("c", {loading_after(await("flag", 1))}))),
            'U');
  EXPECT_EQ(on_cuda(case_of(locations, queue("q", {loading_after(write("data", "t"))}))), 'A');
}

TEST(KernelCopies, TheEndOfAKernelIsNotPromisedToWaitForABulkStore) {
  const auto ending_with = [](const char* wait) {
    return case_of(locations, queue("q", {kernel({write("tile", "t"), proxy_fence, bulk_store, wait}),
                                          kernel({check("data", "t")})}));
  };
  EXPECT_EQ(on_cuda(ending_with(wait_for_stores)), 'F');
  EXPECT_EQ(on_cuda(ending_with(wait_for_reads)), 'U');
  EXPECT_EQ(on_cuda(ending_with("[]")), 'A');
  EXPECT_EQ(lower(ending_with(wait_for_stores), Api::cuda).why_only_judged, "");
  EXPECT_THAT(lower(ending_with(wait_for_reads), Api::cuda).why_only_judged, HasSubstr("to this kernel's end"));
  EXPECT_THAT(fix_of(ending_with("[]")), ElementsAre(R"(at the end of q.steps[0], add a wait_group for "bulk")"));
}

TEST(KernelCopies, AStoreThatIsReadAfterItsKernelsEndIsOnlyJudgedWhateverElseFollowsIt) {
  const auto runs = [](const std::string& agents) {
    return lower(case_of(locations, agents), Api::cuda).why_only_judged.empty();
  };
  const auto storing = [](const std::string& last) {
    return kernel({write("tile", "t"), proxy_fence, bulk_store, wait_for_reads, last});
  };
  const std::string look = check("data", "t"), set = store("flag", 1), other = store("lo", 1);
  const std::string consumer = ", " + queue("c", {kernel({await("flag", 1), look})});
  EXPECT_TRUE(runs(queue("p", {storing(set)}) + consumer));
  EXPECT_TRUE(runs(queue("p", {storing(set), kernel({other})}) + consumer));
  EXPECT_FALSE(runs(queue("p", {storing(other), kernel({look})})));
  EXPECT_FALSE(runs(queue("p", {storing(other), kernel({set})}) + consumer));
  EXPECT_FALSE(runs(
      queue("p", {storing("{'op': 'trigger'}"), kernel({"{'op': 'await_previous'}", look}, ", 'overlap': true")})));
  EXPECT_FALSE(runs(queue("p", {storing(other), op("record", "'event': 'e'")}) + ", " +
                    queue("c", {op("wait", "'event': 'e'"), kernel({look})})));
  EXPECT_FALSE(runs(queue("p", {storing(other)}) + ", " + queue("c", {kernel({look})}) + ", " +
                    agent("h", "host", op("sync", "'queue': 'p'") + ", " + op("submit", "'queue': 'c'"))));
}

TEST(KernelCopies, APhaseCountsNoMoreBytesThanAnMbarrierCan) {
  const auto error_with = [](std::size_t copies) {
    Steps steps(copies, bulk_load);
    steps.insert(steps.begin(), {write("data", "t"), expect_tx});
    steps.insert(steps.end(), {wait_until_full, check("tile", "t")});
    return error_in(
        "'data': {'kind': 'device', 'bytes': 8192}, 'tile': {'kind': 'shared', 'bytes': 8192}, "
        "'full': {'kind': 'mbarrier'}",
        queue("q", {kernel(steps)}));
  };
  EXPECT_THAT(error_with(127), testing::Not(HasSubstr("1 MiB")));
  EXPECT_THAT(error_with(128), HasSubstr("1 MiB or more"));
}

TEST(KernelCopies, AFixAddsTheFenceAndAControlRemovesIt) {
  const Steps consumer{await("flag", 1), check("data", "t")};
  const std::string fill = write("tile", "t"), set = store("flag", 1);
  EXPECT_THAT(fix_of(two_queues({fill, bulk_store, wait_for_stores, set}, consumer)),
              ElementsAre(HasSubstr("after p.steps[0].steps[0], add a proxy_fence")));
  const Case mended = two_queues({fill, proxy_fence, bulk_store, wait_for_stores, set}, consumer);
  EXPECT_THAT(derive_controls(mended, lower(mended, Api::cuda), built_in_rulebook(Api::cuda)),
              Contains(testing::Field(&Control::change, "remove the proxy_fence at p.steps[0].steps[1]")));
}

TEST(KernelCopies, AreCheckedAsThoseOfThreads) {
  const std::string fill = write("data", "t");
  EXPECT_THAT(error_in_kernel({fill, bulk_load}),
              testing::AllOf(HasSubstr("completes on an mbarrier"), HasSubstr("steps[0].steps[1].async")));
  EXPECT_THAT(error_in_kernel({fill, bulk_load, wait_until_full, expect_tx}), HasSubstr("never ends"));
  EXPECT_THAT(error_in_kernel({expect_tx, "{'op': 'mbarrier_arrive', 'at': 'full', 'phase': 1}"}),
              HasSubstr("may come before a wait for phase 0"));
  EXPECT_THAT(
      error_in_kernel({in_block(0, wait_until_full), cluster_sync, in_block(1, op("mbarrier_arrive", "'at': 'full'"))},
                      ", 'cluster_size': 2"),
      HasSubstr("never ends"));
}

TEST(KernelBarriers, AWarpsBarrierCoversOnlyTheWordsOfTheFirstWarp) {
  const auto publishing = [](const char* payload, const char* barrier, const char* more = "") {
    return two_queues({write(payload, "t"), barrier, store("flag", 1)}, {await("flag", 1), check(payload, "t")}, more);
  };
  EXPECT_EQ(answers(publishing("small", syncwarp)), "FFF-F");
  EXPECT_EQ(answers(publishing("data", syncwarp)), "AAA-F");
  EXPECT_EQ(answers(publishing("data", syncwarp, ", 'threads': 32")), "FFF-F");
  EXPECT_EQ(answers(publishing("data", only_arrive)), "F---F");
  EXPECT_EQ(answers(publishing("data", "{'op': 'control_barrier', 'id': 3}")), "FFFFF");
  EXPECT_THAT(fix_of(publishing("data", syncwarp)), ElementsAre(R"(set "among": "block" on p.steps[0].steps[1])"));
}

TEST(KernelBarriers, WarpsThatDoNotWaitGainNothing) {
  const auto consuming = [](const char* payload, const char* barrier) {
    return on_cuda(
        two_queues({write(payload, "t"), store("flag", 1)}, {await("flag", 1), barrier, check(payload, "t")}));
  };
  EXPECT_EQ(consuming("data", only_arrive), 'A');
  EXPECT_EQ(consuming("data", syncwarp), 'A');
  EXPECT_EQ(consuming("small", only_arrive), 'F');
  EXPECT_EQ(consuming("small", syncwarp), 'F');
}

TEST(KernelBarriers, AControlLeavesTheOtherWarpsOut) {
  const Case source =
      two_queues({write("data", "t"), only_arrive, store("flag", 1)}, {await("flag", 1), check("data", "t")});
  EXPECT_THAT(derive_controls(source, lower(source, Api::cuda), built_in_rulebook(Api::cuda)),
              Contains(testing::Field(&Control::change, "make p.steps[0].steps[1] a barrier of each warp")));
}

Case in_clusters(const Steps& steps) { return case_of(locations, queue("q", {kernel(steps, ", 'cluster_size': 2")})); }

TEST(KernelClusters, AreJudgedAsThoseOfThreads) {
  const auto between = [](const Steps& producer, const std::string& barrier, const Steps& consumer) {
    Steps all, first = producer, second{barrier};
    for (const std::string& step : producer) all.push_back(in_block(0, step));
    all.push_back(barrier);
    for (const std::string& step : consumer) all.push_back(in_block(1, step));
    first.push_back(barrier);
    second.insert(second.end(), consumer.begin(), consumer.end());
    const char answer = on_cuda(in_clusters(all));
    EXPECT_EQ(
        on_cuda(case_of(locations, thread("p", "'cluster': 0", first) + ", " + thread("c", "'cluster': 0", second))),
        answer);
    return answer;
  };
  const std::string fill = write("tile", "t"), look = check("tile", "t");
  EXPECT_EQ(between({fill}, cluster_sync, {look}), 'F');
  EXPECT_EQ(between({fill}, relaxed_cluster_sync, {look}), 'A');
  EXPECT_EQ(between({fill, fence("release", "cluster")}, relaxed_cluster_sync, {look}), 'F');
  EXPECT_EQ(between({fill, fence("release", "block")}, relaxed_cluster_sync, {look}), 'A');
  for (const auto& [scope, answer] : {std::pair(", 'scope': 'cluster'", 'F'), {", 'scope': 'block'", 'A'}}) {
    EXPECT_EQ(between({fill, store("flag", 1, "release", scope)}, "[]", {await("flag", 1, "acquire", scope), look}),
              answer);
    EXPECT_EQ(between({fill, op("mbarrier_arrive", std::string("'at': 'full'") + scope)}, "[]",
                      {op("mbarrier_wait", std::string("'at': 'full'") + scope), look}),
              answer);
  }
}

TEST(KernelClusters, NeitherABarrierNorAScopeReachesAnotherCluster) {
  const std::string fill = in_block(0, write("data", "t")), look = in_block(3, check("data", "t"));
  const char* scope = ", 'scope': 'cluster'";
  EXPECT_EQ(answers(in_clusters({fill, cluster_sync, look})), "A----");
  EXPECT_EQ(on_cuda(in_clusters({fill, in_block(0, store("flag", 1, "release", scope)),
                                 in_block(3, await("flag", 1, "acquire", scope)), look})),
            'A');
  EXPECT_THAT(fix_of(in_clusters({fill, in_block(1, check("data", "t"))})),
              ElementsAre("before q.steps[0].steps[1], add a control_barrier of the cluster"));
  EXPECT_THAT(
      error_in_kernel({in_block(0, write("tile", "t")), in_block(3, check("tile", "t"))}, ", 'cluster_size': 2"),
      HasSubstr("only one cluster of one kernel"));
  EXPECT_THAT(error_in_kernel({fill, in_block(2, check("data", "t"))}, ", 'cluster_size': 2"),
              HasSubstr("for 3 blocks"));
  EXPECT_THAT(error_in_kernel({fill, cluster_sync, look}), HasSubstr("has no clusters"));
  EXPECT_THAT(error_in_kernel({fill, in_block(0, cluster_sync), look}, ", 'cluster_size': 2"),
              HasSubstr("takes all its blocks"));
}

TEST(KernelCells, OnlyAScalarBringsItsDataWithItsFlag) {
  const std::string torn = exists("c.f == 1 && c.d == 0");
  const auto storing = [](const char* more) {
    return op("store", std::string("'to': ['lo', 'hi'], 'value': [7, 1]") + more);
  };
  const auto loading = [](const char* more) {
    return op("load", std::string("'at': ['lo', 'hi'], 'into': ['d', 'f']") + more);
  };
  const char* scalar = ", 'scalar': true";
  EXPECT_EQ(with_twin({storing("")}, {loading("")}, torn), 'A');
  EXPECT_EQ(with_twin({storing(scalar)}, {loading(scalar)}, torn), 'F');
  EXPECT_EQ(with_twin({storing(scalar)}, {loading("")}, torn), 'A');
  EXPECT_EQ(with_twin({storing(scalar), store("flag", 1)}, {await("flag", 1), load("lo", "d")}, exists("c.d == 0")),
            'U');
  EXPECT_THAT(fix_of(two_queues({storing("")}, {loading("")}, "", torn)),
              ElementsAre(HasSubstr(R"(set "scalar": true)")));
}

// A control reaches its runner as text.
TEST(KernelCells, AControlKeepsALineAndAVectorWhole) {
  const std::string reader = kernel({load("hi", "r")});
  for (const std::string& writer : {store("hi", 1), op("store", "'to': ['lo', 'hi'], 'value': [7, 1]")}) {
    const Case source = case_of(locations, queue("q", {kernel({writer}), reader}), exists("q.r == 0"));
    const std::vector<Control> controls =
        derive_controls(source, lower(source, Api::cuda), built_in_rulebook(Api::cuda));
    ASSERT_FALSE(controls.empty());
    for (const Control& control : controls)
      EXPECT_NO_THROW(parse_test(to_test_json(control.source), "t.json")) << control.change;
  }
}

TEST(KernelCells, OnlyKernelsAndHostsTakeANarrowCell) {
  const std::string memory = fmt::format("{}, 'byte': {{'kind': 'device', 'width': 8}}", locations);
  EXPECT_EQ(answers(case_of(memory, queue("p", {kernel({write("data", "t"), store("byte", 1)})}) + ", " +
                                        queue("c", {kernel({await("byte", 1), check("data", "t")})}))),
            "FFF-F");
  EXPECT_THAT(error_in(memory, queue("q", {op("write_value", "'to': 'byte'")})), HasSubstr("a cell of 32 or 64 bits"));
  EXPECT_THAT(error_in(memory, queue("q", {kernel({op("rmw", "'at': 'byte'")})})),
              HasSubstr("no GPU has an rmw of 8 bits"));
}

}  // namespace
}  // namespace fenceline::kernel_steps
