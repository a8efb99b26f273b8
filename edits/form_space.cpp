#include "edits/form_space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "edits/form_slots.hpp"
#include "edits/removal.hpp"
#include "edits/strength.hpp"
#include "litmus/ir/sites.hpp"
#include "support/stable_sort.hpp"

namespace fenceline {
namespace {

// Of two forms that are equally strong, the one that adds less to the case as written is cheaper.
constexpr int cost_per_strength = 16;

// Vulkan's flags mean nothing without the half of an order that they belong to.
void change_order(Step& step, Order order) {
  if (std::exchange(step.order, order) == order) return;
  if (!step.releases()) step.options.available.reset();
  if (!step.acquires()) step.options.visible.reset();
  if (order == Order::relaxed) step.options.semantics.reset();
}

int strength_with(Step step, Order order, Scope scope) {
  change_order(step, order);
  step.scope = scope;
  return strength_of(step);
}

int strength_granted(const FormSpace::Slot& slot, FormSpace::Grant grant) {
  using enum FormSpace::Grant;
  const auto with = [&](Order order) { return strength_with(slot.written, order, slot.scopes.front()); };
  if (grant == presence) return with(std::min(slot.written.order, Order::relaxed));
  // A control barrier's wider scope is a fence in each of its threads.
  if (grant == scope)
    return slot.written.op == Op::control_barrier ? with(Order::release) * static_cast<int>(slot.positions.size()) : 1;
  if (grant == completion)
    return strength_of({{.op = Op::wait_group}}) - strength_of({{.op = Op::wait_group, .waits_for_read = true}});
  if (grant == scalar) return 1;
  if (grant == seq_cst) return with(Order::seq_cst) - with(Order::acq_rel);
  // A fence is there by its order, so that pays for its scope too.
  return with(grant == acquire ? Order::acquire : Order::release) -
         (slot.written.op == Op::fence ? 0 : with(Order::relaxed));
}

Step new_fence(const FormSpace::Slot& slot, Order order, Scope scope) {
  return {{.op = Op::fence, .block = slot.written.block, .order = order, .scope = scope}};
}

// Erasing a step of a queue can also erase a host's submit, and so shift other steps. So they are marked first.
void mark_as_dropped(Step& step) { step.repeat = 0; }

void erase_dropped_steps(Case& source) {
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    for (std::size_t top = steps.size(); top-- > 0;) {
      for (std::size_t inner = steps[top].steps.size(); inner-- > 0;) {
        if (steps[top].steps[inner].repeat == 0) erase_step(source, {agent, top, inner});
      }
      if (top < steps.size() && steps[top].repeat == 0) erase_step(source, {agent, top});
    }
  }
}

// Steps whose changes start alike are named in one.
void add_change(std::vector<std::string>& changes, const std::string& start, std::string_view where) {
  const auto same = std::ranges::find_if(changes, [&](const std::string& text) { return text.starts_with(start); });
  if (same == changes.end()) return changes.push_back(start + std::string(where));
  *same += fmt::format(", {}", where);
}

}  // namespace

FormSpace::FormSpace(const Case& source, std::span<const JudgedApi> apis)
    : case_(source), slots_(slots_of(source, apis)) {
  const bool has_link_atomics =
      std::ranges::any_of(apis, [](const JudgedApi& each) { return each.rules.model.has(ModelTrait::link_atomics); });
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    // One scalar access is no longer atomic with the vectors beside it.
    for (const Grant grant : slot.grants)
      items_.push_back({.slot = index, .grant = grant, .is_monotone = grant != Grant::scalar});
    for (const Scope scope : slot.scopes | std::views::drop(1)) {
      const bool may_spoil = may_be_spoilt_by(scope, slot.written, source, has_link_atomics);
      items_.push_back({.slot = index, .grant = Grant::scope, .scope = scope, .is_monotone = !may_spoil});
    }
  }
  for (Item& item : items_)
    item.cost =
        std::max(strength_granted(slots_[item.slot], item.grant), 1) * cost_per_strength + (is_written(item) ? 0 : 1);
  stable_sort_by(items_, &Item::cost);
}

std::vector<int> FormSpace::costs() const {
  std::vector<int> costs(items_.size());
  std::ranges::transform(items_, costs.begin(), &Item::cost);
  return costs;
}

ItemSet FormSpace::monotone_items() const {
  ItemSet items;
  for (std::size_t index = 0; index < items_.size(); ++index) {
    if (items_[index].is_monotone) items.push_back(index);
  }
  return items;
}

bool FormSpace::is_written(const Item& item) const {
  const Step& step = slots_[item.slot].written;
  if (slots_[item.slot].is_new) return false;
  return item.grant == Grant::presence || (item.grant == Grant::completion && !step.waits_for_read) ||
         (item.grant == Grant::acquire && step.acquires()) || (item.grant == Grant::release && step.releases()) ||
         (item.grant == Grant::seq_cst && step.order == Order::seq_cst) ||
         (item.grant == Grant::scalar && step.is_scalar) || (item.grant == Grant::scope && item.scope <= step.scope);
}

