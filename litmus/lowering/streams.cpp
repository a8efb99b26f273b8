// CUDA and HIP, whose calls are mostly twins.
#include <fmt/format.h>

#include <algorithm>

#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

bool is_memory_operation(Op op) { return op == Op::write_value || op == Op::wait_value; }
bool is_nothing(const Action& action) { return action.op == Op::barrier && action.scope == Scope::none; }

// What cuGraphExecUpdate and the node setters cannot change.
bool same_shape(const Action& a, const Action& b) {
  if (a.op != b.op || a.repeat != b.repeat || a.overlap != b.overlap) return false;
  if (a.op == Op::batch) return std::ranges::equal(a.actions, b.actions, same_shape);
  if (a.op == Op::barrier) return a.scope == b.scope;
  return !is_memory_operation(a.op) || (a.bytes == b.bytes && a.cuda_no_memory_barrier == b.cuda_no_memory_barrier);
}

class StreamPass {
 public:
  explicit StreamPass(Plan& plan) : plan_(plan), cuda_(plan.api == Api::cuda), prefix_(cuda_ ? "cu" : "hip") {}

  void run() {
    if (cuda_) {
      refuse_memory(plan_, memory_lacking_on(Api::cuda), "CUDA");
      demote_signals(plan_);
    }
    for (Phase& phase : plan_.phases) {
      for (Actor& actor : phase.actors) lower_queue(actor);
    }
    for_each_spot(plan_, [&](const Spot& spot) {
      check(spot);
      if (spot.is_queued() && spot.action.engine == Engine::kernel) carry_out_by_kernel(spot.action);
      if (spot.is_queued()) spot.action.native = queued(spot);
      if (spot.owner == Owner::host) spot.action.native = called(spot);
    });
    if (plan_.reuse.graphs) check_updates();
  }

 private:
  void lower_queue(Actor& actor) const {
    if (actor.kind == QueueKind::copy) actor.kind = QueueKind::independent;  // a stream picks its engine for each call
    if (actor.kind == QueueKind::default_stream && actor.submit == Submit::capture) {
      throw Unsupported(actor.name + ": the null stream cannot be captured; use \"graph\"");
    }
    const Action* previous = nullptr;
    for (const Action& action : actor.actions) {
      const bool after_kernel = previous == nullptr || previous->op == Op::kernel || previous->engine == Engine::kernel;
      if (cuda_ && action.overlap && actor.graph != no_index && !after_kernel) {
        refuse(action, "in a graph, a kernel can overlap only with a kernel just before it");
      }
      if (!is_nothing(action)) previous = &action;
    }
  }

  void check(const Spot& spot) const {
    const Action& action = spot.action;
    refuse_dma(action);
    if (!cuda_) refuse_dependent_launch(action);
    if (touches(plan_, action, MemoryKind::pageable)) {
      if (spot.is_on_device()) refuse(action, "a kernel cannot reach pageable memory");
      if (action.op == Op::fill) refuse(action, "a fill cannot reach pageable memory");
    }
    if (is_memory_operation(action.op) &&
        (touches(plan_, action, MemoryKind::pageable) || touches(plan_, action, MemoryKind::managed))) {
      refuse(action, "stream memory operations take neither managed nor pageable memory");
    }
    if (action.cuda_non_coherent_load && !spot.is_on_device()) refuse(action, "only a kernel has non-coherent loads");
    if (action.op == Op::fill) require_word_fill(plan_, action);
    if (!cuda_ && spot.owner == Owner::batch && action.op == Op::barrier)
      refuse(action, "a HIP batch takes no barrier");
    if (action.op == Op::batch && std::ranges::all_of(action.actions, is_nothing)) {
      refuse(action, "a barrier of scope none is nothing, which leaves the batch empty");
    }
    if (cuda_ && action.op == Op::wait_value && action.compare == Compare::geq) check_not_cyclic(action);
  }

  // CUDA's GEQ looks at the sign of the difference, which agrees with ours while no value has its top bit set.
  void check_not_cyclic(const Action& wait) const {
    const std::uint64_t top_bit = std::uint64_t{1} << (wait.bytes * 8 - 1);
    bool wraps = plan_.memory[wait.location].init >= top_bit;
    for_each_spot(plan_, [&](const Spot& other) {
      wraps = wraps || (other.action.location == wait.location && other.action.value.number >= top_bit);
    });
    if (wraps) refuse(wait, "CUDA's geq is cyclic, so it needs values with the top bit clear; use eq");
  }

