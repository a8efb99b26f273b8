#include "generate/cycle.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fenceline {

std::vector<std::uint64_t> assign_values(std::vector<CycleAccess>& cycle) {
  // With one location the cycle is opened at the first thread's program order, which the outcome then contradicts.
  const auto first = std::ranges::find_if(cycle, &CycleAccess::starts_a_location);
  const std::size_t start = first == cycle.end() ? 1 : static_cast<std::size_t>(first - cycle.begin());
  std::vector<std::uint64_t> writes;
  for (std::size_t nth = 0; nth < cycle.size(); ++nth) {
    CycleAccess& access = cycle[(start + nth) % cycle.size()];
    if (nth == 0 || access.starts_a_location) writes.push_back(0);
    access.location = writes.size() - 1;
    access.value = access.is_write ? ++writes.back() : writes.back();
  }
  return writes;
}

void WantedValues::add_register(const Case& source, std::size_t agent, std::size_t reg, std::uint64_t value) {
  const Agent& owner = source.agents[agent];
  terms_.emplace_back(Observable{Observable::Kind::reg, agent, reg, owner.name + "." + owner.registers[reg]}, value);
}

void WantedValues::add_cell(const Case& source, std::size_t location, std::uint64_t value) {
  terms_.emplace_back(Observable{.index = location, .name = source.memory[location].name}, value);
}

Condition WantedValues::condition() const {
  using Kind = Expression::Kind;
  if (terms_.empty()) return {};
  auto terms = terms_;
  std::ranges::sort(terms, {}, [](const auto& term) { return term.first.name; });
  Condition exists{.kind = Condition::Kind::expression};
  Expression all{.kind = Kind::conjunction};
  for (const auto& [observable, value] : terms) {
    all.operands.push_back({Kind::equal, 0, {{Kind::observable, all.operands.size()}, {Kind::number, value}}});
    exists.observables.push_back(observable);
  }
  exists.expression = all.operands.size() == 1 ? all.operands.front() : all;
  return exists;
}

Condition WantedValues::any_other() const {
  using Kind = Expression::Kind;
  Condition exists = condition();
  Expression& any = exists.expression;
  any.kind = terms_.size() == 1 ? Kind::not_equal : Kind::disjunction;
  for (Expression& term : any.operands) {
    if (term.kind == Kind::equal) term.kind = Kind::not_equal;
  }
  return exists;
}

std::size_t add_register(Agent& agent) {
  agent.registers.push_back(fmt::format("r{}", agent.registers.size()));
  return agent.registers.size() - 1;
}

}  // namespace fenceline
