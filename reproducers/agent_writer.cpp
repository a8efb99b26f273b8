#include "reproducers/agent_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "kernels/abi.hpp"
#include "kernels/step_writer.hpp"

namespace fenceline::reproducers {
namespace {

std::string order_macro(Order order) {
  constexpr std::array names{"RELAXED", "RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"};
  return fmt::format("__ATOMIC_{}", names.at(static_cast<std::size_t>(order)));
}

std::string value_of(Value value, std::size_t agent) {
  if (value.kind == Value::Kind::reg) return "rounds[slot]." + register_member(agent, value.number);
  return value.kind == Value::Kind::round ? "epoch" : fmt::format("{}u", value.number);
}

// The statements under a comment that names their step, as often as it repeats.
std::string step_text(const PlannedStep& step, const std::string& statements, const std::string& guard = "") {
  std::string comment = step.path.empty() ? "// Not a step of the test: it only slows the callback."
                                          : fmt::format("// {}: {}", step.path, step.native);
  if (statements.empty()) return comment;
  const std::string loop = step.repeat > 1 ? fmt::format("for (u32 again = 0; again < {}; ++again)", step.repeat) : "";
  const std::string head = guard.empty() || loop.empty() ? guard + loop : guard + " " + loop;
  if (head.empty()) return comment + "\n" + statements;
  SourceWriter body;
  body.add(statements);
  return fmt::format("{}\n{} {{\n{}}}", comment, head, body.text());
}

std::string callback_name(std::size_t agent, std::size_t step) { return fmt::format("callback_{}_{}", agent, step); }

// Whether the runner leaves a node as it is, when its step is `before` in one phase and `after` in the other.
bool is_same_node(const PlannedStep& before, const PlannedStep& after) {
  return have_same_parameters(before, after) && before.kernel == after.kernel && before.op != Op::callback &&
         std::ranges::equal(before.steps, after.steps, is_same_node);
}

}  // namespace

std::string spin_statement(std::uint64_t ns) {
  return fmt::format("for (const double end = seconds() + {}e-9; seconds() < end;) {{}}", ns);
}

std::string word_expression(const Plan& plan, Content content) {
  if (content.kind == Content::Kind::constant) return fmt::format("{:#x}u", content.value);
  const bool is_pattern = content.kind == Content::Kind::pattern;
  std::string word = is_pattern ? fmt::format("(epoch * {}u + {}u) * {:#x}u + slot * {:#x}u + w * {}u", plan.origins,
                                              content.value, stamp_step, slot_step, word_step)
                                : "epoch";
  if (lead_of(content) != 0) word += fmt::format(" + {}u", lead_of(content));
  if (skew_of(content) == 0) return word;
  return fmt::format("(({0}) >> {1} | ({0} + {2}u) << {3})", word, skew_of(content), is_pattern ? word_step : 0,
                     32 - skew_of(content));
}

std::string register_member(std::size_t agent, std::size_t reg) { return fmt::format("a{}_r{}", agent, reg); }

std::string AgentWriter::functions() const {
  const std::vector<PlannedAgent>& agents = plan_.phases.front().agents;
  std::string text;
  for (std::size_t queue = 0; queue < agents.size(); ++queue) {
    if (plan_.needs_a_lock(queue)) text += fmt::format("#include <mutex>\nstatic std::mutex lock_{};\n", queue);
  }
  for (const Hold& hold : holds_) text += hold_function(hold);
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    if (agents[agent].on == AgentKind::queue) text += queue_function(agent);
  }
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    if (agents[agent].on == AgentKind::host) text += cpu_function(agent, no_index);
  }
  return text;
}

bool AgentWriter::is_split(std::size_t queue) const {
  const PlannedAgent& agent = plan_.phases.front().agents[queue];
  return std::ranges::none_of(
      agent.graph == no_index ? plan_.opening : plan_.graphs[agent.graph].order,
      [&](const Submission& part) { return part.agent == queue && part.count == agent.steps.size(); });
}

