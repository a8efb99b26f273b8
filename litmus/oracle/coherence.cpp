// Whether a cell's writes can be put in one order that agrees with an execution. The order is never enumerated: every
// constraint on it is collected, and it exists unless they form a circle.
#include <algorithm>

#include "litmus/oracle/execution.hpp"

namespace fenceline::oracle {
namespace {

class WriteOrder {
 public:
  WriteOrder(const Execution& execution, std::size_t cell)
      : execution_(execution),
        order_(execution.order()),
        program_(execution.setting().program),
        cell_(cell),
        writers_(program_.writers[cell]),
        before_(writers_.size() + 1) {}

  bool exists(Argument& argument) {
    const std::size_t accesses = writers_.size() + program_.readers[cell_].size();
    execution_.setting().effort.spend(accesses * accesses * 16);
    order_writes();
    for (const std::size_t read : program_.readers[cell_]) {
      if (execution_.source(read) != open_choice) order_around(read);
    }
    do {
      close();
    } while (keep_updates_whole());

    const auto contradicts = [&](const Constraint& constraint) {
      return before_.at(constraint.later, constraint.earlier);
    };
    if (std::ranges::none_of(constraints_, contradicts)) return true;
    argument.rules |= {Rule::coherence};
    for (const Constraint& constraint : constraints_) {
      if (constraint.because && contradicts(constraint)) argument.premises.push_back(*constraint.because);
    }
    return false;
  }

 private:
  // Between places in `writers_`; the last place is the initial value's.
  struct Constraint {
    std::size_t earlier = 0;
    std::size_t later = 0;
    std::optional<Premise> because;
  };

  [[nodiscard]] std::size_t place(std::size_t write) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(writers_, write) - writers_.begin());
  }

  // Two writes that race need not be ordered at all; of those it is only known that the opposite order is wrong.
  void require(std::size_t earlier, std::size_t later, std::optional<Premise> because = {}) {
    if (earlier == later) return;
    constraints_.push_back({place(earlier), place(later), because});
    const bool is_total = earlier == initial_value || later == initial_value || order_.visible(earlier, later) ||
                          execution_.are_atomic(earlier, later);
    if (is_total) before_.set(place(earlier), place(later));
  }

  void order_writes() {
    const bool is_counted = program_.plan.memory[cell_].is_counted();
    for (const std::size_t later : writers_) {
      if (!execution_.does_write(later)) continue;
      require(initial_value, later);
      for (const std::size_t earlier : writers_) {
        if (!execution_.does_write(earlier)) continue;
        if (order_.visible(earlier, later)) {
          require(earlier, later, Premise{earlier, later});
        } else if (is_counted && earlier < later) {
          require(earlier, later);
        }
      }
    }
  }

  void order_around(std::size_t read) {
    const std::size_t source = execution_.source(read);
    const bool is_result = program_.events[read].kind == Event::Kind::result;
    const bool observes =
        source == initial_value || order_.visible(source, read) || (!is_result && execution_.are_atomic(source, read));
    for (const std::size_t write : writers_) {
      if (!execution_.does_write(write)) continue;
      if (is_result) require(write, source);
      if (order_.visible(write, read)) require(write, source, Premise{write, read});
      if (observes && write == read) require(source, write);
      if (observes && order_.visible(read, write)) require(source, write, Premise{read, write});
    }
    for (const std::size_t later : program_.readers[cell_]) {
      if (!observes || execution_.source(later) == open_choice || !order_.visible(read, later)) continue;
      require(source, execution_.source(later), Premise{read, later});
    }
  }

  void close() {
    const std::size_t size = writers_.size() + 1;
    execution_.setting().effort.spend(size * size * (size / 64 + 1));
    for (std::size_t via = 0; via < size; ++via) {
      for (std::size_t from = 0; from < size; ++from) {
        if (before_.at(from, via)) before_.merge_row(from, via);
      }
    }
  }

  // Nothing that is atomic with an update comes between it and the write that it read. Returns whether that was news.
  bool keep_updates_whole() {
    const std::size_t known = constraints_.size();
    for (std::size_t update = 0; update < writers_.size(); ++update) {
      const std::size_t event = writers_[update];
      if (execution_.source(event) == open_choice || !execution_.does_write(event)) continue;
      const std::size_t read = place(execution_.source(event));
      for (std::size_t other = 0; other < writers_.size(); ++other) {
        if (other == update || other == read || !execution_.are_atomic(event, writers_[other])) continue;
        if (before_.at(read, other)) insist(update, other);
        if (before_.at(other, update) && before_.at(read, update)) insist(other, read);
      }
    }
    return constraints_.size() > known;
  }

  void insist(std::size_t earlier, std::size_t later) {
    if (before_.at(earlier, later)) return;
    before_.set(earlier, later);
    constraints_.push_back({earlier, later});
  }

  const Execution& execution_;
  const HappensBefore& order_;
  const Program& program_;
  std::size_t cell_;
  const std::vector<std::size_t>& writers_;
  BitMatrix before_;
  std::vector<Constraint> constraints_;
};

}  // namespace

bool Execution::is_coherent(Argument& argument) const {
  if (!setting_.in_force.has(Rule::coherence)) return true;
  const Program& program = setting_.program;
  for (std::size_t cell = 0; cell < program.writers.size(); ++cell) {
    if (program.plan.memory[cell].is_payload || program.writers[cell].empty()) continue;
    const bool is_read =
        std::ranges::any_of(program.readers[cell], [&](std::size_t read) { return sources_[read] != open_choice; });
    if (is_read && !WriteOrder(*this, cell).exists(argument)) return false;
  }
  return true;
}

}  // namespace fenceline::oracle
