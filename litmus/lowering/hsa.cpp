// Raw AQL packets: kernel dispatches and barrier-ANDs, each with the header that the test asks for.
#include <fmt/format.h>

#include "litmus/lowering/counted.hpp"
#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

std::string_view fence_name(Scope scope) { return scope == Scope::device ? "agent" : name_of(scope); }

void set_header(Action& action) {
  if (action.op == Op::barrier) action.header = {.acquire = Scope::none, .release = action.scope};
  action.header.acquire = action.hsa_acquire.value_or(action.header.acquire);
  action.header.release = action.hsa_release.value_or(action.header.release);
  action.header.barrier = action.hsa_barrier.value_or(action.header.barrier);
  // A batch is only a run of packets, so what it says holds for each member that does not say otherwise.
  if (action.op != Op::batch) return;
  for (Action& member : action.actions) {
    if (!member.hsa_acquire) member.hsa_acquire = action.hsa_acquire;
    if (!member.hsa_release) member.hsa_release = action.hsa_release;
    if (!member.hsa_barrier) member.hsa_barrier = action.hsa_barrier;
  }
}

std::string packet(const Plan& plan, const Spot& spot) {
  switch (spot.action.op) {
    case Op::barrier:
      return "barrier-AND";
    case Op::write_value:
    case Op::record:
      return call_text("barrier-AND with a completion signal", plan, spot);
    case Op::wait_value:
    case Op::wait:
      return call_text("barrier-AND with a dependency signal", plan, spot);
    case Op::callback:
      return "hsa_amd_signal_async_handler between two barrier-ANDs";
    default:
      return "kernel dispatch";
  }
}

void lower_queued(const Plan& plan, const Spot& spot) {
  Action& action = spot.action;
  if (action.engine == Engine::dma) {
    if (action.hsa_acquire || action.hsa_release || action.hsa_barrier) {
      refuse(action, "a DMA copy is not a packet, so it has no header; put barrier steps around it");
    }
    action.native = call_text("hsa_amd_memory_async_copy", plan, spot);
    return;
  }
  set_header(action);
  if (action.op == Op::copy || action.op == Op::fill) carry_out_by_kernel(action);
  const PacketHeader& header = action.header;
  action.native = action.op == Op::batch
                      ? "a run of packets behind one doorbell"
                      : fmt::format("{} [acquire {}, release {}, {}]", packet(plan, spot), fence_name(header.acquire),
                                    fence_name(header.release), header.barrier ? "barrier bit" : "no barrier bit");
}

std::string called(const Plan& plan, const Spot& spot) {
  const Action& action = spot.action;
  if (action.op == Op::sync && action.queue != no_index) {
    refuse(action,
           "HSA cannot wait for a queue, since an empty one may not have finished; record an event and sync it");
  }
  if (action.op == Op::sync) return call_text("hsa_signal_wait_scacquire", plan, spot);
  if (action.op == Op::copy) return call_text("hsa_memory_copy", plan, spot);
  if (action.location == no_index || !plan.memory[action.location].is_counted()) return {};
  const bool relaxed = action.order <= Order::relaxed;
  if (action.op == Op::store) {
    return call_text(relaxed ? "hsa_signal_store_relaxed" : "hsa_signal_store_screlease", plan, spot);
  }
  return call_text(relaxed ? "hsa_signal_load_relaxed" : "hsa_signal_load_scacquire", plan, spot);
}

}  // namespace

void lower_for_hsa(Plan& plan) {
  refuse_memory(plan, {MemoryKind::host_write_combined, MemoryKind::pageable, MemoryKind::managed}, "an HSA agent");
  refuse_null_stream(plan, "HSA");
  for (Phase& phase : plan.phases) {
    for (Actor& actor : phase.actors) actor.kind = QueueKind::independent;  // a copy picks its engine, not a queue
  }
  count_signals(plan, "an HSA signal");
  for_each_spot(plan, [&](const Spot& spot) {
    refuse_dependent_launch(spot.action);
    if (spot.is_queued()) lower_queued(plan, spot);
    if (spot.owner == Owner::host) spot.action.native = called(plan, spot);
  });
}

}  // namespace fenceline
