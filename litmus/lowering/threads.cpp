// Thread agents. One launch runs many instances of such a test, each on memory of its own.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

// Numbers groups in the order in which they first appear. What has no name is a group of its own.
class Groups {
 public:
  std::uint32_t number(std::optional<std::uint32_t> name) {
    const auto known = name ? std::ranges::find(names_, name) : names_.end();
    const auto index = static_cast<std::uint32_t>(known - names_.begin());
    if (known == names_.end()) names_.push_back(name);
    return index;
  }

 private:
  std::vector<std::optional<std::uint32_t>> names_;
};

void refuse_what_instances_lack(Plan& plan) {
  for (const Actor& actor : plan.phases.front().actors) {
    if (actor.on != AgentKind::queue) continue;
    throw Unsupported(
        fmt::format("{}: queues do not run beside thread agents; make each thread a kernel on a queue", actor.name));
  }
  if (plan.phases.size() > 1) throw Unsupported("thread agents have no \"update\", as all instances run one kernel");
  if (plan.reuse != Reuse{}) throw Unsupported("thread agents take no \"reuse\", as each instance starts afresh");
  if (plan.exists.kind == Condition::Kind::timeout) {
    throw Unsupported("the timeouts of thread agents cannot be counted; put the await in a kernel on a queue");
  }
  if (plan.api == Api::hip) refuse_memory(plan, {MemoryKind::signal}, "for thread agents, HIP");
  for_each_spot(plan, [](const Spot& spot) {
    if (spot.action.op == Op::copy) refuse(spot.action, "a blocking copy does not run beside thread agents");
  });
}

// Only CUDA lets one lane of a warp go on while another spins.
void refuse_waits_within_a_warp(Plan& plan) {
  if (plan.api == Api::cuda || plan.api == Api::cpu) return;
  for_each_spot(plan, [&](const Spot& spot) {
    if (spot.owner != Owner::thread || spot.action.op != Op::await) return;
    for (const Actor& other : plan.phases.front().actors) {
      const ThreadPlacement& placement = spot.actor.placement;
      if (other.on != AgentKind::thread || other.placement.block != placement.block ||
          other.placement.warp != placement.warp)
        continue;
      if (other.placement.lane == placement.lane) continue;
      refuse(spot.action, fmt::format("{} shares this warp, and may never run while the await spins", other.name));
    }
  });
}

}  // namespace

void place_threads(Plan& plan) {
  std::vector<Actor>& actors = plan.phases.front().actors;
  plan.has_threads = std::ranges::count(actors, AgentKind::thread, &Actor::on) > 0;
  if (!plan.has_threads) return;
  refuse_what_instances_lack(plan);

  Groups blocks;
  std::vector<Groups> warps(actors.size());
  std::vector<ThreadPlacement> taken;
  for (Actor& actor : actors) {
    if (actor.on != AgentKind::thread) continue;
    ThreadPlacement& placement = actor.placement;
    placement.block = blocks.number(actor.place.warp ? actor.place.block.value_or(0) : actor.place.block);
    placement.warp = warps[placement.block].number(actor.place.warp);
    placement.lane = static_cast<std::uint32_t>(std::ranges::count_if(taken, [&](const ThreadPlacement& other) {
      return other.block == placement.block && other.warp == placement.warp;
    }));
    taken.push_back(placement);
  }
  refuse_waits_within_a_warp(plan);
}

}  // namespace fenceline
