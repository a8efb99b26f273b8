// What the steps of kernels, threads, hosts and callbacks do to memory.
#include <fmt/format.h>

#include <utility>

#include "oracle/builder.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::size_t most_events = 40'000;
constexpr std::uint32_t most_unrolled = 8;

}  // namespace

// How many events stand for a repeated step. Most steps leave the same state whether they run twice or a million times.
// Additions do not, so the first and the last keep their own events, and a third stands for all between.
std::uint32_t Builder::copies_of(const Thread& thread, const PlannedStep& step) {
  if (step.repeat == 1) return 1;
  std::span<const PlannedStep> body = step.kernel == no_index ? step.steps : plan_.kernels[step.kernel].steps;
  if (body.empty()) body = {&step, 1};
  const bool feeds_itself = std::ranges::count(body, Op::copy, &PlannedStep::op) > 1 ||
                            std::ranges::any_of(body, [](const PlannedStep& inner) {
                              return inner.value.kind == Value::Kind::reg && inner.op != Op::await;
                            });
  if (!feeds_itself && std::ranges::count(body, Op::rmw, &PlannedStep::op) == 0) {
    return phase_.agents[thread.agent].on == AgentKind::queue ? 2 : 1;
  }
  if (step.repeat <= most_unrolled) return step.repeat;
  const bool has_no_sum = std::ranges::any_of(body, [](const PlannedStep& inner) {
    return inner.op == Op::rmw && (inner.rmw == RmwKind::bit_xor || inner.rmw >= RmwKind::inc);
  });
  if ((feeds_itself && body.size() > 1) || has_no_sum) {
    throw Undecided(fmt::format("{} passes values on from one repetition to the next, more than {} times", step.path,
                                most_unrolled));
  }
  return 3;
}

Event& Builder::event(Thread& thread, const PlannedStep& step, Event::Kind kind) {
  if (event_count() == most_events) throw Undecided(fmt::format("a round has more than {} accesses", most_events));
  const bool starts_command = thread.at == thread.launch;
  thread.at = follow(thread.at, step, everything, starts_command ? RuleSet{} : RuleSet{Rule::program_order});
  return program_.events.emplace_back(Event{kind, &step, thread.at, thread.agent, thread.id, thread.side, thread.launch,
                                            thread.finish, no_point, thread.place});
}

Scope Builder::lowered(const Thread& thread, Scope scope) const {
  if (thread.side == Side::host) return Scope::system;
  return thread.side == Side::device ? std::max(scope, plan_.api->kernels.narrowest_scope) : scope;
}

void Builder::take_operands(const Thread& thread, Event& made) {
  const PlannedStep& step = *made.step;
  if (step.value.kind == Value::Kind::reg) made.value_from = thread.registers.at(step.value.number);
  if (step.expected.kind == Value::Kind::reg) made.expected_from = thread.registers.at(step.expected.number);
}

Event& Builder::access(Thread& thread, const PlannedStep& step, Event::Kind kind, Order order) {
  // The elements of a vector are in no order with one another.
  const Point after_others = step.continues_vector ? std::exchange(thread.at, thread.before_access) : no_point;
  thread.before_access = thread.at;
  Event& made = event(thread, step, kind);
  if (step.continues_vector) {
    thread.at = follow(thread.at, step, everything);
    add({after_others, thread.at, everything});
  }
  made.location = step.location;
  if (step.is_volatile) made.needs = {Rule::volatile_access};
  // After a seq_cst fence, the access itself only acquires or releases.
  made.order = fences_before_seq_cst(thread) ? std::min(order, Order::acq_rel) : order;
  made.scope = lowered(thread, step.scope);
  made.times = thread.times;
  take_operands(thread, made);
  if (step.into != no_index) thread.registers[step.into] = event_count() - 1;
  if (program_.storage(made).is_counted()) adjust_signal_access(made);
  return made;
}

void Builder::fence(Thread& thread, const PlannedStep& step, Order order, Scope scope) {
  Event& made = event(thread, step, Event::Kind::fence);
  const bool is_widened = thread.side == Side::device && !plan_.api->kernels.has_one_way_fences;
  made.order = is_widened && !step.is_judged_as_written ? std::max(order, Order::acq_rel) : order;
  made.scope = lowered(thread, scope);
}

