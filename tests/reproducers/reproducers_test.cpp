// Reproducers are built as a user would build them, and the Vulkan ones run on lavapipe.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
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
  EXPECT_LE(std::ranges::count(text, '\n'), 170);
  EXPECT_THAT(text, testing::AllOf(HasSubstr("st.relaxed.sys"), testing::Not(HasSubstr("fenceline"))));
  if (!has("nvcc")) GTEST_SKIP() << "there is no nvcc";
  build(build_line);
}

TEST_F(Reproducers, DeclareTheTypesOfNarrowCells) {
  EXPECT_THAT(emit("bytes-of-one-word", "cuda", "sm_90"), HasSubstr("typedef unsigned char u8;"));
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
    EXPECT_LE(std::ranges::count(emit(name, "hip", "gfx1100"), '\n'), 180);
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

TEST_F(Reproducers, TellDataThatIsLateFromDataThatIsLost) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  const std::string run = "VK_LOADER_DRIVERS_SELECT='*lvp*' ./repro 0.2";
  emit("notify-before-data[bytes=64KiB,submit=eager]", "vulkan");
  build(build_line);
  EXPECT_THAT(shell(run).output, testing::ContainsRegex("^llvmpipe.*Mesa [0-9].*\n0 errors after a sync, in [1-9]"));

  // With the launch of the kernel that writes the data taken out.
  build("sed -i 's/launch(queues.0., kernel_1/if (false) &/' repro.cpp; " + build_line);
  const Exited ran = shell(run);
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.output, testing::ContainsRegex("\n[1-9][0-9]* errors after a sync"));
}

TEST_F(Reproducers, OfVulkanHandOverSharedMemoryAtABarrier) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  const std::string test = box.write("t.json", R"({"schema": "fenceline.test/1", "name": "t",
    "memory": {"x": {"kind": "shared"}}, "exists": "b.r != 1", "agents": {
      "a": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "store", "to": "x"}, {"op": "control_barrier"}]},
      "b": {"on": "thread", "place": {"block": 0}, "steps": [{"op": "control_barrier"}, {"op": "load", "at": "x", "into": "r"}]}}})");
  emit(test, "vulkan");
  build(build_line);
  const Exited ran =
      shell("VK_LOADER_DRIVERS_SELECT='*lvp*' VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation ./repro 0.2");
  EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
  EXPECT_THAT(ran.output, testing::AllOf(HasSubstr("\n0 hits in "), testing::Not(HasSubstr("VUID"))));
}

// A kernel writes data, and a second one sets the flag. Or the other way round.
std::string two_kernels(bool flag_first) {
  const std::string data =
      R"({"op": "kernel", "steps": [{"op": "write", "to": "data"}]}, {"op": "barrier", "scope": "system"})";
  const std::string flag = R"({"op": "kernel", "steps": [{"op": "store", "to": "flag", "order": "release"}]})";
  return R"({"schema": "fenceline.test/1", "name": "two",
    "memory": {"data": {"kind": "host", "bytes": "64KiB"}, "flag": {"kind": "host"}}, "agents": {
      "cpu": {"on": "host", "steps": [{"op": "await", "at": "flag", "order": "acquire"}, {"op": "check", "at": "data"}]},
      "q": {"on": "queue", "steps": [)" +
         (flag_first ? flag + "," + data : data + "," + flag) + "]}}}";
}

TEST_F(Reproducers, OfVulkanRunWidened) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  const std::string run = "VK_LOADER_DRIVERS_SELECT='*lvp*' VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation ./repro 0.2";
  const std::string placed =
      "cell_stride=1280,cell_offset=2304,payload_offset=1024,probe=3,threads=64,words_per_thread=8,";
  emit(box.write("t.json", two_kernels(false)), "vulkan", "",
       {"--settings", placed + "held_queues=1,slow_step=1,lag_ns=15000"});
  build(build_line);
  const Exited ran = shell(run);
  EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
  EXPECT_THAT(ran.output, testing::AllOf(HasSubstr("\n0 hits in "), testing::Not(HasSubstr("VUID"))));

  emit(box.write("t.json", two_kernels(true)), "vulkan", "",
       {"--settings", placed + "held_queues=1,slow_step=2,lag_ns=15000"});
  build(build_line);
  EXPECT_TRUE(eventually([&] { return shell(run).status == 1; }));

  // lavapipe would end that delay's loop, and the loop that writes the data with it.
  EXPECT_THAT(emit("t.json", "vulkan", "", {"--settings", "slow_step=2,lag_ns=50000"}), HasSubstr("needs_gpu = true"));
}

TEST_F(Reproducers, OfThreadsTakeTheirArrangement) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  // Each thread's store is lost to a reproducer that looks for a cell in another place than the kernel does.
  box.write("t.json", R"({"schema": "fenceline.test/1", "name": "t", "exists": "x != a.r0 || y != 1",
    "memory": {"x": {"kind": "host"}, "y": {"kind": "device"}}, "agents": {
      "a": {"on": "thread", "steps": [{"op": "load", "at": "x", "into": "r0"}, {"op": "store", "to": "y"}]}}})");
  const std::string text =
      emit("t.json", "vulkan", "",
           {"--settings", "instances=1024,threads=64,spacing_1=8,scatter_1=9,offset=256,stress_0=2,noise=2"});
  EXPECT_THAT(text, testing::AllOf(HasSubstr("depth = 1024"), HasSubstr("m1_y{32, 256}"), HasSubstr("slot * 9 & 31")));
  build(build_line);
  const Exited ran = shell("VK_LOADER_DRIVERS_SELECT='*lvp*' ./repro 0.1");
  EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
}

