// Agents, and the calls by which their work reaches the API.
#include "oracle/builder.hpp"

#include <fmt/format.h>

#include "oracle/memory_kinds.hpp"
#include "oracle/peers.hpp"
#include "oracle/scalar_128.hpp"
#include "support/text.hpp"

namespace fenceline::oracle {
namespace {

// One event that stands for many additions skips the values in between. That is safe only if every reader waits for "at
// least" some value; otherwise this returns why executions may have been lost.
std::string find_skipped_values(const Program& program) {
  for (const Event& merged : program.events) {
    if (merged.kind != Event::Kind::update || merged.times == 1) continue;
    const auto may_notice = [&](std::size_t index) {
      const Event& reader = program.events[index];
      if (reader.kind == Event::Kind::result) return false;
      return reader.kind == Event::Kind::wait ? reader.step->compare != Compare::geq
                                              : reader.kind == Event::Kind::read || reader.step->into != no_index;
    };
    if (!is_counter(program, merged.location) || std::ranges::any_of(program.readers[merged.location], may_notice)) {
      return fmt::format("{} repeats too often to follow every value of {}", merged.step->path,
                         in_quotes(program.storage(merged).name));
    }
  }
  return {};
}

std::vector<std::size_t> shared_seq_cst(const std::vector<Event>& events) {
  std::vector<std::size_t> found;
  bool is_shared = false;
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i].order != Order::seq_cst) continue;
    found.push_back(i);
    is_shared = is_shared || events[i].thread != events[found.front()].thread;
  }
  if (!is_shared) found.clear();
  return found;
}

}  // namespace

bool is_counter(const Program& program, std::size_t cell) {
  const Storage& storage = program.plan.memory[cell];
  std::uint64_t room = all_bits_of(storage.bytes) - storage.init;
  for (const std::size_t index : program.writers[cell]) {
    const Event& add = program.events[index];
    const Value& value = add.step->value;
    if (add.kind != Event::Kind::update || add.step->rmw != RmwKind::add || value.kind != Value::Kind::number ||
        value.number > room / add.times) {
      return false;
    }
    room -= value.number * add.times;
  }
  return !program.writers[cell].empty();
}

Program Builder::build(std::span<const Path* const> paths) {
  paths_ = paths;
  for (const Path* path : paths) program_.has_false_dependency |= path->has_false_dependency;
  for (std::size_t i = 0; i < plan_.events.size(); ++i) recorded_.push_back(point(nullptr));
  for (const PlannedAgent& planned_agent : phase_.agents) {
    for (const PlannedStep& step : planned_agent.steps) {
      program_.has_several_routes |= step.alias != no_index || step.proxy != Proxy::generic || step.is_bulk_copy();
      program_.orders_by_class |= step.options.semantics || step.op == Op::device_available;
      if (step.kernel != no_index) {
        program_.has_several_routes |=
            std::ranges::any_of(plan_.kernels[step.kernel].steps, &PlannedStep::is_bulk_copy);
        if (const std::optional<std::uint32_t> bytes = first_warp_bytes(step)) cuts_.insert(*bytes);
      }
      if (step.op == Op::record) program_.steps[recorded_[step.event]] = &step;
      if (step.call.is_none() || step.location == no_index || row_of(step.op).effect != Effect::none) continue;
      if (calls_allocator(step.op)) continue;
      cuts_.insert({step.extent().first, step.extent().end});
    }
  }
  plan_deliveries();
  for (std::size_t agent = 0; agent < phase_.agents.size(); ++agent) {
    gpu_ = phase_.agents[agent].on == AgentKind::host ? no_gpu : phase_.agents[agent].placement.gpu;
    if (phase_.agents[agent].on == AgentKind::queue) {
      build_queue(agent);
    } else if (phase_.agents[agent].on == AgentKind::thread) {
      build_thread(agent, paths.empty() ? nullptr : paths[agent]);
    } else {
      build_host(agent);
    }
  }
  gpu_ = no_gpu;
  order_threads();
  connect_mbarriers();
  gpu_ = no_gpu;
  const Streams by_stream = deliveries_by_stream();
  connect_syncs(by_stream);
  connect_null_stream(by_stream);
  add_results();
  apply_memory_kinds(program_);
  apply_scalar_128(program_);
  if (plan_.has_peers) apply_peers(program_);
  program_.seq_cst = shared_seq_cst(program_.events);
  if (program_.shortcut.empty()) program_.shortcut = find_skipped_values(program_);
  return std::move(program_);
}

