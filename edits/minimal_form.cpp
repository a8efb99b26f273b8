#include "edits/minimal_form.hpp"

#include <functional>
#include <ranges>

#include "edits/removal.hpp"
#include "edits/spins.hpp"
#include "edits/thread_groups.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/step_order.hpp"
#include "oracle/judgement.hpp"

namespace fenceline {
namespace {

bool only_synchronises(Op op) {
  constexpr EnumSet ops{Op::barrier,     Op::wait_value, Op::wait,          Op::await,
                        Op::fence,       Op::join,       Op::trigger,       Op::sync,
                        Op::submit,      Op::flush,      Op::invalidate,    Op::await_previous,
                        Op::proxy_fence, Op::wait_group, Op::mbarrier_wait, Op::block_barrier};
  return ops.has(op);
}

// The strongest orders below the step's own that its op takes. Plain is not among them: that is a race, not less order.
std::vector<Order> next_weaker_orders(const Step& step) {
  const EnumSet<Order> orders = row_of(step.op).orders;
  if (step.order == Order::seq_cst && orders.has(Order::acq_rel)) return {Order::acq_rel};
  std::vector<Order> weaker;
  for (const Order order : {Order::acquire, Order::release}) {
    if (step.order >= Order::acq_rel && orders.has(order)) weaker.push_back(order);
  }
  const bool is_one_way = step.order == Order::acquire || step.order == Order::release;
  if (is_one_way && orders.has(Order::relaxed)) weaker.push_back(Order::relaxed);
  return weaker;
}

std::optional<Scope> next_narrower_scope(const Case& source, const Placed& placed) {
  const Step& step = placed.step;
  // A CPU has one scope. A flag of less scope might never reach the one who polls it.
  const bool on_cpu = source.agents[placed.at.agent].on == AgentKind::host ||
                      (placed.parent != nullptr && placed.parent->op == Op::callback);
  const bool is_threads = source.agents[placed.at.agent].on == AgentKind::thread;
  const bool is_fence =
      step.op == Op::fence || step.op == Op::barrier || step.op == Op::join || step.op == Op::control_barrier;
  const bool scope_orders = is_fence || (is_threads && step.order > Order::relaxed);
  if (on_cpu || !scope_orders || step.options.masks) return std::nullopt;
  std::optional<Scope> narrower;
  for (const Scope scope : row_of(step.op).scopes.list()) {
    if (scope < step.scope) narrower = scope;
  }
  const bool is_in_a_cluster =
      source.agents[placed.at.agent].place.cluster || (placed.parent != nullptr && placed.parent->cluster_size > 1);
  if (step.scope == Scope::device && is_in_a_cluster) narrower = Scope::cluster;
  if (step.op == Op::control_barrier && narrower < step.among) return std::nullopt;
  if (is_threads && step.location != no_index && is_spun_on(source, step.location) &&
      narrower < scope_of_users(source, step.location))
    return std::nullopt;
  return narrower;
}

// Without such a submit its steps would be sent along with another host's, which gives them more order and not less.
bool shares_its_queue(const Case& source, const Placed& placed) {
  const auto submits_to_it = [&](const Agent& host) {
    return std::ranges::any_of(
        host.steps, [&](const Step& step) { return step.op == Op::submit && step.queue == placed.step.queue; });
  };
  return placed.step.op == Op::submit && std::ranges::count_if(source.agents, submits_to_it) > 1;
}

// One way to weaken a case. They are listed apart from being made, as most cases that are listed are never looked at.
struct Weakening {
  Position at;
  std::function<void(Step&)> modify;  // with none, the step is removed
};

std::vector<Weakening> weakenings_of(const Case& source, const ApiDescriptor& api) {
  std::vector<Weakening> all;
  for (const Placed& placed : placed_steps(source)) {
    if (placed.step.continues_vector) continue;
    const bool is_barrier = placed.step.op == Op::control_barrier;
    // In a kernel, a block barrier would take the place of a partial one, which is more order and not less.
    if (placed.parent != nullptr && placed.step.is_partial_barrier()) continue;
    if (is_barrier && arrivals_with(source, placed.at).front() == placed.at) all.push_back({placed.at});
    if (is_barrier && alike_arrivals_with(source, placed.at).front() != placed.at) continue;
    if (only_synchronises(placed.step.op) && !shares_its_queue(source, placed)) all.push_back({placed.at});
    for (const Order order : next_weaker_orders(placed.step)) {
      // Such a barrier loses its fences by a narrower scope, and is then the same instruction whatever its order.
      const bool orders_anyway = is_barrier && orders_memory_anyway(placed.step, api);
      if (!orders_anyway || (placed.step.scope > placed.step.among && order != Order::relaxed))
        all.push_back({placed.at, [=](Step& step) { step.order = order; }});
    }
    if (const std::optional<Scope> scope = next_narrower_scope(source, placed))
      all.push_back({placed.at, [narrower = *scope](Step& step) { step.scope = narrower; }});
    if (placed.step.op == Op::wait_group && placed.step.async == AsyncCopy::bulk && !placed.step.waits_for_read)
      all.push_back({placed.at, [](Step& step) { step.waits_for_read = true; }});
    for (const AddressSpace space : all_of<AddressSpace>()) {
      if (placed.step.op == Op::proxy_fence && placed.step.proxy == Proxy::async && !placed.step.space)
        all.push_back({placed.at, [=](Step& step) { step.space = space; }});
    }
  }
  return all;
}

Case weakened(Case source, const Weakening& weakening) {
  const bool removes = !weakening.modify;
  std::vector<Position> positions{weakening.at};
  if (step_at(source, weakening.at).op == Op::control_barrier)
    positions = removes ? arrivals_with(source, weakening.at) : alike_arrivals_with(source, weakening.at);
  for (const Position& at : std::views::reverse(positions)) {
    if (removes) {
      erase_step(source, at);
      continue;
    }
    // The elements of a vector are one instruction.
    std::vector<Step>& steps = list_at(source, at);
    const std::size_t first = index_in_list(at);
    for (Step& element : std::span(steps).subspan(first, vector_length(steps, first))) weakening.modify(element);
  }
  if (removes) erase_unused(source);
  return source;
}

}  // namespace

std::vector<Case> weaker_forms(const Case& source, const ApiDescriptor& api) {
  std::vector<Case> forms;
  for (const Weakening& weakening : weakenings_of(source, api)) forms.push_back(weakened(source, weakening));
  return forms;
}

bool is_safe_and_forbidden(const Case& source, const ApiDescriptor& api, const Rulebook& rules) {
  const std::optional<Plan> plan = plan_if_valid(source, api);
  return plan && !may_wait_for_ever(*plan) && derive_contract(*plan, rules) == Contract::forbidden;
}

std::optional<Case> minimal_form(Case source, const ApiDescriptor& api, const Rulebook& rules,
                                 std::mt19937_64& random) {
  if (!is_safe_and_forbidden(source, api, rules)) return std::nullopt;
  // It goes round the list from a random place, and stops after a whole turn in which nothing could be weakened.
  std::vector<Weakening> weakenings = weakenings_of(source, api);
  std::size_t next = random() % 1024;
  for (std::size_t needed = 0; needed < weakenings.size();) {
    next %= weakenings.size();
    Case weaker = weakened(source, weakenings[next]);
    if (is_safe_and_forbidden(weaker, api, rules)) {
      source = std::move(weaker);
      weakenings = weakenings_of(source, api);
      needed = 0;
    } else {
      ++next;
      ++needed;
    }
  }
  return source;
}

}  // namespace fenceline
