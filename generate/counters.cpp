#include "generate/counters.hpp"

#include <algorithm>

#include "generate/cycle.hpp"

namespace fenceline {
namespace {

class CounterWriter {
 public:
  CounterWriter(const ApiDescriptor& api, RunBy run_by, Random& random)
      : api_(api), of_kernels_(run_by == RunBy::kernels), random_(random), bytes_(random.percent(20) ? 8 : 4) {}

  Case write() && {
    for (const std::size_t threads = random_.pick({2U, 2U, 3U}); case_.agents.size() < threads;) {
      const Scope with_last = of_kernels_ ? Scope::device : draw_neighbourhood(api_, Scope::device, random_);
      if (!case_.agents.empty()) of_all_ = std::max(of_all_, with_last);
      add_thread(case_, with_last);
    }
    count_ = add_cell(case_, of_all_, bytes_, random_);
    WantedValues result;
    result.add_cell(case_, count_,
                    !of_kernels_ && random_.percent(60) ? add_locked_increments() : add_atomic_updates());
    case_.exists = result.any_other();
    return std::move(case_);
  }

 private:
  // These two return the cell's right final value.
  std::uint64_t add_locked_increments() {
    const std::size_t lock = add_cell(case_, of_all_, bytes_, random_);
    const std::size_t tickets = random_.percent(25) ? add_cell(case_, of_all_, bytes_, random_) : no_index;
    for (Agent& thread : case_.agents) {
      const bool uses_fences = random_.percent(40);
      const Step fence{{.op = Op::fence, .order = Order::acq_rel, .scope = Scope::device}};
      const Order acquire = uses_fences ? Order::relaxed : Order::acquire;
      Step unlock =
          tickets == no_index ? take_by_swap(thread, lock, acquire) : take_in_turn(thread, lock, tickets, acquire);
      if (uses_fences) thread.steps.push_back(fence);
      add_plain_increment(thread);
      if (uses_fences) thread.steps.push_back(fence);
      if (!uses_fences) unlock.order = Order::release;
      thread.steps.push_back(unlock);
    }
    return case_.agents.size();
  }

  // All of one kind, whose result does not depend on their order.
  std::uint64_t add_atomic_updates() {
    using enum RmwKind;
    std::vector kinds{add, add, sub, bit_and, bit_or, bit_xor, min, max};
    if (api_.kernels.has_wrapping_atomics && bytes_ == 4) kinds.insert(kinds.end(), {inc, dec});
    const RmwKind kind = random_.pick(kinds);
    constexpr std::uint64_t high = 0xff;
    std::uint64_t result = case_.memory[count_].init = kind == bit_and || kind == min || kind == dec ? high : 0;
    std::uint64_t bit = 1;
    for (Agent& thread : case_.agents) {
      Step update = accessing(Op::rmw, case_, count_);
      update.rmw = kind;
      update.value.number = kind == bit_and ? high ^ bit : bit;
      if (kind == inc || kind == dec) update.value.number = high;
      result = applied(kind, result, update.value.number, bytes_);
      bit *= 2;
      if (kind != inc && kind != dec && random_.percent(of_kernels_ ? 60 : 35)) {
        add_cas_loop(thread, update);
      } else {
        update.options.is_reduction = has_reductions(api_) && random_.percent(50);
        thread.steps.push_back(update);
        if (of_kernels_ && random_.percent(50)) {
          repeat_the_last_step(thread.steps, add_register(thread), 2);
          result = applied(kind, result, update.value.number, bytes_);
        }
      }
    }
    return result;
  }

  // These two return the step that gives the lock back.
  Step take_by_swap(Agent& thread, std::size_t lock, Order order) {
    Step take = accessing(Op::rmw, case_, lock);
    take.rmw = random_.pick({RmwKind::cas, RmwKind::cas, RmwKind::exchange});
    if (take.rmw == RmwKind::cas) take.expected = number_value(0);
    take.into = add_register(thread);
    take.order = order;
    add_loop(thread.steps, {take}, register_equals(take.into, number_value(0)));
    Step give = accessing(random_.percent(30) ? Op::rmw : Op::store, case_, lock);
    if (give.op == Op::rmw) give.rmw = RmwKind::exchange;
    give.value.number = 0;
    return give;
  }

  Step take_in_turn(Agent& thread, std::size_t serving, std::size_t tickets, Order order) {
    Step draw = accessing(Op::rmw, case_, tickets);
    draw.into = add_register(thread);
    thread.steps.push_back(draw);
    Step poll = accessing(Op::load, case_, serving);
    poll.into = add_register(thread);
    poll.order = order;
    add_loop(thread.steps, {poll}, register_equals(poll.into, register_value(draw.into)));
    return accessing(Op::rmw, case_, serving);
  }

  void add_plain_increment(Agent& thread) {
    const std::size_t sum = add_register(thread);
    const Step load{{.op = Op::load, .location = count_, .bytes = bytes_, .into = sum, .order = Order::plain}};
    const Step store{
        {.op = Op::store, .location = count_, .bytes = bytes_, .value = register_value(sum), .order = Order::plain}};
    thread.steps.insert(thread.steps.end(),
                        {load, computing(sum, register_value(sum), RmwKind::add, number_value(1), bytes_), store});
  }

  // It does what `update` would.
  void add_cas_loop(Agent& thread, const Step& update) {
    Step load = accessing(Op::load, case_, count_);
    load.into = add_register(thread);
    const std::size_t result = add_register(thread);
    Step swap = accessing(Op::rmw, case_, count_);
    swap.rmw = RmwKind::cas;
    swap.expected = register_value(load.into);
    swap.value = register_value(result);
    swap.into = add_register(thread);
    add_loop(thread.steps, {load, computing(result, swap.expected, update.rmw, update.value, bytes_), swap},
             register_equals(swap.into, swap.expected));
  }

  const ApiDescriptor& api_;
  bool of_kernels_;
  Random& random_;
  std::uint64_t bytes_;  // of every cell
  Scope of_all_ = Scope::warp;
  std::size_t count_ = 0;  // the cell
  Case case_;
};

}  // namespace

Case draft_counter(const ApiDescriptor& api, RunBy run_by, Random& random) {
  return CounterWriter(api, run_by, random).write();
}

}  // namespace fenceline