void Builder::call_allocator(Thread& queue, const PlannedStep& step) {
  program_.allocator_calls.push_back(event_count());
  const bool is_in_a_graph = phase_.agents[queue.agent].graph != no_index;
  event(queue, step, Event::Kind::allocator_call).needs = {is_in_a_graph ? Rule::graph_allocation
                                                                         : Rule::stream_allocation};
}

// The parts of the step's rows that no flush, invalidate or barrier divides.
std::vector<Builder::Piece> Builder::pieces_of(const PlannedStep& step) const {
  const auto before_next_cut = [&](std::uint32_t byte) {
    const auto cut = plan_.memory[step.location].is_payload ? cuts_.upper_bound(byte) : cuts_.end();
    return cut == cuts_.end() ? UINT32_MAX : *cut - byte;
  };
  std::vector<Piece> pieces;
  for (std::uint32_t nth = 0; nth < step.rows; ++nth) {
    const ByteRun row = step.row(nth);
    std::uint32_t source = step.op == Op::copy ? step.source_row(nth).first : row.first;
    for (std::uint32_t own = row.first; own < row.end && pieces.size() <= most_events;) {
      const std::uint32_t bytes = std::min({row.end - own, before_next_cut(own), before_next_cut(source)});
      pieces.push_back({{own, own + bytes}, {source, source + bytes}});
      own += bytes;
      source += bytes;
    }
  }
  return pieces;
}

// One event for each piece.
std::vector<std::size_t> Builder::payload_access(Thread& thread, const PlannedStep& step, Event::Kind kind,
                                                 std::size_t location) {
  if (step.rows > 1 && writes(step.op)) presume(Rule::pitched_transfer, step);
  std::vector<std::size_t> parts;
  for (const Piece& piece : pieces_of(step)) {
    if (!thread.share.contains(piece.own)) continue;
    parts.push_back(event_count());
    Event& part = event(thread, step, kind);
    part.location = location;
    part.sees_arming =
        thread.acquired >= (plan_.memory[location].kind == MemoryKind::device ? Scope::device : Scope::system);
    part.bytes = location == step.source ? piece.source : piece.own;
  }
  return parts;
}

void Builder::copy(Thread& reader, Thread& writer, const PlannedStep& step) {
  const std::vector<std::size_t> reads = payload_access(reader, step, Event::Kind::read, step.source);
  if (&reader != &writer) {
    writer.at = follow(writer.at, step, everything);
    add({reader.at, writer.at, everything});
  }
  const std::vector<std::size_t> writes = payload_access(writer, step, Event::Kind::write, step.location);
  for (std::size_t i = 0; i < writes.size(); ++i) program_.events[writes[i]].value_from = reads[i];
}

// A non-coherent load may read at any time in the grid's life, wherever it stands in the code.
void Builder::non_coherent_check(Thread& thread, const PlannedStep& step) {
  Thread loose = thread;
  loose.at = follow(thread.start, step, everything);
  add({thread.at, loose.at, everything, {Rule::non_coherent_load}});
  payload_access(loose, step, Event::Kind::read, step.location);
  if (thread.finish != no_point) add({loose.at, thread.finish, everything});
  thread.at = follow(thread.at, step, everything);
  add({loose.at, thread.at, everything, {Rule::non_coherent_load}});
}

void Builder::cache_control(Thread& thread, const PlannedStep& step) {
  if (step.call.is_none()) return;
  const Point before = thread.at;
  program_.cache_controls.push_back(event_count());
  event(thread, step, Event::Kind::cache_control);
  const bool flushes = step.op == Op::flush;
  add({.from = before,
       .to = thread.at,
       .carry = flushes ? raising(reach::seen, reach::in_system) : raising(reach::in_system, reach::seen),
       .needs = {flushes ? Rule::flush : Rule::invalidate},
       .only = {.within = &step}});
}

