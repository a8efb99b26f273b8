#include "litmus/lowering/meetings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/uniform_barriers.hpp"

namespace fenceline {
namespace {

std::string obstacle_at(const PlannedStep& step, std::string_view why) { return fmt::format("{}: {}", step.path, why); }

bool have_same_meetings(const PlannedAgent& one, const PlannedAgent& other, EnumSet<Scope> groups) {
  return std::ranges::equal(barriers_among(one, groups), barriers_among(other, groups), {}, &PlannedStep::meeting,
                            &PlannedStep::meeting);
}

class MeetingPlanner {
 public:
  explicit MeetingPlanner(Plan& plan) : plan_(plan), agents_(plan.phases.front().agents), barriers_(agents_.size()) {}

  std::string plan() {
    std::string obstacle = match_arrivals();
    if (obstacle.empty()) obstacle = find_partial_quorum();
    if (obstacle.empty()) obstacle = find_deadlock();
    if (plan_.api->kernels.run_on_host) return obstacle;
    if (obstacle.empty()) obstacle = find_divergence();
    if (obstacle.empty()) obstacle = find_divergence_in_clusters();
    return obstacle;
  }

 private:
  using Barrier = std::tuple<Scope, std::uint32_t, std::uint32_t, std::uint64_t>;

  static Barrier barrier_of(const PlannedStep& step, const ThreadPlacement& at) {
    return {step.among, step.among == Scope::cluster ? at.cluster : at.block, step.among == Scope::warp ? at.warp : 0,
            step.value.number};
  }

  std::string match_arrivals() {
    std::map<Barrier, std::vector<std::size_t>> passages;  // each one's meetings, in order
    std::map<std::uint32_t, std::uint32_t> names;          // used so far, by block
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      const std::vector<std::size_t> nesting = nesting_of(agents_[agent].steps);
      std::map<Barrier, std::size_t> passed;
      for (std::size_t at = 0; at < nesting.size(); ++at) {
        PlannedStep& step = agents_[agent].steps[at];
        if (step.op != Op::control_barrier) continue;
        if (nesting[at] > 0) return obstacle_at(step, "a barrier in an if or a loop might never open");
        if (step.value.kind != Value::Kind::number)
          return obstacle_at(step, "a barrier whose id is in a register might never open");
        const Barrier barrier = barrier_of(step, agents_[agent].placement);
        std::vector<std::size_t>& meetings = passages[barrier];
        if (passed[barrier] == meetings.size()) {
          meetings.push_back(plan_.meetings.size());
          plan_.meetings.push_back({step.among == Scope::block ? names[agents_[agent].placement.block]++ : 0});
          first_passages_.push_back(meetings.front());
        }
        step.meeting = meetings[passed[barrier]++];
        plan_.meetings[step.meeting].agents.push_back(agent);
        barriers_[agent].push_back(&step);
      }
    }
    return {};
  }

  // Every thread that takes part in a barrier is at its first passage.
  [[nodiscard]] std::size_t members_of(const PlannedStep& step) const {
    return plan_.meetings[first_passages_[step.meeting]].agents.size();
  }

  [[nodiscard]] std::string find_partial_quorum() const {
    for (const std::vector<const PlannedStep*>& own : barriers_) {
      for (const PlannedStep* step : own) {
        const std::size_t arrivals = plan_.meetings[step->meeting].agents.size();
        const std::size_t needed = step->quorum == 0 ? members_of(*step) : step->quorum;
        if (needed > arrivals) return obstacle_at(*step, "too few threads arrive at this barrier to open it");
        if (needed < arrivals) return obstacle_at(*step, "no API has a barrier that only some of its threads open");
      }
    }
    return {};
  }

