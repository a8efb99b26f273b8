// Reproducers are built as a user would build them, and the Vulkan ones run on lavapipe.
#include <gmock/gmock.h>
#include <sched.h>

#include <filesystem>

#include "tests/reproducers/fixture.hpp"

namespace fenceline {
namespace {

using testing::HasSubstr;

constexpr const char* stale_graph = "publication[bytes=1MiB,fence=none,notify=relaxed,producer=kernel,submit=graph]";
constexpr const char* founding_fault = "copy-then-write-value[bytes=544,submit=eager,width=64]";
constexpr const char* threads = "2+2w[place=different-blocks,scope=device,sync=fences]";
constexpr const char* thread_and_host = "payload-gpu-to-cpu[order=release]";

TEST_F(Reproducers, OfCudaFitABugReportAndBuildWithNvcc) {
  const std::string text = emit(stale_graph, "cuda", "sm_90");
  EXPECT_LE(std::ranges::count(text, '\n'), 150);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("st.relaxed.sys"), testing::Not(HasSubstr("fenceline"))));
  if (!has("nvcc")) GTEST_SKIP() << "there is no nvcc";
  build(build_line);
}

// Twice would set the flag before the branch has been waited for, and raise a false alarm.
TEST_F(Reproducers, EnqueueEachStepOfAGraphWithBranchesOnce) {
  EXPECT_THAT(emit("graph-branches[join=event,submit=capture]", "cuda"),
              testing::AllOf(HasSubstr("{ queue_0(slot, 0, 2); queue_1(slot); queue_0(slot, 2, 5); }"),
                             HasSubstr("if (first <= 4 && 4 < end)")));
}

TEST_F(Reproducers, SubmitAnEagerQueueBeforeTheGraphThatFollowsIt) {
  const std::string text = emit(box.write("t.json", R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"p": {"kind": "device", "bytes": 64}}, "agents": {
      "a": {"on": "queue", "kind": "default", "steps": [{"op": "kernel", "steps": [{"op": "write", "to": "p"}]}]},
      "b": {"on": "queue", "kind": "blocking", "submit": "graph",
            "steps": [{"op": "kernel", "steps": [{"op": "check", "at": "p"}]}]}}})"),
                                "cuda");
  ASSERT_THAT(text, HasSubstr("cuGraphLaunch"));
  EXPECT_LT(text.find("queue_0(slot);"), text.find("cuGraphLaunch"));
}

TEST_F(Reproducers, OfHipBuild) {
  if (!has("clang-19") || !std::filesystem::exists("/usr/include/hip")) GTEST_SKIP() << "it takes clang and HIP";
  for (const char* name : {stale_graph, founding_fault, thread_and_host}) {
    EXPECT_LE(std::ranges::count(emit(name, "hip", "gfx1100"), '\n'), 170);
    build("CLANG=clang-19; " + build_line);
  }
}

TEST_F(Reproducers, OfHsaBuild) {
  if (!has("clang-19") || !std::filesystem::exists("/usr/include/hsa")) GTEST_SKIP() << "it takes clang and HSA";
  for (const char* name : {stale_graph, founding_fault, threads}) {
    emit(name, "hsa", "gfx1201");
    build("CLANG=clang-19; " + build_line);
  }
}

TEST_F(Reproducers, OfVulkanHitOnlyWhereTheyShould) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  const std::string run = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation ./repro 0.2";
  emit(box.write("early.json", R"({"schema": "fenceline.test/1", "name": "early",
    "memory": {"data": {"kind": "host", "bytes": "64KiB"}, "flag": {"kind": "host"}}, "agents": {
      "q": {"on": "queue", "submit": "graph", "steps": [{"op": "kernel", "steps": [{"op": "store", "to": "flag"}]},
                                                        {"op": "kernel", "steps": [{"op": "write", "to": "data"}]}]},
      "cpu": {"on": "host", "steps": [{"op": "await", "at": "flag"}, {"op": "check", "at": "data"}]}}})"),
       "vulkan");
  build(build_line);
  EXPECT_TRUE(eventually([&] { return shell(run).status == 1; }));
  for (const std::string argument : {"0,5", "--help", "0"})
    EXPECT_EQ(shell("./repro " + argument).status, 2) << argument;

  for (const char* name : {"copy-barrier-write-value[bytes=544,submit=eager,width=32]",
                           "atomicity[place=same-block,rmw=add,scope=device]"}) {
    emit(name, "vulkan");
    build(build_line);
    const Exited ran = shell(run);
    EXPECT_EQ(ran.status, 0) << name << ran.output << ran.errors;
    EXPECT_THAT(ran.output, testing::AllOf(HasSubstr("\n0 hits in "), testing::Not(HasSubstr("VUID"))));
  }
  EXPECT_THAT(shell("taskset -c " + std::to_string(sched_getcpu()) + " ./repro 0.1").errors,
              HasSubstr("could not overlap"));
}

TEST_F(Reproducers, SayWhatTheyCannotHoldAndKeepTextOutOfCommands) {
  const Exited refused = box.fenceline({"emit", "graph-update", "--on", "cuda", "--reproducer", "out"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.errors, HasSubstr("cannot hold an update"));
  const Exited ignored = box.fenceline({"emit", "memory-kinds", "--on", "hip", "--reproducer", "out"});
  EXPECT_THAT(ignored.errors, HasSubstr("no `host_write_combined` memory"));
  const std::string adding = box.write("add.json", R"({"schema": "fenceline.test/1", "name": "t", "exists": "x == 0",
    "memory": {"x": {"kind": "host"}}, "agents": {"a": {"on": "thread", "steps": [{"op": "rmw", "at": "x"}]}}})");
  EXPECT_THAT(box.fenceline({"emit", adding, "--on", "hsa", "--reproducer", "out"}).errors,
              HasSubstr("of host memory"));
  EXPECT_EQ(box.fenceline({"emit", "sb", "--on", "hip", "--arch", "sm_90", "--reproducer", "out"}).status, 3);
  EXPECT_EQ(box.fenceline({"emit", "sb", "--on", "cuda", "--arch", "sm_90; rm x", "--reproducer", "out"}).status, 2);
}

}  // namespace
}  // namespace fenceline
