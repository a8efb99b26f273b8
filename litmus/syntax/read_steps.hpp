// Reads steps, and checks all that can be told from one step and the declarations.
#pragma once

#include <cstddef>
#include <vector>

#include "litmus/ir/case.hpp"
#include "litmus/syntax/field.hpp"
#include "litmus/syntax/grammar.hpp"

namespace fenceline {

class StepReader {
 public:
  // `target` has its memory, its reuse and its agents' roles already; it gains their steps, registers and events.
  explicit StepReader(Case& target) : case_(target) {}

  // Call it for the agents in order.
  void read_agent(std::size_t agent, const Field& steps);

  // Where a step of the case was written.
  [[nodiscard]] const Object& source_of(const Step& step) const;

 private:
  std::vector<Step> read_list(const Field& list, Owner owner);
  void append_step(const Field& field, Owner owner, std::vector<Step>& steps);
  void append_control_flow(const Object& object, Op op, Owner owner, std::vector<Step>& steps);
  void append_vector(const Object& object, Op op, Owner owner, const Field& cells, std::vector<Step>& steps);
  Step read_step(const Field& field, Op op, Owner owner);
  Step read_state(const Object& object, Op op, Owner owner);
  void read_locations(const Object& object, Owner owner, Step& step) const;
  void read_values(const Object& object, Owner owner, Step& step);
  void read_computation(const Object& object, Step& step) const;
  void read_links(const Object& object, Step& step);
  [[nodiscard]] std::size_t read_location(const Field& field, Op op, Owner owner) const;
  // In a vector access, the item for the element that is being read. Otherwise the field itself.
  [[nodiscard]] Field element_of(const Field& field) const;
  [[nodiscard]] std::size_t find_alias(std::string_view name) const;
  [[nodiscard]] std::size_t read_register(const Field& field) const;
  [[nodiscard]] Value read_value(const Field& field, Owner owner, const Step& step) const;

  Case& case_;
  std::size_t agent_ = 0;
  std::size_t nesting_ = 0;   // of ifs and loops
  std::size_t elements_ = 0;  // of the vector access that is being read, if any
  std::size_t element_ = 0;
  std::vector<Object> sources_;  // in the order of for_each_step
};

// The index of the location, agent or the like with this name.
template <typename Named>
std::size_t find_named(const std::vector<Named>& things, std::string_view name, const Field& user,
                       std::string_view what) {
  for (std::size_t i = 0; i < things.size(); ++i) {
    if (things[i].name == name) return i;
  }
  std::vector<std::string_view> known;
  known.reserve(things.size());
  for (const Named& thing : things) known.emplace_back(thing.name);
  user.fail_unknown(what, name, known);
}

// A cell's or a computation's "width", in bytes.
std::uint64_t read_width(const Field& field, bool of_cell);

// A constant that must fit in a cell, or a payload's word, of this many bytes.
std::uint64_t read_constant(const Field& field, std::uint64_t bytes);

}  // namespace fenceline
