#include "runners/harness/script.hpp"

#include "runners/harness/host_steps.hpp"
#include "runners/harness/limits.hpp"

namespace fenceline {
namespace {

class Binder {
 public:
  Binder(Batch& batch, const std::vector<const Module*>& modules, const Traits& traits, std::size_t queue)
      : batch_(batch), modules_(modules), traits_(traits), queue_(queue) {}

  // Appends one command for each repetition.
  void bind(const Action& action, std::uint32_t slot, std::vector<Command>& commands) const {
    Command command{.action = &action,
                    .queue = queue_,
                    .slot = slot,
                    .location = address(action.location, action, slot),
                    .source = address(action.source, action, slot),
                    .value = action.value.number,
                    .signal_count = action.signal_count};
    if (action.op == Op::batch) {
      for (const Action& member : action.actions) bind(member, slot, command.members);
    } else if (action.op == Op::callback) {
      command.on_host = on_host(action.actions, slot);
    } else if (command.launches_kernel() && modules_.empty()) {
      command.on_host = on_host(batch_.plan.kernels[action.kernel].actions, slot);
    } else if (command.launches_kernel()) {
      command.launch = launch(action, slot);
    }
    for (std::uint32_t again = 0; again < action.repeat; ++again) {
      commands.push_back(command);
      if (action.op == Op::write_value) ++command.signal_count;
    }
  }

 private:
  [[nodiscard]] Address address(std::size_t location, const Action& action, std::uint32_t slot) const {
    return location == no_index ? Address{} : batch_.layout.at(location, slot).plus(action.offset);
  }

  [[nodiscard]] std::function<void()> on_host(const std::vector<Action>& actions, std::uint32_t slot) const {
    return [&batch = batch_, queue = queue_, &actions, slot] { run_on_host(batch, queue, actions, slot, nullptr); };
  }

  [[nodiscard]] Launch launch(const Action& action, std::uint32_t slot) const {
    const KernelInterface interface = interface_of(batch_.plan, batch_.plan.kernels[action.kernel]);
    const Layout& layout = batch_.layout;
    std::vector<std::uint64_t> pointers;
    pointers.reserve(interface.locations.size() + 2);
    for (const std::size_t location : interface.locations) pointers.push_back(layout.at(location, slot).device());
    if (interface.uses_control) pointers.push_back(layout.control().slots.front().device());
    if (interface.uses_entries) pointers.push_back(layout.entries().slots[slot].device());
    const Shape shape = launch_shape(batch_.plan, action, batch_.tuning, traits_);
    modules_[action.kernel]->specialise(shape.threads);
    return {modules_[action.kernel], shape.blocks, shape.threads, {pointers, {slot, shape.blocks, shape.threads}}};
  }

  Batch& batch_;
  const std::vector<const Module*>& modules_;
  const Traits& traits_;
  std::size_t queue_;
};

void collect_numbered(std::vector<Command>& commands, std::vector<Command*>& numbered) {
  for (Command& command : commands) {
    if (command.action->value.kind == Value::Kind::round) numbered.push_back(&command);
    collect_numbered(command.members, numbered);
  }
}

}  // namespace

Script::Script(Batch& batch, const Phase& phase, const std::vector<const Module*>& modules, const Traits& traits)
    : depth_(batch.depth), queues_(phase.actors.size()) {
  for (std::size_t agent = 0; agent < phase.actors.size(); ++agent) {
    if (phase.actors[agent].on != AgentKind::queue) continue;
    const Binder binder(batch, modules, traits, agent);
    QueueScript& queue = queues_[agent];
    queue.step_starts.push_back(0);
    for (const Action& action : phase.actors[agent].actions) {
      queue.step_starts.push_back(queue.step_starts.back() + action.repeat);
    }
    queue.by_slot.resize(depth_);
    for (std::uint32_t slot = 0; slot < depth_; ++slot) {
      for (const Action& action : phase.actors[agent].actions) binder.bind(action, slot, queue.by_slot[slot]);
      collect_numbered(queue.by_slot[slot], numbered_);
    }
  }
}

std::span<Command> Script::commands(const Submission& steps, std::uint32_t slot) {
  QueueScript& queue = queues_[steps.agent];
  const std::size_t first = queue.step_starts[steps.first];
  return std::span(queue.by_slot[slot]).subspan(first, queue.step_starts[steps.first + steps.count] - first);
}

CommandList Script::commands(const GraphPlan& graph) {
  CommandList list;
  for (std::uint32_t slot = 0; slot < depth_; ++slot) {
    for (const Submission& steps : graph.order) {
      for (const Command& command : commands(steps, slot)) list.push_back(&command);
    }
  }
  return list;
}

void Script::number_round(std::uint32_t round) {
  for (Command* command : numbered_) command->value = round;
}

}  // namespace fenceline
