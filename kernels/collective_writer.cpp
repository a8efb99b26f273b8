#include "kernels/collective_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "litmus/ir/uniform_barriers.hpp"

namespace fenceline {

std::uint32_t placement_number(const InstanceShape& shape, const ThreadPlacement& placement) {
  return (shape.layout.positions[placement.block] * shape.warps + placement.warp) * shape.lanes + placement.lane;
}

std::string idle_cluster_barriers(const Plan& plan, const Dialect& dialect, std::uint32_t cluster) {
  const auto member = std::ranges::find_if(plan.phases.front().agents, [&](const PlannedAgent& agent) {
    return agent.on == AgentKind::thread && agent.placement.cluster == cluster;
  });
  const std::size_t count =
      barriers_among(*member, {Scope::cluster}).size() + (distributes_shared_memory(plan, cluster) ? 2 : 0);
  return fmt::format("{}", fmt::join(std::vector(count, cluster_barrier(dialect, Order::relaxed)), "\n"));
}

CollectiveWriter::CollectiveWriter(const Plan& plan, const InstanceShape& shape, const Dialect& dialect,
                                   SourceWriter& out, std::uint32_t block)
    : plan_(plan), shape_(shape), dialect_(dialect), out_(out), meets_as_a_whole_(meets_as_a_whole(plan, block)) {
  for (const std::size_t agent : shape.threads) {
    const PlannedAgent& planned = plan.phases.front().agents[agent];
    if (planned.placement.block != block) continue;
    members_.push_back(
        {agent, &planned, {plan, dialect, ParameterNames(plan, block), out, StepWriter::Of::instance}, planned.steps});
  }
  distributes_shared_memory_ = distributes_shared_memory(plan, members_.front().planned->placement.cluster);
}

std::vector<const PlannedAgent*> CollectiveWriter::agents() const {
  std::vector<const PlannedAgent*> agents;
  agents.reserve(members_.size());
  for (const Member& member : members_) agents.push_back(member.planned);
  return agents;
}

void CollectiveWriter::for_each_agent(const std::function<void(Member&)>& write) {
  for (Member& member : members_) {
    open_agent(member, &member == &members_.front());
    write(member);
    out_.close();
  }
}

void CollectiveWriter::declare_locals() {
  std::set<std::string> declared;
  for (Member& member : members_) member.writer.declare_locals_once(member.planned->steps, member.agent, declared);
}

void CollectiveWriter::open_agent(const Member& member, bool is_first) {
  out_.open(fmt::format("{}if (placement == {}u)", is_first ? "" : "else ",
                        placement_number(shape_, member.planned->placement)));
  out_.line("// agent {}", member.agent);
}

const CollectiveWriter::Member* CollectiveWriter::member_that_owns(std::size_t location) const {
  const auto found = std::ranges::find(members_, owner_of(plan_, location), &Member::planned);
  return found == members_.end() ? nullptr : &*found;
}

void CollectiveWriter::load_shared_memory() {
  bool has_any = false;
  for (const std::size_t location : shape_.shared) {
    const Member* user = member_that_owns(location);
    if (user == nullptr) continue;
    has_any = true;
    open_agent(*user, true);
    const Pointer array = shared_array_of(plan_, location);
    if (plan_.memory[location].is_mbarrier) {
      out_.add(dialect_.async().init({.pointer = array, .index = fmt::format("at{}", location)},
                                     plan_.memory[location].mbarrier_arrivals));
    } else {
      out_.line("for (u32 w = 0; w < {}u; ++w) {} = {};", elements_of(plan_.memory[location]),
                dialect_.element(array, fmt::format("at{} + w", location)),
                dialect_.element(pointer_to(plan_, location), fmt::format("home{} + w", location)));
    }
    // The harness's own writes must precede the bulk copies, whatever the test does.
    if (shape_.has_bulk_copies) out_.add(dialect_.async().proxy_fence(std::nullopt));
    out_.close();
  }
  // The cluster's barrier also makes sure that the other blocks have started, and so have their memory.
  if (distributes_shared_memory_) {
    out_.add(cluster_barrier(dialect_, Order::acq_rel));
  } else if (has_any) {
    out_.add(dialect_.block_barrier());
  }
}

void CollectiveWriter::store_shared_memory() {
  if (distributes_shared_memory_) out_.add(cluster_barrier(dialect_, Order::acq_rel));
  bool has_met = distributes_shared_memory_;
  for (const Observable& observable : plan_.exists.observables) {
    if (observable.kind != Observable::Kind::cell || !plan_.memory[observable.index].is_shared()) continue;
    const Member* user = member_that_owns(observable.index);
    if (user == nullptr) continue;
    if (!std::exchange(has_met, true)) out_.add(dialect_.block_barrier());
    open_agent(*user, true);
    out_.line("{} = {};",
              dialect_.element(pointer_to(plan_, observable.index), fmt::format("home{}", observable.index)),
              dialect_.element(shared_array_of(plan_, observable.index), fmt::format("at{}", observable.index)));
    out_.close();
  }
}

// The lowering has made sure that the agents of a warp have the same barriers, and so have those of a block that meets
// as a whole. All those of a cluster come to the same barriers of that cluster.
void CollectiveWriter::write_steps() {
  for (;;) {
    for (const Member& member : members_) {
      if (member.planned->placement.lane == 0) write_warp(member.planned->placement.warp);
    }
    if (members_.front().unwritten.empty()) break;
    write_common_barrier();
    for (Member& member : members_) member.unwritten = member.unwritten.subspan(1);
  }
  for (Member& member : members_) {
    if (std::ranges::none_of(member.planned->steps, &PlannedStep::is_async_copy)) continue;
    open_agent(member, true);
    member.writer.finish_copies();
    out_.close();
  }
  finish_cluster_arrivals();
}

// The next barrier, which takes every thread of the block. Warps may come to a cluster's in different forms. Those that
// have no agent do as the first does, so that they hold up nothing that it does not.
void CollectiveWriter::write_common_barrier() {
  const Member& first = members_.front();
  bool differs = false;
  for (const Member& member : members_) {
    const ThreadPlacement& placement = member.planned->placement;
    if (placement.lane != 0 || are_alike(member.unwritten.data(), first.unwritten.data())) continue;
    out_.open(fmt::format("{}if (warp == {}u)", std::exchange(differs, true) ? "else " : "", placement.warp));
    write_barrier(member, member.unwritten.front());
    out_.close();
  }
  if (differs) out_.open("else");
  write_barrier(first, first.unwritten.front());
  if (differs) out_.close();
}

// A warp that has only arrived at its cluster's barrier must wait there before the harness's own barrier. It does so
// after its last step, where that orders nothing.
void CollectiveWriter::finish_cluster_arrivals() {
  const auto has_only_arrived = [](const Member& member) {
    const std::vector<const PlannedStep*> barriers = barriers_among(*member.planned, {Scope::cluster});
    return !barriers.empty() && !barriers.back()->waits;
  };
  const bool first_has = has_only_arrived(members_.front());
  std::vector<std::string> exceptions;
  for (const Member& member : members_) {
    if (member.planned->placement.lane == 0 && has_only_arrived(member) != first_has)
      exceptions.push_back(fmt::format("warp {} {}u", first_has ? "!=" : "==", member.planned->placement.warp));
  }
  const std::string condition = fmt::format("if ({}) ", fmt::join(exceptions, first_has ? " && " : " || "));
  if (!first_has && exceptions.empty()) return;
  out_.add((exceptions.empty() ? "" : condition) +
           dialect_.control_barrier({.among = Scope::cluster, .arrives = false}));
}

// Up to the next barrier of the whole block or of the cluster.
void CollectiveWriter::write_warp(std::uint32_t warp) {
  std::vector<Member*> lanes;
  for (Member& member : members_) {
    if (member.planned->placement.warp == warp) lanes.push_back(&member);
  }
  out_.open(fmt::format("if (warp == {}u)", warp));
  for (;;) {
    bool is_first = true;
    for (Member* lane : lanes) {
      std::span<const PlannedStep>& steps = lane->unwritten;
      if (steps.empty() || steps.front().op == Op::control_barrier) continue;
      open_agent(*lane, std::exchange(is_first, false));
      for (; !steps.empty() && steps.front().op != Op::control_barrier; steps = steps.subspan(1))
        lane->writer.write(steps.front(), true);
      out_.close();
    }
    const std::span<const PlannedStep> rest = lanes.front()->unwritten;
    if (rest.empty() || rest.front().among == Scope::cluster ||
        (rest.front().among == Scope::block && meets_as_a_whole_))
      break;
    write_barrier(*lanes.front(), rest.front());
    for (Member* lane : lanes) lane->unwritten = lane->unwritten.subspan(1);
  }
  out_.close();
}

// Each meeting has a name of its own, so a warp that only arrives cannot come back to a barrier that is still closed.
void CollectiveWriter::write_barrier(const Member& member, const PlannedStep& step) {
  ControlBarrier barrier{member.writer.access(step), step.among, step.waits};
  if (step.among == Scope::block && !meets_as_a_whole_) {
    const Meeting& meeting = plan_.meetings[step.meeting];
    barrier.name = meeting.name;
    barrier.threads = fmt::format("{}u << a.warp_bits", std::ranges::count_if(meeting.agents, [&](std::size_t agent) {
                                    return plan_.phases.front().agents[agent].placement.lane == 0;
                                  }));
  }
  out_.line("// {}", name_of(step.op));
  out_.add(dialect_.control_barrier(barrier));
}

}  // namespace fenceline