std::string AgentWriter::queue_function(std::size_t agent) const {
  const std::vector<PlannedStep>& steps = plan_.phases.front().agents[agent].steps;
  std::string callbacks;
  SourceWriter out;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (steps[step].op == Op::callback) callbacks += cpu_function(agent, step);
    const std::string guard = is_split(agent) ? fmt::format("if (first <= {0} && {0} < end)", step) : "";
    const Subgraph subgraph = steps[step].subgraph;
    const auto is_outside = [&](std::size_t other) {
      return subgraph != Subgraph::none && (other >= steps.size() || steps[other].subgraph != subgraph);
    };
    const std::string prefix = guard.empty() ? "" : guard + " ";
    if (is_outside(step - 1)) out.add(prefix + api_.begin_subgraph(subgraph, agent));
    out.add(in_each_phase(plan_, [&](const Phase& phase) {
      const PlannedStep& planned = phase.agents[agent].steps[step];
      std::string call = planned.kernel != no_index ? launch(planned, agent)
                                                    : api_.enqueue(planned, agent, callback_name(agent, step));
      if (&phase == plan_.phases.data() && has_node_to_set(agent, step))
        call += "\n" + api_.keep_node({agent, step, &planned});
      if (!steps[step].is_enabled || !plan_.phases.back().agents[agent].steps[step].is_enabled)
        call += "\n" + api_.keep_switch({agent, step, &planned});
      return step_text(planned, call, guard);
    }));
    if (is_outside(step + 1)) out.add(prefix + api_.end_subgraph(subgraph, agent));
  }
  return fmt::format("{}static void queue_{}(u32 slot{}) {{\n{}}}\n", callbacks, agent,
                     is_split(agent) ? ", int first, int end" : "", out.text());
}

std::string AgentWriter::hold_function(const Hold& hold) const {
  SourceWriter out;
  out.line("// Not a step of the test: it only delays the queue, {}.",
           hold.is_gate() ? "until the whole batch is enqueued" : "with a kernel that spins");
  out.add(hold.is_gate() ? api_.wait_at_gate(hold) : launch(hold.step, hold.queue));
  return fmt::format("static void hold_{}(u32 slot) {{\n{}}}\n", hold.queue, out.text());
}

bool AgentWriter::is_node(const Hold& hold) const {
  return !hold.is_gate() && plan_.phases.front().agents[hold.queue].graph != no_index;
}

bool AgentWriter::has_node_to_set(std::size_t queue, std::size_t step) const {
  const PlannedStep& before = plan_.phases.front().agents[queue].steps[step];
  const PlannedStep& after = plan_.phases.back().agents[queue].steps[step];
  if (!api_.sets_nodes(queue) || is_same_node(before, after) || before.call.is_none()) return false;
  if (before.repeat != after.repeat || before.call != after.call) cannot_say(before, "an update of a graph's shape");
  return true;
}

std::string AgentWriter::node_setters(std::size_t graph) const {
  return in_each_phase(plan_, [&](const Phase& phase) {
    std::vector<std::string> setters;
    for (const Submission& part : plan_.graphs[graph].order) {
      for (std::size_t step = part.first; step < part.first + part.count; ++step) {
        if (!has_node_to_set(part.agent, step)) continue;
        const OrderedStep planned{part.agent, step, &phase.agents[part.agent].steps[step]};
        setters.push_back(planned->kernel == no_index
                              ? api_.set_node(planned, callback_name(part.agent, step))
                              : with_blocks(*planned.step, api_.set_node(planned, kernel_arguments(*planned.step))));
      }
    }
    return fmt::format("{}", fmt::join(setters, "\n"));
  });
}

std::string AgentWriter::launch(const PlannedStep& step, std::size_t queue) const {
  return with_blocks(step, api_.launch(step, queue, plan_.kernels[step.kernel].name, kernel_arguments(step)));
}

// The grid is the runner's for the same knobs.
std::string AgentWriter::with_blocks(const PlannedStep& step, const std::string& launch) const {
  const KernelInterface interface = interface_of(plan_, plan_.kernels[step.kernel]);
  std::string blocks = std::to_string(std::max(step.blocks, 1U));
  if (step.blocks == 0 && interface.grid_words > 0) {
    const std::uint32_t words = settings_.tuning.words_per_thread;
    blocks = fmt::format("std::min(({}u - 1) / {}{} + 1, {}u)", interface.grid_words,
                         step.threads != 0 ? std::to_string(step.threads) : "threads",
                         words == 1 ? "" : fmt::format(" / {}", words),
                         interface.delay_ns > long_delay_ns ? blocks_that_fit_anywhere : 65535);
  }
  return fmt::format("{{ const u32 blocks = {};\n  {} }}", blocks, launch);
}

