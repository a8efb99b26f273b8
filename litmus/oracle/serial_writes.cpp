#include "litmus/oracle/serial_writes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "litmus/oracle/expression.hpp"
#include "litmus/oracle/links.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::size_t many_writes = 5;  // fewer are left to the search, whose reasons say more
constexpr std::size_t most_effort = 100'000'000;

// What a write does. Writes that agree in all of it are interchangeable. A store is an exchange whose result is unused.
struct Write {
  RmwKind kind = RmwKind::exchange;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  std::size_t observable = no_index;  // that gets the old value

  auto operator<=>(const Write&) const = default;

  [[nodiscard]] bool commutes() const { return kind <= RmwKind::sub && observable == no_index; }
  [[nodiscard]] std::uint64_t applied_to(std::uint64_t old) const {
    if (kind <= RmwKind::sub) return kind == RmwKind::add ? old + operand : old - operand;
    return kind == RmwKind::cas && old != expected ? old : operand;
  }
};

struct Cell {
  std::map<Write, std::size_t> pending;  // with how many there are of each
  std::uint64_t value = 0;
  std::uint64_t mask = 0;
  std::size_t observable = no_index;  // that gets the final value
};

std::size_t observable_of(const Program& program, std::size_t event) {
  const auto found = std::ranges::find(program.observed, event);
  return found == program.observed.end() ? no_index : static_cast<std::size_t>(found - program.observed.begin());
}

// Nothing unless the cell has many writes, all of constants and atomic with each other. Adds what that `needs`.
std::optional<Cell> serial_cell(const Setting& setting, std::size_t location, RuleSet& needs) {
  const Program& program = setting.program;
  const Storage& storage = program.plan.memory[location];
  const std::vector<std::size_t>& writers = program.writers[location];
  if (writers.size() < many_writes || storage.kind == MemoryKind::host_noncoherent) return std::nullopt;
  setting.effort.spend(writers.size() * writers.size() * 8);
  Cell cell{.value = setting.cells[location], .mask = storage.bytes == 8 ? UINT64_MAX : UINT32_MAX};
  RuleSet rules;
  bool has_merged = false;
  for (const std::size_t index : writers) {
    const Event& event = program.events[index];
    const std::optional<std::uint64_t> operand = constant_of(setting, event);
    if (!operand || event.order == Order::plain || event.action->expected.kind != Value::Kind::number)
      return std::nullopt;
    for (const std::size_t other : writers) {
      const std::optional<RuleSet> atomic = mutually_atomic(program, event, program.events[other]);
      if (!atomic || !setting.in_force.covers(*atomic)) return std::nullopt;
      rules |= *atomic;
    }
    Write write{event.kind == Event::Kind::update ? event.action->rmw : RmwKind::exchange, *operand,
                event.action->expected.number, observable_of(program, index)};
    if (write.kind <= RmwKind::sub) write.operand *= event.times;
    has_merged = has_merged || event.times > 1;
    ++cell.pending[write];
  }
  // One event stands for many repetitions, between which another write could come.
  if (has_merged && !std::ranges::all_of(cell.pending, [](const auto& each) { return each.first.commutes(); }))
    return std::nullopt;
  for (const std::size_t read : program.readers[location]) {
    if (program.events[read].kind == Event::Kind::result) cell.observable = observable_of(program, read);
  }
  needs |= rules;
  return cell;
}

// Goes through the orders of each cell's writes, one cell after another. It ignores every other constraint on them.
class Orders {
 public:
  Orders(const Expression& expression, std::vector<Cell> cells) : expression_(expression), cells_(std::move(cells)) {}

  bool may_hold(std::size_t nth, const Values& values) {
    if (truth_of(expression_, values) == false) return false;
    return nth == cells_.size() || go_on(nth, cells_[nth], values);
  }

 private:
  bool go_on(std::size_t nth, Cell cell, Values values) {
    effort_.spend((cell.pending.size() + values.size()) * 32 + 64);
    if (truth_of(expression_, values) == false || !visited_.emplace(nth, cell.pending, cell.value, values).second)
      return false;
    const bool is_watched =
        std::ranges::any_of(cell.pending, [](const auto& each) { return each.first.observable != no_index; });
    if (!is_watched && cell.observable == no_index) return may_hold(nth + 1, values);
    if (std::ranges::all_of(cell.pending, [](const auto& each) { return each.first.commutes(); })) {
      for (const auto& [write, count] : cell.pending) cell.value += write.applied_to(0) * count;
      values[cell.observable] = cell.value & cell.mask;
      return may_hold(nth + 1, values);
    }
    return std::ranges::any_of(cell.pending, [&](const auto& each) {
      const Write& write = each.first;
      Cell after = cell;
      if (--after.pending[write] == 0) after.pending.erase(write);
      after.value = write.applied_to(cell.value) & cell.mask;
      Values seen = values;
      if (write.observable != no_index) seen[write.observable] = cell.value;
      return go_on(nth, std::move(after), std::move(seen));
    });
  }

  const Expression& expression_;
  std::vector<Cell> cells_;
  Effort effort_{most_effort};
  std::set<std::tuple<std::size_t, std::map<Write, std::size_t>, std::uint64_t, Values>> visited_;
};

}  // namespace

std::optional<RuleSet> excluded_by_serial_writes(const Setting& setting) {
  const Program& program = setting.program;
  RuleSet needs{Rule::coherence, Rule::atomicity};
  if (!setting.in_force.covers(needs)) return std::nullopt;
  std::set<std::size_t> locations;
  for (const std::size_t read : program.observed) locations.insert(program.events[read].location);
  std::vector<Cell> cells;
  for (const std::size_t location : locations) {
    if (std::optional<Cell> cell = serial_cell(setting, location, needs)) cells.push_back(std::move(*cell));
  }
  try {
    if (cells.empty() ||
        Orders(program.plan.exists.expression, std::move(cells)).may_hold(0, Values(program.observed.size())))
      return std::nullopt;
  } catch (const Undecided&) {
    return std::nullopt;
  }
  return needs;
}

}  // namespace fenceline::oracle
