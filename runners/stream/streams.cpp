#include "runners/stream/streams.hpp"

#include <algorithm>

namespace fenceline {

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
  if (api.barriers_are_events()) {
    device_barrier_ = own(api, api.create_event(EventUse::device_barrier));
    system_barrier_ = own(api, api.create_event(EventUse::system_barrier));
  }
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