void Builder::control_barrier(Thread& thread, const PlannedStep& step) {
  const BarrierForm form = plan_.api->kernels.barrier;
  const bool is_one_fence = form == BarrierForm::with_semantics && step.order != Order::relaxed;
  const bool has_fences = form != BarrierForm::synchronizing || step.scope > std::max(step.among, Scope::block);
  if (is_one_fence || (has_fences && step.releases())) {
    fence(thread, step, is_one_fence ? step.order : Order::release, step.scope);
    last_event().may_make_visible = false;
  }
  take_operands(thread, event(thread, step, Event::Kind::arrival));
  if (!step.waits) return;
  event(thread, step, Event::Kind::departure);
  if (is_one_fence || (has_fences && step.acquires())) {
    fence(thread, step, is_one_fence ? step.order : Order::acquire, step.scope);
    last_event().may_make_available = false;
  }
}

void Builder::add_step(Thread& thread, const PlannedStep& step) {
  using Kind = Event::Kind;
  if (fences_before_seq_cst(thread) && step.order == Order::seq_cst && step.op != Op::fence)
    fence(thread, step, step.order, step.scope);
  switch (step.op) {
    case Op::write:
    case Op::fill:
      payload_access(thread, step, Kind::write, step.location);
      break;
    case Op::check:
      if (step.options.non_coherent_load) return non_coherent_check(thread, step);
      payload_access(thread, step, Kind::read, step.location);
      break;
    case Op::copy:
      if (step.is_async_copy()) return issue_copy(thread, step);
      copy(thread, thread, step);
      break;
    case Op::wait_group:
      wait_for_group(thread, step);
      break;
    case Op::mbarrier_arrive:
    case Op::mbarrier_wait:
      use_mbarrier(thread, step);
      break;
    case Op::store:
      access(thread, step, Kind::write, step.order);
      break;
    case Op::load:
      access(thread, step, Kind::read, step.order);
      break;
    case Op::rmw:
      access(thread, step, Kind::update, step.order);
      break;
    case Op::await:
      access(thread, step, Kind::wait, step.order);
      break;
    case Op::fence:
    case Op::join:  // where one CPU thread is the whole grid, only the fence is left
      if (step.scope != Scope::none) fence(thread, step, step.order, step.scope);
      break;
    case Op::flush:
    case Op::invalidate:
      cache_control(thread, step);
      break;
    case Op::control_barrier:
      control_barrier(thread, step);
      break;
    case Op::proxy_fence:
      event(thread, step, Kind::proxy_fence);
      break;
    case Op::device_available:
    case Op::device_visible:
      event(thread, step, Kind::domain_operation);
      break;
    default:
      break;
  }
}

void Builder::take_step(Thread& thread, const PathStep& next, std::span<const std::size_t> last_events) {
  const PlannedStep& step = *next.step;
  const std::size_t first = event_count();
  if (step.op == Op::compute) {
    Event& computation = event(thread, step, Event::Kind::computation);
    computation.constant = next.constant;
    if (!next.constant) take_operands(thread, computation);
    thread.registers[step.into] = first;
  } else if (next.truth) {
    std::vector inputs(phase_.agents[thread.agent].registers.size(), no_index);
    for (const std::size_t reg : observables_in(step.condition)) inputs[reg] = thread.registers.at(reg);
    program_.guards.push_back({step.condition, std::move(inputs), *next.truth});
  } else {
    repeat(thread, step, [&] { add_step(thread, step); });
  }
  for (Event& made : std::span(program_.events).subspan(first)) {
    if (!made.writes()) continue;
    for (const std::size_t read : next.controlled_by) made.controlled_by.push_back(last_events[read]);
  }
}

void Builder::follow_path(Thread& thread, const Path& path) {
  std::vector<std::size_t> last_events;
  for (const PathStep& next : path.steps) {
    take_step(thread, next, last_events);
    last_events.push_back(event_count() - 1);
  }
}

void Builder::add_steps(Thread& thread, std::span<const PlannedStep> steps) {
  for (const PlannedStep& step : steps) repeat(thread, step, [&] { add_step(thread, step); });
}

}  // namespace fenceline::oracle
