// Finds the accesses of a kernel's source that its compiled code lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/interface.hpp"

namespace fenceline::machine_code {

enum class Kind { other, load, store, atomic };

struct SourceAccess {
  Kind kind = Kind::other;
  std::string pointer;   // "m0_x"
  std::size_t line = 0;  // from 1
  std::size_t step = 0;  // counting only those that access memory
  std::uint32_t repeat = 1;
  bool polls = false;
};

// Of the test's own locations, not the harness's.
std::vector<SourceAccess> accesses_in(const std::string& source);
std::string describe(const SourceAccess& access);

struct Instruction {
  Kind kind = Kind::other;
  std::size_t line = 0;
  bool in_loop = false;
};

// For each kernel, what is wrong with its code.
using Losses = std::vector<std::vector<std::string>>;

// `compile` gets all the kernels as one C++ file, since a compiler and a disassembler take long to start. An access is
// kept if an instruction of its kind comes from its line: one in a loop, or one for each repetition.
Losses audit_by_line(const std::vector<KernelSource>& kernels,
                     const std::function<std::vector<Instruction>(const std::string& source)>& compile);

Losses audit_sass(const std::vector<KernelSource>& kernels, int sm);
Losses audit_amd(const std::vector<KernelSource>& kernels, const std::string& architecture);
Losses audit_spirv(const std::vector<KernelSource>& kernels);

}  // namespace fenceline::machine_code
