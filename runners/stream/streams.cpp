#include "runners/stream/streams.hpp"

#include <algorithm>

namespace fenceline {
namespace {

bool has_barrier(const Plan& plan, Scope scope) {
  const auto is_one = [&](const Action& action) { return action.op == Op::barrier && action.scope == scope; };
  return std::ranges::any_of(plan.phases, [&](const Phase& phase) {
    return std::ranges::any_of(phase.actors,
                               [&](const Actor& actor) { return std::ranges::any_of(actor.actions, is_one); });
  });
}

}  // namespace

bool is_nothing(const Command& command) {
  if (command.action->op == Op::batch) return std::ranges::all_of(command.members, is_nothing);
  return command.action->op == Op::barrier && command.action->scope == Scope::none;
}

Streams::Streams(StreamApi& api, const Plan& plan) : api_(api), plan_(plan) {
  for (const Actor& actor : plan.phases.front().actors) {
    const bool has_stream = actor.on == AgentKind::queue && actor.kind != QueueKind::default_stream;
    streams_.push_back(own(api, has_stream ? api.create_stream(actor.kind == QueueKind::blocking) : nullptr));
  }
  while (events_.size() < plan.events.size()) events_.push_back(own(api, api.create_event(EventUse::ordering)));
  if (!api.barriers_are_events()) return;
  // A runtime may refuse either, which must cost only the cases that have such a barrier.
  if (has_barrier(plan, Scope::device)) device_barrier_ = own(api, api.create_event(EventUse::device_barrier));
  if (has_barrier(plan, Scope::system)) system_barrier_ = own(api, api.create_event(EventUse::system_barrier));
}

Work Streams::work(const Command& command) const {
  const Action& action = *command.action;
  if (action.op == Op::barrier)
    return {command, (action.scope == Scope::system ? system_barrier_ : device_barrier_).get()};
  return {command, action.event == no_index ? nullptr : event(action.event)};
}

void Streams::enqueue(const Command& command) const {
  const Action& action = *command.action;
  const bool is_node = action.external && plan_.phases.front().actors[command.queue].graph != no_index;
  if (action.op == Op::record && !is_node) {
    api_.record(of(command.queue), event(action.event));
  } else if (action.op == Op::wait && !is_node) {
    api_.wait(of(command.queue), event(action.event));
  } else if (!is_nothing(command)) {
    api_.enqueue(of(command.queue), work(command));
  }
}

}  // namespace fenceline
