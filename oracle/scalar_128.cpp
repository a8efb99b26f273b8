#include "oracle/scalar_128.hpp"

#include <algorithm>
#include <tuple>

#include "litmus/ir/step_order.hpp"
#include "oracle/links.hpp"

namespace fenceline::oracle {
namespace {

bool is_half(const Program& program, std::size_t event) {
  return event < program.events.size() && program.events[event].step != nullptr &&
         program.events[event].step->is_scalar;
}

std::size_t other_half(const Program& program, std::size_t half) {
  return program.events[half].step->continues_vector ? half - 1 : half + 1;
}

// An access, and who makes it: an agent, or one of a queue's steps, or one block of that.
struct MadeAccess {
  const PlannedStep* step = nullptr;
  std::tuple<const PlannedAgent*, const PlannedStep*, std::uint32_t> maker;
  bool may_meet_itself = false;  // its kernel may overlap with another launch of the same
};

std::vector<MadeAccess> accesses_of(const Plan& plan, const Phase& phase) {
  std::vector<MadeAccess> accesses;
  for (const PlannedAgent& agent : phase.agents) {
    for (const PlannedStep& step : agent.steps) {
      const PlannedStep* command = agent.on == AgentKind::queue ? &step : nullptr;
      const bool overlaps_itself = step.overlap && (step.repeat > 1 || agent.launches > 1);
      accesses.push_back({&step, {&agent, command, every_block}});
      for (const PlannedStep& inner : inner_steps(plan, step))
        accesses.push_back({&inner, {&agent, command, inner.block}, overlaps_itself});
    }
  }
  return accesses;
}

// One mixed-size race takes every axiom away from the whole program (PTX ISA 8.7.2). So this goes by the steps, on any
// path, and takes each conflict between two makers for a possible race.
const PlannedStep* first_of_mixed_size(const Plan& plan, const Phase& phase) {
  const std::vector<MadeAccess> accesses = accesses_of(plan, phase);
  for (const MadeAccess& wide : accesses) {
    if (!wide.step->is_scalar) continue;
    const auto conflicts = [&](const MadeAccess& other) {
      const PlannedStep& step = *other.step;
      if (step.is_scalar || (other.maker == wide.maker && !wide.may_meet_itself)) return false;
      if (step.source == wide.step->location) return writes(wide.step->op);
      return step.location == wide.step->location && (writes(step.op) || writes(wide.step->op));
    };
    if (std::ranges::any_of(accesses, conflicts)) return wide.step;
  }
  return nullptr;
}

// `read` returns one half of a write, and `beside` reads the other cell in the same load, or in the final state. If the
// other half is missed, adds the rules by which the accesses are atomic with each other to `argument`.
bool misses_other_half(const Execution& execution, std::size_t read, std::size_t beside, Argument& argument) {
  const Program& program = execution.setting().program;
  RuleSet needs;
  const auto are_atomic = [&](std::size_t a, std::size_t b) {
    if (!execution.are_atomic(a, b)) return false;
    needs |= mutually_atomic(program, program.events[a], program.events[b]).value_or(RuleSet{});
    return true;
  };
  const auto takes_whole = [&](std::size_t reader) {
    const std::size_t write = execution.source(reader);
    return is_half(program, write) && (!is_half(program, reader) || are_atomic(write, reader));
  };
  if (!takes_whole(read)) return false;
  const std::size_t due = other_half(program, execution.source(read));
  const std::size_t found = execution.source(beside);
  if (program.events[due].location != program.events[beside].location || found == open_choice || found == due)
    return false;
  // Of two writes that are atomic with each other one is the older, and the read would have a half of that.
  const bool is_torn = found == initial_value || execution.order().visible(found, due) ||
                       (takes_whole(beside) && are_atomic(found, due));
  // Where no two threads had to be atomic with each other, each cell's own coherence decides.
  if (!is_torn || !needs.has(Rule::scalar_128)) return false;
  argument.rules |= needs;
  return true;
}

}  // namespace

void apply_scalar_128(Program& program) {
  for (Event& event : program.events) {
    if (event.step == nullptr || !event.step->is_scalar) continue;
    event.needs |= {Rule::scalar_128};
    if (program.storage(event).kind != MemoryKind::device) event.needs |= {Rule::mapped_scalar_128};
  }
  if (!program.plan.api->kernels.has_scalar_128) return;
  if (const PlannedStep* wide = first_of_mixed_size(program.plan, program.phase))
    program.presumptions.push_back({Rule::mixed_size, wide});
}

bool has_torn_scalar(const Execution& execution, Argument& argument) {
  const Program& program = execution.setting().program;
  const std::vector<Event>& events = program.events;
  for (std::size_t read = 0; read < events.size(); ++read) {
    if (!is_half(program, execution.source(read))) continue;
    if (is_half(program, read) && misses_other_half(execution, read, other_half(program, read), argument)) return true;
    for (std::size_t beside = 0; events[read].kind == Event::Kind::result && beside < events.size(); ++beside) {
      if (events[beside].kind == Event::Kind::result && misses_other_half(execution, read, beside, argument))
        return true;
    }
  }
  return false;
}

}  // namespace fenceline::oracle
