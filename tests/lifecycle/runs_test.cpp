// Each detector fires on a fault in the driver, and is quiet without it.
#include "tests/lifecycle/doubles.hpp"

namespace fenceline {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

class Lavapipe : public OnDoubles {
 protected:
  void SetUp() override {
    if (!choose("vulkan")) GTEST_SKIP() << "there is no software Vulkan device";
  }

  const std::string three_objects =
      R"("cycle": {"graph": {"is": "graph"}, "event": {"is": "event"}, "signal": {"is": "signal"}})";
};

TEST_F(Lavapipe, ASkippedFreeIsMeasuredAndBlamed) {
  plant("skip_free");
  const json result = run(write_test(three_objects), 1).at(0);
  EXPECT_EQ(result["verdict"], "violation");
  const json heap = growth_of(result, "heap_bytes");
  EXPECT_EQ(heap["trend"], "leak");
  EXPECT_NEAR(heap["per_cycle"].get<double>(), 4096, 200);
  EXPECT_EQ(heap["blamed"], json({"event"}));
  EXPECT_EQ(growth_of(result, "descriptors")["trend"], "flat");
}

TEST_F(Lavapipe, ALeakedDescriptorIsMeasuredAndBlamed) {
  plant("leak_descriptor");
  const json descriptors = growth_of(run(write_test(three_objects), 1).at(0), "descriptors");
  EXPECT_EQ(descriptors["trend"], "leak");
  EXPECT_EQ(descriptors["per_cycle"], 1);
  EXPECT_EQ(descriptors["blamed"], json({"signal"}));
}

TEST_F(Lavapipe, WithoutAFaultNothingLeaks) {
  const json result = run(write_test(three_objects), 0).at(0);
  EXPECT_EQ(result["hits"], 0);
  EXPECT_GT(result["live"], 0);
  EXPECT_THAT(result["lifecycle"]["calls"], Contains("vkDestroyEvent"));
}

TEST_F(Lavapipe, FreedChunksThatMallocWouldCacheAreNoLeak) {
  plant("fill_mallocs_cache");
  box.set_variable("GLIBC_TUNABLES", "glibc.malloc.tcache_count=7");
  const json result = run(write_test(three_objects), 0, {"--rounds", "120"}).at(0);
  EXPECT_EQ(growth_of(result, "heap_bytes")["trend"], "flat");
  EXPECT_EQ(result["rounds"], 122);
}

TEST_F(Lavapipe, ALibraryThatBlocksAtExitIsAHangAtItsStage) {
  const std::string test = write_test(R"("params": {"from": ["program", "linked", "loaded"]}, "patience_s": 3,
                                         "exit": {"from": "$from", "teardown": "before_return"})");
  for (const json& result : run(test, 0)) EXPECT_EQ(result["lifecycle"]["outcome"], "clean") << result;
  plant("block_at_exit");
  const json results = run(test, 1);
  ASSERT_EQ(results.size(), 3);
  for (const json& result : results) {
    const bool is_loaded = result["params"]["from"] == "loaded";
    EXPECT_EQ(result["lifecycle"]["outcome"], "hang");
    EXPECT_EQ(result["lifecycle"]["stage"], is_loaded ? "unload" : "exit");
    EXPECT_EQ(result["verdict"], is_loaded ? "contract_gap" : "violation");
  }
}

class Cpu : public OnDoubles {
 protected:
  void SetUp() override { ASSERT_TRUE(choose("cpu")); }
};

TEST_F(Cpu, AThreadThatTheTestKeepsIsALeakThatTheContractAllows) {
  const json result = run(write_test(R"("cycle": {"q": {"is": "queue", "keep": true}})"), 0).at(0);
  EXPECT_EQ(result["verdict"], "weak");
  EXPECT_EQ(growth_of(result, "threads")["per_cycle"], 1);
  EXPECT_EQ(growth_of(result, "threads")["trend"], "leak");
}

TEST_F(Cpu, ACycleIsCleanOnlyWithItsPlantedFault) {
  const json result = run("leak-memory[kind=host]", 0).at(0);
  EXPECT_EQ(result["verdict"], "clean");
  EXPECT_EQ(result["control"]["change"], "never destroy buffer");
  EXPECT_EQ(run("leak-memory[kind=host]", 0, {"--no-controls"}).at(0)["verdict"], "not_seen");
}

TEST_F(Cpu, AReportIsRerun) {
  const json first = run("exit-in-destructor", 0, {"--rounds", "3"});
  EXPECT_EQ(box.fenceline({"run", "fenceline-report.json"}).status, 0);
  const json again = box.report("fenceline-rerun.json")["results"];
  ASSERT_EQ(again.size(), 2);
  EXPECT_EQ(again[1]["case_sha256"], first[1]["case_sha256"]);
  EXPECT_EQ(again[1]["outcomes"], json({{"clean", 3}}));
}

class Cuda : public OnDoubles {
 protected:
  void SetUp() override {
    if (!choose("cuda")) GTEST_SKIP() << "the CUDA runner was not built";
  }

