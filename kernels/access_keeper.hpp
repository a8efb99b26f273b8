// Keeps a compiler from deleting a test's accesses. `asm volatile` binds only the first of NVIDIA's two compilers: the
// assembler still drops a store that the next one overwrites, merges two loads of one address, and removes a load
// whose value nothing uses. LLVM and Vulkan drivers do the like. A volatile access would stop them, but is a stronger
// instruction, and would hide what the test looks for. So instead:
//
// - After a thread's first access to a location, each further one adds its own multiple of `zero` to the index. `zero`
//   comes from the kernel's arguments, so no compiler can tell that two of the addresses are equal.
//   In a loop that multiple grows with every iteration.
// - A loaded value that reaches no result is used after the last step, in a condition that is never true.
//
// Neither makes an access wait for an earlier one, except that the repetitions of one load may go one at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "kernels/source_writer.hpp"
#include "litmus/ir/plan.hpp"

namespace fenceline {

class AccessKeeper {
 public:
  AccessKeeper() = default;
  // Of one thread's steps, which must outlive it. `reported` are the registers whose last values are stored as results.
  // Its variables are numbered from `first_number` on.
  AccessKeeper(std::span<const PlannedStep> steps, const std::set<std::size_t>& reported, std::size_t first_number = 0);

  // `zero` is an expression that is 0 at run time. Nothing is declared for steps that need no help.
  void declare(SourceWriter& out, const std::string& zero) const;

  // The index at which the step reaches the element `index` of the location. A repetition's number is `again`.
  [[nodiscard]] std::string index(const PlannedStep& step, std::size_t location, const std::string& index) const;
  // Whether the step's operand must be hidden: a compiler may turn the addition of a constant 0 into a load.
  [[nodiscard]] static bool adds_nothing(const PlannedStep& step);

  // At the end of a loop's iteration.
  static void before_next_iteration(SourceWriter& out);

  // Around a load or rmw, which leaves its value in `seen`.
  void before_read(SourceWriter& out, const PlannedStep& step) const;
  void after_read(SourceWriter& out, const PlannedStep& step) const;
  // Uses what these steps have read. `word` is one that the kernel may write, though it never will.
  void use_values(SourceWriter& out, std::span<const PlannedStep> steps, const std::string& word) const;

 private:
  [[nodiscard]] bool runs_again(const PlannedStep& step) const { return step.repeat > 1 || in_a_loop_.contains(&step); }

  std::map<std::pair<const PlannedStep*, std::size_t>, std::uint32_t> earlier_accesses_;  // by step and location
  std::map<const PlannedStep*, std::size_t> kept_;  // the number of the variable that holds a step's value
  std::set<const PlannedStep*> in_a_loop_;
  bool has_loop_ = false;
  bool needs_zero_ = false;
};

// A compiler may move a computation on a loaded value up among a test's steps. The thread then waits for that load
// before it issues its later accesses, which hides their reordering. So each of the harness's computations takes an
// operand that comes out of a loop after the last step. This declares such a variable. `zero` is 0 at run time, and
// `word` is one that the kernel may write, though it never will.
void declare_late(SourceWriter& out, std::string_view name, std::string_view value, std::string_view zero,
                  std::string_view word);

}  // namespace fenceline
