#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>

#include "apis/cuda/dialect.hpp"
#include "apis/hip/dialect.hpp"
#include "apis/vulkan/dialect.hpp"
#include "kernels/abi.hpp"
#include "kernels/compile_cache.hpp"
#include "kernels/emitter.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/scratch_folder.hpp"

namespace fenceline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The steps' comments and the block barriers, in order.
std::vector<std::string> outline(const std::string& steps) {
  const Plan plan = kernel_plan(steps, Api::cuda);
  const std::string text = emit_kernel(plan, plan.kernels.at(0), cuda_dialect()).text;
  const std::regex landmark(R"(// (?!hidden)(\w+)|(__syncthreads))");
  std::vector<std::string> found;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), landmark); match != std::sregex_iterator();
       ++match) {
    found.push_back((*match)[1].matched ? (*match)[1].str() : "barrier");
  }
  return found;
}

TEST(Emitter, PutsABarrierAtEachChangeOfSortAndNowhereElse) {
  EXPECT_THAT(outline(R"({"op": "write", "to": "data"}, {"op": "check", "at": "data"})"),
              ElementsAre("write", "check"));
  EXPECT_THAT(outline(R"({"op": "store", "to": "x"}, {"op": "delay", "ns": 9}, {"op": "fence"})"),
              ElementsAre("store", "delay", "fence"));
  EXPECT_THAT(outline(R"({"op": "write", "to": "data"}, {"op": "fence"}, {"op": "store", "to": "x"},
                         {"op": "check", "at": "data"})"),
              ElementsAre("write", "barrier", "fence", "store", "barrier", "check"));
  EXPECT_THAT(outline(R"({"op": "write", "to": "data"}, {"op": "join"}, {"op": "store", "to": "x"})"),
              ElementsAre("write", "join", "barrier", "barrier", "store"));
}

TEST(Emitter, ADelayBringsInNoWarpThatABarrierLeavesOut) {
  const Plan plan = kernel_plan(R"({"op": "write", "to": "data"}, {"op": "delay", "ns": 9},
                                   {"op": "control_barrier", "among": "warp"}, {"op": "store", "to": "x"})",
                                Api::cuda);
  EXPECT_THAT(emit_kernel(plan, plan.kernels.at(0), cuda_dialect()).text, Not(HasSubstr("__syncthreads")));
}

TEST(Emitter, StoresResultsOnlyAfterTheSteps) {
  EXPECT_THAT(outline(R"({"op": "load", "at": "x", "into": "a"}, {"op": "load", "at": "wide", "into": "b"})"),
              ElementsAre("load", "load", "results"));
}

TEST(Emitter, KeepsAUsersTextOutOfTheSource) {
  Plan plan = kernel_plan(R"({"op": "store", "to": "x"})", Api::cuda);
  plan.memory.at(0).name = "*/ evil(); \"\n#include";
  for (const Dialect* dialect : {&cuda_dialect(), &hip_dialect(), &glsl_dialect(ShaderClock::realtime)}) {
    const std::string text = emit_kernel(plan, plan.kernels.at(0), *dialect).text;
    EXPECT_THAT(text, HasSubstr("m0_evilinclude;"));
    EXPECT_THAT(text, Not(HasSubstr("evil(")));
  }
}

TEST(Emitter, TestsThatDifferInNamesSizesAndOffsetsShareAKernel) {
  const auto text_of = [](const char* name, int bytes, int offset, Naming naming) {
    const Plan plan = plan_of(fmt::format(R"("memory": {{"{0}": {{"kind": "device", "bytes": {1}}}}}, "agents": {{"q":
      {{"on": "queue", "steps": [{{"op": "kernel", "steps": [{{"op": "write", "to": "{0}", "offset": {2}}},
                                                            {{"op": "check", "at": "{0}", "offset": {2}}}]}}]}}}})",
                                          name, bytes, offset),
                              Api::cuda);
    return emit_kernel(plan, plan.kernels.at(0), cuda_dialect(), naming).text;
  };
  EXPECT_EQ(text_of("data", 64, 4, Naming::shareable), text_of("other", 4096, 12, Naming::shareable));
  // What `emit` and reproducers show is that kernel, with other names and a comment.
  const std::string readable = text_of("data", 64, 4, Naming::readable);
  EXPECT_THAT(readable, HasSubstr("a.first0 = 1, a.end0 = 16"));
  EXPECT_EQ(std::regex_replace(readable, std::regex(R"(_data|  /\*.*\*/\n)"), ""),
            text_of("data", 64, 4, Naming::shareable));
}

TEST(Abi, NoTwoBatchesOriginsOrSlotsShareAWord) {
  std::set<std::uint32_t> seen;
  for (std::uint32_t epoch = 1; epoch <= 100; ++epoch) {
    for (std::uint32_t origin = 0; origin < 3; ++origin) {
      for (std::uint32_t slot = 0; slot < 16; ++slot) {
        const std::uint32_t word = ramp_of({.value = origin}, epoch, 3).at(slot, 77);
        EXPECT_EQ(word % 2, 0U) << "poison is odd";
        EXPECT_TRUE(seen.insert(word).second);
      }
    }
  }
}

TEST(CompileCache, CompilesOnceForEachToolchainAndSource) {
  const ScratchFolder folder;
  int compilations = 0;
  const auto get = [&](const std::string& toolchain, const std::string& source) {
    return CompileCache(folder / "made-on-demand").get(toolchain, source, [&] {
      return std::string("\0binary ", 8) + std::to_string(++compilations);
    });
  };
  const std::string first = get("a", "x");
  EXPECT_EQ(get("a", "x"), first);
  EXPECT_NE(get("b", "x"), first);
  EXPECT_NE(get("a", "y"), first);
  EXPECT_EQ(compilations, 3);

  for (const auto& file : std::filesystem::directory_iterator(folder / "made-on-demand")) {
    std::ofstream(file.path(), std::ios::app) << "damage";
  }
  EXPECT_EQ(get("a", "x"), std::string("\0binary 4", 9));
}

TEST(CompileCache, KeepsOnlySoManyFilesAndRemovesNoneButItsOwn) {
  const ScratchFolder folder;
  const std::string foreign = folder.write(std::string(64, 'a'), std::string(100, 'x'));
  CompileCache cache(folder.path(), 4);
  for (int nth = 0; nth < 20; ++nth) EXPECT_EQ(cache.get("a", std::to_string(nth), [] { return "binary"; }), "binary");
  EXPECT_LE(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 5);
  EXPECT_TRUE(std::filesystem::exists(foreign));
}

TEST(CompileCache, DoesWithoutAFolderThatItCannotWrite) {
  const ScratchFolder folder;
  EXPECT_EQ(CompileCache(folder.write("a-file", "")).get("a", "x", [] { return "binary"; }), "binary");
}

}  // namespace
}  // namespace fenceline
