#include "litmus/ir/step_order.hpp"

#include <algorithm>
#include <set>

#include "litmus/ir/loops.hpp"

namespace fenceline {
namespace {

// The steps that one call hands to the API: a run of an eager queue's, or a whole graph.
void append_submitted(const Plan& plan, const Submission& call, std::vector<OrderedStep>& order) {
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  const std::size_t graph = agents[call.agent].graph;
  for (const Submission& run : graph == no_index ? std::vector{call} : plan.graphs[graph].order) {
    for (std::size_t top = run.first; top < run.first + run.count; ++top) {
      order.push_back({run.agent, top, &agents[run.agent].steps[top]});
    }
  }
}

Submission sent_by(const PlannedStep& submit) { return {submit.queue, submit.offset, submit.count}; }

// Calls `visit` for the step, and for those inside it.
void for_each_part(const Plan& plan, const PlannedStep& step, const auto& visit) {
  visit(step);
  for (const PlannedStep& inner : inner_steps(plan, step)) visit(inner);
}

// Plays a round in which no step takes time.
class Player {
 public:
  explicit Player(const Plan& plan)
      : plan_(plan), agents_(plan.phases.front().agents), done_(agents_.size()), submitted_(agents_.size()) {
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      if (agents_[agent].on != AgentKind::queue) submitted_[agent] = agents_[agent].steps.size();
    }
    for (const Submission& call : plan.opening) submit(call);
  }

  std::vector<OrderedStep> play() && {
    // If all are blocked, one goes on all the same, so that every step is listed.
    while (advance(true) || advance(false)) {
    }
    return std::move(order_);
  }

 private:
  bool advance(bool only_if_ready) {
    for (std::size_t agent = 0; agent < agents_.size(); ++agent) {
      if (done_[agent] == submitted_[agent]) continue;
      const PlannedStep& step = agents_[agent].steps[done_[agent]];
      if (only_if_ready && !is_ready(step)) continue;
      order_.push_back({agent, done_[agent]++, &step});
      if (step.op == Op::submit) submit(sent_by(step));
      if (step.op == Op::record) recorded_.insert(step.event);
      for_each_part(plan_, step, [&](const PlannedStep& part) {
        if (writes(part.op)) written_.insert(part.location);
      });
      return true;
    }
    return false;
  }

  [[nodiscard]] bool is_ready(const PlannedStep& step) const {
    if (step.op == Op::sync && step.event == no_index) return done_[step.queue] == submitted_[step.queue];
    if (step.op == Op::sync || step.op == Op::wait) return recorded_.contains(step.event);
    bool ready = true;
    for_each_part(plan_, step,
                  [&](const PlannedStep& part) { ready &= !polls(part.op) || written_.contains(part.location); });
    return ready;
  }

  void submit(const Submission& call) {
    std::vector<OrderedStep> steps;
    append_submitted(plan_, call, steps);
    for (const OrderedStep& step : steps) ++submitted_[step.agent];
  }

  const Plan& plan_;
  const std::vector<PlannedAgent>& agents_;
  std::vector<std::size_t> done_;  // steps, by agent
  std::vector<std::size_t> submitted_;
  std::set<std::size_t> recorded_;  // events
  std::set<std::size_t> written_;   // locations
  std::vector<OrderedStep> order_;
};

bool blocks_its_host(const PlannedStep& step) {
  return step.op == Op::await || step.op == Op::sync || step.op == Op::submit || step.op == Op::copy;
}

// A write of a value that is only known as it runs is taken to end the wait.
bool may_end(const Plan& plan, const PlannedStep& write, const PlannedStep& wait) {
  if (!writes(write.op) || write.location != wait.location) return false;
  if (plan.memory[wait.location].is_counted()) return write.signal_count + write.repeat > wait.signal_count;
  const bool are_constants = write.op != Op::copy && write.op != Op::rmw && write.value.kind == Value::Kind::number &&
                             wait.value.kind == Value::Kind::number;
  return !are_constants || satisfies(write.value.number, wait.compare, wait.value.number, wait.bytes);
}

// Whether a host ends the wait without first waiting for any queue: in this round, or in the batch's round before.
bool is_ended_at_once(const Plan& plan, const PlannedStep& wait) {
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  // A graph holds all the rounds of a batch, so its later waits are submitted before other queues' first round.
  const bool rounds_are_in_order =
      plan.one_at_a_time || plan.graphs.empty() || std::ranges::count(agents, AgentKind::queue, &PlannedAgent::on) == 1;
  return std::ranges::any_of(agents, [&](const PlannedAgent& host) {
    const auto blocked = std::ranges::find_if(host.steps, blocks_its_host);
    const auto ends_it = [&](const PlannedStep& step) { return may_end(plan, step, wait); };
    return host.on == AgentKind::host && std::any_of(host.steps.begin(), blocked, ends_it) &&
           (rounds_are_in_order || blocked == host.steps.end());
  });
}

}  // namespace

