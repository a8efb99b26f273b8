#include "kernels/access_keeper.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "litmus/ir/control_flow.hpp"

namespace fenceline {
namespace {

// Whether every value that the first of these steps reads ends up in a result. A join stores the results so far.
bool reaches_a_result(std::span<const PlannedStep> steps, const std::set<std::size_t>& reported) {
  const PlannedStep& read = steps.front();
  if (read.repeat > 1 || !reported.contains(read.into)) return false;
  const std::span<const PlannedStep> later = steps.subspan(1);
  return std::ranges::count(later.begin(), std::ranges::find(later, Op::join, &PlannedStep::op), read.into,
                            &PlannedStep::into) == 0;
}

}  // namespace

AccessKeeper::AccessKeeper(std::span<const PlannedStep> steps, const std::set<std::size_t>& reported,
                           std::size_t first_number) {
  const std::vector<std::size_t> loops = nesting_of(steps, Op::loop);
  std::map<std::size_t, std::uint32_t> accesses;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const PlannedStep& planned = steps[step];
    for (const std::size_t location : {planned.source, planned.location}) {
      if (location == no_index) continue;
      earlier_accesses_[{&planned, location}] = accesses[location];
      accesses[location] += planned.repeat;
      needs_zero_ |= accesses[location] > 1;
    }
    if (loops[step] > 0) in_a_loop_.insert(&planned);
    has_loop_ |= planned.op == Op::loop;
    const bool loads = planned.into != no_index && planned.op != Op::compute;
    if (loads && (loops[step] > 0 || !reaches_a_result(steps.subspan(step), reported)))
      kept_[&planned] = first_number + step;
    needs_zero_ |=
        kept_.contains(&planned) || adds_nothing(planned) || has_loop_ || planned.address_register != no_index;
  }
}

void AccessKeeper::declare(SourceWriter& out, const std::string& zero) const {
  if (needs_zero_) out.line("const u32 zero = {};  // hidden from the compiler, so that it keeps every access", zero);
  if (has_loop_) out.add("u32 turn = 0;");
  for (const auto& [step, number] : kept_) {
    out.line("u64 kept{} = 0{};", number, runs_again(*step) ? fmt::format(", sum{} = 0", number) : "");
  }
}

std::string AccessKeeper::index(const PlannedStep& step, std::size_t location, const std::string& index) const {
  const std::uint32_t earlier = earlier_accesses_.at({&step, location});
  std::string more = step.repeat > 1 ? " + again" : "";
  if (in_a_loop_.contains(&step)) more += " + turn";
  if (step.address_register != no_index) more += fmt::format(" + u32(r{})", step.address_register);
  if (earlier == 0 && more.empty()) return index;
  const std::string multiple = more.empty() ? fmt::format("{}u", earlier) : fmt::format("({}u{})", earlier, more);
  return fmt::format("{}{} * zero", index == "0" ? "" : index + " + ", multiple);
}

bool AccessKeeper::adds_nothing(const PlannedStep& step) {
  using enum RmwKind;
  return step.op == Op::rmw && EnumSet{add, sub, bit_or, bit_xor, max}.has(step.rmw) &&
         step.value == Value{.number = 0};
}

// By more than a thread has accesses, so that no multiple comes twice.
void AccessKeeper::before_next_iteration(SourceWriter& out) { out.line("turn += {}u;", limits::operations + 1); }

// A repetition adds up the value of the one before, so that the step after them does not wait for the last.
void AccessKeeper::before_read(SourceWriter& out, const PlannedStep& step) const {
  if (runs_again(step) && kept_.contains(&step)) out.line("sum{0} += kept{0};", kept_.at(&step));
}

void AccessKeeper::after_read(SourceWriter& out, const PlannedStep& step) const {
  if (kept_.contains(&step)) out.line("kept{} = seen;", kept_.at(&step));
}

// A product depends on every bit, so no load can be narrowed either.
void AccessKeeper::use_values(SourceWriter& out, std::span<const PlannedStep> steps, const std::string& word) const {
  std::vector<std::string> terms;
  for (const PlannedStep& step : steps) {
    if (!kept_.contains(&step)) continue;
    terms.push_back(fmt::format("(kept{} ^ late)", kept_.at(&step)));
    if (runs_again(step)) terms.push_back(fmt::format("(sum{} ^ late)", kept_.at(&step)));
  }
  if (terms.empty()) return;
  out.open("");
  declare_late(out, "late", "1u", "zero", word);
  out.line("if (({}) * zero != 0) {} = 0u;", fmt::join(terms, " + "), word);
  out.close();
}

// The loop has a store, since ptxas moves a test's last store down past a loop that only computes. Its count is only a
// part of `zero`, or a compiler would learn from a skipped loop that `zero` is 0; and is divided, so it is not
// unrolled.
void declare_late(SourceWriter& out, std::string_view name, std::string_view value, std::string_view zero,
                  std::string_view word) {
  out.line("u32 {} = {};  // the next loop never runs, but keeps each use of this behind the steps", name, value);
  out.line("for (u32 k = {} >> 8; k != 0; k /= 3) {} = {} += k;", zero, word, name);
}

}  // namespace fenceline
