// CUDA and HIP streams, in which each task happens before the next; and the CPU, where a queue is simply a thread.
#include "litmus/oracle/builder.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::uint64_t small_upload_bytes = 65536;

class StreamBuilder final : public Builder {
 public:
  using Builder::Builder;

 private:
  void begin_queue(const Thread& /*queue*/) override { tail_ = triggered_ = barrier_ = no_point; }

  Point command(Thread& queue, const Action& action, const Delivery& delivery) override {
    if (action.op == Op::barrier && action.scope == Scope::none) return queue.at;
    const Overlap overlap = follow_tail(queue.at, action);
    const Point end = queue.finish = point(&action);
    triggered_ = overlap.triggered;
    if (on_cpu()) {
      run_on_cpu(queue, action);
    } else if (action.kernel != no_index) {
      kernel(queue, action, end, overlap);
    } else if (action.op == Op::callback) {
      callback(queue, action, end);
    } else if (action.op == Op::copy || action.op == Op::fill) {
      transfer(queue, action, delivery);
    } else if (action.cuda_no_memory_barrier) {
      unfenced_write(queue, action, delivery);
    } else {
      memory_operation(queue, action);
    }
    add({queue.at, end, everything});
    if (overlap.previous != no_point) add({overlap.previous, end, everything, {Rule::overlap_inherits}});

    tail_ = follow(end, action, everything);
    const Carry publishing = raising(reach::seen, reach::in_system);
    add({end, tail_, publishing, {Rule::completion_publishes}});
    if (action.op == Op::barrier && action.scope == Scope::system)
      add({end, tail_, publishing, {Rule::system_release}});
    return tail_;
  }

  Overlap follow_tail(Point start, const Action& action) {
    Overlap overlap;
    if (plan_.api == Api::cuda && action.kernel != no_index) overlap.triggered = point(&action);
    if (tail_ == no_point) return overlap;
    if (!action.overlap) {
      add({tail_, start, everything, {Rule::queue_order}});
      return overlap;
    }
    overlap.previous = tail_;
    if (triggered_ != no_point) add({tail_, start, everything, {Rule::trigger}});
    add({triggered_ == no_point ? tail_ : triggered_, start, everything, {Rule::overlap_inherits}});
    return overlap;
  }

  void run_on_cpu(Thread& queue, const Action& action) {
    if (action.kernel != no_index) return steps(queue, plan_.kernels[action.kernel].actions);
    if (action.op == Op::callback) return steps(queue, action.actions);
    if (action.op == Op::copy || action.op == Op::fill) return step(queue, action);
    if (action.op == Op::barrier) return fence(queue, action, Order::seq_cst, Scope::system);
    memory_operation(queue, action);
  }

  void memory_operation(Thread& queue, const Action& action) {
    if (action.op == Op::record) {
      add({queue.at, recorded(action.event), everything});
    } else if (action.op == Op::wait) {
      add({recorded(action.event), queue.at, everything, {Rule::event}, {Rule::noncoherent_event}});
    } else if (action.op == Op::wait_value) {
      access(queue, action, Event::Kind::wait, Order::acquire).needs = {Rule::wait_value};
    } else if (action.op == Op::write_value) {
      access(queue, action, Event::Kind::write, Order::release).needs = {Rule::write_value};
    } else if (plan_.api == Api::cuda) {
      fence(queue, action, Order::acq_rel, action.scope);
      last_event().needs = {Rule::stream_barrier};
      barrier_ = queue.at;
    }
  }

  // It starts in stream order, but may land before the stream's earlier writes.
  void unfenced_write(const Thread& queue, const Action& action, const Delivery& delivery) {
    Thread writer = queue;
    writer.at = point(&action);
    add({.from = queue.at, .to = writer.at, .carry = order_only, .only = {.no_writes = true}});
    add({delivery.enter, writer.at, everything});
    add({queue.at, writer.at, everything, {Rule::unfenced_write}});
    if (barrier_ != no_point) add({barrier_, writer.at, everything, {Rule::stream_barrier}});
    access(writer, action, Event::Kind::write, Order::relaxed);
    add({writer.at, queue.finish, everything});
  }

  void callback(const Thread& queue, const Action& action, Point end) {
    Thread host = new_thread(queue.agent, Side::host, follow(queue.at, action, order_only, {Rule::queue_order}));
    add({queue.at, host.at, everything, {Rule::callback}, {Rule::noncoherent_wait}});
    steps(host, action.actions);
    add({host.at, end, order_only, {Rule::queue_order}});
    add({host.at, end, everything, {Rule::callback}, {Rule::noncoherent_submit}});
  }

