// Adds one block of a queue's kernel to a program.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "oracle/builder.hpp"

namespace fenceline::oracle {

// One role, or all the blocks of a kernel that has none. A word always goes to the same thread, and the emitter puts a
// barrier wherever spread steps meet the others. So up to a join, and again after it, they are one chain.
//
// A fence by every thread is not in that chain. It can release or acquire only together with an atomic of the same
// thread, so just the copy counts that runs on the one thread with the atomics.
//
// Where a barrier leaves some warps out, the chain is that of the first warp, and the others have a second one.
class Builder::BlockBuilder {
 public:
  // What the blocks of one cluster share.
  struct Cluster {
    std::size_t number = no_index;
    std::map<const PlannedStep*, Point> barriers;  // the point at which each opens
  };

  BlockBuilder(Builder& builder, const Thread& queue, const PlannedStep& launch, Point end, const Overlap& overlap,
               Cluster& cluster);
  void build(std::uint32_t role);

 private:
  void take(const PathStep& next, std::span<const std::size_t> last_events);
  [[nodiscard]] bool runs_on_host() const { return builder_.plan_.api->kernels.run_on_host; }
  // Moves a chain on to a point that also follows `other`.
  void gain(Point& chain, Point other, const PlannedStep& step, RuleSet needs = {});
  void mark_for_bulk_copies(const PlannedStep& step);
  void take_in_one_thread(const PlannedStep& step);
  void fence_beside_the_chain(const PlannedStep& fence);
  void trigger();
  void await_previous(const PlannedStep& step);

  // In build_kernel_barriers.cpp.
  // A point after all that any of the block's threads has done.
  Point after_all_threads(const PlannedStep& step);
  void note_fence(const PlannedStep& step);
  void meet_as_a_block(const PlannedStep& step, Rule rule = Rule::block_barrier);
  void meet_in_the_first_warp(const PlannedStep& barrier);
  void meet_as_a_cluster(const PlannedStep& barrier);
  void join(const PlannedStep& step);

  Builder& builder_;
  const PlannedStep& launch_;
  const Kernel& code_;
  const Overlap& overlap_;
  Cluster& cluster_;

  Thread thread_;  // the chain
  std::optional<Thread> other_warps_;
  Point common_;                            // the point that every block has passed
  Point one_thread_ = no_point;             // what the one thread has behind it, while the chain holds spread steps
  bool is_one_thread_ahead_ = false;        // it has run a fence that the chain lacks
  Runs last_sort_ = Runs::on_every_thread;  // while no step since the last barrier has been of either sort

  Point at_trigger_ = no_point;
  Point fenced_ = no_point;      // the last fence of device scope or wider that counts for a trigger
  Point all_fenced_ = no_point;  // such a fence by every thread, which counts once they have met at a barrier
  std::vector<Point> released_to_cluster_;  // by each fence so far
};

}  // namespace fenceline::oracle
