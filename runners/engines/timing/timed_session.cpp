#include "runners/engines/timing/timed_session.hpp"

#include <algorithm>

#include "kernels/emitter.hpp"
#include "runners/common/limits.hpp"

namespace fenceline {
namespace {

const PlannedStep empty_barrier{{.op = Op::barrier, .scope = Scope::none}};

}  // namespace

TimedSession::TimedSession(DeviceContext& device_context, const Plan& original, TimingPlan& timing_plan,
                           std::uint32_t most_rounds)
    : BatchDriver(device_context, timing_plan.plan, most_rounds, timing_plan.awaited_hosts,
                  [this](std::size_t agent) { run_awaited_host(agent); }),
      timing_plan_(timing_plan),
      spare_kernel_(timing_plan.plan.kernels.size()),
      queues_(device_context.open_queues(original, most_rounds, QueueMode::timed)) {
  Plan& plan = timing_plan_.plan;
  if (const Dialect* dialect = device_context.device().dialect()) {
    for (const Kernel& kernel : plan.kernels)
      modules_.push_back(
          &device_context.module(plan, modules_.size(), emit_kernel(plan, kernel, *dialect, Naming::shareable)));
    modules_.push_back(nullptr);
  }
  plan.kernels.emplace_back();
  for (const Submission& steps : timing_plan_.submissions) {
    const PlannedAgent& planned_agent = plan.phases.front().agents[steps.agent];
    if (planned_agent.steps.empty()) continue;
    timed_queues_.insert(planned_agent.graph == no_index ? steps.agent
                                                         : plan.graphs[planned_agent.graph].order.front().agent);
  }

  // The epoch never moves on, so a kernel's check finds what it expects even in a timed batch that leaves out the
  // write.
  batch_.epoch = 1;
  batch_.depth = most_rounds;
  for (const PlannedStep* step : all_steps(plan, batch_.phase())) {
    if (step->op == Op::check) batch_.probes[step->entry].aim(*step, batch_.tuning.probe, 1, plan.origins);
  }
  initialiser_.poison_new_payloads();
  initialiser_.arm();
  for (Storage& storage : plan.memory) storage.rearmed = false;
  run_setup_steps();
}

void TimedSession::run_setup_steps() {
  for (std::size_t agent = 0; agent < timing_plan_.setup_steps.size(); ++agent) {
    for (setup_slot_ = 0; setup_slot_ < batch_.depth; ++setup_slot_) {
      run_on_host(batch_, agent, timing_plan_.setup_steps[agent], setup_slot_, this);
    }
  }
  queues_->drain();
}

// The host waits until the gate opens, so that it neither disturbs the enqueuing nor runs ahead of the queues.
void TimedSession::run_awaited_host(std::size_t agent) {
  for (Backoff backoff; gate_watchdog_.is_closed() && !batch_.abandoned;) backoff();
  for (std::uint32_t slot = 0; slot < batch_.depth; ++slot) {
    run_on_host(batch_, agent, batch_.phase().agents[agent].steps, slot, this);
  }
}

void TimedSession::call(const PlannedStep& step) {
  queues_->copy(layout_.at(step.location, setup_slot_).plus(step.offset),
                layout_.at(step.source, setup_slot_).plus(step.source_offset()), step.bytes);
}

std::unique_ptr<Sequence> TimedSession::whole(std::uint32_t rounds) { return encode(batch_.phase(), rounds); }

std::unique_ptr<Sequence> TimedSession::without(const Omission& omission, std::uint32_t rounds) {
  Plan& plan = timing_plan_.plan;
  Phase phase = leave_out(plan, omission, spare_kernel_);
  if (omission.changes_kernel && !modules_.empty()) {
    modules_[spare_kernel_] = &device_context_.module(
        plan, spare_kernel_,
        emit_kernel(plan, plan.kernels[spare_kernel_], *device_context_.device().dialect(), Naming::shareable));
  }
  return encode(std::move(phase), rounds);
}

std::unique_ptr<Sequence> TimedSession::encode(Phase phase, std::uint32_t rounds) {
  auto sequence = std::make_unique<Sequence>();
  sequence->rounds = batch_.depth = rounds;
  sequence->phase = std::move(phase);
  if (rounds == 0) return sequence;
  BatchCommands& bound =
      sequence->bound.emplace(batch_, batch_.plan, sequence->phase, modules_, device_context_.device().traits());
  bound.number_round(batch_.epoch);
  for (std::uint32_t slot = 0; slot < rounds; ++slot) {
    for (const Submission& steps : timing_plan_.submissions) {
      if (const std::size_t graph = sequence->phase.agents[steps.agent].graph; graph != no_index) {
        if (slot == 0) add_graph(*sequence, timing_plan_.plan.graphs[graph]);
        continue;
      }
      Sequence::Call call{.queue = steps.agent};
      for (const Command& command : bound.commands(steps, slot)) call.commands.push_back(&command);
      if (!call.commands.empty()) sequence->calls.push_back(std::move(call));
    }
  }
  return sequence;
}

void TimedSession::add_graph(Sequence& sequence, const GraphPlan& graph) {
  CommandList commands = sequence.bound->commands(graph);
  if (std::ranges::all_of(commands, [](const Command* command) { return command->step->call.is_none(); })) return;
  // A graph is launched on the queue of its first command, and must stay on the one that is timed. Only graphs of
  // streams span queues, and there this barrier is nothing.
  const std::size_t launcher = graph.order.front().agent;
  if (commands.front()->queue != launcher) {
    sequence.anchor = {.step = &empty_barrier, .queue = launcher};
    commands.insert(commands.begin(), &sequence.anchor);
  }
  sequence.calls.push_back({.graph = queues_->record(commands, sequence.phase.agents[launcher].submit)});
}

TimedBatch TimedSession::run(const Sequence& sequence, bool gated) {
  batch_.depth = std::max(sequence.rounds, 1U);
  arm();
  gate_watchdog_.close();
  if (!gated) gate_watchdog_.open();
  TimedBatch timed_batch;
  bool held = false;
  const auto submit = [&] { timed_batch.enqueue_ns = enqueue(sequence); };
  const auto open_gate = [&] { held = gate_watchdog_.open(); };
  const bool expired =
      drive(*queues_, batch_patience(timing_plan_.plan, batch_.depth), sequence.rounds > 0, submit, open_gate).expired;

  for (const std::size_t queue : timed_queues_)
    timed_batch.device_ns = std::max(timed_batch.device_ns, timer_->elapsed_ns(queue));
  timed_batch.fault = expired ? TimedBatch::Fault::expired : find_fault(sequence);
  if (timed_batch.fault == TimedBatch::Fault::none && gated && !held)
    timed_batch.fault = TimedBatch::Fault::enqueue_blocked;
  return timed_batch;
}

double TimedSession::enqueue(const Sequence& sequence) {
  for (const std::size_t queue : timed_queues_) timer_->start(queue);
  const Clock::time_point start = Clock::now();
  for (const Sequence::Call& call : sequence.calls) {
    if (call.graph) {
      call.graph->launch();
      continue;
    }
    for (const Command* command : call.commands) queues_->issue(*command);
    queues_->flush(call.queue);
  }
  const double ns = seconds_since(start) * 1e9;
  for (const std::size_t queue : timed_queues_) timer_->stop(queue);
  return ns;
}

TimedBatch::Fault TimedSession::find_fault(const Sequence& sequence) {
  const std::vector<Entry>& entries = timing_plan_.plan.entries;
  const auto can_fail = [](const Entry& it) {
    return it.in_kernel && (it.can_expire() || it.kind == Entry::Kind::check);
  };
  TimedBatch::Fault fault = TimedBatch::Fault::none;
  if (sequence.rounds == 0 || !initialiser_.kernels_have_entries() || std::ranges::none_of(entries, can_fail))
    return fault;
  fetch_kernel_entries();
  for (std::size_t index = 0; index < entries.size(); ++index) {
    for (std::uint32_t slot = 0; slot < sequence.rounds && can_fail(entries[index]); ++slot) {
      const RoundResults::Words& words = batch_.round_results.at(index, slot);
      if (entries[index].can_expire() && words[entry::gave_up] != 0) return TimedBatch::Fault::expired;
      if (entries[index].kind == Entry::Kind::check && words[entry::failures] != 0)
        fault = TimedBatch::Fault::failed_check;
    }
  }
  return fault;
}

}  // namespace fenceline