  json recover(const std::string& fault) {
    plant(fault);
    return run(write_test(R"("recovery": {"trap": "later"}, "patience_s": 3)"), 0).at(0);
  }
};

TEST_F(Cuda, TheSuiteIsQuietAndLeavesOutTheTrap) {
  box.set_variable("LSAN_OPTIONS", "detect_leaks=0");  // some cases unload a library whose objects are alive
  std::size_t ran = 0;
  for (const json& result : run("lifecycle", 0)) {
    EXPECT_EQ(result["hits"], 0) << result;
    EXPECT_NE(result["test"], "recovery-after-trap");
    ran += result["status"] == "ran" ? 1U : 0U;
  }
  EXPECT_GE(ran, 28);
  EXPECT_THAT(exited.errors, HasSubstr("recovery-after-trap makes a kernel trap, so it runs only when you name it"));
}

TEST_F(Cuda, KeepingOurOwnPagesIsNoControlForARegistration) {
  const json result = run("leak-memory[kind=registered]", 0).at(0);
  EXPECT_EQ(result["verdict"], "not_seen");
  EXPECT_THAT(result["no_control"].get<std::string>(), HasSubstr("fenceline's own"));
}

TEST_F(Cuda, ADestroyCallThatFailsIsAnErrorAndNoLeak) {
  plant("free_fails");
  const json result = run("leak-memory[kind=device]", 3).at(0);
  EXPECT_EQ(result["status"], "error");
  EXPECT_THAT(result["reason"].get<std::string>(), HasSubstr("cuMemFree"));
}

TEST_F(Cuda, AHangInTeardownNamesItsCall) {
  plant("hang_in_teardown");
  const json record = run(write_test(R"("context": "own", "patience_s": 3, "exit": {"teardown": "before_return"})"), 1)
                          .at(0)["lifecycle"];
  EXPECT_EQ(record["stage"], "teardown");
  EXPECT_THAT(record["call"].get<std::string>(), HasSubstr("cuCtxDestroy"));
}

TEST_F(Cuda, ASlowDeviceIsNoHangAtExit) {
  box.set_variable("LSAN_OPTIONS", "detect_leaks=0");  // an unloaded library leaves libstdc++'s pool behind
  plant("slow_device");
  for (const json& result : run("exit-after-teardown", 0, {"--rounds", "1", "--no-controls"})) {
    EXPECT_EQ(result["lifecycle"]["outcome"], "clean") << result;
  }
}

TEST_F(Cuda, ACrashAtExitNamesItsSignal) {
  plant("crash_at_exit");
  const json record = run(write_test(R"("exit": {"from": "linked"})"), 1, {"--strict"}).at(0)["lifecycle"];
  EXPECT_EQ(record["outcome"], "crash");
  EXPECT_EQ(record["stage"], "exit");
  EXPECT_THAT(record["detail"].get<std::string>(), HasSubstr("signal 6"));
}

TEST_F(Cuda, EveryWayToRecoverIsTried) {
  const json results = run("recovery-after-trap", 0);
  EXPECT_EQ(results.size(), 4);
  for (const json& result : results) EXPECT_EQ(result["lifecycle"]["outcome"], "recovered") << result;
}

TEST_F(Cuda, ARefusalAfterATrapIsNoFault) {
  const json result = recover("refuse_after_trap");
  EXPECT_EQ(result["verdict"], "not_seen");
  EXPECT_EQ(result["lifecycle"]["outcome"], "refused");
  EXPECT_EQ(result["lifecycle"]["call"], "cuDevicePrimaryCtxRetain");
  EXPECT_THAT(result["lifecycle"]["detail"].get<std::string>(), HasSubstr("CUDA_ERROR_LAUNCH_FAILED"));
}

TEST_F(Cuda, AHangAfterATrapNamesItsCall) {
  const json result = recover("hang_after_trap");
  EXPECT_EQ(result["verdict"], "contract_gap");
  EXPECT_EQ(result["lifecycle"]["outcome"], "hang");
  EXPECT_EQ(result["lifecycle"]["stage"], "reopen");
  EXPECT_EQ(result["lifecycle"]["call"], "cuDevicePrimaryCtxRetain");
}

TEST_F(Cuda, ANewContextThatLosesItsWritesHasNotRecovered) {
  const json result = recover("stale_after_trap");
  EXPECT_EQ(result["lifecycle"]["outcome"], "stale");
  EXPECT_EQ(result["hits"], 1);
}

TEST_F(OnDoubles, WhatHipHoldsUntilAStreamIsSyncedIsNoLeak) {
  if (!choose("hip")) GTEST_SKIP() << "the HIP runner was not built";
  const json result = run("leak-object[object=event]", 0).at(0);
  EXPECT_EQ(growth_of(result, "heap_bytes")["trend"], "flat");
}

}  // namespace
}  // namespace fenceline
