// Vulkan queues. Commands are unordered, and a write must be made available, moved between the device's and the host's
// domain, and made visible, each by an operation of its own.
#include "litmus/oracle/builder.hpp"

namespace fenceline::oracle {
namespace {

class VulkanBuilder final : public Builder {
 public:
  using Builder::Builder;

 private:
  void begin_queue(const Thread& queue) override {
    gate_ = all_ = queue.at;
    marker_ = no_point;
    first_event_ = event_count();
  }

  Point command(Thread& queue, const Action& action, const Delivery& /*delivery*/) override {
    const Point start = queue.at;
    // No two commands share a thread, as the tasks of a stream do.
    queue.id = new_thread(queue.agent, queue.side, start).id;
    add({gate_, start, order_only});
    add({.from = all_,
         .to = start,
         .carry = {reach::ordered, reach::ordered, reach::granted},
         .needs = {Rule::queue_order},
         .only = own_commands()});

    if (action.kernel != no_index) {
      const Point end = point(&action);
      kernel(queue, action, end);
      queue.at = end;
    } else if (action.op == Op::barrier) {
      gate_ = queue.at = barrier(start, action);
    } else if (action.op == Op::wait || action.op == Op::wait_value) {
      gate_ = queue.at = semaphore_wait(queue, action);
    } else if (action.op == Op::record || action.vulkan_via == VulkanVia::timeline) {
      signal(queue, action);
    } else if (action.op == Op::write_value) {
      write_buffer(queue, action);
    } else {
      step(queue, action);
    }
    all_ = follow(all_, action, everything);
    add({queue.at, all_, everything});

    // What vkQueueWaitIdle would wait for: a fence after this command.
    const Point idle = point(&action);
    signal_after_all(idle, Rule::queue_sync);
    return idle;
  }

  // An access scope holds only this queue's earlier commands.
  [[nodiscard]] Filter own_commands() const { return {first_event_, event_count()}; }

  void make_available(Point at, Rule rule) {
    add({.from = all_,
         .to = at,
         .carry = raising(reach::ordered, reach::in_device),
         .needs = {rule},
         .only = own_commands()});
    add({all_, at, raising(reach::seen, reach::in_device), {rule, Rule::cumulativity}});
  }

  Point barrier(Point start, const Action& action) {
    const Point available = follow(start, action, order_only);
    add({all_, available, order_only, {Rule::execution_order}});
    if (action.scope == Scope::none) return available;
    make_available(available, Rule::device_release);
    const Point visible = follow(available, action, order_only);
    add({available, visible, raising(reach::in_device, reach::granted), {Rule::device_acquire}});
    if (action.scope == Scope::system) {
      add({available, visible, raising(reach::in_device, reach::in_system), {Rule::system_release}});
      add({available, visible, raising(reach::in_system, reach::in_device | reach::granted), {Rule::system_acquire}});
    }
    return visible;
  }

  void signal_after_all(Point at, Rule rule) {
    add({all_, at, order_only, {rule}});
    make_available(at, rule);
    add({.from = all_,
         .to = at,
         .carry = raising(reach::ordered, reach::in_system),
         .needs = {Rule::completion_publishes},
         .only = own_commands()});
  }

  void signal(Thread& queue, const Action& action) {
    queue.at = queue.launch = follow(queue.at, action, order_only);
    signal_after_all(queue.at, action.op == Op::record ? Rule::event : Rule::signal);
    if (action.op == Op::record) return add({queue.at, recorded(action.event), order_only});
    access(queue, action, Event::Kind::write, Order::release);
  }

  Point semaphore_wait(Thread& queue, const Action& action) {
    if (action.op == Op::wait) {
      add({recorded(action.event), queue.at, order_only, {Rule::event}});
    } else {
      access(queue, action, Event::Kind::wait, Order::acquire);
    }
    const Point visible = follow(queue.at, action, order_only);
    add({queue.at, visible, raising(reach::in_device, reach::granted), {Rule::device_acquire}});
    return visible;
  }

  void write_buffer(Thread& queue, const Action& action) {
    const bool is_marker = action.vulkan_via == VulkanVia::marker;
    if (is_marker) add({all_, queue.at, order_only, {Rule::marker}});
    if (is_marker && marker_ != no_point) add({marker_, queue.at, everything, {Rule::marker}});
    access(queue, action, Event::Kind::write, Order::plain);
    if (is_marker) marker_ = queue.at;
  }

  void submit(Thread& host, const Action& action, Point enter) override {
    const Point available = follow(host.at, action, order_only);
    add({host.at, available, raising(reach::seen, reach::in_system), {Rule::submit}, {Rule::noncoherent_submit}});
    add({available,
         enter,
         {order_only.keeps, reach::in_system | reach::in_device, reach::in_device | reach::granted},
         {Rule::submit}});
  }

  [[nodiscard]] std::vector<Edge> sync_edges(const Action& action) const override {
    const Rule rule = action.queue == no_index ? Rule::event_sync : Rule::queue_sync;
    return {
        {.carry = order_only, .needs = {rule}},
        {.carry = raising(reach::in_system, reach::seen), .needs = {rule}, .if_noncoherent = {Rule::noncoherent_wait}}};
  }

  Point gate_ = no_point;    // the last barrier or wait, which holds back all later commands
  Point all_ = no_point;     // after every command so far
  Point marker_ = no_point;  // the last buffer marker
  std::size_t first_event_ = 0;
};

}  // namespace

std::unique_ptr<Builder> vulkan_builder(const Plan& plan, const Phase& phase) {
  return std::make_unique<VulkanBuilder>(plan, phase);
}

}  // namespace fenceline::oracle