bool is_between_host_buffers(const Plan& plan, const PlannedStep& copy) {
  return plan.memory[copy.source].kind != MemoryKind::device && plan.memory[copy.location].kind != MemoryKind::device;
}

bool may_wait_in_its_call(const Plan& plan, const PlannedStep& step) {
  if (step.op != Op::copy || !plan.api->queues.has_streams) return false;
  return is_between_host_buffers(plan, step) || plan.memory[step.source].kind == MemoryKind::pageable ||
         plan.memory[step.location].kind == MemoryKind::pageable;
}

const std::vector<PlannedStep>& inner_steps(const Plan& plan, const PlannedStep& step) {
  return step.kernel == no_index ? step.steps : plan.kernels[step.kernel].steps;
}

std::vector<OrderedStep> submission_order(const Plan& plan) {
  std::vector<OrderedStep> order;
  for (const Submission& call : plan.opening) append_submitted(plan, call, order);
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  for (std::size_t host = 0; host < agents.size(); ++host) {
    for (std::size_t top = 0; agents[host].on == AgentKind::host && top < agents[host].steps.size(); ++top) {
      const PlannedStep& step = agents[host].steps[top];
      order.push_back({host, top, &step});
      if (step.op == Op::submit) append_submitted(plan, sent_by(step), order);
    }
  }
  return order;
}

std::vector<OrderedStep> running_order(const Plan& plan) { return Player(plan).play(); }

bool may_wait_for_ever(const Plan& plan) {
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  std::vector<OrderedStep> writers;  // so far; nested steps too
  bool may_hang = false;
  for (const OrderedStep& next : submission_order(plan)) {
    for_each_part(plan, *next.step, [&](const PlannedStep& part) {
      if (writes(part.op)) writers.push_back({next.agent, next.top, &part});
      if (part.op != Op::wait_value) return;
      const auto writer =
          std::ranges::find_if(writers, [&](const OrderedStep& each) { return may_end(plan, *each.step, part); });
      if (writer == writers.end()) {
        may_hang |= !is_ended_at_once(plan, part);
        return;
      }
      const std::size_t graph = agents[next.agent].graph;
      const PlannedAgent& writing = agents[writer->agent];
      if (graph == no_index || writer->agent == next.agent || writing.on != AgentKind::queue) return;
      // A graph is launched with the waits of a whole batch, before an eager queue has its later rounds.
      may_hang |= writing.graph == graph || (writing.graph == no_index && !plan.one_at_a_time);
    });
  }
  return may_hang;
}

bool a_kernel_spins(const Plan& plan) {
  return std::ranges::any_of(plan.entries, [](const Entry& entry) { return entry.in_kernel && entry.can_expire(); });
}

bool a_kernel_waits_for_others(const Plan& plan) {
  return std::ranges::any_of(plan.kernels, [](const Kernel& kernel) {
    return std::ranges::count(kernel.steps, Op::await, &PlannedStep::op) > 0 ||
           std::ranges::count(loops_in(kernel.steps), Loop::Kind::wait, &Loop::kind) > 0;
  });
}

}  // namespace fenceline
