// The harness uses a loaded value only after the thread's last step. An earlier use would wait for the load, and so
// order it before the later steps.
#include <gmock/gmock.h>

#include <regex>
#include <set>
#include <sstream>

#include "apis/apis.hpp"
#include "apis/cuda/dialect.hpp"
#include "kernels/emitter.hpp"
#include "litmus/builtin/suites.hpp"
#include "runners/drivers/nvidia/nvrtc.hpp"
#include "runners/drivers/nvidia/sass.hpp"
#include "tests/machine_code/audit.hpp"
#include "tests/support/cases.hpp"

namespace fenceline::machine_code {
namespace {

// Those instructions of the harness that read a step's loaded register before the next step's access, with no branch
// between.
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
    if (each.opcode == "BRA" || each.opcode == "EXIT") {
      uses.clear();
      loaded.clear();
    } else if (of_steps.contains(each.line) && cuda::touches_or_orders_memory(each)) {
      early.insert(early.end(), uses.begin(), uses.end());
      uses.clear();
      if (each.opcode == "LDG" && !registers.empty()) loaded.insert(registers.front());
    } else if (of_harness.contains(each.line) &&
               std::ranges::any_of(registers, [&](const std::string& name) { return loaded.contains(name); })) {
      uses.push_back(each.text);
    }
  }
  return early;
}

KernelSource first_kernel_of(const std::string& suite, const std::string& name) {
  for (const fenceline::Test& test : load_suite(suite)) {
    for (const Case& source : litmus_cases(test)) {
      if (source.name == name) return emit_kernels(lower(source, Api::cuda), cuda_dialect()).at(0);
    }
  }
  throw std::invalid_argument(name);
}

TEST(EarlyUse, OfALoadedValueIsKeptBehindTheSteps) {
  std::size_t without_the_loop = 0;
  for (const auto& [suite, name] :
       {std::pair("kernel", "spin-lock[give=release,lock=exchange,take=acquire]"), std::pair("rules", "thin-air")}) {
    KernelSource kernel = first_kernel_of(suite, name);
    EXPECT_THAT(early_uses(kernel), testing::IsEmpty()) << name;
    kernel.text = std::regex_replace(kernel.text, std::regex("for .*// never runs.*"), "");
    without_the_loop += early_uses(kernel).size();
  }
  EXPECT_GT(without_the_loop, 0U);
}

}  // namespace
}  // namespace fenceline::machine_code
