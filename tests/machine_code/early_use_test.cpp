// The harness uses a loaded value only after the thread's last step. An earlier use would wait for the load, and so
// order it before the later steps.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <sstream>

#include "apis/cuda/dialect.hpp"
#include "kernels/emitter.hpp"
#include "runners/drivers/nvidia/nvrtc.hpp"
#include "runners/drivers/nvidia/sass.hpp"
#include "tests/machine_code/audit.hpp"
#include "tests/support/plans.hpp"

namespace fenceline::machine_code {
namespace {

// Those instructions of the harness that read a step's loaded register before the next step's access. A branch that
// has a predicate is taken to fall through.
std::vector<std::string> early_uses(const KernelSource& kernel) {
  std::set<std::size_t> of_steps;
  for (const SourceAccess& access : accesses_in(kernel.text)) of_steps.insert(access.line);
  std::set<std::size_t> of_harness;
  std::istringstream lines(kernel.text);
  std::size_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.ends_with("^ key;") || line.find("^ late)") != std::string::npos) of_harness.insert(number);
  }

  std::vector<std::string> early;
  std::vector<std::string> uses;
  std::set<std::string> loaded;
  const std::regex register_name(R"(\bR\d+\b)");
  for (const cuda::SassInstruction& each : cuda::disassemble(cuda::compile(kernel, 90))) {
    const std::vector<std::string> registers(
        std::sregex_token_iterator(each.text.begin(), each.text.end(), register_name), {});
    if (each.text.starts_with("BRA") || each.text.starts_with("EXIT")) {
      uses.clear();
      loaded.clear();
    } else if (of_steps.contains(each.line) && cuda::touches_or_orders_memory(each)) {
      early.insert(early.end(), uses.begin(), uses.end());
      uses.clear();
      if (each.opcode == "LDG" && !registers.empty()) loaded.insert(registers.front());
    } else if (!registers.empty()) {
      // The first register is the one that it writes.
      const auto is_loaded = [&](const std::string& name) { return loaded.contains(name); };
      if (of_harness.contains(each.line) && std::any_of(registers.begin() + 1, registers.end(), is_loaded))
        uses.push_back(each.text);
      loaded.erase(registers.front());
    }
  }
  return early;
}

// A load and then a store, where `exists` names the first load's register or not.
std::vector<KernelSource> kernels_that_load_and_store() {
  std::vector<KernelSource> kernels;
  for (const char* exists : {"a.r == 1 && b.r == 1", "b.r == 1"}) {
    for (const char* between : {"", R"({"op": "load", "at": "z", "into": "s"},)"}) {
      const Plan plan = plan_of(
          fmt::format(R"("memory": {{"x": {{"kind": "device"}}, "y": {{"kind": "device"}}, "z": {{"kind": "device"}}}},
            "agents": {{
              "a": {{"on": "thread", "steps": [{{"op": "load", "at": "x", "into": "r"}}, {} {{"op": "store", "to": "y"}}]}},
              "b": {{"on": "thread", "steps": [{{"op": "load", "at": "y", "into": "r"}}, {{"op": "store", "to": "x"}}]}}}},
            "exists": "{}")",
                      between, exists),
          Api::cuda);
      kernels.push_back(emit_kernels(plan, cuda_dialect()).at(0));
    }
  }
  return kernels;
}

TEST(EarlyUse, OfALoadedValueIsKeptBehindTheSteps) {
  for (const KernelSource& kernel : kernels_that_load_and_store())
    EXPECT_THAT(early_uses(kernel), testing::IsEmpty()) << kernel.text;
}

TEST(EarlyUse, IsFoundOnceTheLoopAfterTheStepsHasNoStore) {
  std::size_t found = 0;
  for (KernelSource& kernel : kernels_that_load_and_store()) {
    kernel.text = std::regex_replace(kernel.text, std::regex(R"(a\.results\[0\] = (\w+ \+= k))"), "$1");
    found += early_uses(kernel).size();
  }
  EXPECT_GT(found, 0U);
}

}  // namespace
}  // namespace fenceline::machine_code