TEST_F(Reproducers, SayWhichSettingsTheyHave) {
  const std::string test = box.write("t.json", two_kernels(false));
  EXPECT_THAT(emit(test, "cuda"), testing::Not(HasSubstr("Settings")));
  EXPECT_THAT(emit(test, "cuda", "", {"--settings", "threads=64,held_queues=1,slow_step=2,lag_ns=7000"}),
              testing::AllOf(
                  testing::ContainsRegex("// Settings: cell_offset=0,.*,slow_step=2,threads=64,.* at depth 32\n"),
                  HasSubstr("q.steps[2] first spins for 7000 ns"), HasSubstr("hold_1() keeps that queue back until")));
  const auto with = [&](const char* settings) {
    return box.fenceline({"emit", test, "--on", "cuda", "--reproducer", "out", "--settings", settings});
  };
  EXPECT_THAT(with("thraeds=64").errors, HasSubstr("no reproducer has the knob \"thraeds\""));
  EXPECT_THAT(with("slow_step=3").errors, HasSubstr("no reproducer has the knob \"slow_step\""));
  for (const char* settings : {"threads=100", "held_queues=1,lag_ns=1000001"})
    EXPECT_EQ(with(settings).status, 2) << settings;
  EXPECT_EQ(box.fenceline({"emit", test, "--settings", "threads=64"}).status, 2);
}

TEST_F(Reproducers, OfAReportTakeTheBestTrialOfEachCaseThatHit) {
  const std::string report = FENCELINE_PUBLISHED "/nvidia-h200-cuda-publication.json";
  const nlohmann::json results = nlohmann::json::parse(read_file(report).value())["results"];
  for (const bool hit : {true, false}) {
    const nlohmann::json& result = *std::ranges::find_if(results, [&](const nlohmann::json& it) {
      return it["status"] == "ran" && (it["hits"] > 0) == hit && it["test"] == "publication";
    });
    const std::vector<std::string> only{"--filter", result["case"]};
    const nlohmann::json& best = result["settings"]["trials"][0];
    const std::string text = emit(report, "cuda", "", only);
    EXPECT_EQ(text,
              emit(result["case"], "cuda", "",
                   hit ? std::vector<std::string>{"--settings", best["knobs"].dump(), "--depth", best["depth"].dump()}
                       : std::vector<std::string>{}));
    EXPECT_EQ(text.find("// Settings") != std::string::npos, hit);
    // Another API's device may not have those knobs.
    EXPECT_THAT(emit(report, "hip", "", only), testing::Not(HasSubstr("// Settings")));
  }
}

TEST_F(Reproducers, SayWhatTheyCannotHoldAndKeepTextOutOfCommands) {
  const Exited refused = box.fenceline({"emit", "wait-value-deadlock", "--on", "cuda", "--reproducer", "out"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.errors, HasSubstr("could not release its waiters"));
  box.write("both.json",
            R"({"schema": "fenceline.test/1", "name": "t", "memory": {"p": {"kind": "device", "bytes": 64}}, "agents": {
    "a": {"on": "queue", "submit": "capture", "steps": [{"op": "fill", "to": "p"}, {"op": "record", "event": "e"}]},
    "b": {"on": "queue", "submit": "capture", "steps": [{"op": "wait", "event": "e"}, {"op": "kernel", "steps": [{"op": "check", "at": "p"}]}]},
    "cpu": {"on": "host", "steps": [{"op": "sync", "event": "e"}]}}})");
  EXPECT_THAT(box.fenceline({"emit", "both.json", "--on", "cuda", "--reproducer", "out"}).errors,
              HasSubstr("both inside and outside its graph"));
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
