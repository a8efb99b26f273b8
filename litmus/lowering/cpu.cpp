// The CPU as its own device: every queue is a thread that runs its steps in order.
#include <algorithm>

#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

// A test that counts on the null stream's implicit order would fail here for want of it.
void refuse_implicit_order(Plan& plan) {
  const std::vector<Actor>& actors = plan.phases[0].actors;
  const bool has_default = std::ranges::count(actors, QueueKind::default_stream, &Actor::kind) > 0;
  const bool has_blocking = std::ranges::count(actors, QueueKind::blocking, &Actor::kind) > 0;
  constexpr std::string_view reason = "CPU threads have no null stream to order default and blocking queues";
  if (has_default && has_blocking) throw Unsupported(std::string(reason));
  for_each_spot(plan, [&](const Spot& spot) {
    if (spot.owner == Owner::host && spot.action.op == Op::copy && (has_default || has_blocking)) {
      refuse(spot.action, reason);
    }
  });
}

std::string native(const Plan& plan, const Spot& spot) {
  const Action& action = spot.action;
  switch (action.op) {
    case Op::kernel:
    case Op::callback:
    case Op::batch:
      return "its steps, on the queue's thread";
    case Op::copy:
      return call_text("plain copy", plan, spot);
    case Op::fill:
      return call_text("plain fill", plan, spot);
    case Op::barrier:
      return action.scope == Scope::none ? "nothing" : "fence, seq_cst";
    case Op::write_value:
    case Op::record:
      return call_text("atomic store", plan, spot) + ", release";
    case Op::wait_value:
    case Op::wait:
    case Op::sync:
      return call_text("atomic poll", plan, spot) + ", acquire";
    case Op::trigger:
    case Op::await_previous:
    case Op::flush:
    case Op::invalidate:
      return "nothing";
    default:
      return {};
  }
}

}  // namespace

void lower_for_cpu(Plan& plan) {
  refuse_implicit_order(plan);
  demote_signals(plan);
  for_each_spot(plan, [&](const Spot& spot) {
    if (spot.action.overlap) refuse_dependent_launch(spot.action);
    refuse_dma(spot.action);
    spot.action.native = native(plan, spot);
  });
}

}  // namespace fenceline