Point Builder::point(const PlannedStep* step) {
  program_.steps.push_back(step);
  if (plan_.has_peers) program_.gpus.push_back(gpu_);
  return static_cast<Point>(program_.steps.size() - 1);
}

Point Builder::follow(Point from, const PlannedStep& step, Carry carry, RuleSet needs) {
  const Point next = point(&step);
  add({from, next, carry, needs});
  return next;
}

void Builder::presume(Rule rule, const PlannedStep& step) {
  if (std::ranges::count(program_.presumptions, rule, &Presumption::rule) == 0)
    program_.presumptions.push_back({rule, &step});
}

Thread Builder::new_thread(std::size_t agent, Side side, Point at) { return {agent, threads_++, side, at}; }

void Builder::plan_deliveries() {
  for (const PlannedAgent& agent : phase_.agents) delivery_.emplace_back(agent.steps.size(), no_index);
  for (const Submission& steps : plan_.opening) deliver(steps, no_index, nullptr);
  // One thread makes the opening's calls, each after the one before has returned.
  for (std::size_t i = 1; i < deliveries_.size(); ++i) {
    add({deliveries_[i - 1].returned, deliveries_[i].enter, everything});
    add({deliveries_[i - 1].returned, deliveries_[i].returned, everything});
  }
  for (std::size_t host = 0; host < phase_.agents.size(); ++host) {
    for (const PlannedStep& step : phase_.agents[host].steps) {
      if (step.op == Op::submit) deliver({step.queue, step.offset, step.count}, host, &step);
    }
  }
}

void Builder::deliver(const Submission& steps, std::size_t host, const PlannedStep* submit) {
  const std::size_t graph = phase_.agents[steps.agent].graph;
  const std::span<const Submission> parts = graph == no_index ? std::span(&steps, 1) : plan_.graphs[graph].order;
  for (const Submission& part : parts) {
    std::ranges::fill(std::span(delivery_[part.agent]).subspan(part.first, part.count), deliveries_.size());
  }
  submitted_by_[submit] = deliveries_.size();
  gpu_ = phase_.agents[steps.agent].placement.gpu;
  deliveries_.push_back({parts.front().agent, host, no_index, point(submit), point(nullptr), point(submit)});
  Delivery& delivery = deliveries_.back();
  if (phase_.agents[delivery.stream].kind == QueueKind::independent || !plan_.api->queues.has_streams) return;
  delivery.start = point(submit);
  add({delivery.enter, delivery.start, everything});
}

Delivery Builder::deliver_copy(const Thread& host, const PlannedStep& step) {
  Delivery& delivery =
      deliveries_.emplace_back(Delivery{no_index, host.agent, event_count() - 1, point(&step), point(&step)});
  delivery.proofs_of_submission = {delivery.call};
  return delivery;
}

bool Builder::makes_several_calls(const PlannedStep& submit) const {
  const PlannedAgent& queue = phase_.agents[submit.queue];
  return queue.graph == no_index ? submit.count > 1 || queue.steps[submit.offset].repeat > 1 : queue.launches > 1;
}

void Builder::build_queue(std::size_t agent) {
  Thread queue = new_thread(agent, device_side(), point(nullptr));
  begin_queue(queue);
  const std::vector<PlannedStep>& steps = phase_.agents[agent].steps;
  const Submitters submitters = phase_.agents[agent].submitters;
  std::function<void()> back_to_the_opening;
  Point opening_left = no_point;
  for (std::size_t nth = 0; nth < steps.size() * phase_.agents[agent].launches; ++nth) {
    const std::size_t i = nth % steps.size();
    const Delivery delivery = deliveries_[delivery_[agent][i]];
    const Delivery* previous = i == 0 ? nullptr : &deliveries_[delivery_[agent][i - 1]];
    Point earlier_left = previous == nullptr || previous->leave == delivery.leave ? no_point : previous->leave;
    const bool is_another_hosts = delivery.host != (previous == nullptr ? no_index : previous->host);
    if (is_another_hosts && submitters != Submitters::at_most_one) presume(Rule::shared_queue, steps[i]);
    // The steps of hosts that race each follow those of the round's opening, and not one another.
    if (is_another_hosts && submitters == Submitters::racing) {
      if (!back_to_the_opening) {
        back_to_the_opening = checkpoint();
        opening_left = earlier_left;
      }
      back_to_the_opening();
      earlier_left = opening_left;
      queue.id = threads_++;
    }
    if (earlier_left != no_point) add({earlier_left, delivery.leave, everything});
    const auto issue = [&](const PlannedStep& step) {
      queue.launch = queue.at = follow(delivery.start, step, everything);
      add({command(queue, step, delivery), delivery.leave, everything});
    };
    std::size_t first_access = 0;  // of the last repetition
    repeat(queue, steps[i], [&] {
      first_access = event_count();
      if (steps[i].op != Op::batch) return issue(steps[i]);
      for (const PlannedStep& member : steps[i].steps) repeat(queue, member, [&] { issue(member); });
    });
    const bool is_last_call =
        phase_.agents[agent].graph == no_index
            ? i + 1 == steps.size() || delivery_[agent][i + 1] != delivery_[agent][i]
            : phase_.agents[agent].launches > 1 && nth == steps.size() * (phase_.agents[agent].launches - 1);
    if (is_last_call && first_access < event_count())
      deliveries_[delivery_[agent][i]].proofs_of_submission.push_back(first_access);
  }
}

