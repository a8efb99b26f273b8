// What kernels, threads, hosts and callbacks do to memory.
#include <fmt/format.h>

#include "litmus/oracle/builder.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::size_t most_events = 40'000;
constexpr std::uint32_t most_unrolled = 8;

}  // namespace

// Most steps leave the same whether they run twice or a million times. Additions do not, so the first and the last stay
// as they are and one event stands for all between.
std::uint32_t Builder::copies_of(const Thread& thread, const Action& action) {
  if (action.repeat == 1) return 1;
  std::span<const Action> body = action.kernel == no_index ? action.actions : plan_.kernels[action.kernel].actions;
  if (body.empty()) body = {&action, 1};
  const bool feeds_itself =
      std::ranges::count(body, Op::copy, &Action::op) > 1 || std::ranges::any_of(body, [](const Action& inner) {
        return inner.value.kind == Value::Kind::reg && inner.op != Op::await;
      });
  if (!feeds_itself && std::ranges::count(body, Op::rmw, &Action::op) == 0) {
    return phase_.actors[thread.agent].on == AgentKind::queue ? 2 : 1;
  }
  if (action.repeat <= most_unrolled) return action.repeat;
  if (feeds_itself && body.size() > 1) {
    throw Undecided(fmt::format("{} passes values on from one repetition to the next, more than {} times", action.path,
                                most_unrolled));
  }
  return 3;
}

Event& Builder::event(Thread& thread, const Action& action, Event::Kind kind) {
  if (event_count() == most_events) throw Undecided(fmt::format("a round has more than {} accesses", most_events));
  const bool starts_command = thread.at == thread.launch;
  thread.at = follow(thread.at, action, everything, starts_command ? RuleSet{} : RuleSet{Rule::program_order});
  return program_.events.emplace_back(
      Event{kind, &action, thread.at, thread.agent, thread.id, thread.side, thread.launch, thread.finish});
}

Scope Builder::lowered(const Thread& thread, Scope scope) const {
  if (thread.side == Side::host) return Scope::system;
  return is_ptx(thread) ? std::max(scope, Scope::block) : scope;
}

Event& Builder::access(Thread& thread, const Action& action, Event::Kind kind, Order order) {
  Event& made = event(thread, action, kind);
  made.location = action.location;
  // PTX has no seq_cst access: it is a fence.sc, then one that only acquires or releases.
  made.order = is_ptx(thread) ? std::min(order, Order::acq_rel) : order;
  made.scope = lowered(thread, action.scope);
  made.times = thread.times;
  if (action.value.kind == Value::Kind::reg) made.value_from = thread.registers.at(action.value.number);
  if (action.expected.kind == Value::Kind::reg) made.expected_from = thread.registers.at(action.expected.number);
  if (action.into != no_index) thread.registers[action.into] = event_count() - 1;
  if (plan_.api == Api::vulkan && program_.storage(made).is_counted()) {
    made.order = Order::acq_rel;  // Vulkan's calls on a semaphore take no order
    if (thread.side == Side::host && made.reads()) made.needs = {Rule::signal_query};
  }
  return made;
}

void Builder::fence(Thread& thread, const Action& action, Order order, Scope scope) {
  Event& made = event(thread, action, Event::Kind::fence);
  // The PTX that is emitted has no fence that only acquires or only releases.
  made.order = is_ptx(thread) && !action.is_judged_as_written ? std::max(order, Order::acq_rel) : order;
  made.scope = lowered(thread, scope);
}

// One event for each part of the range that no flush or invalidate divides.
std::vector<std::size_t> Builder::payload_access(Thread& thread, const Action& action, Event::Kind kind,
                                                 std::size_t location) {
  std::vector<std::size_t> parts;
  const auto end = static_cast<std::uint32_t>((action.offset + action.bytes) / 4);
  for (auto first = static_cast<std::uint32_t>(action.offset / 4); first < end;) {
    const auto cut = plan_.memory[location].is_payload ? cuts_.upper_bound(first) : cuts_.end();
    parts.push_back(event_count());
    Event& part = event(thread, action, kind);
    part.location = location;
    part.sees_arming =
        thread.acquired >= (plan_.memory[location].kind == MemoryKind::device ? Scope::device : Scope::system);
    part.first_word = first;
    part.words = (cut == cuts_.end() ? end : std::min(end, *cut)) - first;
    first += part.words;
  }
  return parts;
}

void Builder::copy(Thread& reader, Thread& writer, const Action& action) {
  const std::vector<std::size_t> reads = payload_access(reader, action, Event::Kind::read, action.source);
  if (&reader != &writer) {
    writer.at = follow(writer.at, action, everything);
    add({reader.at, writer.at, everything});
  }
  const std::vector<std::size_t> writes = payload_access(writer, action, Event::Kind::write, action.location);
  for (std::size_t i = 0; i < writes.size(); ++i) program_.events[writes[i]].value_from = reads[i];
}

