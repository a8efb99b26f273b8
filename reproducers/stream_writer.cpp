// CUDA and HIP. The file is compiled twice: its kernels to a module, and the rest for the host.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "reproducers/api_writer.hpp"
#include "reproducers/stream_calls.hpp"
#include "reproducers/texts.hpp"

namespace fenceline::reproducers {
namespace {

using Blanks = std::map<std::string, std::string>;

std::string filled(std::string_view text, const Blanks& blanks) {
  std::string result;
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    const std::size_t end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at + 1), text.size());
    result.append(text.substr(0, at)).append(blanks.at(std::string(text.substr(at + 1, end - at - 1))));
    text.remove_prefix(end);
  }
  return result.append(text);
}

bool is_nothing(const Action& action) { return action.op == Op::barrier && action.scope == Scope::none; }

class StreamWriter final : public ApiWriter {
 public:
  explicit StreamWriter(const Plan& plan)
      : ApiWriter(plan, plan.api == Api::cuda ? cuda_dialect() : hip_dialect()),
        cuda_(plan.api == Api::cuda),
        calls_(cuda_ ? cuda_calls() : hip_calls()) {}

  [[nodiscard]] std::string extension() const override { return cuda_ ? "cu" : "hip"; }

  [[nodiscard]] std::string build_line(const std::string& architecture) const override {
    if (cuda_) {
      return fmt::format(
          "nvcc -arch={} -cubin repro.cu -o repro.cubin && nvcc -O2 -std=c++17 -x c++ repro.cu -lcuda -o repro",
          architecture.empty() ? "native" : architecture);
    }
    return amd_build_line(architecture, "repro.hip", "-D__HIP_PLATFORM_AMD__ -x c++ repro.hip -lamdhip64 -ldl");
  }

  [[nodiscard]] std::string head() const override { return two_passes(calls_.device_pass, calls_.headers); }
  [[nodiscard]] std::string foot() const override { return "#endif\n"; }

  [[nodiscard]] std::string helpers(const std::string& body) const override {
    const auto mentions = [&](const char* use) { return body.find(use) != std::string::npos; };
    std::string text =
        fmt::format("constexpr u32 agents = {}; struct Memory {{ u64 stride; char* host; u64 device; }};\n{}{}",
                    actors().size(), calls_.types, reproducer_text(cuda_ ? "cuda" : "hip"));
    if (!kernels().empty()) text += fmt::format("static Function kernels[{}];\n", kernels().size());
    if (mentions("events[")) text += fmt::format("static Event events[{}];\n", plan().events.size() + own_events);
    if (!plan().graphs.empty())
      text += fmt::format("static Graph graph; static Exec execs[{}];\n", plan().graphs.size());
    if (std::ranges::count(actors(), Submit::graph, &Actor::submit) > 0) text += reproducer_text("nodes");
    if (mentions("recorded[")) text += fmt::format("static std::vector<Node> recorded[{}];\n", plan().events.size());
    for (const auto& [use, helper] : calls_.helpers) text += mentions(use) ? helper : "";
    return text + fmt::format("static void drain() {{ {}}}\n", syncs());
  }

