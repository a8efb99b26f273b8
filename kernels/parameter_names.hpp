// How a kernel's source names the members of its parameter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernels/dialect.hpp"
#include "kernels/interface.hpp"

namespace fenceline {

// The two forms of a kernel differ in identifiers and in one comment, and so compile to the same instructions.
enum class Naming {
  readable,   // for people: pointers are named after the test's locations, and a comment gives the numbers' values
  shareable,  // for compiling: pointers are numbered, so that the text is the same in many tests
};

// The member for a location, in readable source. Only letters and digits of the user's name reach the source.
Pointer pointer_to(const Plan& plan, std::size_t location);
// A location in shared memory. pointer_to() gives the global memory that holds its first and its final content.
Pointer shared_array_of(const Plan& plan, std::size_t location);

class ParameterNames {
 public:
  // For a kernel whose pointers are readable and whose numbers are all literals. The code of a `block` reaches the
  // shared memory of the others through its cluster.
  explicit ParameterNames(const Plan& plan, std::optional<std::uint32_t> block = {}) : plan_(plan), block_(block) {}
  ParameterNames(const Plan& plan, const Kernel& kernel, const KernelInterface& interface, Naming naming)
      : plan_(plan), kernel_(&kernel), interface_(interface), naming_(naming) {}

  // From now on the code is that of this block of a kernel whose blocks have roles.
  void enter_block(std::uint32_t block) { block_ = block; }

  [[nodiscard]] Pointer pointer(std::size_t location) const;
  // "end2", for the end of the range of the kernel's step 2.
  [[nodiscard]] std::string name_of(const StepNumber& number) const;
  [[nodiscard]] bool takes_numbers() const { return !interface_.numbers.empty(); }
  // An expression: the member that holds the number, or else a literal.
  [[nodiscard]] std::string expression(const StepNumber& number) const;

 private:
  const Plan& plan_;
  std::optional<std::uint32_t> block_;
  const Kernel* kernel_ = nullptr;
  KernelInterface interface_;
  Naming naming_ = Naming::readable;
};

}  // namespace fenceline
