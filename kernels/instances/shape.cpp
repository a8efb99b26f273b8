#include "kernels/instances/shape.hpp"

#include <algorithm>
#include <bit>

#include "litmus/sites.hpp"

namespace fenceline {
namespace {

std::uint32_t statuses_of(const Actor& actor) {
  std::uint32_t bits = 0;
  for (const Action& action : actor.actions) {
    if (action.op == Op::check) bits |= status::failed;
    if (action.op == Op::await) bits |= status::polled | status::expired;
  }
  return bits;
}

void add_results(InstanceShape& shape, const Plan& plan, std::size_t agent) {
  const Actor& actor = plan.phases.front().actors[agent];
  const auto add = [&](std::size_t reg, bool wide) {
    shape.results.push_back({agent, reg, shape.rows, wide});
    shape.rows += wide ? 2 : 1;
  };
  for (const Observable& observable : plan.exists.observables) {
    if (observable.kind != Observable::Kind::reg || observable.agent != agent) continue;
    add(observable.index, std::ranges::any_of(actor.actions, [&](const Action& action) {
          return action.into == observable.index && action.bytes == 8;
        }));
  }
  if (statuses_of(actor) != 0) add(no_index, false);
}

void add_thread(InstanceShape& shape, const Actor& actor) {
  shape.blocks = std::max(shape.blocks, actor.placement.block + 1);
  shape.warps = std::max(shape.warps, std::bit_ceil(actor.placement.warp + 1));
  shape.lanes = std::max(shape.lanes, std::bit_ceil(actor.placement.lane + 1));
  for (const Action& action : actor.actions) {
    if (action.location != no_index) shape.touched.push_back(action.location);
    shape.accesses += action.repeat * std::max<std::uint64_t>(action.bytes / 4, 1);
    shape.delay_ns += action.repeat * action.ns;
    if (action.op == Op::await || action.op == Op::delay) shape.spinning_steps += action.repeat;
    shape.threads_await |= action.op == Op::await;
  }
}

}  // namespace

InstanceShape::InstanceShape(const Plan& plan) : written(plan.memory.size()) {
  const std::vector<Actor>& actors = plan.phases.front().actors;
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    const Actor& actor = actors[agent];
    statuses |= statuses_of(actor);
    for (const Action& action : actor.actions) {
      if (writes(action.op)) written[action.location] = true;
      hosts_await |= actor.on == AgentKind::host && action.op == Op::await;
    }
    (actor.on == AgentKind::thread ? threads : hosts).push_back(agent);
    if (actor.on != AgentKind::thread) continue;
    add_thread(*this, actor);
    add_results(*this, plan, agent);
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  for (std::size_t location = 0; location < plan.memory.size(); ++location) {
    if (!plan.memory[location].is_payload) cells.push_back(location);
  }
}

const ResultRow* InstanceShape::row_of(const Observable& observable) const {
  const auto found = std::ranges::find_if(results, [&](const ResultRow& result) {
    return observable.kind == Observable::Kind::reg && result.agent == observable.agent &&
           result.reg == observable.index;
  });
  return found == results.end() ? nullptr : &*found;
}

}  // namespace fenceline