void Builder::build_host(std::size_t agent) {
  Thread host = new_thread(agent, Side::host, point(nullptr));
  for (const PlannedStep& step : phase_.agents[agent].steps) {
    repeat(host, step, [&] {
      if (step.op != Op::submit && step.op != Op::sync && step.op != Op::copy) return add_step(host, step);
      const std::size_t call = event_count();
      event(host, step, Event::Kind::call);
      if (step.op == Op::copy) return blocking_copy(host, step);
      if (step.op == Op::submit) {
        Delivery& delivery = deliveries_[submitted_by_.at(&step)];
        delivery.call = call;
        submit(host, step, delivery.enter);
        host.at = follow(host.at, step, everything);
        add({delivery.returned, host.at, everything});
        const bool has_other_hosts = std::ranges::count(phase_.agents, AgentKind::host, &PlannedAgent::on) > 1;
        if (has_other_hosts && makes_several_calls(step)) event(host, step, Event::Kind::call);
        return delivery.proofs_of_submission.push_back(event_count() - 1);
      }
      host.at = follow(host.at, step, everything);
      syncs_.push_back({&step, call, host.at});
    });
  }
}

// The harness orders the launch after its arming and before its results, so a thread needs no edge to either.
void Builder::build_thread(std::size_t agent, const Path* path) {
  Thread thread = new_thread(agent, device_side(), point(nullptr));
  const Point start = thread.at;
  if (path == nullptr) {
    add_steps(thread, phase_.agents[agent].steps);
  } else {
    follow_path(thread, *path);
  }
  thread_spans_[agent] = {start, thread.at};
}

void Builder::order_threads() {
  std::vector<std::set<std::size_t>>& predecessors = program_.predecessors;
  for (const auto& [agent, span] : thread_spans_) {
    for (const std::size_t earlier : phase_.agents[agent].after) {
      add({thread_spans_.at(earlier).second, span.first, everything, {Rule::execution_order}});
      predecessors.resize(phase_.agents.size());
      predecessors[agent].insert(earlier);
    }
  }
  for (std::size_t via = 0; via < predecessors.size(); ++via) {
    for (std::set<std::size_t>& own : predecessors) {
      if (own.contains(via)) own.insert(predecessors[via].begin(), predecessors[via].end());
    }
  }
}

void Builder::add_results() {
  std::vector<Event>& events = program_.events;
  std::vector<std::size_t> result_of(plan_.memory.size(), no_index);
  const auto result = [&](std::size_t cell) {
    if (result_of[cell] == no_index) {
      result_of[cell] = events.size();
      events.push_back({.kind = Event::Kind::result, .point = point(nullptr), .location = cell});
    }
    return result_of[cell];
  };
  for (const Observable& observable : plan_.exists.observables) {
    if (observable.kind == Observable::Kind::cell) {
      program_.observed.push_back(result(observable.index));
      continue;
    }
    const auto last_load = std::find_if(events.rbegin(), events.rend(), [&](const Event& event) {
      return event.agent == observable.agent && (event.reads() || event.kind == Event::Kind::computation) &&
             event.step->into == observable.index;
    });
    program_.observed.push_back(static_cast<std::size_t>(events.rend() - last_load) - 1);
  }
  // The next round starts from what this one leaves.
  for (std::size_t location = 0; plan_.reuse.memory && location < plan_.memory.size(); ++location) {
    if (!plan_.memory[location].is_payload) result(location);
  }
  program_.writers.resize(plan_.memory.size());
  program_.readers.resize(plan_.memory.size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    if (events[i].writes()) program_.writers[events[i].location].push_back(i);
    if (events[i].reads()) program_.readers[events[i].location].push_back(i);
  }
}

}  // namespace fenceline::oracle
