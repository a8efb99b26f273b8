#include "litmus/validate/step_precedence.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "litmus/ir/bulk_loads.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/placements.hpp"

namespace fenceline {
namespace {

using Clock = StepPrecedence::Clock;

void advance(Clock& clock, const Clock& to) {
  std::ranges::transform(clock, to, clock.begin(), [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
}

// One phase of an mbarrier, or one passage of a control barrier.
struct Rendezvous {
  std::size_t missing = 0;  // arrivals
  Clock passed{};           // by the threads that have arrived
  // Of a phase.
  std::set<std::uint32_t> blocks;  // that arrive
  bool all_release = true;
  Scope narrowest = Scope::cluster;
};

// What one step has to do with other threads.
struct Role {
  Rendezvous* arrives_at = nullptr;
  const Rendezvous* waits_for = nullptr;
  bool is_link = true;
};

// Otherwise who meets whom, or who is waited for, depends on the execution.
bool has_fixed_control_barriers(const Case& source) {
  return std::ranges::all_of(source.agents, [](const Agent& agent) {
    const std::vector<std::size_t> nesting = nesting_of(agent.steps);
    for (std::size_t at = 0; at < nesting.size(); ++at) {
      const Step& step = agent.steps[at];
      if (step.op != Op::control_barrier) continue;
      if (nesting[at] > 0 || step.quorum != 0 || step.value.kind != Value::Kind::number) return false;
    }
    return true;
  });
}

class Roles {
 public:
  Roles(const Case& source, Links links) : case_(source), placements_(placements_of(source)) {
    for (const Agent& agent : source.agents) roles_.emplace_back(agent.steps.size());
    add_arrivals();
    add_expected_copies();
    add_waits(links == Links::synchronizing_mbarriers);
    if (links == Links::mbarriers_and_control_barriers && has_fixed_control_barriers(source)) add_control_barriers();
  }

  [[nodiscard]] const Role& of(std::size_t agent, std::size_t index) const { return roles_[agent][index]; }

 private:
  using Barrier = std::tuple<Scope, std::uint32_t, std::uint32_t, std::uint64_t>;

  // Visits the steps of this op that are in no if and no loop.
  void for_each_certain(Op op, const auto& visit) {
    for (std::size_t agent = 0; agent < case_.agents.size(); ++agent) {
      const std::vector<Step>& steps = case_.agents[agent].steps;
      const std::vector<std::size_t> nesting = nesting_of(steps);
      for (std::size_t at = 0; at < steps.size(); ++at) {
        if (steps[at].op == op && nesting[at] == 0) visit(agent, steps[at], roles_[agent][at]);
      }
    }
  }

  void add_arrivals() {
    for_each_certain(Op::mbarrier_arrive, [&](std::size_t agent, const Step& step, Role& role) {
      Rendezvous& phase = phases_[{step.location, step.mbarrier_phase}];
      ++phase.missing;
      phase.blocks.insert(placements_[agent].block);
      phase.all_release &= step.releases() && step.async != AsyncCopy::non_bulk;
      phase.narrowest = std::min(phase.narrowest, step.scope);
      role.arrives_at = &phase;
    });
  }

  // A phase whose arrival has come first does not end without the copies that it expects. They hand nothing on.
  void add_expected_copies() {
    for (std::size_t agent = 0; agent < case_.agents.size(); ++agent) {
      const std::vector<Step>& steps = case_.agents[agent].steps;
      for (std::size_t at = 0; at < steps.size(); ++at) {
        const std::size_t arrival =
            is_bulk_load(case_.memory, steps[at]) ? arrival_for(case_.memory, steps, at) : no_index;
        if (arrival > at) continue;
        Rendezvous& phase = phases_[{steps[arrival].location, steps[arrival].mbarrier_phase}];
        ++phase.missing;
        roles_[agent][at] = {.arrives_at = &phase, .is_link = false};
      }
    }
  }

  void add_waits(bool must_synchronize) {
    for_each_certain(Op::mbarrier_wait, [&](std::size_t agent, const Step& step, Role& role) {
      const Rendezvous& phase = phases_[{step.location, step.mbarrier_phase}];
      const Scope needed = phase.blocks == std::set{placements_[agent].block} ? Scope::block : Scope::cluster;
      role.waits_for = &phase;
      role.is_link = !must_synchronize ||
                     (phase.all_release && step.acquires() && std::min(phase.narrowest, step.scope) >= needed);
    });
  }

  void add_control_barriers() {
    const auto barrier_of = [&](std::size_t agent, const Step& step) {
      const ThreadPlacement& at = placements_[agent];
      return Barrier{step.among, step.among == Scope::cluster ? at.cluster : at.block,
                     step.among == Scope::warp ? at.warp : 0, step.value.number};
    };
    std::map<Barrier, std::map<std::size_t, std::size_t>> passed;  // then by each agent that takes part
    for_each_certain(Op::control_barrier, [&](std::size_t agent, const Step& step, const Role& /*role*/) {
      passed[barrier_of(agent, step)][agent] = 0;
    });
    for_each_certain(Op::control_barrier, [&](std::size_t agent, const Step& step, Role& role) {
      const Barrier barrier = barrier_of(agent, step);
      Rendezvous& passage = passages_[{barrier, passed[barrier][agent]++}];
      passage.missing = passed[barrier].size();
      role.arrives_at = &passage;
      if (step.waits) role.waits_for = &passage;
    });
  }

  const Case& case_;
  std::vector<ThreadPlacement> placements_;
  std::map<std::pair<std::size_t, std::uint32_t>, Rendezvous> phases_;
  std::map<std::pair<Barrier, std::size_t>, Rendezvous> passages_;
  std::vector<std::vector<Role>> roles_;
};

}  // namespace

// Lets each thread go as far as it can, until none moves.
StepPrecedence::StepPrecedence(const Case& source, Links links) : passed_(source.agents.size()) {
  const Roles roles(source, links);
  std::vector<Clock> clocks(source.agents.size());
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (std::size_t agent = 0; agent < clocks.size(); ++agent) {
      Clock& clock = clocks[agent];
      for (std::uint32_t& at = clock[agent]; at < source.agents[agent].steps.size(); ++at) {
        const Role& role = roles.of(agent, at);
        if (passed_[agent].size() == at) {
          has_moved = true;
          passed_[agent].push_back(clock);
          if (role.arrives_at != nullptr) {
            --role.arrives_at->missing;
            if (role.is_link) advance(role.arrives_at->passed, clock);
          }
        }
        if (role.waits_for == nullptr) continue;
        if (role.waits_for->missing > 0) break;
        if (role.is_link) advance(clock, role.waits_for->passed);
      }
    }
  }
  for (std::size_t agent = 0; agent < clocks.size() && !stuck_; ++agent) {
    if (clocks[agent][agent] < source.agents[agent].steps.size()) stuck_ = {agent, clocks[agent][agent]};
  }
}

}  // namespace fenceline
