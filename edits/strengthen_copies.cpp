// What asynchronous copies need: a proxy fence on the way in, and a wait on the way out.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edits/strengthen.hpp"
#include "litmus/ir/bulk_loads.hpp"
#include "litmus/ir/control_flow.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

class CopyStrengthener {
 public:
  explicit CopyStrengthener(Strengthenings& to) : to_(to), case_(to.source) {}

  // Of two edits that are equally strong, the search takes the one that was added first.
  void add_all() {
    for (const Placed& placed : to_.steps) {
      if (is_in_a_thread_or_a_kernel(case_, placed) && meets_a_bulk_copy(placed.step))
        add_proxy_fence(placed, placed.step.location, true);
    }
    for (const Placed& placed : to_.steps) {
      const Step& step = placed.step;
      if (step.is_bulk_copy()) {
        for (const std::size_t location : {step.source, step.location}) add_proxy_fence(placed, location, false);
      }
      if (step.is_async_copy()) add_group_waits(placed);
      if (step.op == Op::wait_group) lengthen_wait(placed);
      if (step.op == Op::mbarrier_arrive) add_mbarrier_waits(placed);
      if (step.space) change(placed, R"(remove "space" from)", [](Step& fence) { fence.space.reset(); });
    }
  }

 private:
  void change(const Placed& placed, std::string_view words, std::function<void(Step&)> modify) {
    to_.add_change(placed, modifying(placed, fmt::format("{} {}", words, placed.path), 0, std::move(modify)));
  }

  void add(const std::string& text, const Position& at, const Step& step, bool goes_first,
           Means means = Means::ordering) {
    if (!offered_.insert(text).second) return;
    to_.add_step(text, at, step, means);
    to_.list.back().edit.changes.front().goes_first = goes_first;
  }

  [[nodiscard]] bool meets_a_bulk_copy(const Step& access) const {
    if (access.location == no_index || access.is_bulk_copy()) return false;
    return std::ranges::any_of(to_.steps, [&](const Placed& other) {
      const Step& copy = other.step;
      return copy.is_bulk_copy() &&
             (copy.location == access.location || (copy.source == access.location && writes(access.op)));
    });
  }

  void add_proxy_fence(const Placed& placed, std::size_t location, bool after) {
    const AddressSpace space = case_.memory[location].space;
    Step fence{{.op = Op::proxy_fence, .proxy = Proxy::async, .space = space, .block = placed.step.block}};
    fence.by_every_thread = placed.parent != nullptr && is_spread(case_.memory, placed.step);
    add(fmt::format(R"({} {}, add a proxy_fence for "async" with "space": "{}"{}{})", after ? "after" : "before",
                    placed.path, name_of(space), fence.by_every_thread ? ", by every thread" : "", block_text(fence)),
        after ? position_after(placed.at) : placed.at, fence, after);
  }

  // The latest place comes first, since the thread can work until then. A bulk copy into shared memory is in no group.
  void add_group_waits(const Placed& placed) {
    const Step& copy = placed.step;
    if (is_bulk_load(case_.memory, copy)) return;
    const Agent& agent = case_.agents[placed.at.agent];
    const std::string owner = placed.parent == nullptr ? agent.name : paths_of_steps(agent)[placed.at.top];
    const std::vector<Step>& steps = list_at(case_, placed.at);
    const std::vector<std::string> paths = paths_of_steps(owner, steps);
    for (std::size_t index = steps.size(); index > index_in_list(placed.at); --index) {
      const bool is_at_end = index == steps.size();
      if (!is_at_end && (ends_a_list(steps[index].op) || steps[index].continues_vector)) continue;
      if (!is_at_end && !steps[index].runs_in_block(copy.block)) continue;
      Position at = placed.at;
      (placed.parent == nullptr ? at.top : at.inner) = index;
      Step wait{{.op = Op::wait_group, .async = copy.async, .block = copy.block}};
      const std::string text = fmt::format(R"({}, add a wait_group for "{}"{})",
                                           is_at_end ? "at the end of " + owner : "before " + paths[index],
                                           name_of(copy.async), block_text(wait));
      add(text, at, wait, true);
      wait.waits_for_read = true;
      if (copy.is_bulk_copy()) add(text + R"( with "read": true)", at, wait, true);
    }
  }

  void lengthen_wait(const Placed& placed) {
    if (placed.step.waits_for_read)
      change(placed, R"(remove "read" from)", [](Step& wait) { wait.waits_for_read = false; });
    // It cannot leave more copies pending than there are steps before it.
    for (auto pending =
             static_cast<std::uint32_t>(std::min<std::size_t>(placed.step.pending, index_in_list(placed.at)));
         pending-- > 0;) {
      change(placed, fmt::format(R"(set "pending": {} on)", pending),
             [=](Step& wait) { wait.pending = std::min(wait.pending, pending); });
    }
  }

  // The search refuses a wait that can never end. One that only sometimes cannot, as under a lock, takes a loop.
  void add_mbarrier_waits(const Placed& arrival) {
    const std::size_t mbarrier = arrival.step.location;
    const std::uint32_t phase = arrival.step.mbarrier_phase;
    if (std::ranges::any_of(to_.steps, [](const Placed& each) { return each.step.op == Op::loop; })) return;
    for (const Placed& placed : to_.steps) {
      const Step& step = placed.step;
      if (step.location == no_index || uses_mbarrier(step.op) || step.continues_vector) continue;
      if (!is_in_a_thread_or_a_kernel(case_, placed) || placed.parent != arrival.parent) continue;
      add(fmt::format("before {}, add an mbarrier_wait at {}{}{}", placed.path, in_quotes(case_.memory[mbarrier].name),
                      phase == 0 ? "" : fmt::format(R"( with "phase": {})", phase), block_text(step)),
          placed.at,
          {{.op = Op::mbarrier_wait,
            .location = mbarrier,
            .bytes = case_.memory[mbarrier].bytes,
            .mbarrier_phase = phase,
            .block = step.block,
            .order = Order::acquire,
            .scope = Scope::block}},
          true, Means::restructure);
    }
  }

  Strengthenings& to_;
  const Case& case_;
  std::set<std::string> offered_;
};

}  // namespace

void strengthen_copies(Strengthenings& to) { CopyStrengthener(to).add_all(); }

}  // namespace fenceline