ItemSet FormSpace::written_items() const {
  ItemSet items;
  for (std::size_t index = 0; index < items_.size(); ++index) {
    if (is_written(items_[index])) items.push_back(index);
  }
  return items;
}

FormSpace::Choice FormSpace::choice_of(const Slot& slot, EnumSet<Grant> grants, EnumSet<Scope> scopes) {
  const auto can_get = [&](Grant grant) { return std::ranges::count(slot.grants, grant) > 0; };
  const auto lacks = [&](Grant grant) { return can_get(grant) && !grants.has(grant); };
  Choice choice{!lacks(Grant::presence), slot.written.order, slot.scopes.front()};
  if (can_get(Grant::acquire) || can_get(Grant::release)) {
    choice.order = combined(grants.has(Grant::acquire) ? Order::acquire : Order::relaxed,
                            grants.has(Grant::release) ? Order::release : Order::relaxed);
    if (grants.has(Grant::seq_cst) && !lacks(Grant::acquire) && !lacks(Grant::release)) choice.order = Order::seq_cst;
  }
  if (slot.written.op == Op::fence) choice.is_present = choice.order != Order::relaxed;
  for (const Scope wider : slot.scopes | std::views::drop(1)) {
    if (!scopes.has(wider)) break;
    choice.scope = wider;
  }
  choice.waits_for_read = lacks(Grant::completion);
  choice.is_scalar = grants.has(Grant::scalar);
  choice.is_volatile = slot.written.is_volatile && slot.may_stay_volatile && choice.order == Order::relaxed &&
                       choice.scope == Scope::system;
  return choice;
}

std::vector<FormSpace::Choice> FormSpace::choices_of(const ItemSet& items) const {
  std::vector<EnumSet<Grant>> grants(slots_.size());
  std::vector<EnumSet<Scope>> scopes(slots_.size());
  for (const std::size_t index : items) {
    grants[items_[index].slot].add(items_[index].grant);
    scopes[items_[index].slot].add(items_[index].scope);
  }
  std::vector<Choice> choices(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot)
    choices[slot] = choice_of(slots_[slot], grants[slot], scopes[slot]);
  return choices;
}

Case FormSpace::form_of(const ItemSet& items) const {
  Case form = case_;
  form.expected.clear();
  const std::vector<Choice> choices = choices_of(items);
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].is_new) continue;
    for (const Position& at : slots_[slot].positions) {
      Step& step = step_at(form, at);
      change_order(step, choices[slot].order);
      step.scope = choices[slot].scope;
      step.is_volatile = choices[slot].is_volatile;
      step.is_scalar = choices[slot].is_scalar;
      step.waits_for_read = choices[slot].waits_for_read;
      if (!choices[slot].is_present) mark_as_dropped(step);
    }
  }
  // From the last, so that no new fence shifts the place of another.
  for (std::size_t slot = slots_.size(); slot-- > 0;) {
    if (!slots_[slot].is_new || !choices[slot].is_present) continue;
    const Position& at = slots_[slot].positions.front();
    list_at(form, at).insert(list_at(form, at).begin() + static_cast<std::ptrdiff_t>(index_in_list(at)),
                             new_fence(slots_[slot], choices[slot].order, choices[slot].scope));
  }
  erase_dropped_steps(form);
  judge_fences_as_written(form);
  return form;
}

std::vector<std::string> FormSpace::changes_to(const ItemSet& items) const {
  const std::vector<Choice> choices = choices_of(items);
  std::vector<std::string> changes;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const Choice& choice = choices[index];
    const auto differs_in = [&](auto member, auto value) {
      return std::ranges::any_of(slot.positions,
                                 [&](const Position& at) { return step_at(case_, at).*member != value; });
    };
    if (slot.is_new) {
      if (choice.is_present)
        changes.push_back(
            fmt::format("{}, add {}", slot.where, fence_text(new_fence(slot, choice.order, choice.scope))));
    } else if (!choice.is_present) {
      changes.push_back(fmt::format("remove the {} at {}", name_of(slot.written.op), slot.where));
    } else {
      const auto set = [&](std::string_view key, std::string_view value) {
        add_change(changes, fmt::format(R"(set "{}": "{}" on )", key, value), slot.where);
      };
      if (differs_in(&Step::is_volatile, choice.is_volatile))
        add_change(changes, R"(remove "volatile" from )", slot.where);
      if (differs_in(&Step::is_scalar, choice.is_scalar))
        add_change(changes, choice.is_scalar ? R"(set "scalar": true on )" : R"(remove "scalar" from )", slot.where);
      if (differs_in(&Step::order, choice.order)) set("order", name_of(choice.order));
      if (differs_in(&Step::scope, choice.scope)) set(scope_key(slot.written.op), name_of(choice.scope));
      if (differs_in(&Step::waits_for_read, choice.waits_for_read))
        add_change(changes, choice.waits_for_read ? R"(set "read": true on )" : R"(remove "read" from )", slot.where);
    }
  }
  return changes;
}

}  // namespace fenceline