void Builder::cache_control(Thread& thread, const Action& action) {
  if (plan_.api != Api::vulkan) return;
  const Point before = thread.at;
  program_.cache_controls.push_back(event_count());
  event(thread, action, Event::Kind::cache_control);
  const bool flushes = action.op == Op::flush;
  add({.from = before,
       .to = thread.at,
       .carry = flushes ? raising(reach::seen, reach::in_system) : raising(reach::in_system, reach::seen),
       .needs = {flushes ? Rule::flush : Rule::invalidate},
       .only = {.within = &action}});
}

void Builder::step(Thread& thread, const Action& action) {
  using Kind = Event::Kind;
  if (is_ptx(thread) && action.order == Order::seq_cst && action.op != Op::fence)
    fence(thread, action, action.order, action.scope);
  switch (action.op) {
    case Op::write:
    case Op::fill:
    case Op::check:
      payload_access(thread, action, action.op == Op::check ? Kind::read : Kind::write, action.location);
      break;
    case Op::copy:
      copy(thread, thread, action);
      break;
    case Op::store:
      access(thread, action, Kind::write, action.order);
      break;
    case Op::load:
      access(thread, action, Kind::read, action.order);
      break;
    case Op::rmw:
      access(thread, action, Kind::update, action.order);
      break;
    case Op::await:
      access(thread, action, Kind::wait, action.order);
      break;
    case Op::fence:
    case Op::join:  // where one CPU thread is the whole grid, only the fence is left
      if (action.scope != Scope::none) fence(thread, action, action.order, action.scope);
      break;
    case Op::flush:
    case Op::invalidate:
      cache_control(thread, action);
      break;
    default:
      break;
  }
}

void Builder::steps(Thread& thread, std::span<const Action> actions) {
  for (const Action& action : actions) repeat(thread, action, [&] { step(thread, action); });
}

// The block that goes on may be any, so it is another thread. `common` is what every block has behind it.
void Builder::join(Thread& thread, const Action& action, bool one_block, Point common) {
  thread.at = follow(thread.at, action, everything, {Rule::block_barrier});
  step(thread, action);
  if (one_block) return;
  const Point arrived = thread.at;
  add({arrived, thread.finish, everything});
  thread.id = threads_++;
  thread.at = follow(common, action, everything);
  // With a narrower fence the counter still tells that the others have arrived, but carries nothing.
  add({arrived, thread.at, action.scope >= Scope::device ? everything : Carry{}, {Rule::join}});
  step(thread, action);
}

// A word always goes to the same thread, and the emitter puts a block barrier wherever spread steps meet the others.
// So up to a join, and again after it, a kernel is one chain.
void Builder::kernel(const Thread& queue, const Action& launch, Point end, const Overlap& overlap) {
  const Kernel& code = plan_.kernels[launch.kernel];
  Thread thread = new_thread(queue.agent, Side::device, queue.at);
  thread.launch = queue.at;
  thread.finish = end;
  thread.times = queue.times;
  thread.acquired = queue.acquired;
  Point common = queue.at;
  Point at_trigger = no_point;
  Point fenced = no_point;                 // the last fence of device scope or wider
  Runs last_sort = Runs::on_every_thread;  // while no step has been of either sort
  for (const Action& action : code.actions) {
    const Runs runs = how_it_runs(action, plan_.memory);
    if (runs != Runs::on_every_thread) {
      if (last_sort != Runs::on_every_thread && last_sort != runs)
        thread.at = follow(thread.at, action, everything, {Rule::block_barrier});
      last_sort = runs;
    }
    if (action.op == Op::join) {
      join(thread, action, code.single_block || launch.blocks == 1, common);
      last_sort = Runs::on_every_thread;
    } else if (action.op == Op::trigger) {
      if (at_trigger != no_point) continue;
      at_trigger = common;
      if (fenced != no_point) add({fenced, overlap.triggered, everything, {Rule::trigger_fence}});
    } else if (action.op == Op::await_previous && overlap.previous != no_point) {
      common = follow(common, action, everything);
      add({overlap.previous, common, everything, {Rule::grid_wait}});
      thread.at = follow(thread.at, action, everything);
      add({common, thread.at, everything});
    } else if (action.cuda_non_coherent_load) {
      // It may read at any time in the grid's life, wherever it stands in the code.
      Thread loose = thread;
      loose.at = follow(queue.at, action, everything);
      add({thread.at, loose.at, everything, {Rule::non_coherent_load}});
      step(loose, action);
      add({loose.at, end, everything});
      thread.at = follow(thread.at, action, everything);
      add({loose.at, thread.at, everything, {Rule::non_coherent_load}});
    } else {
      repeat(thread, action, [&] { step(thread, action); });
    }
    if ((action.op == Op::fence || action.op == Op::join) && action.scope >= Scope::device) fenced = thread.at;
  }
  add({thread.at, end, everything});
  if (overlap.triggered != no_point) add({at_trigger == no_point ? common : at_trigger, overlap.triggered, everything});
}

}  // namespace fenceline::oracle
