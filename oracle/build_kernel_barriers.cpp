// What the threads of a queue's kernel gain at its barriers and its join, and which fences count there.
#include <utility>

#include "oracle/block_builder.hpp"

namespace fenceline::oracle {

Point Builder::BlockBuilder::after_all_threads(const PlannedStep& step) {
  Point all = thread_.at;
  if (is_one_thread_ahead_) gain(all, one_thread_, step);
  if (other_warps_) gain(all, other_warps_->at, step);
  return all;
}

void Builder::BlockBuilder::note_fence(const PlannedStep& step) {
  if (step.scope >= Scope::cluster && step.releases() && code_.cluster_size > 1)
    released_to_cluster_.push_back(step.by_every_thread ? after_all_threads(step) : thread_.at);
  if (step.scope < Scope::device) return;
  Point& fenced = step.by_every_thread ? all_fenced_ : fenced_;
  fenced = thread_.at;
  if (step.by_every_thread && other_warps_) gain(fenced, other_warps_->at, step);
}

void Builder::BlockBuilder::meet_as_a_block(const PlannedStep& step, Rule rule) {
  one_thread_ = thread_.at = builder_.follow(after_all_threads(step), step, everything, {rule});
  if (other_warps_) other_warps_->at = thread_.at;
  if (all_fenced_ != no_point) fenced_ = std::exchange(all_fenced_, no_point);
  is_one_thread_ahead_ = false;
  last_sort_ = Runs::on_every_thread;
}

// The other warps either meet only among themselves, or arrive and go on. They gain nothing in both cases.
void Builder::BlockBuilder::meet_in_the_first_warp(const PlannedStep& barrier) {
  take_in_one_thread(barrier);
  if (other_warps_ && barrier.among == Scope::block) gain(thread_.at, other_warps_->at, barrier);
  one_thread_ = thread_.at = builder_.follow(thread_.at, barrier, everything, {Rule::control_barrier});
  if (!other_warps_ && all_fenced_ != no_point) fenced_ = std::exchange(all_fenced_, no_point);
  last_sort_ = Runs::on_every_thread;
}

// Every thread acquires there. One whose arrival is relaxed hands over only what it had behind it at a fence.
void Builder::BlockBuilder::meet_as_a_cluster(const PlannedStep& barrier) {
  const auto [known, is_new] = cluster_.barriers.try_emplace(&barrier, no_point);
  if (is_new) known->second = builder_.point(&barrier);
  const Point opens = known->second;
  if (barrier.releases()) meet_as_a_block(barrier, Rule::control_barrier);
  // With no carry, this edge only makes a cycle of blocks that wait for each other.
  builder_.add({thread_.at, opens, barrier.releases() ? everything : Carry{}});
  for (const Point fenced : released_to_cluster_) builder_.add({fenced, opens, everything});
  gain(thread_.at, opens, barrier, {Rule::control_barrier});
  gain(one_thread_, opens, barrier, {Rule::control_barrier});
  if (other_warps_) gain(other_warps_->at, opens, barrier, {Rule::control_barrier});
}

// After a join only the last block to arrive goes on. That may be any block, so it is a new thread here.
void Builder::BlockBuilder::join(const PlannedStep& step) {
  thread_.at = builder_.follow(after_all_threads(step), step, everything, {Rule::block_barrier});
  builder_.add_step(thread_, step);
  if (!code_.single_block && launch_.blocks != 1) {
    const Point arrived = thread_.at;
    builder_.add({arrived, thread_.finish, everything});
    thread_.id = builder_.threads_++;
    thread_.at = builder_.follow(common_, step, everything);
    // With a narrower fence the counter still tells that the others have arrived, but carries nothing.
    builder_.add({arrived, thread_.at, step.scope >= Scope::device ? everything : Carry{}, {Rule::join}});
    builder_.add_step(thread_, step);
  }
  one_thread_ = thread_.at;
  if (other_warps_) other_warps_->at = thread_.at;
  is_one_thread_ahead_ = false;
  last_sort_ = Runs::on_every_thread;
}

}  // namespace fenceline::oracle
