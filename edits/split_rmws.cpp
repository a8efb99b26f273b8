#include "edits/split_rmws.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "litmus/ir/loops.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

constexpr int rank_of_a_split = 3;

// It runs where the rmw did.
Step step_beside(const Step& rmw, Op op) { return {{.op = op, .block = rmw.block}, rmw.apis}; }

Step access_for(const Step& rmw, Op op) {
  Step access = step_beside(rmw, op);
  access.location = rmw.location;
  access.bytes = rmw.bytes;
  access.scope = rmw.scope;
  return access;
}

Step computation_for(const Step& rmw, std::size_t into, const Value& value, RmwKind kind, const Value& operand) {
  Step compute = step_beside(rmw, Op::compute);
  compute.bytes = rmw.bytes;
  compute.into = into;
  compute.value = value;
  compute.rmw = kind;
  compute.expected = operand;
  return compute;
}

Expression operand_of(const Value& value) {
  return {value.kind == Value::Kind::reg ? Expression::Kind::observable : Expression::Kind::number, value.number};
}

std::size_t add_register(Agent& agent, std::string name) {
  while (std::ranges::count(agent.registers, name) > 0) name += '_';
  agent.registers.push_back(std::move(name));
  return agent.registers.size() - 1;
}

// The load has a register of its own, since the rmw's may also be its operand.
std::vector<Step> steps_for(const Step& rmw, Agent& agent) {
  Step load = access_for(rmw, Op::load);
  load.into = add_register(agent, "found");
  const Value found{Value::Kind::reg, load.into};
  Step store = access_for(rmw, Op::store);
  store.value = rmw.value;
  std::vector<Step> steps{load};
  if (rmw.rmw == RmwKind::cas) {
    Step branch = step_beside(rmw, Op::branch);
    branch.condition = {Expression::Kind::equal, 0, {operand_of(found), operand_of(rmw.expected)}};
    steps.insert(steps.end(), {branch, store, step_beside(rmw, Op::otherwise), step_beside(rmw, Op::end_branch)});
  } else if (rmw.rmw == RmwKind::exchange) {
    steps.push_back(store);
  } else {
    store.value = {Value::Kind::reg, add_register(agent, "result")};
    steps.insert(steps.end(), {computation_for(rmw, store.value.number, found, rmw.rmw, rmw.value), store});
  }
  if (rmw.into != no_index) steps.push_back(computation_for(rmw, rmw.into, found, RmwKind::add, {.number = 0}));
  return steps;
}

// As if the cas had succeeded at once.
std::vector<Step> steps_for(const Loop& retry, const std::vector<Step>& list) {
  const Step& cas = list[retry.until - 1];
  std::vector<Step> steps;
  for (std::size_t at = retry.begin + 1; at + 1 < retry.until; ++at) steps.push_back(list[at]);
  steps.emplace_back(access_for(cas, Op::store)).value = cas.value;
  steps.push_back(computation_for(cas, cas.into, cas.expected, RmwKind::add, {.number = 0}));
  return steps;
}

void split(Case& source, const Position& at) {
  Agent& agent = source.agents[at.agent];
  std::vector<Step>& list = list_at(source, at);
  const std::size_t index = index_in_list(at);
  const auto replace = [&](std::size_t first, std::size_t last, const std::vector<Step>& steps) {
    const auto after = list.erase(list.begin() + static_cast<std::ptrdiff_t>(first),
                                  list.begin() + static_cast<std::ptrdiff_t>(last + 1));
    list.insert(after, steps.begin(), steps.end());
  };
  for (const Loop& loop : loops_in(list)) {
    if (loop.kind == Loop::Kind::retry && loop.until == index + 1)
      return replace(loop.begin, loop.until, steps_for(loop, list));
  }
  replace(index, index, steps_for(list[index], agent));
}

std::string text_for(const Placed& placed) { return fmt::format("make the rmw at {} a load and a store", placed.path); }

}  // namespace

std::optional<Edit> splitting_into_constants(const Case& source, const Placed& placed) {
  const Step& rmw = placed.step;
  // A kernel may run again, and then finds another value than the first.
  if (placed.parent != nullptr) return std::nullopt;
  const std::uint64_t init = source.memory[rmw.location].init;
  std::size_t accesses = 0;
  for_each_step(source, [&](const Step& other) { accesses += other.location == rmw.location ? other.repeat : 0; });
  const bool reads_cells = std::ranges::count(source.exists.observables, Observable::Kind::cell, &Observable::kind) > 0;
  if (accesses != 2 || reads_cells || rmw.into == no_index || rmw.value.kind != Value::Kind::number)
    return std::nullopt;
  if (rmw.rmw == RmwKind::cas && rmw.expected != Value{.number = init}) return std::nullopt;
  // So may a loop.
  const auto is_on_its_cell = [&](const Step& step) { return step.location == rmw.location; };
  for (const Agent& thread : source.agents) {
    for (const Loop& loop : loops_in(thread.steps)) {
      if (std::ranges::any_of(std::span(thread.steps).subspan(loop.begin, loop.until - loop.begin), is_on_its_cell))
        return std::nullopt;
    }
  }

  Step load = access_for(rmw, Op::load);
  load.into = rmw.into;
  Step store = access_for(rmw, Op::store);
  store.value.number = applied(rmw.rmw, init, rmw.value.number, rmw.bytes);
  Edit edit = modifying(placed, text_for(placed), rank_of_a_split, [=](Step& step) { step = store; });
  edit.changes.push_back(inserting(placed.at, load));
  return edit;
}

std::optional<Edit> splitting_by_computation(const Case& source, const Placed& placed) {
  const Step& rmw = placed.step;
  const bool is_updated = !source.agents[placed.at.agent].steps[placed.at.top].updated.empty();
  const bool expects_the_round = rmw.rmw == RmwKind::cas && rmw.expected.kind == Value::Kind::round;
  if (rmw.rmw == RmwKind::inc || rmw.rmw == RmwKind::dec || rmw.repeat > 1 || is_updated || expects_the_round)
    return std::nullopt;
  return Edit{.text = text_for(placed), .rank = rank_of_a_split, .prepare = [at = placed.at](Case& edited) {
                split(edited, at);
              }};
}

}  // namespace fenceline