  void transfer(Thread& queue, const Action& action, const Delivery& delivery) {
    Point done = no_point;
    Point done_on_host = no_point;  // when the copy has finished with its host memory
    if (action.op == Op::copy && kind_of(action.source) == MemoryKind::pageable) {
      // The driver may stage pageable memory during the call, before the stream gets that far.
      Thread early = queue;
      early.at = follow(delivery.enter, action, everything);
      add({queue.at, early.at, everything, {Rule::pageable_in_order}});
      Thread early_writer = early;
      Thread& writer = kind_of(action.location) == MemoryKind::device ? queue : early_writer;
      copy(early, writer, action);
      add({writer.at, queue.finish, everything});
      done = writer.at;
      done_on_host = is_host_memory(action.location) ? done : early.at;
    } else {
      step(queue, action);
      done = done_on_host = queue.at;
    }
    mark_as_flag(action);

    // Despite its name, the call waits for some copies. A graph's launch waits for none.
    if (action.op != Op::copy || phase_.actors[queue.agent].graph != no_index) return;
    const auto call_waits_for = [&](Point done, RuleSet needs) {
      add({done, delivery.returned, everything, needs, {Rule::noncoherent_wait}});
    };
    if (is_host_memory(action.source) && is_host_memory(action.location))
      call_waits_for(done_on_host, {Rule::host_copy});
    if (kind_of(action.source) != MemoryKind::pageable && kind_of(action.location) != MemoryKind::pageable) return;
    call_waits_for(done_on_host, {Rule::pageable_on_return});
    call_waits_for(done, {Rule::pageable_on_return, Rule::pageable_upload});
  }

  void mark_as_flag(const Action& action) {
    if (plan_.memory[action.location].is_payload) return;
    last_event().order = Order::release;
    last_event().needs = {Rule::transfer_flag};
  }

  void submit(Thread& host, const Action& /*action*/, Point enter) override {
    add({host.at, enter, everything, {Rule::submit}, {Rule::noncoherent_submit}});
  }

  [[nodiscard]] std::vector<Edge> sync_edges(const Action& action) const override {
    if (action.queue != no_index) return {{.carry = everything, .needs = {Rule::queue_sync}}};
    return {{.carry = everything, .needs = {Rule::event_sync}, .if_noncoherent = {Rule::noncoherent_wait}},
            {.carry = raising(reach::in_system, reach::seen), .needs = {Rule::event_sync}}};
  }

  // A task on the null stream, for which the call may or may not wait.
  void blocking_copy(Thread& host, const Action& action) override {
    if (on_cpu()) return step(host, action);
    const Delivery delivery = deliver_copy(host, action);
    submit(host, action, delivery.enter);
    Thread reader = new_thread(host.agent, Side::device, delivery.enter);
    reader.launch = delivery.enter;
    Thread writer = reader;
    copy(reader, writer, action);
    mark_as_flag(action);
    add({writer.at, delivery.leave, everything});
    host.at = follow(host.at, action, everything);
    add({delivery.leave, host.at, everything, returns_when_done(action)});
    if (kind_of(action.source) == MemoryKind::pageable) add({reader.at, host.at, everything, {Rule::blocking_copy}});
  }

  [[nodiscard]] RuleSet returns_when_done(const Action& copy) const {
    const MemoryKind from = kind_of(copy.source);
    const MemoryKind to = kind_of(copy.location);
    if (from == MemoryKind::managed || to == MemoryKind::managed) return {Rule::managed_copy};
    if (to != MemoryKind::device) return {Rule::blocking_copy};
    if (from == MemoryKind::pageable) return {Rule::pageable_upload};
    if (from == MemoryKind::device) return {Rule::device_copy};
    if (copy.bytes <= small_upload_bytes) return {Rule::blocking_copy, Rule::small_upload};
    return {Rule::blocking_copy};
  }

  [[nodiscard]] bool on_cpu() const { return plan_.api == Api::cpu; }
  [[nodiscard]] MemoryKind kind_of(std::size_t location) const { return plan_.memory[location].kind; }
  [[nodiscard]] bool is_host_memory(std::size_t location) const {
    return kind_of(location) != MemoryKind::device && kind_of(location) != MemoryKind::managed;
  }

  Point tail_ = no_point;       // the end of the last task
  Point triggered_ = no_point;  // if that was a CUDA kernel
  Point barrier_ = no_point;    // the last CUDA stream barrier
};

}  // namespace

std::unique_ptr<Builder> stream_builder(const Plan& plan, const Phase& phase) {
  return std::make_unique<StreamBuilder>(plan, phase);
}

}  // namespace fenceline::oracle
