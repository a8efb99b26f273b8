// Turns a plan into a program. Threads, kernels and the order of the host's calls are the same on every API; a subclass
// says what its queues and calls do.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <tuple>

#include "oracle/paths.hpp"
#include "oracle/program.hpp"

namespace fenceline::oracle {

// An asynchronous copy, which is a thread of its own.
struct CopyInFlight {
  const PlannedStep* step = nullptr;
  Point has_read = 0;
  Point is_complete = 0;
  Filter own_accesses;
  bool is_read_awaited = false;  // by a wait that ends at its reads
};

// One thread of the program while its steps are being added. `at` is the point after the last of them.
struct Thread {
  std::size_t agent = 0;
  std::size_t id = 0;
  Side side = Side::host;
  Point at = 0;
  Point launch = no_point;
  Point finish = no_point;
  std::uint64_t times = 1;
  Scope acquired =
      Scope::system;  // the widest acquire since the harness armed the round; less only with packet headers
  std::map<std::size_t, std::size_t> registers;  // the event that last loaded each
  Point start = at;
  Point before_access = no_point;    // where its last access to a cell began, and so the rest of that vector begins
  std::vector<CopyInFlight> copies;  // the asynchronous ones that it has issued
  BlockPlace place;
  ByteRun share{0, UINT32_MAX};  // the bytes of each payload that its steps take; the rest go to other warps
};

// What one API call puts on a stream: some steps of a queue, a graph, or a blocking copy.
struct Delivery {
  std::size_t stream = no_index;  // the queue that it is launched on; none for a blocking copy
  std::size_t host = no_index;    // none as the round opens
  std::size_t call = no_index;    // that host's event
  Point enter = 0;                // the call begins
  Point leave = 0;                // after all its commands
  Point returned = 0;             // what the call has waited for by the time it returns
  // Before all its commands. The null stream holds these back, but not what a runtime does during the call itself.
  Point start = enter;
  // Events of which any one shows another host that all of it has been submitted. For a single native call that is
  // `call`. For several it is the return from the last, or the first access of the last command.
  std::vector<std::size_t> proofs_of_submission;
};

// A kernel in a dependent launch.
struct Overlap {
  Point previous = no_point;   // what its grid wait waits for
  Point triggered = no_point;  // what all its threads have behind them when the next kernel may start
};

class Builder {
 public:
  explicit Builder(Program empty) : plan_(empty.plan), phase_(empty.phase), program_(std::move(empty)) {}
  virtual ~Builder() = default;

  // `paths` has one for each agent, then one for each kernel; without, all run straight through. Throws Undecided.
  Program build(std::span<const Path* const> paths = {});

 protected:
  // Called in order for each queue's commands, with batches opened and repeats unrolled. `queue.at` is the command's
  // start, which so far follows only its delivery. Returns the command's end.
  virtual Point command(Thread& queue, const PlannedStep& step, const Delivery& delivery) = 0;
  virtual void begin_queue(const Thread& queue) = 0;
  // Returns what takes the queue back to where it is now, so that the next command follows none of those in between.
  virtual std::function<void()> checkpoint() = 0;
  // What a host's `submit` adds. This and the two below are called just after the call's own event has been added.
  virtual void submit(Thread& host, const PlannedStep& step, Point enter) = 0;
  // The edges from what a `sync` waits for to its return. The caller fills in their `from` and `to`.
  [[nodiscard]] virtual std::vector<Edge> sync_edges(const PlannedStep& step) const = 0;
  virtual void blocking_copy(Thread& host, const PlannedStep& step) { add_step(host, step); }
  // For an access to a counted cell, which is a call of the API, once it has the step's own order.
  virtual void adjust_signal_access(Event& /*access*/) const {}

  Point point(const PlannedStep* step);
  void add(const Edge& edge) { program_.edges.push_back(edge); }
  void presume(Rule rule, const PlannedStep& step);
  // A new point after `from`.
  Point follow(Point from, const PlannedStep& step, Carry carry, RuleSet needs = {});
  Thread new_thread(std::size_t agent, Side side, Point at);

  // What a thread does to memory.
  void add_steps(Thread& thread, std::span<const PlannedStep> steps);
  void add_step(Thread& thread, const PlannedStep& step);
  void follow_path(Thread& thread, const Path& path);
  // The bytes of each payload that are certain to go to the first warp of this launch, if it may have other warps and
  // some barrier leaves those out.
  [[nodiscard]] std::optional<std::uint32_t> first_warp_bytes(const PlannedStep& launch) const;
  [[nodiscard]] Path path_through(std::size_t kernel) const;
  void kernel(const Thread& queue, const PlannedStep& launch, Point end, const Overlap& overlap = {});
  Event& event(Thread& thread, const PlannedStep& step, Event::Kind kind);
  Event& access(Thread& thread, const PlannedStep& step, Event::Kind kind, Order order);
  void fence(Thread& thread, const PlannedStep& step, Order order, Scope scope);
  void call_allocator(Thread& queue, const PlannedStep& step);
  // A copy, whose two halves need not be in one thread.
  void copy(Thread& reader, Thread& writer, const PlannedStep& step);

