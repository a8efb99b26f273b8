#include "generate/shared_lines.hpp"

#include <fmt/format.h>

#include "generate/cycle.hpp"
#include "generate/thread_steps.hpp"

namespace fenceline {
namespace {

Step plain_or_relaxed(Op op, const Case& source, std::size_t cell, Random& random) {
  return random.percent(60) ? accessing_plainly(op, source, cell) : accessing(op, source, cell);
}

// The one thread sets the flag once, and the other waits for that.
void hand_over_by(std::size_t flag, Case& source, std::size_t from, std::size_t to, Random& random) {
  const Step fence{{.op = Op::fence, .order = Order::acq_rel, .scope = Scope::device}};
  Step signal = accessing(Op::store, source, flag);
  if (random.percent(40)) {
    source.agents[from].steps.push_back(fence);
  } else {
    signal.order = Order::release;
  }
  source.agents[from].steps.push_back(signal);

  Agent& waiter = source.agents[to];
  const bool fences = random.percent(40);
  Step wait = accessing(random.percent(50) ? Op::await : Op::load, source, flag);
  if (!fences) wait.order = Order::acquire;
  if (wait.op == Op::await) {
    waiter.steps.push_back(wait);
  } else {
    wait.into = add_register(waiter);
    add_loop(waiter.steps, {wait}, register_equals(wait.into, signal.value));
  }
  if (fences) waiter.steps.push_back(fence);
}

}  // namespace

Case draft_neighbours(const ApiDescriptor& api, Random& random) {
  // Its top bit is set in a byte, so a load that extends the sign shows too.
  constexpr std::uint64_t first_value = 0x81;
  Case source;
  WantedValues right;
  for (std::size_t own = 0, threads = random.pick({2U, 2U, 3U, 4U}); own < threads; ++own) {
    add_thread(source, draw_neighbourhood(api, Scope::device, random));
    const std::uint64_t bytes =
        api.kernels.has_narrow_cells ? random.pick({1U, 1U, 1U, 2U, 2U, 4U}) : random.pick({4U, 4U, 8U});
    source.memory.push_back(
        {.name = fmt::format("x{}", own), .bytes = bytes, .follows = own == 0 ? "" : source.memory.back().name});
    Agent& thread = source.agents.back();
    Step write = bytes >= 4 && random.percent(40) ? accessing(Op::rmw, source, own)
                                                  : plain_or_relaxed(Op::store, source, own, random);
    write.value.number = first_value + own;
    thread.steps.push_back(write);
    right.add_cell(source, own, write.value.number);
    if (random.percent(70)) continue;
    Step read_back = plain_or_relaxed(Op::load, source, own, random);
    read_back.into = add_register(thread);
    thread.steps.push_back(read_back);
    right.add_register(source, own, read_back.into, write.value.number);
  }
  source.exists = right.any_other();
  return source;
}

Case draft_flag_in_a_line(const ApiDescriptor& api, Random& random) {
  Case source;
  add_thread(source, Scope::device);
  add_thread(source, draw_neighbourhood(api, Scope::device, random));
  const std::uint64_t bytes = random.pick({4U, 16U, 28U, 32U, 48U, 64U, 96U, 112U, 112U, 120U});
  source.memory = {{.name = "data", .is_payload = true, .bytes = bytes},
                   {.name = "flag", .bytes = random.pick({4U, 4U, 8U}), .follows = "data"}};
  const Step write{{.op = Op::write, .location = 0, .bytes = bytes, .tag = "first", .order = Order::plain}};
  source.agents[0].steps.push_back(write);
  hand_over_by(1, source, 0, 1, random);
  source.agents[1].steps.push_back(
      {{.op = Op::check, .location = 0, .bytes = bytes, .expect = write.tag, .order = Order::plain}});
  if (random.percent(70)) return source;
  source.memory.push_back({.name = "done"});
  hand_over_by(2, source, 1, 0, random);
  source.agents[0].steps.emplace_back(write).tag = "second";
  return source;
}

}  // namespace fenceline
