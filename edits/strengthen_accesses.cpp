// Stronger orders and wider scopes, and new fences, flushes and invalidates.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edits/scalars.hpp"
#include "edits/strengthen.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {
namespace {

bool reads_cell(Op op) { return op == Op::load || op == Op::await || op == Op::rmw; }
bool writes_cell(Op op) { return op == Op::store || op == Op::rmw; }
bool is_cell_access(Op op) { return reads_cell(op) || writes_cell(op); }

Means means_of(Order order) { return order == Order::seq_cst ? Means::seq_cst : Means::ordering; }

class AccessStrengthener {
 public:
  explicit AccessStrengthener(Strengthenings& to)
      : to_(to), case_(to.source), api_(*to.plan.api), scopes_(useful_scopes()) {}

  void add_all() {
    for (const Placed& placed : to_.steps) {
      if (placed.is_queued || placed.step.is_indirect) continue;
      const Op op = placed.step.op;
      const bool has_order = (is_cell_access(op) && !placed.step.continues_vector) || op == Op::fence ||
                             op == Op::control_barrier || uses_mbarrier(op);
      if (has_order && placed.step.is_volatile) {
        to_.add_change(
            placed, modifying(placed, fmt::format(R"(make {} a relaxed atomic, without its "volatile")", placed.path),
                              0, [](Step& step) { step.is_volatile = false; }));
      }
      if (has_order) raise_order(placed);
      if (api_.kernels.has_scalar_128 && !placed.step.is_scalar) make_scalars(placed);
      if (has_order || op == Op::join) widen_scope(placed);
      if (is_cell_access(op)) add_fences(placed);
      if (is_cell_access(op) && api_.kernels.has_proxies) add_proxy_fences(placed);
      if (to_.model.has(ModelTrait::explicit_availability)) restore_availability(placed);
      if (api_.queues.has_cache_control && placed.parent == nullptr && !on_device(placed)) add_cache_control(placed);
      if (api_.own_options(placed.step.options).non_coherent_load) {
        to_.add_change(placed, modifying(placed, fmt::format(R"(remove "non_coherent_load" from {})", placed.path), 0,
                                         [](Step& step) { step.options.non_coherent_load = false; }));
      }
    }
  }

 private:
  // The scopes worth trying: each includes some agent that the next narrower one does not.
  [[nodiscard]] std::vector<Scope> useful_scopes() const {
    const std::vector<PlannedAgent>& agents = to_.plan.phases.front().agents;
    std::set<Scope> between_threads;
    for (const PlannedAgent& one : agents) {
      for (const PlannedAgent& other : agents) {
        if (&one != &other && one.on == AgentKind::thread && other.on == AgentKind::thread)
          between_threads.insert(common_scope(one.placement, other.placement));
      }
    }
    if (std::ranges::any_of(to_.plan.kernels, [](const Kernel& kernel) { return kernel.cluster_size > 1; }))
      between_threads.insert(Scope::cluster);
    std::vector<Scope> scopes(between_threads.begin(), between_threads.lower_bound(Scope::device));
    scopes.push_back(Scope::device);
    if (between_threads.contains(Scope::system) || to_.plan.has_peers ||
        std::ranges::any_of(to_.steps, [&](const Placed& placed) { return !placed.is_queued && !on_device(placed); }))
      scopes.push_back(Scope::system);
    return scopes;
  }

  [[nodiscard]] bool on_device(const Placed& placed) const {
    if (api_.kernels.run_on_host) return false;
    return is_in_a_thread_or_a_kernel(case_, placed);
  }

  static bool can_name(const Placed& placed, Scope scope) {
    return scope != Scope::cluster || placed.parent == nullptr || placed.parent->cluster_size > 1;
  }

  // Only an outcome over values can need seq_cst, and some kernel languages have none.
  [[nodiscard]] bool may_take(const Placed& placed, Order order) const {
    return order != Order::seq_cst || (case_.exists.kind == Condition::Kind::expression &&
                                       (api_.kernels.seq_cst != SeqCst::refused || !on_device(placed)));
  }

