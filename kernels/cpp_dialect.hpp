#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "kernels/dialect.hpp"

namespace fenceline {

// What the kernel languages that are C++ spell alike.
class CppDialect : public Dialect {
 public:
  [[nodiscard]] std::string element(const Pointer& pointer, const std::string& index) const override {
    return fmt::format("{}{}[{}]", pointer.is_shared ? "" : "a.", pointer.name, index);
  }

  [[nodiscard]] std::string wide_literal(std::uint64_t value) const final { return fmt::format("{}ull", value); }

 protected:
  static std::string declare_types(const Signature& signature) {
    const auto is_narrow = [](const SharedArray& array) { return array.pointer.narrow_bits != 0; };
    const bool has_narrow_cells = std::ranges::any_of(signature.pointers, &Pointer::narrow_bits) ||
                                  std::ranges::any_of(signature.shared_arrays, is_narrow);
    // The harness passes whole 8-byte words, and a launch may insist on the exact size.
    return fmt::format(
        "{}typedef unsigned int u32;\ntypedef unsigned long long u64;\n\nstruct {}Arguments {{\n{}}};\n\n",
        has_narrow_cells ? "typedef unsigned char u8;\ntypedef unsigned short u16;\n" : "",
        signature.pointers.empty() ? "alignas(8) " : "", declare_members(signature, "u32*", "u64*"));
  }
};

}  // namespace fenceline
