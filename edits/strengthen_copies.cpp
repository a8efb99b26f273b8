// What a thread's asynchronous copies need: a proxy fence on the way in, and a wait on the way out.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "edits/strengthen.hpp"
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
      if (meets_a_bulk_copy(placed.step)) add_proxy_fence(placed, placed.step.location, true);
    }
    for (const Placed& placed : to_.steps) {
      const Step& step = placed.step;
      if (step.is_bulk_copy()) {
        for (const std::size_t location : {step.source, step.location}) add_proxy_fence(placed, location, false);
      }
      if (step.is_async_copy()) add_group_waits(placed);
      if (step.op == Op::wait_group) lengthen_wait(placed);
      if (step.op == Op::mbarrier_arrive) add_mbarrier_waits(step.location, step.mbarrier_phase);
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
    add(fmt::format(R"({} {}, add a proxy_fence for "async" with "space": "{}")", after ? "after" : "before",
                    placed.path, name_of(space)),
        after ? position_after(placed.at) : placed.at, {{.op = Op::proxy_fence, .proxy = Proxy::async, .space = space}},
        after);
  }

  // The latest place comes first, since the thread can work until then. A bulk copy into shared memory is in no group.
  void add_group_waits(const Placed& placed) {
    const Step& copy = placed.step;
    if (copy.is_bulk_copy() && case_.memory[copy.location].is_shared()) return;
    const Agent& thread = case_.agents[placed.at.agent];
    const std::vector<std::string> paths = paths_of_steps(thread);
    for (std::size_t top = thread.steps.size(); top > placed.at.top; --top) {
      const bool is_at_end = top == thread.steps.size();
      if (!is_at_end && (ends_a_list(thread.steps[top].op) || thread.steps[top].continues_vector)) continue;
      const std::string text =
          fmt::format(R"({}, add a wait_group for "{}")",
                      is_at_end ? "at the end of " + thread.name : "before " + paths[top], name_of(copy.async));
      Step wait{{.op = Op::wait_group, .async = copy.async}};
      add(text, {placed.at.agent, top}, wait, true);
      wait.waits_for_read = true;
      if (copy.is_bulk_copy()) add(text + R"( with "read": true)", {placed.at.agent, top}, wait, true);
    }
  }

  void lengthen_wait(const Placed& placed) {
    if (placed.step.waits_for_read)
      change(placed, R"(remove "read" from)", [](Step& wait) { wait.waits_for_read = false; });
    // It cannot leave more copies pending than there are steps before it.
    for (auto pending = static_cast<std::uint32_t>(std::min<std::size_t>(placed.step.pending, placed.at.top));
         pending-- > 0;) {
      change(placed, fmt::format(R"(set "pending": {} on)", pending),
             [=](Step& wait) { wait.pending = std::min(wait.pending, pending); });
    }
  }

  // The search refuses a wait that can never end. One that only sometimes cannot, as under a lock, takes a loop.
  void add_mbarrier_waits(std::size_t mbarrier, std::uint32_t phase) {
    if (std::ranges::any_of(to_.steps, [](const Placed& each) { return each.step.op == Op::loop; })) return;
    for (const Placed& placed : to_.steps) {
      const Step& step = placed.step;
      if (step.location == no_index || uses_mbarrier(step.op) || step.continues_vector) continue;
      add(fmt::format("before {}, add an mbarrier_wait at {}{}", placed.path, in_quotes(case_.memory[mbarrier].name),
                      phase == 0 ? "" : fmt::format(R"( with "phase": {})", phase)),
          placed.at,
          {{.op = Op::mbarrier_wait,
            .location = mbarrier,
            .bytes = case_.memory[mbarrier].bytes,
            .mbarrier_phase = phase,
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
