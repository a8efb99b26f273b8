#include "generate/cell_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "generate/cycle.hpp"
#include "litmus/ir/limits.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

// Each element is an access of its own to the oracle, whose time grows exponentially with their number.
constexpr std::size_t most_added_elements = 7;

// The cells that one load or store takes.
struct VectorShape {
  std::uint64_t bytes = 8;  // of each
  std::size_t length = 2;
  bool is_scalar = false;
};

// Only the reader of a file checks this.
bool fits_its_lines(const Case& source) {
  const std::vector<std::optional<PlaceInLine>> places = places_in_lines(source.memory);
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (places[index].value_or(PlaceInLine{}).offset + source.memory[index].bytes > limits::line_bytes) return false;
  }
  return true;
}

class CellFormVarier {
 public:
  CellFormVarier(Case source, const ApiDescriptor& api, Random& random)
      : case_(std::move(source)), has_(api.kernels), random_(random) {}

  Case vary(CellForm form) && {
    switch (form) {
      case CellForm::scalar:
        widen_some({.is_scalar = true});
        break;
      case CellForm::vector:
        widen_some(random_.pick<VectorShape>({{1, 2}, {1, 4}, {2, 2}, {2, 4}, {4, 2}, {4, 4}, {4, 4}, {8, 2}, {8, 2}}));
        break;
      case CellForm::narrow:
        if (narrow_some() && random_.percent(60)) put_in_one_line();
        break;
      case CellForm::in_one_line:
        put_in_one_line();
        break;
    }
    return std::move(case_);
  }

 private:
  [[nodiscard]] bool all_steps_on(std::size_t cell, const auto& predicate) const {
    bool holds = true;
    for_each_step(case_, [&](const Step& step) { holds &= step.location != cell || predicate(step); });
    return holds;
  }

  // A line is never in shared memory.
  void resize(std::size_t cell, std::uint64_t bytes) {
    case_.memory[cell].bytes = bytes;
    case_.memory[cell].space = AddressSpace::global;
    change_each_step(case_, [&](Step& step) {
      if (step.location == cell) step.bytes = bytes;
    });
  }

  // Returns whether it found any.
  bool narrow_some() {
    const auto can_be_narrow = [](const Step& step) {
      return step.op != Op::rmw && step.value.kind == Value::Kind::number;
    };
    bool has_narrowed = false;
    for (std::size_t cell = 0; cell < case_.memory.size(); ++cell) {
      if (case_.memory[cell].is_payload || !all_steps_on(cell, can_be_narrow) || random_.percent(20)) continue;
      resize(cell, random_.pick({1U, 2U}));
      has_narrowed = true;
    }
    return has_narrowed;
  }

  void put_in_one_line() {
    if (case_.memory.size() < 2 || std::ranges::any_of(case_.memory, &Location::is_payload)) return;
    for (std::size_t cell = 0; cell < case_.memory.size(); ++cell) {
      case_.memory[cell].space = AddressSpace::global;
      if (cell > 0) case_.memory[cell].follows = case_.memory[cell - 1].name;
    }
  }

  void widen_some(const VectorShape& shape) {
    const auto can_be_a_vector = [&](const Step& step) {
      return (step.op == Op::load || step.op == Op::store) && (step.order == Order::plain || has_.has_atomic_vectors);
    };
    // A scalar is atomic, and is of interest where the cell has to be.
    const auto is_atomic = [](const Step& step) { return step.order != Order::plain; };
    const std::size_t cells = case_.memory.size();
    const std::size_t start = random_.below(cells);
    std::size_t added = 0;
    for (std::size_t nth = 0; nth < cells; ++nth) {
      const std::size_t cell = (start + nth) % cells;
      if (!all_steps_on(cell, can_be_a_vector) || (shape.is_scalar && !all_steps_on(cell, is_atomic))) continue;
      std::size_t more = 0;
      for_each_step(case_, [&](const Step& step) { more += step.location == cell ? shape.length - 1 : 0; });
      if (added + more > most_added_elements || (added > 0 && random_.percent(40))) continue;
      widen(cell, shape);
      added += more;
    }
  }

  // The cell becomes the first of several, and each of its accesses takes them all. A store gives all one value.
  void widen(std::size_t cell, const VectorShape& shape) {
    resize(cell, shape.bytes);
    std::vector<std::size_t> cells{cell};
    while (cells.size() < shape.length) {
      Location next = case_.memory[cell];
      next.name += fmt::to_string(cells.size());
      next.follows = case_.memory[cells.back()].name;
      cells.push_back(case_.memory.size());
      case_.memory.push_back(std::move(next));
    }
    // The halves of a scalar are written as one, so each load may go by another. A vector's elements are not.
    const std::size_t of_every_load = random_.below(shape.length);
    for (Agent& thread : case_.agents) {
      for (const Step& step : std::exchange(thread.steps, {})) {
        if (step.location == cell) {
          add_vector(thread, step, cells, shape.is_scalar ? random_.below(2) : of_every_load, shape.is_scalar);
        } else {
          thread.steps.push_back(step);
        }
      }
    }
  }

  // A load's own register gets the element `used`. The others go into new registers, which nothing looks at.
  static void add_vector(Agent& thread, Step access, const std::vector<std::size_t>& cells, std::size_t used,
                         bool is_scalar) {
    access.is_scalar = is_scalar;
    // A vector has no address dependency, and is never seq_cst.
    access.address_register = no_index;
    if (access.order == Order::seq_cst) access.order = access.op == Op::store ? Order::release : Order::acquire;
    for (std::size_t nth = 0; nth < cells.size(); ++nth) {
      Step element = access;
      element.location = cells[nth];
      element.continues_vector = nth > 0;
      if (access.op == Op::load && nth != used) element.into = add_register(thread);
      thread.steps.push_back(std::move(element));
    }
  }

  Case case_;
  const KernelTraits& has_;
  Random& random_;
};

}  // namespace

std::optional<Case> with_cell_form(const Case& source, CellForm form, const ApiDescriptor& api, Random& random) {
  Case varied = CellFormVarier(source, api, random).vary(form);
  if (varied == source || !fits_its_lines(varied)) return std::nullopt;
  return varied;
}

}  // namespace fenceline
