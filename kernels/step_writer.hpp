// The statements of each step of a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "kernels/access_keeper.hpp"
#include "kernels/dialect.hpp"
#include "kernels/source_writer.hpp"
#include "litmus/plan.hpp"

namespace fenceline {

// The member of the kernel's parameter for a location. Only letters and digits of the user's name reach the source.
Pointer pointer_to(const Plan& plan, std::size_t location);

// For Signature::qualifies_accesses.
bool qualifies_accesses(std::span<const Action> actions);

class StepWriter {
 public:
  // A round's pointers are its own. An instance, `i`, finds its copy of location N at the index `atN`.
  enum class Of { round, instance };

  StepWriter(const Plan& plan, const Dialect& dialect, SourceWriter& out, Of of)
      : plan_(plan), dialect_(dialect), out_(out), of_instance_(of == Of::instance) {}

  // The variables that the steps share; `worker` of `workers` is this thread among those still running.
  void declare_locals(std::span<const Action> actions, std::size_t agent);
  // `alone`: only one thread gets here.
  void write(const Action& action, bool alone);

  // Whether these steps leave registers or the fate of a wait, which store_results() moves to the round's entries.
  static bool has_results(std::span<const Action> actions);
  void store_results(std::span<const Action> actions, const Actor& actor);
  // After an instance's steps: uses the values that no result holds, so that their loads stay.
  void use_other_values(std::span<const Action> actions);

 private:
  void write_payload(const Action& action);
  void copy(const Action& action);
  void check(const Action& action);
  void read_cell(const Action& action);
  void await(const Action& action);
  void delay(const Action& action, bool alone);
  void join(const Action& action);

  enum class Direction { up, down };
  void open_word_loop(std::uint64_t first_word, std::uint64_t words, Direction direction = Direction::up);
  // Of the cell, or of the payload's word `w`.
  [[nodiscard]] std::string index_in(std::size_t location, const Action& action) const;
  [[nodiscard]] std::string word_value(Content content) const;
  [[nodiscard]] std::string cell_value(const Action& action, Value value) const;
  [[nodiscard]] Access access(const Action& action) const;
  [[nodiscard]] std::string control_word(std::uint32_t index) const;
  [[nodiscard]] std::string entry_word(std::size_t index, std::uint32_t word) const;

  const Plan& plan_;
  const Dialect& dialect_;
  SourceWriter& out_;
  bool of_instance_;
  AccessKeeper keeper_;
};

}  // namespace fenceline