  [[nodiscard]] std::string set_up() const override {
    std::vector<std::string> lines{"open_device();"};
    if (std::ranges::count(plan().memory, MemoryKind::managed, &Storage::kind) > 0)
      lines.emplace_back(calls_.require_managed);
    if (!cuda_ && has([](const Actor&, const Action& action) { return action.op == Op::wait_value; })) {
      lines.emplace_back(calls_.require_waits);
    }
    for (std::size_t agent = 0; agent < actors().size(); ++agent) {
      const Actor& actor = actors()[agent];
      if (actor.on != AgentKind::queue || actor.kind == QueueKind::default_stream) continue;
      lines.push_back(filled(actor.kind == QueueKind::blocking ? calls_.create_blocking_stream : calls_.create_stream,
                             {{"stream", stream(agent)}}));
    }
    const auto create_event = [&](const std::string& name, const char* flags) {
      lines.push_back(filled(calls_.create_event, {{"event", name}, {"flags", flags}}));
    };
    for (std::size_t nth = 0; nth < plan().events.size(); ++nth) create_event(event(nth), "");
    if (!plan().graphs.empty() && !plan().events.empty()) create_event(fork_event(), "");
    for (const Scope scope : {Scope::device, Scope::system}) {
      const auto is_barrier = [&](const Actor&, const Action& it) { return it.op == Op::barrier && it.scope == scope; };
      if (cuda_ || !has(is_barrier)) continue;
      create_event(barrier_event(scope), scope == Scope::system ? " | hipEventReleaseToSystem"
                                                                : " | 0x20000000 /* hipEventDisableSystemFence */");
    }
    if (!cuda_) probe_capture(lines);
    // This is what loads a kernel. Loading it lazily could deadlock behind a waiter.
    for (std::size_t nth = 0; nth < kernels().size(); ++nth) {
      lines.push_back(
          checked(fmt::format("ModuleGetFunction(&kernels[{}], module, \"{}\")", nth, kernels()[nth].name)));
    }
    return fmt::format("{}", fmt::join(lines, "\n"));
  }

  [[nodiscard]] std::string attach_thread() const override { return calls_.attach_thread; }

  [[nodiscard]] std::string allocate(const std::string& memory, MemoryKind kind) const override {
    if (!calls_.allocate.contains(kind))
      throw Unsupported(fmt::format("AMD's platform has no `{}` memory", name_of(kind)));
    const std::string size = memory + ".stride * depth";
    return filled(calls_.allocate.at(kind),
                  {{"m", memory},
                   {"size", size},
                   {"heap", fmt::format("(char*)std::aligned_alloc(4096, ({} + 4095) / 4096 * 4096)", size)}});
  }

  [[nodiscard]] std::string launch(const Action& action, std::size_t queue, const std::string& /*kernel*/,
                                   const std::string& arguments) const override {
    if (plan().has_threads) return fmt::format("launch(harness, kernels[0], {});", arguments);
    if (adds_nodes(queue)) {
      return fmt::format("{}kernel_node({}, kernels[{}], {});", action.overlap ? "overlapping_" : "", queue,
                         action.kernel, arguments);
    }
    return fmt::format("{}({}, kernels[{}], {});", action.overlap ? "overlap" : "launch", stream(queue), action.kernel,
                       arguments);
  }

  [[nodiscard]] std::string enqueue(const Action& action, std::size_t queue,
                                    const std::string& callback) const override {
    if (action.external) cannot_say(action, "an event that crosses a graph's edge");
    if (is_nothing(action)) return {};
    if (action.op == Op::record || action.op == Op::wait) return order(action, queue);
    Blanks blanks = blanks_of(action, queue);
    blanks["function"] = fmt::format("+[](void* slot) {{ {}((u32)(u64)slot); }}, (void*)(u64)slot", callback);
    if (!cuda_ && action.op == Op::barrier && actors()[queue].submit == Submit::capture) {
      // A plain record would leave no node.
      return filled("CHECK(newer(\"hipEventRecordWithFlags\")($event, $stream, 1u /* hipEventRecordExternal */));",
                    blanks);
    }
    if (action.op == Op::batch) return batch(action.actions, queue);
    if (const auto step = calls_.steps.find(action.op); step != calls_.steps.end()) {
      if (const char* text = adds_nodes(queue) ? step->second.node : step->second.eager) return filled(text, blanks);
    }
    Action once = action;
    once.repeat = 1;  // it is the call that repeats
    return batch({once}, queue);
  }

  [[nodiscard]] std::string flush(std::size_t /*queue*/) const override { return {}; }

  [[nodiscard]] std::string build_graph(std::size_t graph, const std::string& steps) const override {
    const std::size_t first = plan().graphs[graph].order.front().agent;
    const Blanks blanks{{"stream", stream(first)}, {"exec", fmt::format("execs[{}]", graph)}};
    std::string text = adds_nodes(first) ? checked("GraphCreate(&graph, 0)") + "\n" + steps : capture(graph, steps);
    text += "\n" + filled(calls_.instantiate, blanks);
    if (!cuda_ || plan().one_at_a_time) return text;
    return text + filled(" CHECK(cuGraphUpload($exec, $stream)); CHECK(cuStreamSynchronize($stream));", blanks);
  }

