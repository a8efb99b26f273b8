// The blocks of a queue's kernel, and which of their threads takes each step.
#include <algorithm>
#include <utility>

#include "oracle/block_builder.hpp"

namespace fenceline::oracle {

Builder::BlockBuilder::BlockBuilder(Builder& builder, const Thread& queue, const PlannedStep& launch, Point end,
                                    const Overlap& overlap, Cluster& cluster)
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

void Builder::BlockBuilder::build(std::uint32_t role) {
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

void Builder::BlockBuilder::take(const PathStep& next, std::span<const std::size_t> last_events) {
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

void Builder::BlockBuilder::gain(Point& chain, Point other, const PlannedStep& step, RuleSet needs) {
  chain = builder_.follow(chain, step, everything);
  builder_.add({other, chain, everything, needs});
}

// The start of a kernel, and perhaps its grid wait, does for its bulk copies what a proxy fence does.
void Builder::BlockBuilder::mark_for_bulk_copies(const PlannedStep& step) {
  if (std::ranges::any_of(code_.steps, &PlannedStep::is_bulk_copy))
    builder_.event(thread_, step, Event::Kind::proxy_fence);
}

void Builder::BlockBuilder::take_in_one_thread(const PlannedStep& step) {
  if (std::exchange(is_one_thread_ahead_, false)) gain(thread_.at, one_thread_, step);
}

void Builder::BlockBuilder::fence_beside_the_chain(const PlannedStep& fence) {
  const Point chain = std::exchange(thread_.at, one_thread_);
  builder_.add_step(thread_, fence);
  one_thread_ = std::exchange(thread_.at, chain);
  builder_.add({one_thread_, thread_.finish, everything});
  is_one_thread_ahead_ = true;
}

void Builder::BlockBuilder::trigger() {
  if (at_trigger_ != no_point) return;
  at_trigger_ = common_;
  if (fenced_ != no_point) builder_.add({fenced_, overlap_.triggered, everything, {Rule::trigger_fence}});
}

void Builder::BlockBuilder::await_previous(const PlannedStep& step) {
  gain(common_, overlap_.previous, step, {Rule::grid_wait});
  gain(thread_.at, common_, step);
  gain(one_thread_, common_, step);
  if (other_warps_) gain(other_warps_->at, common_, step);
  mark_for_bulk_copies(step);
}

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