std::string AgentWriter::kernel_arguments(const PlannedStep& step) const {
  const Kernel& kernel = plan_.kernels[step.kernel];
  const KernelInterface interface = interface_of(plan_, kernel);
  std::vector<std::string> pointers;
  pointers.reserve(interface.locations.size() + 2);
  for (const std::size_t location : interface.locations) {
    pointers.push_back(address_expression(plan_, location, "slot"));
  }
  const std::uint32_t gpu = gpu_of_agent(plan_, kernel.agent);
  if (interface.uses_control) pointers.push_back(name_on_gpu("control", gpu) + ".device");
  if (interface.uses_entries) pointers.push_back(fmt::format("address({}, slot)", name_on_gpu("entries", gpu)));
  if (interface.sets_condition) pointers.push_back(fmt::format("next_condition({})", kernel.agent));
  if (pointers.size() > most_pointers) cannot_say(step, "a kernel of so many locations");

  const bool spreads = interface.grid_words + interface.block_words > 0;
  const std::string threads = step.threads != 0 ? std::to_string(step.threads) : (spreads ? "threads" : "1");
  std::string numbers = "slot, blocks, " + threads;
  for (const StepNumber& number : interface.numbers) numbers += fmt::format(", {}u", number.value);
  return fmt::format("blocks, {}, {{{{{}}}, {{{}}}}}", threads, fmt::join(pointers, ", "), numbers);
}

std::string AgentWriter::queue_call(const Submission& steps) const {
  return fmt::format("queue_{}(slot{});", steps.agent,
                     is_split(steps.agent) ? fmt::format(", {}, {}", steps.first, steps.first + steps.count) : "");
}

std::string AgentWriter::graph_steps(std::size_t graph) const {
  std::string round;
  for (const Submission& part : plan_.graphs[graph].order) {
    const auto hold = std::ranges::find(holds_, part.agent, &Hold::queue);
    if (part.first == 0 && hold != holds_.end() && is_node(*hold))
      round += fmt::format("if (slot == 0) hold_{}(0); ", part.agent);
    round += queue_call(part) + " ";
  }
  return fmt::format("for (u32 slot = 0; slot < depth; ++slot) {{ {}}}", round);
}

std::string AgentWriter::submission(const Submission& steps) const {
  const std::size_t graph = plan_.phases.front().agents[steps.agent].graph;
  if (graph != no_index) return api_.launch_graph(graph, graph_steps(graph));
  const std::string flush = api_.flush(steps.agent);
  return queue_call(steps) + (flush.empty() ? "" : " " + flush);
}

std::string AgentWriter::submission(const Hold& hold) const {
  const std::string flush = api_.flush(hold.queue);
  return fmt::format("hold_{}(0);{}", hold.queue, flush.empty() ? "" : " " + flush);
}

// Of a host, or with `callback` of that step of a queue.
std::string AgentWriter::cpu_function(std::size_t agent, std::size_t callback) const {
  const std::string body = in_each_phase(plan_, [&](const Phase& phase) {
    const std::vector<PlannedStep>& own = phase.agents[agent].steps;
    const std::vector<PlannedStep>& steps = callback == no_index ? own : own[callback].steps;
    std::string text = prefetches(steps);
    for (const PlannedStep& step : steps)
      text += (&step == steps.data() ? "" : "\n") + step_text(step, cpu_step(step, agent));
    return text;
  });
  SourceWriter out;
  if (!body.empty()) out.add(body);
  return fmt::format("static void {}(u32 slot) {{\n{}}}\n",
                     callback == no_index ? fmt::format("host_{}", agent) : callback_name(agent, callback), out.text());
}

std::string AgentWriter::prefetches(std::span<const PlannedStep> steps) const {
  std::string text;
  for (const PlannedStep& step : steps) {
    if (step.op != Op::check || plan_.has_threads || settings_.tuning.prefetch == 0) continue;
    text += fmt::format("for (u32 nth = 0; nth < 32; ++nth) __builtin_prefetch({} + {} + probed(nth, {}));\n",
                        cell(step), step.row(step.rows - 1).first_word(), step.row(step.rows - 1).words());
  }
  return text;
}

