// The threads and blocks of a queue's kernel.
#include <algorithm>
#include <utility>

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
               Cluster& cluster)
      : builder_(builder),
        launch_(launch),
        code_(builder.plan_.kernels[launch.kernel]),
        overlap_(overlap),
        cluster_(cluster),
        thread_(builder.new_thread(queue.agent, Side::device, queue.at)),
        common_(queue.at) {
    thread_.launch = queue.at;
    thread_.finish = end;
    thread_.times = queue.times;
    thread_.acquired = queue.acquired;
    if (cluster.number != no_index) thread_.place = {builder.places_++, cluster.number};
    mark_for_bulk_copies(launch);
    one_thread_ = thread_.at;
    if (const std::optional<std::uint32_t> bytes = builder.first_warp_bytes(launch)) {
      other_warps_ = thread_;
      thread_.share.end = other_warps_->share.first = *bytes;
    }
  }

  void build(std::uint32_t role) {
    const Path path = builder_.path_through(launch_.kernel);
    std::vector<std::size_t> last_events;
    for (const PathStep& next : path.steps) {
      if (&next != path.steps.data()) last_events.push_back(builder_.event_count() - 1);
      if (next.step->runs_in_block(role)) take(next, last_events);
    }
    builder_.add({thread_.at, thread_.finish, everything});
    if (other_warps_) builder_.add({other_warps_->at, thread_.finish, everything});
    // A store that has not even read its source may lose that with the block.
    for (const CopyInFlight& copy : thread_.copies) {
      if (copy.is_read_awaited) builder_.add({copy.is_complete, thread_.finish, everything, {Rule::copy_at_exit}});
    }
    if (overlap_.triggered != no_point)
      builder_.add({at_trigger_ == no_point ? common_ : at_trigger_, overlap_.triggered, everything});
  }

 private:
  void take(const PathStep& next, std::span<const std::size_t> last_events) {
    const PlannedStep& step = *next.step;
    const Runs runs = how_it_runs(step, builder_.plan_.memory);
    if (runs != Runs::on_every_thread) {
      if (last_sort_ != Runs::on_every_thread && last_sort_ != runs) meet_as_a_block(step);
      if (runs == Runs::on_one_thread) take_in_one_thread(step);
      last_sort_ = runs;
    }
    if (step.op == Op::join) {
      join(step);
    } else if (step.is_cluster_barrier()) {
      meet_as_a_cluster(step);
    } else if (step.is_partial_barrier() && !runs_on_host()) {
      meet_in_the_first_warp(step);
    } else if (step.separates_steps()) {
      meet_as_a_block(step);
    } else if (step.op == Op::trigger) {
      trigger();
    } else if (step.op == Op::await_previous && overlap_.previous != no_point) {
      await_previous(step);
    } else if (step.op == Op::fence && step.by_every_thread && last_sort_ != Runs::on_one_thread && !runs_on_host()) {
      fence_beside_the_chain(step);
    } else if (step.options.non_coherent_load) {
      builder_.add_step(thread_, step);
    } else {
      builder_.take_step(thread_, next, last_events);
    }
    if (other_warps_ && (runs == Runs::spread || (step.op == Op::proxy_fence && step.by_every_thread)))
      builder_.add_steps(*other_warps_, {&step, 1});
    if (step.op == Op::fence || step.op == Op::join) note_fence(step);
  }

  [[nodiscard]] bool runs_on_host() const { return builder_.plan_.api->kernels.run_on_host; }

  // Moves a chain on to a point that also follows `other`.
  void gain(Point& chain, Point other, const PlannedStep& step, RuleSet needs = {}) {
    chain = builder_.follow(chain, step, everything);
    builder_.add({other, chain, everything, needs});
  }

  // A point after all that any of the block's threads has done.
  Point after_all_threads(const PlannedStep& step) {
    Point all = thread_.at;
    if (is_one_thread_ahead_) gain(all, one_thread_, step);
    if (other_warps_) gain(all, other_warps_->at, step);
    return all;
  }

  // The start of a kernel, and perhaps its grid wait, does for its bulk copies what a proxy fence does.
  void mark_for_bulk_copies(const PlannedStep& step) {
    if (std::ranges::any_of(code_.steps, &PlannedStep::is_bulk_copy))
      builder_.event(thread_, step, Event::Kind::proxy_fence);
  }

  void take_in_one_thread(const PlannedStep& step) {
    if (std::exchange(is_one_thread_ahead_, false)) gain(thread_.at, one_thread_, step);
  }

  void fence_beside_the_chain(const PlannedStep& fence) {
    const Point chain = std::exchange(thread_.at, one_thread_);
    builder_.add_step(thread_, fence);
    one_thread_ = std::exchange(thread_.at, chain);
    builder_.add({one_thread_, thread_.finish, everything});
    is_one_thread_ahead_ = true;
  }

  void note_fence(const PlannedStep& step) {
    if (step.scope >= Scope::cluster && step.releases() && code_.cluster_size > 1)
      released_to_cluster_.push_back(step.by_every_thread ? after_all_threads(step) : thread_.at);
    if (step.scope < Scope::device) return;
    Point& fenced = step.by_every_thread ? all_fenced_ : fenced_;
    fenced = thread_.at;
    if (step.by_every_thread && other_warps_) gain(fenced, other_warps_->at, step);
  }

  void meet_as_a_block(const PlannedStep& step, Rule rule = Rule::block_barrier) {
    one_thread_ = thread_.at = builder_.follow(after_all_threads(step), step, everything, {rule});
    if (other_warps_) other_warps_->at = thread_.at;
    if (all_fenced_ != no_point) fenced_ = std::exchange(all_fenced_, no_point);
    is_one_thread_ahead_ = false;
    last_sort_ = Runs::on_every_thread;
  }

  // The other warps either meet only among themselves, or arrive and go on. They gain nothing in both cases.
  void meet_in_the_first_warp(const PlannedStep& barrier) {
    take_in_one_thread(barrier);
    if (other_warps_ && barrier.among == Scope::block) gain(thread_.at, other_warps_->at, barrier);
    one_thread_ = thread_.at = builder_.follow(thread_.at, barrier, everything, {Rule::control_barrier});
    if (!other_warps_ && all_fenced_ != no_point) fenced_ = std::exchange(all_fenced_, no_point);
    last_sort_ = Runs::on_every_thread;
  }

  // Every thread acquires there. One whose arrival is relaxed hands over only what it had behind it at a fence.
  void meet_as_a_cluster(const PlannedStep& barrier) {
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
  void join(const PlannedStep& step) {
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

  void trigger() {
    if (at_trigger_ != no_point) return;
    at_trigger_ = common_;
    if (fenced_ != no_point) builder_.add({fenced_, overlap_.triggered, everything, {Rule::trigger_fence}});
  }

  void await_previous(const PlannedStep& step) {
    gain(common_, overlap_.previous, step, {Rule::grid_wait});
    gain(thread_.at, common_, step);
    gain(one_thread_, common_, step);
    if (other_warps_) gain(other_warps_->at, common_, step);
    mark_for_bulk_copies(step);
  }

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

std::optional<std::uint32_t> Builder::first_warp_bytes(const PlannedStep& launch) const {
  const std::uint32_t threads = plan_.api->kernels.first_warp_threads;
  const bool is_one_warp = plan_.api->kernels.run_on_host || (launch.threads != 0 && launch.threads <= threads);
  if (is_one_warp || std::ranges::none_of(plan_.kernels[launch.kernel].steps, &PlannedStep::is_partial_barrier))
    return std::nullopt;
  return threads * 4;
}

Path Builder::path_through(std::size_t kernel) const {
  if (!paths_.empty()) return *paths_[phase_.agents.size() + kernel];
  Path straight;
  straight.steps.reserve(plan_.kernels[kernel].steps.size());
  for (const PlannedStep& step : plan_.kernels[kernel].steps) straight.steps.push_back({&step});
  return straight;
}

// Only a kernel with asynchronous steps or clusters has two threads in one block or cluster that a scope could cover.
void Builder::kernel(const Thread& queue, const PlannedStep& launch, Point end, const Overlap& overlap) {
  const Kernel& code = plan_.kernels[launch.kernel];
  const auto is_asynchronous = [](const PlannedStep& step) { return step.is_async_copy() || uses_mbarrier(step.op); };
  const bool has_places = code.cluster_size > 1 || std::ranges::any_of(code.steps, is_asynchronous);
  BlockBuilder::Cluster cluster;
  for (std::uint32_t block = 0; block < std::max(code.roles, 1U); ++block) {
    if (has_places && block % code.cluster_size == 0) cluster = {places_++};
    BlockBuilder(*this, queue, launch, end, overlap, cluster).build(code.roles == 0 ? every_block : block);
  }
}

}  // namespace fenceline::oracle
