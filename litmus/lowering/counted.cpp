#include "litmus/lowering/counted.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "litmus/lowering/draft.hpp"
#include "litmus/sites.hpp"
#include "litmus/text.hpp"

namespace fenceline {
namespace {

bool needs_object(const Action& action) {
  return action.op == Op::wait_value ||
         (action.op == Op::write_value && action.vulkan_via.value_or(VulkanVia::timeline) == VulkanVia::timeline);
}

class Counter {
 public:
  Counter(Plan& plan, std::size_t cell, std::string_view object)
      : plan_(plan), cell_(cell), subject_(fmt::format("{} is {}", in_quotes(plan.memory[cell].name), object)) {}

  void run() {
    for_each_use([&](const Spot& spot) { check_use(spot); });
    if (plan_.reuse.memory) throw Unsupported(subject_ + ", which cannot keep a test's values from round to round");
    for (const Observable& observable : plan_.exists.observables) {
      if (observable.kind == Observable::Kind::cell && observable.index == cell_) {
        throw Unsupported(subject_ + ", which \"exists\" cannot read; have a host load it");
      }
    }
    count_writes();
    count_waits();
  }

 private:
  template <typename Visit>
  void for_each_use(const Visit& visit) {
    for_each_spot(plan_, [&](const Spot& spot) {
      if (spot.action.location == cell_ || spot.action.source == cell_) visit(spot);
    });
  }

  void check_use(const Spot& spot) const {
    const Action& action = spot.action;
    const bool by_host =
        spot.owner == Owner::host && (action.op == Op::store || action.op == Op::load || action.op == Op::await);
    if (!by_host && !needs_object(action)) {
      refuse(action, subject_ +
                         " and not memory, so only write_value and wait_value with no \"via\", and a host's "
                         "store, load and await can use it");
    }
    if (action.value.kind != Value::Kind::number) refuse(action, subject_ + ", which takes only constant values");
  }

  void count_writes() {
    std::vector<std::vector<std::uint64_t>> values(plan_.phases.size(), {plan_.memory[cell_].init});
    std::size_t writer = no_index;
    for_each_use([&](const Spot& spot) {
      if (!writes(spot.action.op)) return;
      if (writer != no_index && writer != spot.agent)
        refuse(spot.action, subject_ + ", which only one agent can write");
      if (spot.owner == Owner::batch && batch_repeats(spot)) {
        refuse(spot.action, subject_ + ", which a repeated batch cannot write; repeat its steps instead");
      }
      writer = spot.agent;
      std::vector<std::uint64_t>& so_far = values[spot.phase];
      spot.action.signal_count = static_cast<std::uint32_t>(so_far.size());
      so_far.insert(so_far.end(), spot.action.repeat, spot.action.value.number);
    });
    if (values.front() != values.back()) throw Unsupported(subject_ + ", whose writes an update cannot change");
    plan_.memory[cell_].counted_values = std::move(values.front());
  }

  static bool batch_repeats(const Spot& member) {
    return std::ranges::any_of(member.actor.actions, [&](const Action& batch) {
      return batch.repeat > 1 &&
             std::ranges::any_of(batch.actions, [&](const Action& a) { return &a == &member.action; });
    });
  }

  // A wait ends at the first count that satisfies it, from the last one that its agent knows to have been reached. If
  // there is none, it gets a count that is never reached.
  void count_waits() {
    const Storage& cell = plan_.memory[cell_];
    const std::vector<std::uint64_t>& values = cell.counted_values;
    const Actor* actor = nullptr;
    std::size_t known = 0;
    for_each_use([&](const Spot& spot) {
      Action& action = spot.action;
      if (std::exchange(actor, &spot.actor) != &spot.actor) known = 0;
      if (writes(action.op)) known = action.signal_count + action.repeat - 1;
      if (!polls(action.op)) return;
      const auto ends = [&](std::uint64_t seen) {
        return satisfies(seen, action.compare, action.value.number, cell.bytes);
      };
      const auto first = std::find_if(values.begin() + static_cast<std::ptrdiff_t>(known), values.end(), ends);
      if (std::any_of(std::find_if_not(first, values.end(), ends), values.end(), ends)) {
        refuse(action,
               subject_ + ", which only counts up: the wait must say which write it means, by a value of its own");
      }
      known = static_cast<std::size_t>(first - values.begin());
      action.signal_count = static_cast<std::uint32_t>(known);
    });
  }

  Plan& plan_;
  std::size_t cell_;
  std::string subject_;
};

}  // namespace

void count_signals(Plan& plan, std::string_view object) {
  std::vector<bool> counted(plan.memory.size());
  for_each_spot(plan, [&](const Spot& spot) {
    const Action& action = spot.action;
    if (!needs_object(action)) return;
    if (!touches(plan, action, MemoryKind::signal)) {
      const bool has_via = plan.api == Api::vulkan && action.op == Op::write_value;
      refuse(action, fmt::format("{} needs {}, not an address: give {} the kind \"signal\"{}", name_of(action.op),
                                 object, in_quotes(plan.memory[action.location].name),
                                 has_via ? R"(, or the step "vulkan": {"via": "marker"} or "update")" : ""));
    }
    counted[action.location] = true;
  });
  for (std::size_t cell = 0; cell < counted.size(); ++cell) {
    if (counted[cell]) Counter(plan, cell, object).run();
  }
  demote_signals(plan);
}

}  // namespace fenceline
