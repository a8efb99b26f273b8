// New control barriers. Each goes into every thread of a warp, a block or a cluster, outside all ifs and loops.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "edits/spins.hpp"
#include "edits/strength.hpp"
#include "edits/strengthen.hpp"
#include "edits/thread_groups.hpp"
#include "litmus/ir/control_flow.hpp"

namespace fenceline {
namespace {

// Of one barrier. There is one for each choice of a place in each thread.
constexpr std::size_t most_placings = 400;

// For each agent, the index of the step that the barrier goes before; no_index outside the group.
using Placing = std::vector<std::size_t>;

// Who waits for whom, as far as the steps themselves tell.
class WaitGraph {
 public:
  explicit WaitGraph(const Case& source) {
    const std::vector<Placed> steps = placed_steps(source);
    for (const Placed& placed : steps) {
      if (placed.step.op == Op::control_barrier) {
        for (const Position& arrival : arrivals_with(source, placed.at)) {
          if (placed.step.waits && arrival.agent != placed.at.agent) waits_.emplace_back(placed.at, arrival);
        }
      } else if (placed.step.op == Op::mbarrier_wait) {
        for (const Placed& other : steps) {
          if (other.step.op == Op::mbarrier_arrive && other.step.location == placed.step.location &&
              other.step.mbarrier_phase <= placed.step.mbarrier_phase)
            waits_.emplace_back(placed.at, other.at);
        }
      } else if (spins(source.agents[placed.at.agent].steps, placed.at.top)) {
        for (const Placed& other : steps) {
          if (writes(other.step.op) && other.step.location == placed.step.location && other.at.agent != placed.at.agent)
            waits_.emplace_back(placed.at, other.at);
        }
      }
    }
  }

  // Whether a thread might wait, on its way to the barrier, for a step that the barrier holds back.
  [[nodiscard]] bool may_deadlock(const Placing& placing) const {
    Placing first_held = placing;
    for (bool has_spread = true; std::exchange(has_spread, false);) {
      for (const auto& [waiter, awaited] : waits_) {
        if (awaited.top < first_held[awaited.agent] || waiter.top >= first_held[waiter.agent]) continue;
        if (placing[waiter.agent] != no_index) return true;
        first_held[waiter.agent] = waiter.top;
        has_spread = true;
      }
    }
    return false;
  }

 private:
  std::vector<std::pair<Position, Position>> waits_;  // a step, and one that it may wait for
};

class BarrierPlacer {
 public:
  BarrierPlacer(Strengthenings& to, const WaitGraph& waits, std::vector<std::size_t> group, Scope among)
      : to_(to),
        case_(to.source),
        waits_(waits),
        group_(std::move(group)),
        barrier_{{.op = Op::control_barrier, .order = Order::acq_rel, .scope = among, .among = among}} {
    barrier_.value.number = 0;
    while (!can_share_id()) ++barrier_.value.number;
  }

  void add_all() {
    std::size_t placings = 1;
    for (const std::size_t thread : group_) placings = std::min(placings * places_in(thread).size(), most_placings + 1);
    has_too_many_ = placings > most_placings;
    to_.lacks_some_barriers |= has_too_many_;
    Placing placing(case_.agents.size(), no_index);
    place_from(0, placing);
  }

 private:
  // A thread's nth arrival at an id meets the others' nth. So the barriers that have it already must be everyone's.
  [[nodiscard]] bool can_share_id() const {
    return std::ranges::all_of(to_.steps, [&](const Placed& placed) {
      const Step& step = placed.step;
      if (step.op != Op::control_barrier || step.among != barrier_.among || step.value != barrier_.value ||
          std::ranges::count(group_, placed.at.agent) == 0)
        return true;
      return step.waits && step.quorum == 0 && nesting_of(case_.agents[placed.at.agent].steps)[placed.at.top] == 0 &&
             arrivals_with(case_, placed.at).size() == group_.size();
    });
  }