  [[nodiscard]] std::string launch_graph(std::size_t graph, const std::string& /*steps*/) const override {
    return checked(fmt::format("GraphLaunch(execs[{}], {})", graph, stream(plan().graphs[graph].order.front().agent)));
  }

  [[nodiscard]] std::string call(const Action& action) const override {
    if (action.op == Op::copy) return filled(calls_.blocking_copy, blanks_of(action, 0));
    if (action.op != Op::sync) return {};
    if (action.event != no_index) return checked(fmt::format("EventSynchronize({})", event(action.event)));
    return sync(stream(runs_on(action.queue)));
  }

 private:
  // After the test's own events come one that forks and joins a capture's branches, and HIP's two barriers.
  static constexpr std::size_t own_events = 3;
  static std::string event(std::size_t nth) { return fmt::format("events[{}]", nth); }
  [[nodiscard]] std::string fork_event() const { return event(plan().events.size()); }
  [[nodiscard]] std::string barrier_event(Scope scope) const {
    return event(plan().events.size() + (scope == Scope::system ? 2 : 1));
  }

  static std::string stream(std::size_t queue) { return fmt::format("streams[{}]", queue); }
  [[nodiscard]] bool adds_nodes(std::size_t queue) const { return actors()[queue].submit == Submit::graph; }
  [[nodiscard]] std::size_t runs_on(std::size_t queue) const {
    const std::size_t graph = actors()[queue].graph;
    return graph == no_index ? queue : plan().graphs[graph].order.front().agent;
  }

  [[nodiscard]] std::string checked(const std::string& call) const {
    return fmt::format("CHECK({}{});", calls_.prefix, call);
  }
  [[nodiscard]] std::string sync(const std::string& of) const {
    return checked(fmt::format("StreamSynchronize({})", of));
  }

  [[nodiscard]] std::string syncs() const {
    std::string text = plan().has_threads ? sync("harness") + " " : "";
    for (std::size_t agent = 0; agent < actors().size(); ++agent) {
      if (actors()[agent].on == AgentKind::queue && runs_on(agent) == agent) text += sync(stream(agent)) + " ";
    }
    // A blocking copy can return while its transfer still runs on the null stream.
    const auto copies = [](const Actor& actor, const Action& it) {
      return actor.on == AgentKind::host && it.op == Op::copy;
    };
    return has(copies) ? text + sync("nullptr") + " " : text;
  }

  [[nodiscard]] Blanks blanks_of(const Action& action, std::size_t queue) const {
    const char* flags = action.cuda_no_memory_barrier ? "CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER" : "0";
    return {{"queue", std::to_string(queue)},
            {"stream", stream(queue)},
            {"event", action.op == Op::barrier ? barrier_event(action.scope) : ""},
            {"scope", action.scope == Scope::system ? "SYS" : "GPU"},
            {"to", action.location == no_index ? "" : address_of(action, action.location)},
            {"from", action.source == no_index ? "" : address_of(action, action.source)},
            {"bytes", std::to_string(action.bytes)},
            {"words", std::to_string(action.bytes / 4)},
            {"bits", std::to_string(action.bytes * 8)},
            {"value", constant(action)},
            {"flags",
             action.op == Op::wait_value ? calls_.comparisons.at(static_cast<std::size_t>(action.compare)) : flags}};
  }

  [[nodiscard]] std::string link(const std::string& by, std::size_t from, std::size_t to) const {
    return checked(fmt::format("EventRecord({}, {})", by, stream(from))) + " " +
           checked(fmt::format("StreamWaitEvent({}, {}, 0)", stream(to), by)) + "\n";
  }

