#include "oracle/links.hpp"

#include <algorithm>

#include "oracle/memory_kinds.hpp"
#include "oracle/peers.hpp"
#include "oracle/storage_classes.hpp"

namespace fenceline::oracle {
namespace {

bool crosses(const Event& a, const Event& b) { return (a.side == Side::host) != (b.side == Side::host); }

// The access itself if it `qualifies`, else the nearest such fence of its thread, looking back or ahead.
template <typename Qualifies>
const Event* nearest(const Program& program, std::size_t from, bool ahead, const Qualifies& qualifies) {
  const Event& access = program.events[from];
  for (std::size_t i = from; i < program.events.size() && program.events[i].agent == access.agent; ahead ? ++i : --i) {
    const Event& other = program.events[i];
    // Some models let another access to the same cell stand in for the fence.
    const bool stands_in = program.model.has(ModelTrait::same_location_patterns) && access.side == Side::device &&
                           other.location == access.location && other.has_the_route_of(access) &&
                           !access.step->options.no_memory_barrier;
    const bool counts = i == from || other.kind == Event::Kind::fence || stands_in;
    if (other.thread == access.thread && counts && qualifies(other)) return &other;
  }
  return nullptr;
}

// A fence stands in for an access only if it covers that one's storage class.
std::vector<const Event*> all_partners(const Program& program, std::size_t from, bool ahead, Scope scope) {
  const Event& access = program.events[from];
  std::vector<const Event*> partners;
  nearest(program, from, ahead, [&](const Event& event) {
    const bool is_covered = &event == &access || access.location == no_index || covers_class_of(program, event, access);
    if ((ahead ? event.acquires() : event.releases()) && event.scope >= scope && is_covered) partners.push_back(&event);
    return !partners.empty() && !program.orders_by_class;
  });
  return partners;
}

// A signal or a semaphore orders its two ends. Data moves only by what is released before it and acquired after.
void link_signal(const Event* head, const Event* tail, std::vector<Edge>& links) {
  if (head == nullptr || tail == nullptr) return;
  const auto add = [&](Carry carry, RuleSet if_noncoherent) {
    links.push_back({head->point, tail->point, carry, tail->needs | RuleSet{Rule::signal}, if_noncoherent});
  };
  add(order_only, {});
  if (head->side == Side::host) add(raising(reach::seen, reach::in_system), {Rule::noncoherent_submit});
  if (tail->side == Side::host) add(raising(reach::in_system, reach::seen), {Rule::noncoherent_wait});
  if (head->side == Side::host && tail->side == Side::host) add(everything, {});
}

}  // namespace

const Event* releaser(const Program& program, std::size_t write, Scope scope) {
  return nearest(program, write, false, [&](const Event& event) { return event.releases() && event.scope >= scope; });
}

std::vector<const Event*> releasers(const Program& program, std::size_t write, Scope scope) {
  return all_partners(program, write, false, scope);
}

std::vector<const Event*> acquirers(const Program& program, std::size_t read, Scope scope) {
  return all_partners(program, read, true, scope);
}

const Event* acquirer(const Program& program, std::size_t read, Scope scope) {
  if (program.events[read].step->options.is_reduction) return nullptr;
  return nearest(program, read, true, [&](const Event& event) { return event.acquires() && event.scope >= scope; });
}

Scope scope_between(const Program& program, const Event& a, const Event& b) {
  if (a.side != Side::device || b.side != Side::device || are_peers(program, a, b)) return Scope::system;
  if (program.plan.has_threads)
    return common_scope(program.phase.agents[a.agent].placement, program.phase.agents[b.agent].placement);
  if (a.place.cluster == no_index || a.place.cluster != b.place.cluster) return Scope::device;
  return a.place.block == b.place.block ? Scope::block : Scope::cluster;
}

std::optional<RuleSet> in_each_others_scope(const Program& program, const Event& a, const Event& b) {
  if (a.thread == b.thread) return RuleSet{};
  if (std::min(a.scope, b.scope) < scope_between(program, a, b)) return std::nullopt;
  if (are_peers(program, a, b)) return a.needs | b.needs | RuleSet{Rule::peer_atomics};
  return a.needs | b.needs | (crosses(a, b) ? RuleSet{Rule::host_device_atomics} : RuleSet{});
}

std::optional<RuleSet> mutually_atomic(const Program& program, const Event& a, const Event& b) {
  if (program.has_several_routes && !a.has_the_route_of(b)) return std::nullopt;
  if (a.thread == b.thread || program.storage(a).is_counted()) return RuleSet{};
  if (a.order == Order::plain || b.order == Order::plain) return std::nullopt;
  if (a.step->is_scalar != b.step->is_scalar) return std::nullopt;  // they overlap only in part
  std::optional<RuleSet> needs = in_each_others_scope(program, a, b);
  if (needs && crosses(a, b) && a.caching == Caching::noncoherent) *needs |= {Rule::noncoherent_flag};
  if (needs && a.needs_peer_coherence && are_peers(program, a, b)) *needs |= {Rule::peer_coherence};
  return needs;
}

void link(const Program& program, std::size_t write, std::size_t read, RuleSet also, std::vector<Edge>& links) {
  const Event& from = program.events[write];
  const Event& to = program.events[read];
  if (to.kind == Event::Kind::result) return;
  // This edge publishes no data. It only says that a wait cannot be ended by a write that comes after the wait.
  if (to.kind == Event::Kind::wait) links.push_back({from.point, to.point});
  const Scope scope = scope_between(program, from, to);
  const Event* head = releaser(program, write, scope);
  const Event* tail = acquirer(program, read, scope);
  if (program.storage(to).is_counted()) return link_signal(head, tail, links);
  if (from.thread == to.thread) return;

  std::optional<RuleSet> atomic = mutually_atomic(program, from, to);
  // In some models it is enough that each update of the run is atomic with the next.
  const bool is_relayed = program.model.has(ModelTrait::relayed_release_sequences) && also.has(Rule::release_sequence);
  if (!atomic && is_relayed && from.order != Order::plain && to.order != Order::plain && from.has_the_route_of(to))
    atomic = also;
  const RuleSet gate = crosses(from, to) ? RuleSet{Rule::noncoherent_flag} : RuleSet{};
  // A CPU's release or acquire does not order its loads and stores of write-combined memory.
  const RuleSet drained = from.side == Side::host || to.side == Side::host ? RuleSet{Rule::write_combined} : RuleSet{};
  if (atomic && program.orders_by_class) {
    for (const Event* each_head : releasers(program, write, scope)) {
      for (const Event* each_tail : acquirers(program, read, scope)) {
        const RuleSet needs = also | *atomic | each_head->needs | each_tail->needs | RuleSet{Rule::release_acquire};
        links.push_back({each_head->point, each_tail->point, everything, needs, gate, drained});
      }
    }
  } else if (atomic && head != nullptr && tail != nullptr && head->proxy() == tail->proxy()) {
    const RuleSet needs = also | *atomic | head->needs | tail->needs | RuleSet{Rule::release_acquire};
    links.push_back({head->point, tail->point, {everything.keeps & ~reach::granted}, needs, gate, drained});
    if (head->side == Side::device) {
      links.push_back(
          {head->point, tail->point, raising(reach::granted, reach::seen), needs | RuleSet{Rule::cumulativity}, gate});
    }
  }

  // A stream wait holds later work back, whether or not it acquires.
  if (atomic && head != nullptr && to.step->op == Op::wait_value) {
    const RuleSet needs =
        also | from.needs | head->needs | needs_of_memory(program, to) | RuleSet{Rule::execution_order};
    links.push_back({head->point, to.point, {reach::ordered}, needs, {}, drained});
  }

  // Even without a release and an acquire, seeing the flag shows that the writer's command began, and so that the
  // commands before it have made their releases.
  const RuleSet needs = also | atomic.value_or(RuleSet{Rule::plain_flag}) | RuleSet{Rule::published_flag};
  if (from.launch != no_point && tail != nullptr) {
    const Reach within_reach = to.side == Side::device ? reach::in_system | reach::in_device : reach::in_system;
    links.push_back(
        {from.launch, tail->point, {reach::ordered, within_reach, reach::seen}, needs | tail->needs, gate, drained});
  }
  // And a later packet's acquire finds what was released by the time that a kernel's poll ended.
  if (program.model.has(ModelTrait::polls_precede_later_acquires) && to.finish != no_point) {
    if (from.launch != no_point) links.push_back({from.launch, to.finish, order_only, needs});
    if (head != nullptr && head->side == Side::host) {
      links.push_back({head->point, to.finish, raising(reach::seen, reach::in_system), needs, gate});
    }
  }
}

}  // namespace fenceline::oracle
