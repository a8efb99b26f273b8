#include "kernels/access_keeper.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace fenceline {
namespace {

// Whether every value that the first of these steps reads ends up in a result. A join stores the results so far.
bool reaches_a_result(std::span<const Action> actions, const std::set<std::size_t>& reported) {
  const Action& read = actions.front();
  if (read.repeat > 1 || !reported.contains(read.into)) return false;
  const std::span<const Action> later = actions.subspan(1);
  return std::ranges::count(later.begin(), std::ranges::find(later, Op::join, &Action::op), read.into, &Action::into) ==
         0;
}

}  // namespace

AccessKeeper::AccessKeeper(std::span<const Action> actions, const std::set<std::size_t>& reported) {
  std::map<std::size_t, std::uint32_t> accesses;
  for (std::size_t step = 0; step < actions.size(); ++step) {
    const Action& action = actions[step];
    for (const std::size_t location : {action.source, action.location}) {
      if (location == no_index) continue;
      earlier_accesses_[{&action, location}] = accesses[location];
      accesses[location] += action.repeat;
      needs_zero_ |= accesses[location] > 1;
    }
    if (action.into != no_index && !reaches_a_result(actions.subspan(step), reported)) kept_[&action] = step;
    needs_zero_ |= kept_.contains(&action) || adds_nothing(action);
  }
}

void AccessKeeper::declare(SourceWriter& out, const std::string& zero) const {
  if (needs_zero_) out.line("const u32 zero = {};  // hidden from the compiler, so that it keeps every access", zero);
  for (const auto& [action, number] : kept_) {
    out.line("u64 kept{} = 0{};", number, action->repeat > 1 ? fmt::format(", sum{} = 0", number) : "");
  }
}

std::string AccessKeeper::index(const Action& action, std::size_t location, const std::string& index) const {
  const std::uint32_t earlier = earlier_accesses_.at({&action, location});
  if (earlier == 0 && action.repeat == 1) return index;
  const std::string multiple = action.repeat > 1 ? fmt::format("({}u + again)", earlier) : fmt::format("{}u", earlier);
  return fmt::format("{}{} * zero", index == "0" ? "" : index + " + ", multiple);
}

bool AccessKeeper::adds_nothing(const Action& action) {
  return action.op == Op::rmw && (action.rmw == RmwKind::add || action.rmw == RmwKind::sub) &&
         action.value == Value{.number = 0};
}

// A repetition adds up the value of the one before, so that the step after them does not wait for the last.
void AccessKeeper::before_read(SourceWriter& out, const Action& action) const {
  if (action.repeat > 1 && kept_.contains(&action)) out.line("sum{0} += kept{0};", kept_.at(&action));
}

void AccessKeeper::after_read(SourceWriter& out, const Action& action) const {
  if (kept_.contains(&action)) out.line("kept{} = seen;", kept_.at(&action));
}

// A product depends on every bit, so no load can be narrowed either.
void AccessKeeper::use_values(SourceWriter& out, std::span<const Action> actions, const std::string& word) const {
  std::vector<std::string> terms;
  for (const Action& action : actions) {
    if (!kept_.contains(&action)) continue;
    terms.push_back(fmt::format("kept{}", kept_.at(&action)));
    if (action.repeat > 1) terms.push_back(fmt::format("sum{}", kept_.at(&action)));
  }
  if (!terms.empty()) out.line("if (({}) * zero != 0) {} = 0u;", fmt::join(terms, " + "), word);
}

}  // namespace fenceline