std::string AgentWriter::cpu_step(const PlannedStep& step, std::size_t agent) const {
  // A call that comes before the work it waits for would return at once, and fake a stale read.
  const std::string submitted = "polled([] { return submitted == epoch; });\n";
  const auto locked = [&](const std::string& calls) {
    if (step.queue == no_index || !plan_.needs_a_lock(step.queue)) return calls;
    return fmt::format("{{ const std::lock_guard<std::mutex> lock(lock_{}); {} }}", step.queue, calls);
  };
  switch (step.op) {
    case Op::submit:
      return submitted + locked(submission({step.queue, step.offset, step.count}));
    case Op::sync:
    case Op::copy:
      return submitted + locked(api_.call(step));
    case Op::flush:
    case Op::invalidate:
      return api_.call(step);
    case Op::await:
      return await(step, agent);
    case Op::fence:
      return fmt::format("__atomic_thread_fence({});", order_macro(step.order));
    case Op::delay:
      return spin_statement(step.ns);
    default:
      if (!plan_.memory[step.location].is_counted()) return access(step, agent);
      if (step.op != Op::store) cannot_say(step, "a load of a signal");
      return api_.call(step);
  }
}

std::string AgentWriter::cell(const PlannedStep& step) const {
  return settings_.pointer_into(plan_, step.location, pointer_to(plan_, holder_of(plan_, step.location)).name);
}

std::string AgentWriter::access(const PlannedStep& step, std::size_t agent) const {
  const std::string into =
      step.into == no_index ? "" : fmt::format("rounds[slot].{} = ", register_member(agent, step.into));
  const std::string order = order_macro(step.order);
  const std::string value = value_of(step.value, agent);
  if (step.op == Op::store) return fmt::format("__atomic_store_n({}, {}, {});", cell(step), value, order);
  if (step.op == Op::load) return fmt::format("{}__atomic_load_n({}, {});", into, cell(step), order);
  if (step.op == Op::rmw && step.rmw == RmwKind::cas) {
    return fmt::format("{{\n  {} old = {};\n  __atomic_compare_exchange_n({}, &old, {}, false, {}, {});\n  {}old;\n}}",
                       step.bytes == 8 ? "u64" : "u32", value_of(step.expected, agent), cell(step), value, order,
                       order_macro(step.acquires() ? Order::acquire : Order::relaxed), into.empty() ? "(void)" : into);
  }
  if (step.op == Op::rmw) {
    if (step.rmw >= RmwKind::min) cannot_say(step, fmt::format("a host's atomic {}", name_of(step.rmw)));
    const std::string name = step.rmw == RmwKind::exchange ? "exchange_n" : fmt::format("fetch_{}", name_of(step.rmw));
    return fmt::format("{}__atomic_{}({}, {}, {});", into, name, cell(step), value, order);
  }
  std::vector<std::string> lines;
  for (const Segment& part : step.content) {
    const std::string word = word_expression(plan_, part.content);
    if (step.op == Op::write) {
      lines.push_back(fmt::format("for (u32 w = {}; w < {}; ++w) ((volatile u32*){})[w] = {};", part.first_word(),
                                  part.end_word(), cell(step), word));
      continue;
    }
    const std::string masks = part.is_whole_words() ? ""
                                                    : fmt::format(", {:#x}u, {:#x}u", part.mask(part.first_word()),
                                                                  part.mask(part.end_word() - 1));
    lines.push_back(fmt::format("if (stale({}, {}, {}, [&](u32 w) {{ return {}; }}{})) rounds[slot].stale = true;",
                                cell(step), part.first_word(), part.words(), word, masks));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string AgentWriter::await(const PlannedStep& step, std::size_t agent) const {
  const std::vector<std::uint64_t>& counted = plan_.memory[step.location].counted_values;
  std::string met;
  if (counted.empty()) {
    if (step.compare == Compare::bit_nor && step.bytes < 4)
      cannot_say(step, "a host's wait for a clear bit of a narrow cell");
    const std::array tests{"{} >= {}", "{} == {}", "({} & {}) != 0",
                           step.bytes == 8 ? "~({} | {}) != 0" : "(u32)~({} | {}) != 0"};
    const std::string seen = fmt::format("__atomic_load_n({}, {})", cell(step), order_macro(step.order));
    met =
        fmt::format(fmt::runtime(tests.at(static_cast<std::size_t>(step.compare))), seen, value_of(step.value, agent));
  } else {
    const auto first = std::ranges::find_if(
        counted, [&](std::uint64_t value) { return satisfies(value, step.compare, step.value.number, step.bytes); });
    if (first == counted.end()) cannot_say(step, "a wait that no write ends");
    if (first == counted.begin()) return {};
    met = api_.has_counted(step, static_cast<std::size_t>(first - counted.begin()));
  }
  return fmt::format("if (polled([&] {{ return {}; }})) rounds[slot].live = true;", met);
}

}  // namespace fenceline::reproducers