  // Places with only a computation or a delay between them are one.
  [[nodiscard]] std::vector<std::size_t> places_in(std::size_t thread) const {
    const std::vector<Step>& steps = case_.agents[thread].steps;
    const std::vector<std::size_t> nesting = nesting_of(steps);
    std::vector<std::size_t> places{0};
    for (std::size_t top = 0; top < steps.size(); ++top) {
      constexpr EnumSet no_place_after{Op::compute, Op::delay, Op::branch, Op::loop};
      if (top + 1 < steps.size() && steps[top + 1].continues_vector) continue;
      if (nesting[top] == 0 && !no_place_after.has(steps[top].op)) places.push_back(top + 1);
    }
    return places;
  }

  // If there are too many placings, threads that run the same ops get the barrier at the same place.
  [[nodiscard]] std::vector<std::size_t> places_to_try(std::size_t nth, const Placing& placing) const {
    for (std::size_t earlier = 0; has_too_many_ && earlier < nth; ++earlier) {
      if (std::ranges::equal(case_.agents[group_[earlier]].steps, case_.agents[group_[nth]].steps, {}, &Step::op,
                             &Step::op))
        return {placing[group_[earlier]]};
    }
    return places_in(group_[nth]);
  }

  void place_from(std::size_t nth, Placing& placing) {
    if (nth == group_.size()) {
      ++looked_at_;
      if (parts_two_accesses(placing) && !waits_.may_deadlock(placing)) add(placing);
      return;
    }
    for (const std::size_t place : places_to_try(nth, placing)) {
      if (looked_at_ == most_placings) return;
      placing[group_[nth]] = place;
      place_from(nth + 1, placing);
    }
  }

  [[nodiscard]] bool parts_two_accesses(const Placing& placing) const {
    const auto acts = [](const Step& step) { return step.location != no_index || step.op == Op::control_barrier; };
    const auto steps_of = [&](std::size_t thread) { return std::span(case_.agents[thread].steps); };
    return std::ranges::any_of(group_, [&](std::size_t one) {
      return std::ranges::any_of(steps_of(one).first(placing[one]), acts) &&
             std::ranges::any_of(group_, [&](std::size_t other) {
               return other != one && std::ranges::any_of(steps_of(other).subspan(placing[other]), acts);
             });
    });
  }

  void add(const Placing& placing) {
    Edit edit{.rank = strength_of(barrier_)};
    std::vector<std::string> places;
    for (const std::size_t thread : group_) {
      const Agent& agent = case_.agents[thread];
      const std::size_t top = placing[thread];
      edit.changes.push_back(inserting({thread, top}, barrier_));
      // At a thread's start or end it keeps more of the threads from running together.
      if (top == 0 || top == agent.steps.size()) ++edit.rank;
      places.push_back(top == agent.steps.size() ? "at the end of " + agent.name
                                                 : "before " + paths_of_steps(agent)[top]);
    }
    edit.text = fmt::format("add a control_barrier of the {}{} {}", name_of(barrier_.among),
                            barrier_.value.number == 0 ? "" : fmt::format(R"(, with "id": {},)", barrier_.value.number),
                            fmt::join(places, ", "));
    to_.list.push_back({std::move(edit), Means::restructure});
  }

  Strengthenings& to_;
  const Case& case_;
  const WaitGraph& waits_;
  std::vector<std::size_t> group_;
  Step barrier_;
  bool has_too_many_ = false;
  std::size_t looked_at_ = 0;
};

}  // namespace

void strengthen_barriers(Strengthenings& to) {
  if (!to.plan.has_threads) return strengthen_kernel_barriers(to);
  const WaitGraph waits(to.source);
  for (std::size_t thread = 0; thread < to.source.agents.size(); ++thread) {
    if (to.source.agents[thread].on != AgentKind::thread) continue;
    std::size_t narrower = 1;  // the size of the last group. A wider one with no more threads adds nothing.
    for (const Scope among : {Scope::warp, Scope::block, Scope::cluster}) {
      std::vector<std::size_t> group = group_of(to.source, thread, among);
      const bool is_wider = std::exchange(narrower, group.size()) < group.size();
      if (is_wider && group.front() == thread) BarrierPlacer(to, waits, std::move(group), among).add_all();
    }
  }
}

}  // namespace fenceline