  // Lets each thread go as far as it can.
  [[nodiscard]] std::string find_deadlock() const {
    std::vector<std::size_t> passed(agents_.size());
    std::vector<std::size_t> arrivals(plan_.meetings.size());
    for (const std::vector<const PlannedStep*>& own : barriers_) {
      if (!own.empty()) ++arrivals[own.front()->meeting];
    }
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
        const std::vector<const PlannedStep*>& own = barriers_[agent];
        if (passed[agent] == own.size()) continue;
        const PlannedStep& step = *own[passed[agent]];
        if (step.waits && arrivals[step.meeting] < plan_.meetings[step.meeting].agents.size()) continue;
        if (++passed[agent] < own.size()) ++arrivals[own[passed[agent]]->meeting];
        moved = true;
      }
    }
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      if (passed[agent] < barriers_[agent].size())
        return obstacle_at(*barriers_[agent][passed[agent]],
                           "the threads would wait for each other at different barriers");
    }
    return {};
  }

  // A GPU's barrier takes whole warps, and unless it has a name a whole block. To put a thread through one that the
  // test does not give it would add order.
  [[nodiscard]] std::string find_divergence() const {
    const bool has_names = plan_.api->kernels.has_named_barriers;
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      for (const PlannedStep* step : barriers_[agent]) {
        if (step->among == Scope::warp && !step->waits) return obstacle_at(*step, "a warp's barrier always waits");
        if (has_names && plan_.meetings[step->meeting].name >= limits::named_barriers &&
            !meets_as_a_whole(plan_, agents_[agent].placement.block))
          return obstacle_at(*step, fmt::format("a block has only {} named barriers to spare", limits::named_barriers));
      }
      if (barriers_[agent].empty()) continue;
      for (std::size_t other = 0; other < agents_.size(); ++other) {
        if (agents_[other].on != AgentKind::thread) continue;
        if (common_scope(agents_[agent].placement, agents_[other].placement) == Scope::warp &&
            !std::ranges::equal(barriers_[agent], barriers_[other], are_alike)) {
          return obstacle_at(
              *barriers_[agent].front(),
              fmt::format("{} shares this warp, and so must have the same barriers", agents_[other].name));
        }
      }
      if (!has_names && !meets_as_a_whole(plan_, agents_[agent].placement.block)) {
        return obstacle_at(*barriers_[agent].front(),
                           fmt::format("on {} all threads of a {} must have the same barriers", plan_.api->title,
                                       plan_.api->kernels.block_name));
      }
    }
    return {};
  }

  // A cluster has one barrier. It takes all the cluster's threads, and none may arrive twice without waiting between.
  [[nodiscard]] std::string find_divergence_in_clusters() const {
    for (const PlannedAgent& agent : agents_) {
      const std::vector<const PlannedStep*> own = barriers_among(agent, {Scope::cluster});
      if (own.empty()) continue;
      for (const PlannedStep* step : own) {
        if (!step->waits && step != own.back())
          return obstacle_at(*step, "a thread must wait at its cluster's barrier before it arrives there again");
      }
      for (const PlannedAgent& other : agents_) {
        if (other.on != AgentKind::thread || other.placement.cluster != agent.placement.cluster) continue;
        if (!have_same_meetings(agent, other, {Scope::cluster})) {
          return obstacle_at(
              *own.front(), fmt::format("{} is in this cluster, and so must take the same barriers of it", other.name));
        }
        if (other.placement.block == agent.placement.block && meets_as_a_whole(plan_, agent.placement.block) &&
            !have_same_meetings(agent, other, {Scope::block, Scope::cluster})) {
          return obstacle_at(
              *own.front(),
              fmt::format("{} takes the block's and the cluster's barriers in another order", other.name));
        }
      }
    }
    return {};
  }

  Plan& plan_;
  std::vector<PlannedAgent>& agents_;
  std::vector<std::vector<const PlannedStep*>> barriers_;  // by agent
  std::vector<std::size_t> first_passages_;                // for each meeting, the first one of its barrier
};

}  // namespace

std::string plan_meetings(Plan& plan) { return MeetingPlanner(plan).plan(); }

}  // namespace fenceline