  // Among nodes, a record and its wait are edges.
  [[nodiscard]] std::string order(const Action& action, std::size_t queue) const {
    if (!adds_nodes(queue)) {
      return checked(action.op == Op::record
                         ? fmt::format("EventRecord({}, {})", event(action.event), stream(queue))
                         : fmt::format("StreamWaitEvent({}, {}, 0)", stream(queue), event(action.event)));
    }
    if (action.op == Op::record) return fmt::format("recorded[{}] = tails[{}];", action.event, queue);
    return fmt::format(
        "for (Node node : recorded[{0}])\n  if (!std::count(tails[{1}].begin(), tails[{1}].end(), node)) "
        "tails[{1}].push_back(node);",
        action.event, queue);
  }

  // HIP does not say that a graph copies a batch's operations, so those are never freed.
  [[nodiscard]] std::string batch(const std::vector<Action>& members, std::size_t queue) const {
    const bool lasts = !cuda_ && actors()[queue].graph != no_index;
    std::string text = fmt::format(fmt::runtime(lasts ? "{{\n  auto& batch = *new std::vector<{0}>;\n  {0} op{{}};\n"
                                                      : "{{\n  std::vector<{0}> batch;\n  {0} op{{}};\n"),
                                   calls_.batch_type);
    for (const Action& member : members) {
      if (is_nothing(member)) continue;
      const char* operation = member.op == Op::write_value ? calls_.batch_write : calls_.batch_wait;
      text += fmt::format("  {}\n  batch.insert(batch.end(), {}, op);\n",
                          filled(member.op == Op::barrier ? calls_.batch_barrier : operation, blanks_of(member, queue)),
                          member.repeat);
    }
    const StreamCalls::Step& step = calls_.steps.at(Op::batch);
    return fmt::format("{}  {}\n}}", text, filled(adds_nodes(queue) ? step.node : step.eager, blanks_of({}, queue)));
  }

  void probe_capture(std::vector<std::string>& lines) const {
    const auto captures = [&](bool batches) {
      return std::ranges::any_of(actors(), [&](const Actor& actor) {
        return actor.submit == Submit::capture && std::ranges::any_of(actor.actions, [&](const Action& action) {
                 return batches ? action.op == Op::batch : action.op == Op::write_value || action.op == Op::wait_value;
               });
      });
    };
    if (captures(false))
      lines.emplace_back("require_captured([](void* cell) { return hipStreamWriteValue32(harness, cell, 0, 0); });");
    if (captures(true)) {
      lines.emplace_back(
          "require_captured([](void* cell) { static Operation op{WRITE32, (u64)cell}; return "
          "newer(\"hipStreamBatchMemOp\")(harness, 1u, &op, 0u); });");
    }
  }

  // The other streams fork from the first and join it again. A runtime may run a step at once, or drop it, rather than
  // capture it, so the nodes are counted.
  [[nodiscard]] std::string capture(std::size_t graph, const std::string& steps) const {
    const std::size_t first = plan().graphs[graph].order.front().agent;
    std::string forks;
    std::string joins;
    std::uint64_t nodes = 0;
    for (std::size_t agent = 0; agent < actors().size(); ++agent) {
      if (actors()[agent].graph != graph) continue;
      for (const Action& action : actors()[agent].actions)
        nodes += action.event != no_index || is_nothing(action) ? 0 : action.repeat;
      if (agent == first) continue;
      forks += link(fork_event(), first, agent);
      joins += link(fork_event(), agent, first);
    }
    return fmt::format(
        "{}\n{}{}\n{}{}\nsize_t nodes_{};\n{}\nif (nodes_{} < {}ull * depth) fail(\"the capture left steps out; "
        "nodes\", (int)nodes_{});",
        filled(calls_.begin_capture, {{"stream", stream(first)}}), forks, steps, joins,
        checked(fmt::format("StreamEndCapture({}, &graph)", stream(first))), graph,
        checked(fmt::format("GraphGetNodes(graph, nullptr, &nodes_{})", graph)), graph, nodes, graph);
  }

  bool cuda_;
  const StreamCalls& calls_;
};

}  // namespace

std::unique_ptr<ApiWriter> make_stream_writer(const Plan& plan) { return std::make_unique<StreamWriter>(plan); }

}  // namespace fenceline::reproducers
