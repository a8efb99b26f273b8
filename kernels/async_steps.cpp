// The part of StepWriter for the asynchronous copies of a thread or a kernel, their waits and their proxy fence.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/abi.hpp"
#include "kernels/instance_shape.hpp"
#include "kernels/step_writer.hpp"

namespace fenceline {
namespace {

constexpr std::uint32_t piece_words = 4;
// No copy takes so long. Until then a wait goes on even in a launch that is being abandoned, so that the copy does not
// outlive its block.
constexpr std::uint32_t longest_copy_us = 2000;

bool is_reused(const Plan& plan, std::size_t mbarrier) {
  return mbarrier != no_index && plan.memory[mbarrier].mbarrier_phases > 1;
}

std::uint32_t parity_of(const PlannedStep& step) { return step.mbarrier_phase % 2; }

bool has_a_wait(std::span<const PlannedStep> steps) {
  return std::ranges::count(steps, Op::mbarrier_wait, &PlannedStep::op) > 0;
}

// Whether any of the steps is a bulk copy that completes on this mbarrier, and that has several phases.
bool copies_in_phases(const Plan& plan, std::span<const PlannedStep> steps, std::size_t mbarrier) {
  return is_reused(plan, mbarrier) && std::ranges::count(steps, mbarrier, &PlannedStep::mbarrier) > 0;
}

}  // namespace

Access StepWriter::element_of(std::size_t location, std::uint32_t element) const {
  if (!of_instance_) return {.pointer = names_.pointer(location), .index = std::to_string(element)};
  return {.pointer = names_.pointer(location),
          .index = element == 0 ? fmt::format("at{}", location) : fmt::format("at{} + {}u", location, element)};
}

// `gave_up` is not a bit of `status`, which depends on what the checks read: no arrival may be made to wait for that.
// `copyingN` is 1 more than the phase in which a copy of this thread may still be in flight on location N, or 0.
void StepWriter::declare_mbarrier_state(SourceWriter& out) const {
  if (!plan_.reuses_mbarriers) return;
  if (has_a_wait(steps_)) out.add("u32 gave_up = 0;");
  for (std::size_t location = 0; location < plan_.memory.size(); ++location) {
    if (copies_in_phases(plan_, steps_, location)) out.line("u32 copying{} = 0;", location);
  }
}

// After a wait has expired, an arrival or a copy might fall into an earlier phase than its own. So the thread leaves
// all mbarriers alone from then on, and the waits that depend on it expire in turn.
void StepWriter::write_async_step(const PlannedStep& step) {
  const std::span<const PlannedStep> earlier = steps_.first(static_cast<std::size_t>(&step - steps_.data()));
  const bool is_guarded =
      plan_.reuses_mbarriers && (uses_mbarrier(step.op) || step.mbarrier != no_index) && has_a_wait(earlier);
  if (is_guarded) out_.open("if (gave_up == 0)");
  issue_async_step(step);
  if (is_reused(plan_, step.mbarrier)) out_.line("copying{} = {}u;", step.mbarrier, step.mbarrier_phase + 1);
  if (uses_mbarrier(step.op) && copies_in_phases(plan_, earlier, step.location)) {
    const bool waits = step.op == Op::mbarrier_wait;
    const std::uint32_t ended = step.mbarrier_phase + (waits ? 1 : 0);
    if (ended > 0)
      out_.line("if ({0}copying{1} <= {2}u) copying{1} = 0;", waits ? "gave_up == 0 && " : "", step.location, ended);
  }
  if (is_guarded) out_.close();
}

void StepWriter::issue_async_step(const PlannedStep& step) {
  const AsyncDialect& async = dialect_.async();
  if (step.op == Op::copy) return copy_async(step);
  if (step.op == Op::proxy_fence) return out_.add(async.proxy_fence(step.space));
  if (step.op == Op::wait_group) return out_.add(async.wait_group(step.async, step.pending, step.waits_for_read));
  Access mbarrier = element_of(step.location);
  mbarrier.order = step.order;
  mbarrier.scope = step.scope;
  if (step.op == Op::mbarrier_wait) return wait_at_mbarrier(mbarrier, parity_of(step), &step);
  out_.add(async.arrive(mbarrier, step.async, step.expected_bytes));
}

void StepWriter::copy_async(const PlannedStep& step) {
  const AsyncDialect& async = dialect_.async();
  const ByteRun range = step.extent();
  Access to = element_of(step.location, range.first_word());
  Access from = element_of(step.source, range.first_word());
  if (step.mbarrier != no_index) {
    const Access mbarrier = element_of(step.mbarrier);
    return out_.add(async.copy_bulk(to, from, step.bytes, &mbarrier));
  }
  if (step.is_bulk_copy()) {
    out_.add(async.copy_bulk(to, from, step.bytes, nullptr));
  } else {
    to.index += " + w";
    from.index += " + w";
    out_.line("for (u32 w = 0; w < {}u; w += {}u) {}", range.words(), piece_words, async.copy_piece(to, from));
  }
  out_.add(async.commit(step.async));
}

// A try may itself suspend the thread for a while, so each one reads the clock.
void StepWriter::wait_at_mbarrier(const Access& mbarrier, std::uint32_t parity, const PlannedStep* wait) {
  const Access abandoned{.pointer = {"control"}, .index = std::to_string(control::abandoned), .scope = Scope::device};
  out_.open("");
  out_.add("u32 has_ended, abandoned = 0;");
  out_.add(dialect_.async().try_wait(mbarrier, parity, "has_ended"));
  out_.open("if (has_ended == 0)");
  start_patience();
  out_.open("for (u32 spins = 0; has_ended == 0 && abandoned == 0; ++spins)");
  out_.add(dialect_.async().try_wait(mbarrier, parity, "has_ended"));
  out_.add("const u64 waited = now() - start;");
  out_.line("if (waited > u64({}u) * {}) {}", longest_copy_us, control_word(control::ticks_per_us),
            dialect_.load(abandoned, "abandoned"));
  out_.add("if (waited > patience || spins >= spin_limit) abandoned = 1u;");
  out_.close();
  if (wait != nullptr && of_instance_)
    out_.line("status |= has_ended != 0 ? {}u : {}u;", status::polled, status::expired);
  if (wait != nullptr && !of_instance_) out_.line("if (has_ended == 0) wait{} = {}u;", wait->entry, entry::expired);
  if (wait != nullptr && plan_.reuses_mbarriers) out_.add("if (has_ended == 0) gave_up = 1u;");
  out_.line("if (has_ended == 0) {}", dialect_.store(abandoned, "1u"));
  out_.close();
  out_.close();
}

// Other threads may end the next phase before this one looks, and the parity then shows nothing. So the wait lasts only
// as long as a copy can, and it is no fault if it expires.
void StepWriter::finish_copy_of_any_phase(const Access& mbarrier, std::size_t location) {
  out_.open(fmt::format("if (copying{} != 0)", location));
  out_.line("const u32 spin_limit = {};", control_word(control::spin_limit));
  out_.line("const u64 start = now(), patience = u64({}u) * {};", longest_copy_us, control_word(control::ticks_per_us));
  out_.add("u32 has_ended = 0;");
  out_.open("for (u32 spins = 0; has_ended == 0 && spins < spin_limit && now() - start <= patience; ++spins)");
  out_.line("if (copying{} % 2u == 1u) {}", location, dialect_.async().try_wait(mbarrier, 0, "has_ended"));
  out_.line("else {}", dialect_.async().try_wait(mbarrier, 1, "has_ended"));
  out_.close();
  out_.close();
}

void StepWriter::finish_copies(std::uint32_t block) {
  std::set<AsyncCopy> groups;
  std::set<std::size_t> mbarriers;
  for (const PlannedStep& step : steps_) {
    if (step.block != block) continue;
    if (step.mbarrier != no_index) mbarriers.insert(step.mbarrier);
    if (step.mbarrier == no_index && step.is_async_copy()) groups.insert(step.async);
  }
  for (const AsyncCopy kind : groups) out_.add(dialect_.async().wait_group(kind, 0, false));
  for (const std::size_t location : mbarriers) {
    Access mbarrier = element_of(location);
    mbarrier.order = Order::acquire;
    mbarrier.scope = Scope::block;
    if (is_reused(plan_, location)) {
      finish_copy_of_any_phase(mbarrier, location);
    } else {
      wait_at_mbarrier(mbarrier, 0, nullptr);
    }
  }
}

}  // namespace fenceline
