// The statements of each step of a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "kernels/access_keeper.hpp"
#include "kernels/dialect.hpp"
#include "kernels/parameter_names.hpp"
#include "kernels/source_writer.hpp"
#include "litmus/ir/plan.hpp"

namespace fenceline {

// For Signature::qualifies_accesses.
bool qualifies_accesses(std::span<const PlannedStep> steps);

class StepWriter {
 public:
  // A queue's kernel gets pointers to its round's copies. An instance, `i`, finds its copy of location N at the index
  // `atN`.
  enum class Of { round, instance };

  StepWriter(const Plan& plan, const Dialect& dialect, ParameterNames names, SourceWriter& out, Of of)
      : plan_(plan), dialect_(dialect), names_(std::move(names)), out_(out), of_instance_(of == Of::instance) {}

  // The variables that the steps share; `worker` of `workers` is this thread among those still running.
  void declare_locals(std::span<const PlannedStep> steps, std::size_t agent);
  // The same for one of several agents whose steps are all in one scope. `declared` has the lines that it has so far.
  void declare_locals_once(std::span<const PlannedStep> steps, std::size_t agent, std::set<std::string>& declared);
  // `alone`: only one thread gets here. A thread agent's control barrier is not such a step.
  void write(const PlannedStep& step, bool alone);

  // The steps from now on are those of this block of a kernel whose blocks have roles.
  void enter_block(std::uint32_t block) { names_.enter_block(block); }

  // After the last step of a thread or a block: waits for its asynchronous copies, none of which may outlive the block.
  void finish_copies(std::uint32_t block = every_block);

  // The order, the scope and the flags of a step.
  [[nodiscard]] Access access(const PlannedStep& step) const;

  // Whether these steps leave registers or how a wait ended, which store_results() moves to the round's entries.
  static bool has_results(std::span<const PlannedStep> steps);
  void store_results(std::span<const PlannedStep> steps, const PlannedAgent& agent);
  // After an instance's steps: uses the values that no result holds, so that their loads stay.
  void use_other_values(std::span<const PlannedStep> steps);

 private:
  void declare(SourceWriter& out, std::span<const PlannedStep> steps, std::size_t agent, std::size_t first_number);
  void control_flow(const PlannedStep& step);
  void end_iteration(const PlannedStep& until);
  void start_patience();
  void write_payload(const PlannedStep& step);
  void copy(const PlannedStep& step);
  void check(const PlannedStep& step);
  // Declares what it takes to compare `seen` with a segment's bytes, and returns the condition that they differ.
  std::string compare_bytes(const PlannedStep& check, std::size_t segment);
  void read_cell(const PlannedStep& step);
  void access_vector(std::span<const PlannedStep> elements);
  void declare_mbarrier_state(SourceWriter& out) const;
  void write_async_step(const PlannedStep& step);
  void issue_async_step(const PlannedStep& step);
  void copy_async(const PlannedStep& step);
  // `wait` is null for the harness's own.
  void wait_at_mbarrier(const Access& mbarrier, std::uint32_t parity, const PlannedStep* wait);
  void finish_copy_of_any_phase(const Access& mbarrier, std::size_t location);
  // Of the round's or the instance's copy, from this element on.
  [[nodiscard]] Access element_of(std::size_t location, std::uint32_t element = 0) const;
  void await(const PlannedStep& step);
  void delay(const PlannedStep& step, bool alone);
  void join(const PlannedStep& step);
  void control_barrier(const PlannedStep& step);

  enum class Direction { up, down };
  // Over a segment of the step's content, or over all the words of a copy.
  void open_word_loop(const PlannedStep& step, std::size_t segment, Direction direction = Direction::up);
  // Of the cell, or of the payload's word `w`.
  [[nodiscard]] std::string index_in(std::size_t location, const PlannedStep& step) const;
  [[nodiscard]] std::string word_value(const PlannedStep& step, std::size_t segment) const;
  [[nodiscard]] std::string index_in_entry(const PlannedStep& step, std::uint32_t word) const;
  [[nodiscard]] std::string cell_value(const PlannedStep& step, Value value) const;
  [[nodiscard]] std::string control_word(std::uint32_t index) const;
  [[nodiscard]] std::string entry_word(std::size_t index, std::uint32_t word) const;

  const Plan& plan_;
  const Dialect& dialect_;
  ParameterNames names_;
  SourceWriter& out_;
  bool of_instance_;
  AccessKeeper keeper_;
  std::span<const PlannedStep> steps_;  // whose locals were declared last
};

}  // namespace fenceline
