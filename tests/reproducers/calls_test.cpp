// A reproducer makes the runner's calls, or refuses. Both run one round of a case on a double that logs its calls.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "tests/reproducers/fixture.hpp"

namespace fenceline {
namespace {

using testing::HasSubstr;
using Lines = std::vector<std::string>;

// The lines from the first that has `first` to the first that has `last`, or else to the end. Each address becomes its
// place in the order of appearance.
Lines calls_in(const std::string& log, const std::string& first, const std::string& last) {
  const std::regex address(R"(@\d+)");
  std::map<std::string, std::size_t> numbers;
  Lines calls;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (calls.empty() && line.find(first) == std::string::npos) continue;
    const bool is_last = !last.empty() && line.find(last) != std::string::npos;
    for (std::smatch found; std::regex_search(line, found, address);) {
      const std::size_t number = numbers.emplace(found.str(), numbers.size()).first->second;
      line = fmt::format("{}#{}{}", found.prefix().str(), number, found.suffix().str());
    }
    calls.push_back(line);
    if (is_last) break;
  }
  return calls;
}

class Calls : public Reproducers {
 protected:
  void set(const std::string& name, const std::string& value) {
    box.set_variable(name, value);
    variables_ += fmt::format("{}='{}' ", name, value);
  }

  // Of one round.
  void build_reproducer(const std::string& test, const std::string& api, const std::string& architecture) {
    emit(test, api, architecture);
    build(R"(sed -i -E 's/^(constexpr u32 depth = )[0-9]+/\11/' repro.*; CLANG=clang-19; )" + build_line);
  }

  [[nodiscard]] Exited run_reproducer() const {
    return shell(fmt::format("{}CALL_LOG='{}' ./repro 1e-9", variables_, (box / "reproducer.log").string()));
  }

  // `body` is a test's memory and agents, where SUBMIT stands for each way to submit.
  void expect_the_same(const std::string& api, const std::string& architecture, const std::string& body,
                       const Lines& submits, const std::string& first = "", const std::string& last = "") {
    const std::string target = target_of(api);
    box.set_variable("CALL_LOG", box / "runner.log");
    for (const std::string& submit : submits) {
      SCOPED_TRACE(submit);
      // The outcome is a host's own affair, so it does not occur whatever a double does with the calls.
      nlohmann::ordered_json json =
          nlohmann::ordered_json::parse(R"({"schema": "fenceline.test/1", "name": "t", "exists": "mark == 0",)" +
                                        std::regex_replace(body, std::regex("SUBMIT"), submit) + "}");
      json["memory"]["mark"] = {{"kind", "host"}};
      json["agents"]["cpu"]["on"] = "host";
      json["agents"]["cpu"]["steps"].push_back({{"op", "store"}, {"to", "mark"}});
      const std::string test = box.write("t.json", json.dump());
      box.write("runner.log", "");
      box.write("reproducer.log", "");
      const Exited ran = box.fenceline({"run", test, "--on", target, "--rounds", "1", "--depth", "1", "--no-controls"});
      ASSERT_EQ(ran.status, 0) << ran.output << ran.errors;
      ASSERT_EQ(box.report()["results"].at(0)["rounds"], 1) << ran.output << ran.errors;
      ASSERT_NO_FATAL_FAILURE(build_reproducer(test, api, architecture));
      const Exited reproduced = run_reproducer();
      EXPECT_THAT(reproduced.output, HasSubstr("0 hits in 1 rounds")) << reproduced.errors;
      EXPECT_THAT(reproduced.output, testing::ContainsRegex("^(test double|TEST DOUBLE|llvmpipe)"));

      const Lines reproducers = calls_in(read_file(box / "reproducer.log").value(), first, last);
      Lines runners = calls_in(read_file(box / "runner.log").value(), first, last);
      ASSERT_FALSE(runners.empty());
      // The runner goes on to time the round. So what follows must be the round's start again, and no new call.
      if (last.empty() && runners.size() > reproducers.size()) {
        const auto start = std::ranges::find_if(runners, [](const std::string& call) {
          return call.find("upload") == std::string::npos && !call.starts_with("synchronise");
        });
        EXPECT_EQ(runners[reproducers.size()], *start);
        runners.resize(reproducers.size());
      }
      EXPECT_EQ(fmt::to_string(fmt::join(runners, "\n")), fmt::to_string(fmt::join(reproducers, "\n")));
    }
  }

 private:
  // Never a real GPU.
  [[nodiscard]] std::string target_of(const std::string& api) const {
    const nlohmann::json devices = nlohmann::json::parse(box.fenceline({"devices", "--json"}).output);
    for (const nlohmann::json& it : devices["targets"]) {
      const bool is_double = it["device"] == "test double" && it["platform"] != "nvidia";
      if (it["api"] == api && (is_double || it["software"] == true)) return it["id"];
    }
    throw std::runtime_error("no double of " + api + " was found: " + devices.dump());
  }

