#pragma once

#include <cstdint>
#include <string>

#include "tests/runners/hsa/double/kernel_abi.hpp"

namespace fenceline::hsa_double {

// The sizes are those of the real code object's kernel descriptor.
struct Kernel {
  std::string symbol;
  std::uint32_t group_bytes = 0;
  std::uint32_t private_bytes = 0;
  std::uint32_t kernarg_bytes = 0;
  std::size_t code_hash = 0;
  KernelEntry* entry = nullptr;  // null while calls are logged
};

// Throws unless it is in an executable that is frozen and not yet destroyed.
Kernel kernel_of(std::uint64_t kernel_object);

}  // namespace fenceline::hsa_double