  // Where a seq_cst access is lowered to a fence and an access, one such access may do the work of two, which it
  // would not in C++. Unless the test is written with them, the fix takes the fence itself.
  [[nodiscard]] bool would_pass_for_a_fence(const Placed& placed) const {
    const auto is_seq_cst_access = [](const Placed& each) {
      return is_cell_access(each.step.op) && each.step.order == Order::seq_cst;
    };
    return api_.kernels.seq_cst == SeqCst::fence_then_access && on_device(placed) && is_cell_access(placed.step.op) &&
           std::ranges::none_of(to_.steps, is_seq_cst_access);
  }

  void raise_order(const Placed& placed) {
    const Order now = placed.step.order;
    for (const Order order : row_of(placed.step.op).orders.list()) {
      if (order == now || combined(now, order) != order || !may_take(placed, order)) continue;
      if (placed.step.op == Op::control_barrier && placed.parent != nullptr && order != Order::acq_rel) continue;
      if (placed.step.options.is_reduction && order != Order::release) continue;
      if (order == Order::seq_cst && would_pass_for_a_fence(placed)) continue;
      Edit edit = setting(placed, "order", name_of(order), 0, [=](Step& step) {
        // A plain access's Vulkan flags would mean something else on an atomic.
        if (step.order == Order::plain) {
          step.options.available = step.options.visible = std::nullopt;
          step.options.is_private = false;
        }
        step.order = combined(step.order, order);
      });
      if (now == Order::plain && placed.step.options.sets_availability()) edit.text += R"(, without its "vulkan")";
      if (placed.step.is_volatile) edit.text += R"(, without its "volatile")";
      if (placed.step.is_non_temporal || placed.step.options.cache != CacheOperator::none)
        edit.text += ", without its cache hint";
      to_.add_change(placed, std::move(edit), means_of(order));
    }
  }

  // It is not monotone, since a narrower access to one of the cells is then of another size.
  void make_scalars(const Placed& placed) {
    if (std::optional<Edit> edit = toggling_scalar(case_, placed))
      to_.add_change(placed, std::move(*edit), Means::ordering, false);
  }

  void widen_scope(const Placed& placed) {
    const Step& step = placed.step;
    const bool is_join = step.op == Op::join;
    if (step.op == Op::control_barrier && placed.parent != nullptr) return;  // a kernel's has no scope of its own
    // A CPU has one scope, but a fence of none is no fence.
    const bool has_scopes = on_device(placed) || is_join;
    if (!has_scopes && step.scope != Scope::none) return;
    for (const Scope scope : has_scopes ? scopes_ : std::vector{Scope::system}) {
      if (scope <= step.scope || (uses_mbarrier(step.op) && !row_of(step.op).scopes.has(scope))) continue;
      if (!can_name(placed, scope) || (is_join && scope == Scope::cluster)) continue;
      const bool may_spoil = may_be_spoilt_by(scope, step, case_, to_.model.has(ModelTrait::link_atomics));
      to_.add_change(placed,
                     setting(placed, scope_key(step.op), name_of(scope), 0,
                             [=](Step& each) { each.scope = std::max(each.scope, scope); }),
                     Means::ordering, !may_spoil);
    }
  }

  // A fence does most just before a write or just after a read. Only seq_cst also orders a write before a read.
  void add_fences(const Placed& placed) {
    const std::vector<Step>& list =
        placed.parent == nullptr ? case_.agents[placed.at.agent].steps : placed.parent->steps;
    const Step* const end = list.data() + list.size();
    const Step* const next = &placed.step + 1;
    const bool write_follows = std::any_of(next, end, [](const Step& later) { return writes_cell(later.op); });
    const bool access_follows = std::any_of(next, end, [](const Step& later) { return later.location != no_index; });
    if (writes_cell(placed.step.op) && &placed.step != list.data() && !placed.step.continues_vector)
      add_fence(placed, Order::release, false);
    if (next != end && next->continues_vector) return;
    if (reads_cell(placed.step.op) && next != end) add_fence(placed, Order::acquire, true);
    if (reads_cell(placed.step.op) && write_follows) add_fence(placed, Order::acq_rel, true);
    if (access_follows && may_take(placed, Order::seq_cst)) add_fence(placed, Order::seq_cst, true);
  }

