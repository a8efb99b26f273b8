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

void add_step(SourceWriter& out, const Action& action, const std::string& statements, const std::string& guard = "") {
  out.line("// {}: {}", action.path, action.native);
  if (statements.empty()) return;
  const std::string loop =
      action.repeat > 1 ? fmt::format("for (u32 again = 0; again < {}; ++again)", action.repeat) : "";
  const std::string head = guard.empty() || loop.empty() ? guard + loop : guard + " " + loop;
  if (!head.empty()) out.open(head);
  out.add(statements);
  if (!head.empty()) out.close();
}

std::string callback_name(std::size_t agent, std::size_t step) { return fmt::format("callback_{}_{}", agent, step); }

}  // namespace

std::string word_expression(const Plan& plan, Content content) {
  if (content.kind == Content::Kind::constant) return fmt::format("{:#x}u", content.value);
  if (content.kind == Content::Kind::round) return "epoch";
  return fmt::format("(epoch * {}u + {}u) * {:#x}u + slot * {:#x}u + w * {}u", plan.origins, content.value, stamp_step,
                     slot_step, word_step);
}

std::string register_member(std::size_t agent, std::size_t reg) { return fmt::format("a{}_r{}", agent, reg); }

std::string AgentWriter::functions() const {
  const std::vector<Actor>& actors = plan_.phases.front().actors;
  std::string text;
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    if (actors[agent].on == AgentKind::queue) text += queue_function(agent);
  }
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    if (actors[agent].on != AgentKind::host) continue;
    text += cpu_function(fmt::format("host_{}", agent), actors[agent].actions, agent);
  }
  return text;
}

bool AgentWriter::is_split(std::size_t queue) const {
  const Actor& actor = plan_.phases.front().actors[queue];
  return std::ranges::none_of(
      actor.graph == no_index ? plan_.opening : plan_.graphs[actor.graph].order,
      [&](const Submission& part) { return part.agent == queue && part.count == actor.actions.size(); });
}

std::string AgentWriter::queue_function(std::size_t agent) const {
  const std::vector<Action>& actions = plan_.phases.front().actors[agent].actions;
  std::string callbacks;
  SourceWriter out;
  for (std::size_t step = 0; step < actions.size(); ++step) {
    const Action& action = actions[step];
    if (action.op == Op::callback) callbacks += cpu_function(callback_name(agent, step), action.actions, agent);
    add_step(
        out, action,
        action.kernel != no_index ? launch(action, agent) : api_.enqueue(action, agent, callback_name(agent, step)),
        is_split(agent) ? fmt::format("if (first <= {0} && {0} < end)", step) : "");
  }
  return fmt::format("{}static void queue_{}(u32 slot{}) {{\n{}}}\n", callbacks, agent,
                     is_split(agent) ? ", int first, int end" : "", out.text());
}

std::string AgentWriter::launch(const Action& action, std::size_t queue) const {
  const Kernel& kernel = plan_.kernels[action.kernel];
  const KernelInterface interface = interface_of(plan_, kernel);
  std::vector<std::string> pointers;
  pointers.reserve(interface.locations.size() + 2);
  for (const std::size_t location : interface.locations) {
    pointers.push_back(fmt::format("address({}, slot)", pointer_to(plan_, location).name));
  }
  if (interface.uses_control) pointers.emplace_back("control.device");
  if (interface.uses_entries) pointers.emplace_back("address(entries, slot)");
  if (pointers.size() > most_pointers) cannot_say(action, "a kernel of so many locations");

  const bool spreads = interface.grid_words + interface.block_words > 0;
  std::string threads = action.threads != 0 ? std::to_string(action.threads) : (spreads ? "threads" : "1");
  std::string blocks = std::to_string(std::max(action.blocks, 1U));
  if (action.blocks == 0 && interface.grid_words > 0) {
    blocks = fmt::format("std::min(({}u - 1) / {} + 1, 65535u)", interface.grid_words, threads);
  }
  return fmt::format(
      "{{ const u32 blocks = {};\n  {} }}", blocks,
      api_.launch(action, queue, kernel.name,
                  fmt::format("blocks, {0}, {{{{{1}}}, {{slot, blocks, {0}}}}}", threads, fmt::join(pointers, ", "))));
}

std::string AgentWriter::queue_call(const Submission& steps) const {
  return fmt::format("queue_{}(slot{});", steps.agent,
                     is_split(steps.agent) ? fmt::format(", {}, {}", steps.first, steps.first + steps.count) : "");
}

std::string AgentWriter::graph_steps(std::size_t graph) const {
  std::string round;
  for (const Submission& part : plan_.graphs[graph].order) round += queue_call(part) + " ";
  return fmt::format("for (u32 slot = 0; slot < depth; ++slot) {{ {}}}", round);
}

