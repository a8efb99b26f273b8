#include "campaign/reduction/thread_reductions.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>
#include <span>

#include "edits/removal.hpp"
#include "edits/thread_groups.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/sites.hpp"
#include "reachability/untestable.hpp"

namespace fenceline {
namespace {

Case without_steps(Case source, const std::vector<Position>& positions) {
  for (const Position& at : std::views::reverse(positions)) erase_step(source, at);
  return source;
}

// The markers of the if at `at`, and the steps of its else.
std::vector<Position> all_but_first_branch(const Case& source, const Position& at) {
  const std::vector<Step>& steps = list_at(source, at);
  const std::size_t otherwise = next_marker(steps, index_in_list(at));
  const std::size_t end = next_marker(steps, otherwise);
  std::vector<Position> positions{at};
  for (Position each = at; index_in_list(each) <= end; each = position_after(each)) {
    if (index_in_list(each) >= otherwise) positions.push_back(each);
  }
  return positions;
}

// All the accesses that start at the cell, as those of different sizes would not be atomic with each other.
Case without_vectors_at(Case source, std::size_t cell) {
  for_each_list(source, [&](std::vector<Step>& steps) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (steps[at].location != cell) continue;
      for (Step& element : std::span(steps).subspan(at, vector_length(steps, at)))
        element.continues_vector = element.is_scalar = false;
    }
  });
  return source;
}

Case with_word_for(Case source, std::size_t cell) {
  source.memory[cell].bytes = 4;
  change_each_step(source, [&](Step& step) {
    if (step.location == cell) step.bytes = 4;
  });
  return source;
}

void add_plainer_cells(const Case& source, std::vector<Smaller>& found) {
  std::set<std::size_t> start_vectors;
  for_each_list(source, [&](const std::vector<Step>& steps) {
    for (std::size_t at = 0; at < steps.size(); at += vector_length(steps, at)) {
      if (vector_length(steps, at) > 1) start_vectors.insert(steps[at].location);
    }
  });
  for (std::size_t index = 0; index < source.memory.size(); ++index) {
    const Location& cell = source.memory[index];
    if (start_vectors.contains(index))
      found.push_back(
          {fmt::format("split each vector that starts at {}", cell.name), without_vectors_at(source, index)});
    if (!cell.follows.empty()) {
      found.push_back({fmt::format(R"(remove "follows" from {})", cell.name), source});
      found.back().source.memory[index].follows.clear();
    }
    if (cell.bytes < 4) found.push_back({fmt::format("give {} 32 bits", cell.name), with_word_for(source, index)});
  }
}

}  // namespace

std::vector<Smaller> thread_reductions(const Case& source) {
  std::vector<Smaller> found;
  const Expression& outcome = source.exists.expression;
  for (std::size_t nth = 0; outcome.kind == Expression::Kind::disjunction && nth < outcome.operands.size(); ++nth) {
    found.push_back({"look only for " + expression_text(outcome.operands[nth], source.exists.observables), source});
    found.back().source.exists.expression = outcome.operands[nth];
  }
  for (const Placed& placed : placed_steps(source)) {
    if (placed.step.op == Op::control_barrier) {
      const std::vector<Position> arrivals = arrivals_with(source, placed.at);
      if (arrivals.front() != placed.at) continue;
      found.push_back({fmt::format("remove the control barrier at {} from every thread", placed.path),
                       without_steps(source, arrivals)});
    } else if (placed.step.op == Op::branch) {
      Case edited = without_steps(source, all_but_first_branch(source, placed.at));
      // The outcome may have needed the other branch.
      if (why_untestable(edited)) continue;
      found.push_back({fmt::format("always take the first branch of the if at {}", placed.path), std::move(edited)});
    } else if (placed.step.address_register != no_index) {
      found.push_back({fmt::format(R"(remove "address_depends_on" from {})", placed.path), source});
      step_at(found.back().source, placed.at).address_register = no_index;
    }
  }
  for (std::size_t index = 0; index < source.memory.size(); ++index) {
    if (!source.memory[index].is_shared() || source.memory[index].is_mbarrier) continue;
    found.push_back({fmt::format("put {} in device memory", source.memory[index].name), source});
    found.back().source.memory[index].space = AddressSpace::global;
  }
  add_plainer_cells(source, found);
  return found;
}

}  // namespace fenceline