  void add_fence(const Placed& placed, Order order, bool after) {
    for (const Scope scope : on_device(placed) ? scopes_ : std::vector{Scope::system}) {
      if (!can_name(placed, scope)) continue;
      const Step fence{
          {.op = Op::fence, .block = placed.step.block, .order = order, .scope = scope, .is_judged_as_written = true}};
      to_.add_step(fmt::format("{} {}, add {}", after ? "after" : "before", placed.path, fence_text(fence)),
                   after ? position_after(placed.at) : placed.at, fence, means_of(order));
    }
  }

  // Data leaves a proxy by a fence after the access, and enters one by a fence before it. An alias fence goes between.
  void add_proxy_fences(const Placed& placed) {
    const Step& step = placed.step;
    const auto add = [&](Proxy proxy, bool after) {
      const Step fence{{.op = Op::proxy_fence, .proxy = proxy}};
      to_.add_step(
          fmt::format("{} {}, add a proxy_fence for \"{}\"", after ? "after" : "before", placed.path, name_of(proxy)),
          after ? position_after(placed.at) : placed.at, fence);
      to_.list.back().edit.changes.front().goes_first = after && proxy != Proxy::alias;
    };
    const bool has_other_address = std::ranges::any_of(to_.steps, [&](const Placed& other) {
      return other.step.location == step.location && other.step.alias != step.alias;
    });
    if (has_other_address) add(Proxy::alias, false);
    if (step.proxy == Proxy::generic) return;
    add(step.proxy, true);
    add(step.proxy, false);
  }

  void restore_availability(const Placed& placed) {
    const Step& step = placed.step;
    const auto set = [&](std::string_view key, std::function<void(Step&)> modify) {
      to_.add_change(placed, modifying(placed, fmt::format(R"(set "vulkan": {{"{}": true}} on {})", key, placed.path),
                                       0, std::move(modify)));
    };
    if (step.options.semantics) {
      to_.add_change(placed, modifying(placed, fmt::format(R"(remove "semantics" from {})", placed.path), 0,
                                       [](Step& each) { each.options.semantics.reset(); }));
    }
    if (step.options.is_private) set("non_private", [](Step& each) { each.options.is_private = false; });
    if (step.options.available == false) set("available", [](Step& each) { each.options.available.reset(); });
    if (step.options.visible == false) set("visible", [](Step& each) { each.options.visible.reset(); });
    if (!is_cell_access(step.op) || step.order != Order::plain || step.options.sets_availability() ||
        !on_device(placed))
      return;
    const auto flag = step.op == Op::store ? &ApiOptions::available : &ApiOptions::visible;
    set(step.op == Op::store ? "available" : "visible", [=](Step& each) {
      if (each.order == Order::plain) each.options.*flag = true;
    });
  }

  void add_cache_control(const Placed& placed) {
    const Step& step = placed.step;
    if (step.location == no_index || case_.memory[step.location].kind != MemoryKind::host_noncoherent) return;
    if (step.op == Op::flush || step.op == Op::invalidate) return;
    Step control{{.op = Op::flush}};
    control.take_words_of(step);
    if (writes(step.op))
      to_.add_step(fmt::format("after {}, flush the same bytes", placed.path), position_after(placed.at), control);
    // An invalidate drops what a host has not flushed.
    const bool a_host_writes = std::ranges::any_of(to_.steps, [&](const Placed& other) {
      return writes(other.step.op) && other.step.location == step.location && !other.is_queued && !on_device(other);
    });
    control.op = Op::invalidate;
    to_.add_step(fmt::format("before {}, invalidate the same bytes", placed.path), placed.at, control, Means::ordering,
                 !a_host_writes);
  }

  Strengthenings& to_;
  const Case& case_;
  const ApiDescriptor& api_;
  std::vector<Scope> scopes_;
};

}  // namespace

void strengthen_accesses(Strengthenings& to) { AccessStrengthener(to).add_all(); }

}  // namespace fenceline
