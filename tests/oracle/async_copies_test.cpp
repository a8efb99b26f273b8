// cp.async, bulk copies, their waits, mbarriers and the async proxy.
#include <gmock/gmock.h>

#include "tests/oracle/steps.hpp"

namespace fenceline::async_copies {
namespace {

using namespace sketches;
using Steps = std::vector<std::string>;
using testing::Contains;
using testing::HasSubstr;

constexpr const char* payloads =
    "'tile': {'kind': 'shared', 'bytes': 32}, 'other': {'kind': 'shared', 'bytes': 32},"
    "'out': {'kind': 'device', 'bytes': 32}, 'source': {'kind': 'device', 'bytes': 32, 'init': 'fresh'},"
    "'flag': {'kind': 'device'}, 'full': {'kind': 'mbarrier'}, 'empty': {'kind': 'mbarrier'}";
constexpr const char* same_block = "'block': 0";
constexpr const char* other_block = "'block': 1";

constexpr const char* barrier = "{'op': 'control_barrier'}";
constexpr const char* proxy_fence = "{'op': 'proxy_fence', 'proxy': 'async'}";
constexpr const char* wait_bulk = "{'op': 'wait_group', 'async': 'bulk'}";
constexpr const char* wait_read = "{'op': 'wait_group', 'async': 'bulk', 'read': true}";
constexpr const char* wait_non_bulk = "{'op': 'wait_group', 'async': 'non_bulk'}";
constexpr const char* track_bulk = "{'op': 'mbarrier_arrive', 'at': 'full', 'async': 'bulk'}";
constexpr const char* track_non_bulk = "{'op': 'mbarrier_arrive', 'at': 'full', 'async': 'non_bulk'}";
constexpr const char* wait_full = "{'op': 'mbarrier_wait', 'at': 'full'}";

std::string copy(const char* from, const char* to, const char* kind, const char* more = "") {
  return op("copy", fmt::format("'from': '{}', 'to': '{}', 'async': '{}'{}", from, to, kind, more));
}
std::string check_of(const char* at) { return op("check", fmt::format("'at': '{}'", at)); }

Case two(const Steps& a, const Steps& b, const char* place_of_b = same_block, const char* place_of_a = same_block) {
  return case_of(payloads, thread("a", place_of_a, a) + ", " + thread("b", place_of_b, b));
}
char on_cuda(const Case& source) { return answers(source).front(); }
char alone(const Steps& steps) { return on_cuda(case_of(payloads, thread("a", "", steps))); }

TEST(AsyncCopies, ABulkStoreNeedsAProxyFenceOnTheWayFromTheWrites) {
  const auto with = [](const std::string& before, const std::string& after, const std::string& too_late = "[]") {
    return two({write("tile", "t"), before, barrier, too_late},
               {barrier, after, copy("tile", "out", "bulk"), wait_bulk, check("out", "t")});
  };
  EXPECT_EQ(answers(with("[]", "[]")), "A----");
  EXPECT_THAT(said(with("[]", "[]"), Api::cuda, Reason::Kind::gap), Contains(HasSubstr("in another proxy")));
  EXPECT_EQ(on_cuda(with(proxy_fence, "[]")), 'F');
  EXPECT_EQ(on_cuda(with("[]", proxy_fence)), 'F');
  EXPECT_EQ(on_cuda(with("[]", "[]", proxy_fence)), 'A');
  EXPECT_EQ(on_cuda(with(fence("seq_cst"), "[]")), 'A');
  EXPECT_EQ(on_cuda(with(op("proxy_fence", "'proxy': 'async', 'space': 'shared'"), "[]")), 'F');
  EXPECT_EQ(on_cuda(with(op("proxy_fence", "'proxy': 'async', 'space': 'global'"), "[]")), 'A');
  EXPECT_EQ(on_cuda(with(op("proxy_fence", "'proxy': 'surface'"), "[]")), 'A');
}

TEST(AsyncCopies, AFenceInAnotherBlockThanTheCopysIsDisputed) {
  const auto with = [](const char* of_writer, const char* of_reader) {
    return on_cuda(
        two({write("out", "t"), of_writer, store("flag", 1)},
            {await("flag", 1), of_reader, copy("out", "tile", "bulk"), track_bulk, wait_full, check("tile", "t")},
            other_block));
  };
  EXPECT_EQ(with("[]", "[]"), 'A');
  EXPECT_EQ(with(proxy_fence, "[]"), 'U');
  EXPECT_EQ(with("[]", proxy_fence), 'F');
}

TEST(AsyncCopies, TheFenceThatEndsAnotherBlocksBulkCopyIsDisputedToo) {
  const auto with = [](const char* of_reader) {
    return on_cuda(
        two({write("other", "t"), proxy_fence, copy("other", "out", "bulk"), wait_bulk, store("flag", 1)},
            {await("flag", 1), of_reader, copy("out", "tile", "bulk"), track_bulk, wait_full, check("tile", "t")},
            other_block));
  };
  EXPECT_EQ(with("[]"), 'U');
  EXPECT_EQ(with(proxy_fence), 'F');
}

TEST(AsyncCopies, AFenceForSharedMemoryLeavesOutAnotherBlocks) {
  const auto with = [](const std::string& of_writer) {
    return on_cuda(two({write("tile", "t"), of_writer, store("flag", 1)},
                       {await("flag", 1), copy("tile", "out", "bulk"), wait_bulk, check("out", "t")},
                       "'cluster': 0, 'block': 1", "'cluster': 0, 'block': 0"));
  };
  EXPECT_EQ(with(proxy_fence), 'U');
  EXPECT_EQ(with(op("proxy_fence", "'proxy': 'async', 'space': 'shared'")), 'A');
}

TEST(AsyncCopies, AWaitForTheReadsFreesTheSourceAndShowsNoWrite) {
  const auto sent = [](const Steps& then) {
    Steps steps{write("tile", "t"), proxy_fence, copy("tile", "out", "bulk")};
    steps.insert(steps.end(), then.begin(), then.end());
    return alone(steps);
  };
  EXPECT_EQ(sent({check("out", "t")}), 'A');
  EXPECT_EQ(sent({wait_read, check("out", "t")}), 'A');
  EXPECT_EQ(sent({wait_non_bulk, check("out", "t")}), 'A');
  EXPECT_EQ(sent({wait_bulk, check("out", "t")}), 'F');
  EXPECT_EQ(sent({write("tile", "next"), wait_bulk, check("out", "t")}), 'A');
  EXPECT_EQ(sent({wait_read, write("tile", "next"), wait_bulk, check("out", "t")}), 'F');
}

TEST(AsyncCopies, AWaitLeavesOutItsPendingCopies) {
  const auto checking = [](const char* at, int pending) {
    return alone({copy("source", "tile", "non_bulk"), copy("source", "other", "non_bulk"),
                  op("wait_group", fmt::format("'async': 'non_bulk', 'pending': {}", pending)), check_of(at)});
  };
  EXPECT_EQ(checking("tile", 1), 'F');
  EXPECT_EQ(checking("other", 1), 'A');
  EXPECT_EQ(checking("other", 0), 'F');
  EXPECT_EQ(checking("tile", 2), 'A');
}

TEST(AsyncCopies, CpAsyncIsInTheGenericProxy) {
  EXPECT_EQ(alone({write("out", "t"), copy("out", "tile", "non_bulk"), wait_non_bulk, check("tile", "t")}), 'F');
  EXPECT_EQ(alone({write("out", "t"), copy("out", "tile", "bulk"), track_bulk, wait_full, check("tile", "t")}), 'A');
}

TEST(AsyncCopies, ABulkLoadIsInNoGroup) {
  EXPECT_EQ(alone({copy("source", "tile", "bulk"), track_bulk, wait_bulk, check_of("tile")}), 'A');
  EXPECT_EQ(alone({copy("source", "tile", "bulk"), track_bulk, wait_full, check_of("tile")}), 'F');
}

TEST(AsyncCopies, ABulkLoadIsPromisedOnlyBeforeAReleaseArrival) {
  const std::string load = copy("source", "tile", "bulk");
  const std::string relaxed = op("mbarrier_arrive", "'at': 'full', 'async': 'bulk', 'order': 'relaxed'");
  const std::string release = op("mbarrier_arrive", "'at': 'full'");
  const auto after = [](const Steps& producer) { return two(producer, {wait_full, check_of("tile")}); };
  EXPECT_EQ(on_cuda(after({load, relaxed})), 'U');
  EXPECT_EQ(on_cuda(after({load, relaxed, release})), 'F');
  EXPECT_EQ(on_cuda(after({release, load, relaxed})), 'U');
  EXPECT_EQ(on_cuda(after({load, relaxed, op("mbarrier_arrive", "'at': 'empty'")})), 'U');
  EXPECT_EQ(on_cuda(two({load, relaxed}, {release, wait_full, check_of("tile")})), 'U');
}

TEST(AsyncCopies, ACompletionHandsOverOnlyTheCopy) {
  const auto checking = [](const char* at) {
    return on_cuda(
        two({write("other", "t"), copy("source", "tile", "non_bulk"), track_non_bulk}, {wait_full, check_of(at)}));
  };
  EXPECT_EQ(checking("tile"), 'F');
  EXPECT_EQ(checking("other"), 'A');
  // An ordinary arrival does not wait for the copy.
  EXPECT_EQ(on_cuda(two({copy("source", "tile", "non_bulk"), op("mbarrier_arrive", "'at': 'full'")},
                        {wait_full, check_of("tile")})),
            'A');
}

TEST(AsyncCopies, ARefillOfATileNeedsAProxyFenceAfterItsReads) {
  const auto with = [](const char* after_reading) {
    return on_cuda(two({write("tile", "old"), barrier, op("mbarrier_wait", "'at': 'empty'"),
                        copy("source", "tile", "bulk", ", 'tag': 'new'"), track_bulk},
                       {barrier, check("tile", "old"), after_reading, op("mbarrier_arrive", "'at': 'empty'")}));
  };
  EXPECT_EQ(with("[]"), 'A');
  EXPECT_EQ(with(proxy_fence), 'F');
}

TEST(Mbarriers, HandDataOverLikeAReleaseAndAnAcquire) {
  const auto with = [](const Steps& arrival, const Steps& wait, const char* place = "'cluster': 0, 'block': 0") {
    Steps a{write("out", "t")};
    a.insert(a.end(), arrival.begin(), arrival.end());
    Steps b = wait;
    b.push_back(check("out", "t"));
    return on_cuda(two(a, b, place, "'cluster': 0, 'block': 0"));
  };
  const auto arrive = [](const char* more) { return op("mbarrier_arrive", fmt::format("'at': 'full'{}", more)); };
  const auto wait = [](const char* more) { return op("mbarrier_wait", fmt::format("'at': 'full'{}", more)); };
  constexpr const char* relaxed = ", 'order': 'relaxed'";
  constexpr const char* wide = ", 'scope': 'cluster'";
  constexpr const char* next_block = "'cluster': 0, 'block': 1";
  EXPECT_EQ(with({arrive("")}, {wait("")}), 'F');
  EXPECT_EQ(with({arrive(relaxed)}, {wait("")}), 'A');
  EXPECT_EQ(with({arrive("")}, {wait(relaxed)}), 'A');
  EXPECT_EQ(with({fence("release", "block"), arrive(relaxed)}, {wait(relaxed), fence("acquire", "block")}), 'F');
  EXPECT_EQ(with({arrive(wide)}, {wait(wide)}, next_block), 'F');
  EXPECT_EQ(with({arrive("")}, {wait(wide)}, next_block), 'A');
  EXPECT_EQ(with({arrive(wide)}, {wait("")}, next_block), 'A');
}

TEST(Mbarriers, AnArrivalFromAnotherBlockIsLostBehindOneOfBlockScope) {
  const std::string narrow = op("mbarrier_arrive", "'at': 'full'");
  const std::string wide = op("mbarrier_arrive", "'at': 'full', 'scope': 'cluster'");
  const auto with = [&](const std::string& own_arrival, const char* block = "1") {
    return two({write("out", "t"), wide},
               {own_arrival, op("mbarrier_wait", "'at': 'full', 'scope': 'cluster'"), check("out", "t")},
               "'cluster': 0, 'block': 0", fmt::format("'cluster': 0, 'block': {}", block).c_str());
  };
  EXPECT_EQ(on_cuda(with(wide)), 'F');
  EXPECT_EQ(on_cuda(with(narrow)), 'A');
  EXPECT_EQ(on_cuda(with(narrow, "0")), 'F');
  EXPECT_THAT(fix_of(with(narrow)), testing::ElementsAre(HasSubstr("cluster")));
  // Here the narrow one is known to come first.
  const Case ordered =
      two({await("flag", 1), write("out", "t"), wide},
          {narrow, store("flag", 1), op("mbarrier_wait", "'at': 'full', 'scope': 'cluster'"), check("out", "t")},
          "'cluster': 0, 'block': 0", "'cluster': 0, 'block': 1");
  EXPECT_EQ(on_cuda(ordered), 'F');
  EXPECT_THAT(said(ordered, Api::cuda, Reason::Kind::rule), Contains("mbarrier"));
}

TEST(AsyncCopies, WhatCannotBeIssuedIsAnError) {
  const auto error = [](const Steps& steps) { return error_in(payloads, thread("a", "", steps)); };
  EXPECT_THAT(error({op("copy", "'from': 'source', 'to': 'tile'")}), HasSubstr("cp.async.bulk"));
  EXPECT_THAT(error({copy("source", "out", "bulk")}), HasSubstr("between shared and global"));
  EXPECT_THAT(error({copy("tile", "out", "non_bulk")}), HasSubstr("from global to shared"));
  EXPECT_THAT(error({copy("source", "tile", "non_bulk", ", 'bytes': 8")}), HasSubstr("16 bytes"));
  EXPECT_THAT(error({copy("source", "tile", "bulk")}), HasSubstr("completes on an mbarrier"));
  EXPECT_THAT(error({wait_full}), HasSubstr("no thread arrives"));
  EXPECT_THAT(error({copy("source", "tile", "bulk"), track_bulk, copy("source", "tile", "bulk")}),
              HasSubstr("or each before them"));
  EXPECT_THAT(error({store("full", 1)}), HasSubstr("is an mbarrier"));
  EXPECT_THAT(error({op("mbarrier_wait", "'at': 'flag'")}), HasSubstr("is not an mbarrier"));
  EXPECT_THAT(error({load("flag", "r"), op("if", fmt::format("'when': 'r == 0', 'steps': [{}]", track_bulk))}),
              HasSubstr("cannot be in an if"));
  EXPECT_THAT(error_in(payloads, thread("a", "'cluster': 0, 'block': 0", {track_bulk}) + ", " +
                                     thread("b", "'cluster': 0, 'block': 1", {wait_full})),
              HasSubstr("in its own block"));
}

}  // namespace
}  // namespace fenceline::async_copies