  void check_updates() const {
    for (std::size_t agent = 0; agent < plan_.phases[0].actors.size(); ++agent) {
      const Actor& first = plan_.phases.front().actors[agent];
      if (first.graph == no_index) continue;
      for (std::size_t i = 0; i < first.actions.size(); ++i) {
        const Action& before = first.actions[i];
        const Action& after = plan_.phases.back().actors[agent].actions[i];
        if (before.engine != after.engine || is_nothing(before) != is_nothing(after)) {
          refuse(before, "an update cannot add a node to a graph or change a node's type");
        }
        if (cuda_ && !same_shape(before, after)) {
          refuse(before, "a CUDA graph update may change addresses, values and comparisons, but not the operations");
        }
      }
    }
  }

  [[nodiscard]] std::string memory_operation(const Spot& spot, bool as_batch_member) const {
    const Action& action = spot.action;
    if (action.op == Op::barrier) {
      return fmt::format("CU_STREAM_MEM_OP_BARRIER({})", action.scope == Scope::system ? "SYS" : "GPU");
    }
    const bool is_write = action.op == Op::write_value;
    std::string name = fmt::format("{}Stream{}Value", prefix_, is_write ? "Write" : "Wait");
    if (as_batch_member && cuda_) name = fmt::format("CU_STREAM_MEM_OP_{}_VALUE_", is_write ? "WRITE" : "WAIT");
    if (as_batch_member && !cuda_) name = fmt::format("hipStreamMemOp{}Value", is_write ? "Write" : "Wait");
    return call_text(name + std::to_string(action.bytes * 8), plan_, spot) +
           (action.cuda_no_memory_barrier ? " with CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER" : "");
  }

  [[nodiscard]] std::string event_operation(const Spot& spot) const {
    const Action& action = spot.action;
    const bool records = action.op == Op::record;
    if (spot.actor.submit == Submit::graph && !action.external) return call_text("graph edge", plan_, spot);
    const char* name = records ? "EventRecord" : "StreamWaitEvent";
    if (spot.actor.submit == Submit::graph) name = records ? "GraphAddEventRecordNode" : "GraphAddEventWaitNode";
    const bool flagged = spot.actor.submit == Submit::capture && action.external;
    return call_text(prefix_ + name, plan_, spot) + (flagged ? " as an external event" : "");
  }

  [[nodiscard]] std::string queued(const Spot& spot) const {
    const Action& action = spot.action;
    const bool as_node = spot.actor.submit == Submit::graph;
    const auto call = [&](const char* eager, const char* node) {
      return as_node ? fmt::format("{}GraphAdd{}Node", prefix_, node) : prefix_ + eager;
    };
    const std::string batch = call("StreamBatchMemOp", "BatchMemOp");
    if (is_nothing(action)) return "nothing";
    if (spot.owner == Owner::batch) return memory_operation(spot, true);
    if (action.op == Op::kernel || action.engine == Engine::kernel) {
      return call(cuda_ ? "LaunchKernel" : "ModuleLaunchKernel", "Kernel") +
             (action.overlap ? " with programmatic stream serialization" : "");
    }
    switch (action.op) {
      case Op::copy:
        return call_text(call("MemcpyAsync", "Memcpy"), plan_, spot);
      case Op::fill:
        return call_text(call("MemsetD32Async", "Memset"), plan_, spot);
      case Op::barrier:
        if (cuda_) return fmt::format("{}: {}", batch, memory_operation(spot, true));
        return fmt::format(
            "{} of an untimed event with {}",
            call(spot.actor.submit == Submit::capture ? "EventRecordWithFlags" : "EventRecord", "EventRecord"),
            action.scope == Scope::system ? "hipEventReleaseToSystem" : "hipEventDisableSystemFence");
      case Op::write_value:
      case Op::wait_value:
        return as_node ? fmt::format("{}: {}", batch, memory_operation(spot, true)) : memory_operation(spot, false);
      case Op::batch:
        return call("StreamBatchMemOp", "BatchMemOp");
      case Op::callback:
        return call("LaunchHostFunc", "Host");
      default:
        return event_operation(spot);
    }
  }

  [[nodiscard]] std::string called(const Spot& spot) const {
    const Action& action = spot.action;
    if (action.op == Op::copy) return call_text(prefix_ + "Memcpy", plan_, spot);
    if (action.op != Op::sync) return {};
    return call_text(prefix_ + (action.event == no_index ? "StreamSynchronize" : "EventSynchronize"), plan_, spot);
  }

  Plan& plan_;
  bool cuda_;
  std::string prefix_;
};

}  // namespace

void lower_for_streams(Plan& plan) { StreamPass(plan).run(); }

}  // namespace fenceline