  // For checkpoint().
  static std::function<void()> restorer_of(auto&... members) {
    return [&members..., saved = std::tuple(members...)] { std::tie(members...) = saved; };
  }

  // Calls `once` for enough repetitions to stand for all of them.
  template <typename Once>
  void repeat(Thread& thread, const PlannedStep& step, const Once& once) {
    const std::uint32_t copies = copies_of(thread, step);
    const std::uint64_t times = thread.times;
    for (std::uint32_t copy = 0; copy < copies; ++copy) {
      thread.times = copy == 1 ? times * (step.repeat - copies + 1) : times;
      once();
    }
    thread.times = times;
  }

  [[nodiscard]] std::size_t event_count() const { return program_.events.size(); }
  Event& event_at(std::size_t index) { return program_.events[index]; }
  Event& last_event() { return program_.events.back(); }
  [[nodiscard]] Point recorded(std::size_t event) const { return recorded_[event]; }
  Delivery deliver_copy(const Thread& host, const PlannedStep& step);

  const Plan& plan_;
  const Phase& phase_;

 private:
  class BlockBuilder;

  struct Sync {
    const PlannedStep* step = nullptr;
    std::size_t call = 0;
    Point returns = 0;
  };

  void plan_deliveries();
  void deliver(const Submission& steps, std::size_t host, const PlannedStep* submit);
  [[nodiscard]] bool makes_several_calls(const PlannedStep& submit) const;
  void build_queue(std::size_t agent);
  void build_host(std::size_t agent);
  void build_thread(std::size_t agent, const Path* path);
  // `last_events` has the last event of each earlier step of the path.
  void take_step(Thread& thread, const PathStep& next, std::span<const std::size_t> last_events);
  static void take_operands(const Thread& thread, Event& made);
  void control_barrier(Thread& thread, const PlannedStep& step);
  void order_threads();
  void add_results();

  using Streams = std::map<std::size_t, std::vector<const Delivery*>>;
  [[nodiscard]] Streams deliveries_by_stream() const;
  [[nodiscard]] std::size_t stream_of(std::size_t queue) const;
  [[nodiscard]] bool is_blocking(std::size_t stream) const;
  void connect_syncs(const Streams& streams);
  void connect_null_stream(const Streams& streams);
  void after_earlier(const std::vector<const Delivery*>& stream, const Delivery& later, Edge edge);

  std::uint32_t copies_of(const Thread& thread, const PlannedStep& step);
  // Some bytes of a step's location, and those of its source that a copy puts there.
  struct Piece {
    ByteRun own;
    ByteRun source;
  };
  [[nodiscard]] std::vector<Piece> pieces_of(const PlannedStep& step) const;
  std::vector<std::size_t> payload_access(Thread& thread, const PlannedStep& step, Event::Kind kind,
                                          std::size_t location);
  [[nodiscard]] Side device_side() const { return plan_.api->kernels.run_on_host ? Side::host : Side::device; }
  [[nodiscard]] bool fences_before_seq_cst(const Thread& thread) const {
    return thread.side == Side::device && plan_.api->kernels.seq_cst == SeqCst::fence_then_access;
  }
  [[nodiscard]] Scope lowered(const Thread& thread, Scope scope) const;
  void non_coherent_check(Thread& thread, const PlannedStep& step);
  void issue_copy(Thread& thread, const PlannedStep& step);
  void wait_for_group(Thread& thread, const PlannedStep& step);
  void use_mbarrier(Thread& thread, const PlannedStep& step);
  void connect_mbarriers();
  void cache_control(Thread& thread, const PlannedStep& step);

  Program program_;
  std::span<const Path* const> paths_;
  std::size_t threads_ = 0;
  std::size_t places_ = 0;                          // the numbers given to blocks and clusters
  std::uint32_t gpu_ = no_gpu;                      // of the points that are being made
  std::vector<Point> recorded_;                     // for each event of the test
  std::vector<Delivery> deliveries_;                // the opening's in order, then each host's
  std::vector<std::vector<std::size_t>> delivery_;  // for each step of each queue
  std::map<const PlannedStep*, std::size_t> submitted_by_;
  std::vector<Sync> syncs_;
  std::map<std::size_t, std::vector<CopyInFlight>> tracked_copies_;  // by the event of an arrival at an mbarrier
  std::map<std::size_t, std::pair<Point, Point>> thread_spans_;      // the start and the end of each thread agent
  // The bytes at which the range of a flush, an invalidate or a barrier begins or ends, or a first warp's share does.
  std::set<std::uint32_t> cuts_;
};

// For ApiDescriptor::make_builder.
template <typename ApiBuilder>
std::unique_ptr<Builder> make_builder(Program empty) {
  return std::make_unique<ApiBuilder>(std::move(empty));
}

}  // namespace fenceline::oracle
