// A thread's asynchronous copies, and the two ways to wait for them: groups and mbarriers.
#include <algorithm>
#include <ranges>
#include <utility>

#include "oracle/builder.hpp"
#include "oracle/links.hpp"

namespace fenceline::oracle {
namespace {

// Of bulk copies, PTX lists only those before a release arrival among what a wait gains.
RuleSet needs_of_completion(const CopyInFlight& copy, const PlannedStep& arrival, std::size_t its_event) {
  const bool is_listed =
      arrival.async == AsyncCopy::non_bulk || (arrival.releases() && copy.own_accesses.first < its_event);
  return is_listed ? RuleSet{Rule::mbarrier_copy} : RuleSet{Rule::mbarrier_copy, Rule::mbarrier_relaxed_copy};
}

}  // namespace

// The copy follows all that its thread has done so far. Nothing follows the copy until something waits for it.
void Builder::issue_copy(Thread& thread, const PlannedStep& step) {
  Thread engine = new_thread(thread.agent, thread.side, follow(thread.at, step, everything, {Rule::async_copy}));
  engine.place = thread.place;
  const std::size_t first = event_count();
  copy(engine, engine, step);
  // Its reads come first, and it has as many writes.
  const Point has_read = event_at(first + (event_count() - first) / 2 - 1).point;
  thread.copies.push_back({&step, has_read, engine.at, {.first = first, .end = event_count()}});
  // Its arrival may have come first.
  for (auto& [event, tracked] : tracked_copies_) {
    const PlannedStep& arrival = *event_at(event).step;
    if (event_at(event).thread == thread.id && arrival.async == AsyncCopy::bulk && arrival.location == step.mbarrier &&
        arrival.mbarrier_phase == step.mbarrier_phase)
      tracked.push_back(thread.copies.back());
  }
}

// Each copy is a group of its own. One that completes on an mbarrier is in none.
void Builder::wait_for_group(Thread& thread, const PlannedStep& step) {
  thread.at = follow(thread.at, step, everything, {Rule::program_order});
  std::uint32_t later = 0;
  for (CopyInFlight& copy : std::views::reverse(thread.copies)) {
    if (copy.step->async != step.async || copy.step->mbarrier != no_index || later++ < step.pending) continue;
    copy.is_read_awaited |= step.waits_for_read;
    add({step.waits_for_read ? copy.has_read : copy.is_complete,
         thread.at,
         everything,
         {step.waits_for_read ? Rule::async_read_wait : Rule::async_group}});
  }
}

void Builder::use_mbarrier(Thread& thread, const PlannedStep& step) {
  std::vector<CopyInFlight>& tracked = tracked_copies_[event_count()];
  event(thread, step, Event::Kind::mbarrier_step);
  std::ranges::copy_if(thread.copies, std::back_inserter(tracked), [&](const CopyInFlight& copy) {
    if (step.async == AsyncCopy::non_bulk) return copy.step->async == AsyncCopy::non_bulk;
    // Any later arrival in its phase stands for a bulk copy, and not only the one that expects its bytes.
    return copy.step->mbarrier == step.location && copy.step->mbarrier_phase == step.mbarrier_phase;
  });
}

// A phase ends with the last of its arrivals and copies, so a wait follows those of its phase and of the earlier ones.
// Validation has shown that each step falls into the phase that it names.
void Builder::connect_mbarriers() {
  const auto is = [&](std::size_t event, Op op) { return event_at(event).step->op == op; };
  // A wait observes an arrival from another block through those that come after it, which must then have the cluster's
  // scope too. So its release goes on only where each narrower one is known to come first or, in the phase after the
  // wait's, to follow the wait.
  const auto past_narrow_arrivals = [&](Point release, std::size_t arrival, std::size_t wait, Scope scope) {
    const PlannedStep& own = *event_at(arrival).step;
    const std::uint32_t next_phase = event_at(wait).step->mbarrier_phase + 1;
    for (const std::size_t other : std::views::keys(tracked_copies_)) {
      const PlannedStep& step = *event_at(other).step;
      if (step.op != Op::mbarrier_arrive || step.location != own.location || step.scope >= scope) continue;
      if (step.mbarrier_phase < own.mbarrier_phase || step.mbarrier_phase > next_phase) continue;
      const auto [first, second] =
          step.mbarrier_phase == next_phase ? std::pair(wait, other) : std::pair(other, arrival);
      if (program_.plan.has_peers) gpu_ = program_.gpus[release];
      const Point next = point(&own);
      add({.from = release, .to = next, .carry = everything, .first_call = first, .second_call = second});
      release = next;
    }
    return release;
  };
  for (const std::size_t wait : std::views::keys(tracked_copies_)) {
    for (const auto& [arrival, copies] : tracked_copies_) {
      const Event& from = event_at(arrival);
      const Event& to = event_at(wait);
      if (!is(wait, Op::mbarrier_wait) || !is(arrival, Op::mbarrier_arrive) || from.step->location != to.step->location)
        continue;
      if (from.step->mbarrier_phase > to.step->mbarrier_phase) continue;
      const RuleSet across =
          from.step->mbarrier_phase < to.step->mbarrier_phase ? RuleSet{Rule::mbarrier_earlier_phase} : RuleSet{};
      // This edge orders no memory. It only makes a cycle of waits for arrivals that come after them.
      add({from.point, to.point});
      const Scope scope = scope_between(program_, from, to);
      if (std::min(from.step->scope, to.step->scope) < scope) continue;
      const Event* tail = to.step->acquires() ? &to : acquirer(program_, wait, scope);
      if (tail == nullptr) continue;
      // A copy's completion hands over its own accesses, and none that came before it.
      for (const CopyInFlight& copy : copies) {
        add({.from = copy.is_complete,
             .to = tail->point,
             .carry = everything,
             .needs = across | needs_of_completion(copy, *from.step, arrival),
             .only = copy.own_accesses});
      }
      if (from.step->async == AsyncCopy::non_bulk) continue;
      const Event* head = from.step->releases() ? &from : releaser(program_, arrival, scope);
      if (head == nullptr) continue;
      add({past_narrow_arrivals(head->point, arrival, wait, scope), tail->point, everything,
           across | RuleSet{Rule::mbarrier}});
    }
  }
}

}  // namespace fenceline::oracle