  std::string variables_;
};

// Every step that both CUDA and HIP have, on every kind of memory. The arguments add what only one has.
[[maybe_unused]] std::string every_stream_step(const std::string& own_memory, const std::string& own_steps) {
  return R"("memory": {"x": {"kind": "host"}, "go": {"kind": "signal"}, "full": {"kind": "signal", "init": 4294967295},
      "wide": {"kind": "signal", "width": 64},
      "device": {"kind": "device", "bytes": 64}, "host": {"kind": "host", "bytes": 64},
      "registered": {"kind": "registered", "bytes": 64}, "managed": {"kind": "managed", "bytes": 64},
      "own": {"bytes": 64, "kind": ")" +
         own_memory + R"("}},
    "agents": {"q": {"on": "queue", "submit": "SUBMIT", "steps": [
      {"op": "kernel", "steps": [{"op": "write", "to": "device"}]},)" +
         own_steps + R"(
      {"op": "copy", "from": "device", "to": "host"}, {"op": "copy", "from": "host", "to": "own", "engine": "kernel"},
      {"op": "copy", "from": "own", "to": "registered", "offset": 16, "bytes": 32, "repeat": 2},
      {"op": "fill", "to": "managed", "value": 7},
      {"op": "barrier", "scope": "none"}, {"op": "barrier", "scope": "device"}, {"op": "barrier", "scope": "system", "repeat": 2},
      {"op": "write_value", "to": "go", "value": 3}, {"op": "write_value", "to": "wide", "value": 4294967298, "repeat": 2},
      {"op": "wait_value", "at": "go", "value": 3, "compare": "eq"}, {"op": "wait_value", "at": "wide"},
      {"op": "wait_value", "at": "go", "compare": "and"}, {"op": "write_value", "to": "full", "value": 0}, {"op": "wait_value", "at": "full", "value": 0, "compare": "nor"},
      {"op": "batch", "steps": [{"op": "wait_value", "at": "wide"}, {"op": "write_value", "to": "x", "repeat": 2}]},
      {"op": "callback", "steps": [{"op": "store", "to": "x", "value": 2}]}]}})";
}

[[maybe_unused]] constexpr const char* two_branches =
    R"("memory": {"x": {"kind": "host"}, "y": {"kind": "device"}, "z": {"kind": "device"}},
  "agents": {
    "a": {"on": "queue", "submit": "SUBMIT", "steps": [{"op": "fill", "to": "y"}, {"op": "record", "event": "fork"},
          {"op": "fill", "to": "z"}, {"op": "wait", "event": "join"}, {"op": "write_value", "to": "x"}]},
    "b": {"on": "queue", "submit": "SUBMIT", "steps": [{"op": "wait", "event": "fork"}, {"op": "fill", "to": "y", "value": 2},
          {"op": "record", "event": "join"}]}})";

[[maybe_unused]] constexpr const char* host_calls =
    R"("memory": {"x": {"kind": "host"}, "y": {"kind": "device", "bytes": 64},
    "z": {"kind": "pageable", "bytes": 64}},
  "agents": {
    "a": {"on": "queue", "kind": "blocking", "steps": [{"op": "fill", "to": "y"}, {"op": "record", "event": "done"}]},
    "b": {"on": "queue", "kind": "default", "submit": "SUBMIT", "steps": [{"op": "write_value", "to": "x"}]},
    "cpu": {"on": "host", "steps": [{"op": "sync", "event": "done"}, {"op": "submit", "queue": "b"}, {"op": "sync", "queue": "b"},
                                    {"op": "copy", "from": "y", "to": "z"}]}})";

#ifdef WITH_CUDA
TEST_F(Calls, OfCudaAreTheRunners) {
  if (!has("nvcc")) GTEST_SKIP() << "there is no nvcc";
  set("LD_LIBRARY_PATH", RECORDERS);
  const std::string own_steps =
      R"({"op": "kernel", "overlap": true, "steps": [{"op": "await_previous"}, {"op": "store", "to": "x"}]},
    {"op": "batch", "steps": [{"op": "barrier", "scope": "system"}, {"op": "write_value", "to": "x", "cuda": {"no_memory_barrier": true}}]},)";
  expect_the_same("cuda", "sm_90", every_stream_step("host_write_combined", own_steps), {"eager", "capture", "graph"});
  expect_the_same("cuda", "sm_90", two_branches, {"capture", "graph"});
  expect_the_same("cuda", "sm_90", host_calls, {"graph"});
}
#endif

