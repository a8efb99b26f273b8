#include "litmus/oracle/expression.hpp"

#include <algorithm>
#include <set>

#include "litmus/oracle/noncoherent.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::size_t most_torn_values = 4096;

using ValueSet = std::set<std::uint64_t>;

// What the cell may hold at some time during the read. Nothing if one of the values is not known.
std::optional<ValueSet> values_during(const Execution& execution, std::size_t read) {
  const Setting& setting = execution.setting();
  const HappensBefore& order = execution.order();
  const std::size_t cell = setting.program.events[read].location;
  const std::vector<std::size_t>& writers = setting.program.writers[cell];
  setting.effort.spend(writers.size() * writers.size() * 4);
  const bool is_result = setting.program.events[read].kind == Event::Kind::result;
  const auto has_landed = [&](std::size_t write) {
    return execution.does_write(write) && (is_result || order.visible(write, read));
  };
  ValueSet values;
  if (std::ranges::none_of(writers, has_landed)) values.insert(setting.cells[cell]);
  for (const std::size_t write : writers) {
    const auto replaces_it = [&](std::size_t later) { return has_landed(later) && order.visible(write, later); };
    if (write == read || order.ordered(read, write) || std::ranges::any_of(writers, replaces_it)) continue;
    const std::optional<std::uint64_t> value = execution.value_written(write);
    if (!value) return std::nullopt;
    values.insert(*value);
  }
  return values;
}

// The mixtures of those values' bytes that are none of the values. Nothing if they are unknown or too many to list.
std::optional<ValueSet> torn_values(const Execution& execution, std::size_t read) {
  if (!execution.races(read)) return ValueSet{};
  const std::optional<ValueSet> whole = values_during(execution, read);
  if (!whole) return std::nullopt;
  ValueSet mixtures{0};
  for (unsigned shift = 0; shift < 64; shift += 8) {
    execution.setting().effort.spend(mixtures.size() * whole->size() * 32);
    ValueSet longer;
    for (const std::uint64_t low_bytes : mixtures) {
      for (const std::uint64_t value : *whole) longer.insert(low_bytes | (value & (std::uint64_t{0xff} << shift)));
    }
    if (longer.size() > most_torn_values) return std::nullopt;
    mixtures = std::move(longer);
  }
  for (const std::uint64_t value : *whole) mixtures.erase(value);
  return mixtures;
}

// Tries each torn value of the observables from `next` on.
bool may_hold_torn(const Execution& execution, Values values, std::size_t next) {
  const Program& program = execution.setting().program;
  if (next == values.size()) return truth_of(program.plan.exists.expression, values) != false;
  execution.setting().effort.spend(values.size() * 16);
  const std::size_t read = program.observed[next];
  const auto tears_earlier = [&](std::size_t each) { return each != read && may_tear(execution, each); };
  const std::optional<ValueSet> torn = values[next] ? torn_values(execution, read) : std::nullopt;
  if (!torn || execution.comes_from(read, tears_earlier)) values[next].reset();
  if (may_hold_torn(execution, values, next + 1)) return true;
  return values[next] && std::ranges::any_of(*torn, [&](std::uint64_t value) {
           values[next] = value;
           return may_hold_torn(execution, values, next + 1);
         });
}

}  // namespace

std::optional<bool> truth_of(const Expression& expression, const Values& values) {
  using Kind = Expression::Kind;
  const auto number = [&](const Expression& operand) {
    return operand.kind == Kind::observable ? values[operand.value] : operand.value;
  };
  const std::vector<Expression>& operands = expression.operands;
  if (operands.empty()) return number(expression) ? std::optional(*number(expression) != 0) : std::nullopt;
  if (expression.kind == Kind::equal || expression.kind == Kind::not_equal) {
    if (!number(operands[0]) || !number(operands[1])) return std::nullopt;
    return (number(operands[0]) == number(operands[1])) == (expression.kind == Kind::equal);
  }
  if (expression.kind == Kind::negation) {
    const std::optional<bool> inner = truth_of(operands[0], values);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  const bool decisive = expression.kind == Kind::disjunction;
  std::optional<bool> truth = !decisive;
  for (const Expression& operand : operands) {
    const std::optional<bool> each = truth_of(operand, values);
    if (each == decisive) return decisive;
    if (!each) truth.reset();
  }
  return truth;
}

bool may_tear(const Execution& execution, std::size_t read) { return torn_values(execution, read) != ValueSet{}; }

bool may_hold(const Execution& execution, Argument& argument) {
  const Setting& setting = execution.setting();
  const Expression& expression = setting.program.plan.exists.expression;
  const auto is_undefined = [&](std::size_t read) { return find_corruption(execution, read, argument).has_value(); };
  const bool may_be_undefined =
      std::ranges::count(setting.program.plan.memory, MemoryKind::host_noncoherent, &Storage::kind) > 0;
  Values values;
  Values race_free;
  for (const std::size_t read : setting.program.observed) {
    values.push_back(may_be_undefined && execution.comes_from(read, is_undefined) ? std::nullopt
                                                                                  : execution.value_read(read));
    race_free.push_back(values.back() && !execution.is_racy(read) ? values.back() : std::nullopt);
  }
  if (const std::optional<bool> truth = truth_of(expression, race_free)) return *truth;

  // Where a data race is undefined, a read that is in one may return anything.
  if (!setting.in_force.has(Rule::racing_access) && !setting.is_acyclic()) return true;
  argument.rules |= {setting.is_acyclic() ? Rule::acyclicity : Rule::racing_access};
  if (truth_of(expression, values) != false) return true;

  if (!may_hold_torn(execution, values, 0)) return false;
  argument.rules |= {Rule::single_copy_atomicity};
  return !setting.in_force.has(Rule::single_copy_atomicity);
}

}  // namespace fenceline::oracle