std::string AgentWriter::submission(const Submission& steps) const {
  const std::size_t graph = plan_.phases.front().actors[steps.agent].graph;
  if (graph != no_index) return api_.launch_graph(graph, graph_steps(graph));
  const std::string flush = api_.flush(steps.agent);
  return queue_call(steps) + (flush.empty() ? "" : " " + flush);
}

std::string AgentWriter::cpu_function(const std::string& name, std::span<const Action> actions,
                                      std::size_t agent) const {
  SourceWriter out;
  for (const Action& action : actions) add_step(out, action, cpu_step(action, agent));
  return fmt::format("static void {}(u32 slot) {{\n{}}}\n", name, out.text());
}

std::string AgentWriter::cpu_step(const Action& action, std::size_t agent) const {
  // A call that comes before the work it waits for would return at once, and fake a stale read.
  const std::string submitted = "polled([] { return submitted == epoch; });\n";
  switch (action.op) {
    case Op::submit:
      return submitted + submission({action.queue, action.offset, action.count});
    case Op::sync:
    case Op::copy:
      return submitted + api_.call(action);
    case Op::flush:
    case Op::invalidate:
      return api_.call(action);
    case Op::await:
      return await(action, agent);
    case Op::fence:
      return fmt::format("__atomic_thread_fence({});", order_macro(action.order));
    case Op::delay:
      return fmt::format("for (const double end = seconds() + {}e-9; seconds() < end;) {{}}", action.ns);
    default:
      if (!plan_.memory[action.location].is_counted()) return access(action, agent);
      if (action.op != Op::store) cannot_say(action, "a load of a signal");
      return api_.call(action);
  }
}

std::string AgentWriter::cell(const Action& action) const {
  const Pointer pointer = pointer_to(plan_, action.location);
  return fmt::format("at{}({}, slot)", pointer.wide ? "<u64>" : "", pointer.name);
}

std::string AgentWriter::access(const Action& action, std::size_t agent) const {
  const std::string into =
      action.into == no_index ? "" : fmt::format("rounds[slot].{} = ", register_member(agent, action.into));
  const std::string order = order_macro(action.order);
  const std::string value = value_of(action.value, agent);
  if (action.op == Op::store) return fmt::format("__atomic_store_n({}, {}, {});", cell(action), value, order);
  if (action.op == Op::load) return fmt::format("{}__atomic_load_n({}, {});", into, cell(action), order);
  if (action.op == Op::rmw && action.rmw == RmwKind::cas) {
    return fmt::format("{{\n  {} old = {};\n  __atomic_compare_exchange_n({}, &old, {}, false, {}, {});\n  {}old;\n}}",
                       action.bytes == 8 ? "u64" : "u32", value_of(action.expected, agent), cell(action), value, order,
                       order_macro(action.acquires() ? Order::acquire : Order::relaxed),
                       into.empty() ? "(void)" : into);
  }
  if (action.op == Op::rmw) {
    const char* name = std::array{"fetch_add", "fetch_sub", "exchange_n"}.at(static_cast<std::size_t>(action.rmw));
    return fmt::format("{}__atomic_{}({}, {}, {});", into, name, cell(action), value, order);
  }
  std::vector<std::string> lines;
  for (const Segment& part : action.content) {
    const std::string word = word_expression(plan_, part.content);
    lines.push_back(action.op == Op::write
                        ? fmt::format("for (u32 w = {}; w < {}; ++w) ((volatile u32*){})[w] = {};", part.first_word,
                                      part.first_word + part.words, cell(action), word)
                        : fmt::format("if (stale({}, {}, {}, [&](u32 w) {{ return {}; }})) rounds[slot].stale = true;",
                                      cell(action), part.first_word, part.words, word));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string AgentWriter::await(const Action& action, std::size_t agent) const {
  const std::vector<std::uint64_t>& counted = plan_.memory[action.location].counted_values;
  std::string met;
  if (counted.empty()) {
    const std::array tests{"{} >= {}", "{} == {}", "({} & {}) != 0",
                           action.bytes == 8 ? "~({} | {}) != 0" : "(u32)~({} | {}) != 0"};
    const std::string seen = fmt::format("__atomic_load_n({}, {})", cell(action), order_macro(action.order));
    met = fmt::format(fmt::runtime(tests.at(static_cast<std::size_t>(action.compare))), seen,
                      value_of(action.value, agent));
  } else {
    const auto first = std::ranges::find_if(counted, [&](std::uint64_t value) {
      return satisfies(value, action.compare, action.value.number, action.bytes);
    });
    if (first == counted.end()) cannot_say(action, "a wait that no write ends");
    if (first == counted.begin()) return {};
    met = api_.has_counted(action, static_cast<std::size_t>(first - counted.begin()));
  }
  return fmt::format("if (polled([&] {{ return {}; }})) rounds[slot].live = true;", met);
}

}  // namespace fenceline::reproducers