#ifdef WITH_HIP
TEST_F(Calls, OfHipAreTheRunners) {
  if (!has("clang-19")) GTEST_SKIP() << "there is no clang-19";
  set("LD_LIBRARY_PATH", RECORDERS);
  expect_the_same("hip", "gfx1201", every_stream_step("host_noncoherent", ""), {"eager", "capture", "graph"});
  expect_the_same("hip", "gfx1201", two_branches, {"capture", "graph"});
  expect_the_same("hip", "gfx1201", host_calls, {"eager"});
}

// Were it to go on, the flag would be set before the copy, which reads as a hit.
TEST_F(Calls, ThatAnOldHipWouldLeaveOutOfAGraphAreRefused) {
  if (!has("clang-19")) GTEST_SKIP() << "there is no clang-19";
  set("LD_LIBRARY_PATH", RECORDERS);
  set("DOUBLE_FAULT", "old_release");
  for (const auto& [name, reason] :
       {std::pair("copy-then-write-value[bytes=544,submit=graph,width=64]", "hipGraphAddBatchMemOpNode"),
        {"copy-then-write-value[bytes=544,submit=capture,width=64]", "does not capture stream memory operations"}}) {
    build_reproducer(name, "hip", "gfx1201");
    const Exited refused = run_reproducer();
    EXPECT_EQ(refused.status, 2) << refused.output;
    EXPECT_THAT(refused.errors, HasSubstr(reason));
  }
}
#endif

#ifdef HSA_DOUBLE
// The log has a hash of each kernel's code. The copy of a cell would be a scalar load under other compiler options.
TEST_F(Calls, OfHsaAreTheRunners) {
  if (!has("clang-19")) GTEST_SKIP() << "there is no clang-19";
  set("LD_LIBRARY_PATH", HSA_DOUBLE);
  set("FENCELINE_AMD_CLANG", "clang-19");
  expect_the_same("hsa", "gfx1201",
                  R"("memory": {"x": {"kind": "host"}, "y": {"kind": "device"}, "go": {"kind": "signal"},
      "data": {"kind": "device", "bytes": 64}, "more": {"kind": "host", "bytes": 64}},
    "agents": {
      "a": {"on": "queue", "submit": "SUBMIT", "steps": [
        {"op": "barrier", "hsa": {"acquire": "none", "release": "none", "barrier": false}},
        {"op": "kernel", "hsa": {"release": "none"}, "steps": [{"op": "copy", "from": "y", "to": "x"}]},
        {"op": "fill", "to": "data"}, {"op": "copy", "from": "data", "to": "more", "repeat": 2},
        {"op": "barrier", "scope": "device"}, {"op": "barrier", "scope": "system"},
        {"op": "batch", "steps": [{"op": "write_value", "to": "go"}, {"op": "write_value", "to": "go", "value": 2}]},
        {"op": "record", "event": "done"}]},
      "b": {"on": "queue", "steps": [{"op": "wait_value", "at": "go", "value": 2}, {"op": "wait", "event": "done"},
        {"op": "barrier", "hsa": {"acquire": "agent", "release": "none", "barrier": false}}]}})",
                  {"eager", "graph"}, "header 3 ", "header 515 ");
}
#endif

#ifdef WITH_VULKAN
TEST_F(Calls, OfVulkanAreTheRunners) {
  if (!has("glslangValidator")) GTEST_SKIP() << "there is no glslangValidator";
  set("VK_LAYER_PATH", RECORDERS);
  set("VK_INSTANCE_LAYERS", "VK_LAYER_FENCELINE_recorder");
  set("VK_LOADER_DRIVERS_SELECT", "*lvp*");
  expect_the_same("vulkan", "", R"("memory": {"x": {"kind": "host"}, "go": {"kind": "signal"},
      "data": {"kind": "device", "bytes": 64}, "more": {"kind": "host", "bytes": 64}},
    "agents": {
      "q": {"on": "queue", "submit": "SUBMIT", "steps": [
        {"op": "fill", "to": "data", "value": 11111}, {"op": "barrier", "scope": "none"},
        {"op": "kernel", "steps": [{"op": "write", "to": "data"}]}, {"op": "barrier", "scope": "device"},
        {"op": "write_value", "to": "go"}, {"op": "wait_value", "at": "go"},
        {"op": "copy", "from": "data", "to": "more", "offset": 16, "bytes": 32, "repeat": 2}, {"op": "record", "event": "unused"},
        {"op": "barrier", "scope": "system"}, {"op": "record", "event": "done"},
        {"op": "write_value", "to": "x", "vulkan": {"via": "update"}}, {"op": "fill", "to": "data", "value": 22222}]},
      "cpu": {"on": "host", "steps": [{"op": "sync", "event": "done"}]}})",
                  {"eager", "graph"}, " 11111,", " 22222,");
}
#endif

}  // namespace
}  // namespace fenceline
