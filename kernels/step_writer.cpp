#include "kernels/step_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <stdexcept>

#include "kernels/abi.hpp"
#include "kernels/instance_shape.hpp"
#include "kernels/register_source.hpp"

namespace fenceline {
namespace {

const char* type_of(const Access& access) { return access.pointer.wide ? "u64" : "u32"; }

Access bookkeeping(const char* pointer, std::string index) {
  return {.pointer = {pointer}, .index = std::move(index), .scope = Scope::device};
}

std::set<std::size_t> registers_loaded(std::span<const PlannedStep> steps) {
  std::set<std::size_t> registers;
  for (const PlannedStep& step : steps) {
    if (step.into != no_index) registers.insert(step.into);
  }
  return registers;
}

std::set<std::size_t> registers_named(const Condition& exists, std::size_t agent) {
  std::set<std::size_t> registers;
  for (const Observable& observable : exists.observables) {
    if (observable.kind == Observable::Kind::reg && observable.agent == agent) registers.insert(observable.index);
  }
  return registers;
}

std::string is_met(const PlannedStep& await, const std::string& wanted) {
  switch (await.compare) {
    case Compare::eq:
      return fmt::format("seen == {}", wanted);
    case Compare::bit_and:
      return fmt::format("(seen & {}) != 0", wanted);
    case Compare::bit_nor:
      if (await.bytes < 4) return fmt::format("(seen | {}) != {}u", wanted, all_bits_of(await.bytes));
      return fmt::format("~(seen | {}) != 0", wanted);
    default:
      return fmt::format("seen >= {}", wanted);
  }
}

}  // namespace

bool qualifies_accesses(std::span<const PlannedStep> steps) {
  return std::ranges::any_of(steps, [](const PlannedStep& step) {
    if (step.is_volatile) return true;
    return step.order == Order::plain && (step.options.is_private || step.makes_available() || step.makes_visible());
  });
}

void StepWriter::declare_locals(std::span<const PlannedStep> steps, std::size_t agent) {
  declare(out_, steps, agent, 0);
}

// A thread is only one agent, so the agents can share the variables that have one name.
void StepWriter::declare_locals_once(std::span<const PlannedStep> steps, std::size_t agent,
                                     std::set<std::string>& declared) {
  SourceWriter own;
  declare(own, steps, agent, agent * limits::steps);
  std::istringstream lines(own.text());
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (declared.insert(line).second) out_.add(line);
  }
}

void StepWriter::declare(SourceWriter& out, std::span<const PlannedStep> steps, std::size_t agent,
                         std::size_t first_number) {
  steps_ = steps;
  // Both expressions are 0, unknown to the compiler: no block has 2^16 threads, and no set as many blocks.
  keeper_ =
      AccessKeeper(steps, of_instance_ ? registers_named(plan_.exists, agent) : registers_loaded(steps), first_number);
  keeper_.declare(out, of_instance_ ? "a.set_blocks >> 16" : "a.threads >> 16");
  const auto has = [&](Op op) { return std::ranges::count(steps, op, &PlannedStep::op) > 0; };
  if (!of_instance_) {
    out.add("u32 worker = block * a.threads + thread, workers = a.blocks * a.threads;");
    if (has(Op::loop)) out.add("u32 status = 0;");
  } else {
    if (has(Op::write) || has(Op::check)) out.add("const u32 worker = 0, workers = 1;");
    if (has(Op::await) || has(Op::check) || has(Op::loop) || has(Op::mbarrier_wait)) out.add("u32 status = 0;");
  }
  declare_mbarrier_state(out);
  for (const std::size_t index : registers_loaded(steps)) out.line("u64 r{} = 0;", index);
  for (const PlannedStep& step : steps) {
    if (of_instance_ ? step.op == Op::await : ends_a_spin(step.op))
      out.line("u32 wait{} = {}u;", step.entry, entry::met_at_once);
  }
}

void StepWriter::write(const PlannedStep& step, bool alone) {
  if (is_control_flow(step.op)) return control_flow(step);
  if (step.continues_vector) return;
  out_.line("// {}", name_of(step.op));
  const auto nth = static_cast<std::size_t>(&step - steps_.data());
  if (const std::size_t length = vector_length(steps_, nth); length > 1)
    return access_vector(steps_.subspan(nth, length));
  if (step.async != AsyncCopy::none || uses_mbarrier(step.op) || step.op == Op::proxy_fence)
    return write_async_step(step);
  if (step.repeat > 1) out_.open(fmt::format("for (u32 again = 0; again < {}u; ++again)", step.repeat));
  switch (step.op) {
    case Op::write:
    case Op::fill:
      write_payload(step);
      break;
    case Op::copy:
      copy(step);
      break;
    case Op::check:
      check(step);
      break;
    case Op::store:
      out_.add(dialect_.store(access(step), cell_value(step, step.value)));
      break;
    case Op::load:
    case Op::rmw:
      read_cell(step);
      break;
    case Op::await:
      await(step);
      break;
    case Op::fence:
      out_.add(dialect_.fence(access(step)));
      break;
    case Op::compute:
      write_computation(out_, step, cell_value(step, step.value), cell_value(step, step.expected));
      break;
    case Op::delay:
      delay(step, alone);
      break;
    case Op::join:
      join(step);
      break;
    case Op::block_barrier:
      out_.add(dialect_.block_barrier());
      break;
    case Op::control_barrier:
      control_barrier(step);
      break;
    case Op::trigger:
    case Op::await_previous:
      out_.add(dialect_.dependent_launch(step.op));
      break;
    case Op::set_condition:
      out_.add(dialect_.set_condition(step.value.number != 0));
      break;
    default:
      throw std::logic_error(fmt::format("`{}` is not a step of a kernel", name_of(step.op)));
  }
  if (step.repeat > 1) out_.close();
}

bool StepWriter::has_results(std::span<const PlannedStep> steps) {
  return std::ranges::any_of(steps,
                             [](const PlannedStep& step) { return step.into != no_index || ends_a_spin(step.op); });
}

void StepWriter::store_results(std::span<const PlannedStep> steps, const PlannedAgent& agent) {
  out_.add("// results, for the harness");
  for (const std::size_t index : registers_loaded(steps)) {
    const std::size_t entry = agent.register_entries[index];
    out_.line("{} = u32(r{});", entry_word(entry, 0), index);
    out_.line("{} = u32(r{} >> 32);", entry_word(entry, 1), index);
  }
  for (const PlannedStep& step : steps) {
    if (!ends_a_spin(step.op)) continue;
    out_.line("if (wait{0} > {1}) {1} = wait{0};", step.entry, entry_word(step.entry, entry::fate));
    out_.line("if (wait{} == {}u) {} = 1u;", step.entry, entry::expired, entry_word(step.entry, entry::gave_up));
  }
  keeper_.use_values(out_, steps, entry_word(0, 0));
}

void StepWriter::use_other_values(std::span<const PlannedStep> steps) {
  keeper_.use_values(out_, steps, dialect_.element({"results"}, "0"));
}

void StepWriter::write_payload(const PlannedStep& step) {
  const Pointer to = names_.pointer(step.location);
  if (!plan_.memory[step.location].is_payload) {
    out_.line("{} = {};", dialect_.element(to, index_in(step.location, step)), cell_value(step, step.value));
    return;
  }
  for (std::size_t segment = 0; segment < step.content.size(); ++segment) {
    open_word_loop(step, segment);
    if (const Access word = access(step); word.has_a_form()) {
      out_.add(dialect_.store(word, word_value(step, segment)));
    } else {
      out_.line("{} = {};", dialect_.element(to, word.index), word_value(step, segment));
    }
    out_.close();
  }
}

void StepWriter::copy(const PlannedStep& step) {
  const bool is_payload = plan_.memory[step.location].is_payload;
  if (is_payload) open_word_loop(step, 0);
  out_.line("{} = {};", dialect_.element(names_.pointer(step.location), index_in(step.location, step)),
            dialect_.element(names_.pointer(step.source), index_in(step.source, step)));
  if (is_payload) out_.close();
}

// Tail first, where a producer writes last. A thread reports the first wrong word it saw, after all its reads.
void StepWriter::check(const PlannedStep& step) {
  const Pointer payload = names_.pointer(step.location);
  out_.open("");
  out_.add("u32 wrong_word = ~0u, wrong_value = 0;");
  for (std::size_t segment = step.content.size(); segment-- > 0;) {
    open_word_loop(step, segment, Direction::down);
    if (const Access word = access(step); word.has_a_form()) {
      out_.add("u32 seen;");
      out_.add(dialect_.load(word, "seen"));
    } else {
      out_.line("const u32 seen = {};", step.options.non_coherent_load ? dialect_.read_only_element(payload, word.index)
                                                                       : dialect_.element(payload, word.index));
    }
    const std::string is_wrong =
        needs_byte_check(step.content[segment]) ? compare_bytes(step, segment) : "seen != " + word_value(step, segment);
    out_.line("if ({} && wrong_word == ~0u) wrong_word = w, wrong_value = seen;", is_wrong);
    out_.close();
  }
  if (of_instance_) {
    out_.line("if (wrong_word != ~0u) status |= {}u;", status::failed);
    out_.close();
    return;
  }
  const auto own_word = [&](std::uint32_t word) { return dialect_.element({"entries"}, index_in_entry(step, word)); };
  out_.open("if (wrong_word != ~0u)");
  out_.add("u32 earlier;");
  out_.add(
      dialect_.rmw(bookkeeping("entries", index_in_entry(step, entry::failures)), RmwKind::add, "1u", "", "earlier"));
  out_.line("if (earlier == 0) {} = wrong_word, {} = wrong_value;", own_word(entry::wrong_word),
            own_word(entry::wrong_value));
  out_.close();
  out_.line("if (worker == 0) {} = 1u;", own_word(entry::ran));
  out_.close();
}

// As Ramp::at and ByteRun::mask do on the host. A shift by 32 bits is undefined, so that one is made in two steps.
std::string StepWriter::compare_bytes(const PlannedStep& check, std::size_t segment) {
  using enum StepNumber::Role;
  const Segment& part = check.content[segment];
  const auto number = [&](StepNumber::Role role, std::uint32_t its_value) {
    return names_.expression({role, &check, segment, its_value});
  };
  const bool is_pattern = part.content.kind == Content::Kind::pattern;
  out_.line("u32 wanted = {}{};", word_value(check, segment),
            is_pattern ? " + " + number(lead, lead_of(part.content)) : "");
  if (part.content.kind != Content::Kind::constant) {
    out_.line("wanted = (wanted >> {0}) | ((wanted + {1}u) << 1 << (31u - {0}));", number(skew, skew_of(part.content)),
              is_pattern ? word_step : 0);
  }
  out_.line("const u32 mask = (w == {} ? {} : ~0u) & (w + 1 == {} ? {} : ~0u);",
            part.first_word() == 0 ? "0u" : number(first, part.first_word()),
            number(head, part.mask(part.first_word())), number(end, part.end_word()),
            number(tail, part.mask(part.end_word() - 1)));
  return "((seen ^ wanted) & mask) != 0u";
}

void StepWriter::read_cell(const PlannedStep& step) {
  if (step.is_indirect) return out_.line("r{} = {};", step.into, dialect_.launched_blocks());
  const Access cell = access(step);
  out_.open("");
  keeper_.before_read(out_, step);
  out_.line("{} seen;", type_of(cell));
  out_.add(step.op == Op::load
               ? dialect_.load(cell, "seen")
               : dialect_.rmw(cell, step.rmw, cell_value(step, step.value), cell_value(step, step.expected), "seen"));
  if (step.into != no_index) out_.line("r{} = seen;", step.into);
  keeper_.after_read(out_, step);
  out_.close();
}

void StepWriter::access_vector(std::span<const PlannedStep> elements) {
  const Access first = access(elements.front());
  std::vector<std::string> operands;
  for (const PlannedStep& element : elements)
    operands.push_back(element.op == Op::store ? cell_value(element, element.value)
                                               : fmt::format("seen{}", operands.size()));
  if (elements.front().op == Op::store) return out_.add(dialect_.store_vector(first, operands));
  out_.open("");
  for (const PlannedStep& element : elements) keeper_.before_read(out_, element);
  out_.line("{} seen, {};", type_of(first), fmt::join(operands, ", "));
  out_.add(dialect_.load_vector(first, operands));
  for (std::size_t nth = 0; nth < elements.size(); ++nth) {
    out_.line("r{} = seen = {};", elements[nth].into, operands[nth]);
    keeper_.after_read(out_, elements[nth]);
  }
  out_.close();
}

void StepWriter::control_flow(const PlannedStep& step) {
  if (step.op == Op::branch) return out_.open(fmt::format("if ({})", condition_source(step.condition, dialect_)));
  if (step.op == Op::until) return end_iteration(step);
  if (step.op == Op::loop) {
    out_.add("// loop");
    out_.open("");
    start_patience();
    return out_.open("for (u32 spins = 0;; ++spins)");
  }
  out_.close();
  if (step.op == Op::otherwise) out_.open("else");
}

// An iteration may take long, so each reads the clock. Once one loop has expired, the thread repeats no other.
void StepWriter::end_iteration(const PlannedStep& until) {
  const Access abandoned = bookkeeping("control", std::to_string(control::abandoned));
  out_.line("if ({}) break;", condition_source(until.condition, dialect_));
  out_.line("status |= {}u;", status::polled);
  out_.add("u32 abandoned = 0;");
  out_.line("if (spins % 256 == 255) {}", dialect_.load(abandoned, "abandoned"));
  out_.open(fmt::format("if (abandoned != 0 || (status & {}u) != 0 || spins >= spin_limit || now() - start > patience)",
                        status::expired));
  out_.line("status |= {}u;", status::expired);
  out_.add(dialect_.store(abandoned, "1u"));
  out_.add("break;");
  out_.close();
  AccessKeeper::before_next_iteration(out_);
  out_.close();
  if (!of_instance_) {
    out_.line("if ((status & {}u) != 0) wait{} = {}u;", status::polled, until.entry, entry::met_after_polling);
    out_.line("if ((status & {}u) != 0) wait{} = {}u;", status::expired, until.entry, entry::expired);
  }
  out_.close();
}

void StepWriter::start_patience() {
  out_.line("const u32 spin_limit = {};", control_word(control::spin_limit));
  out_.line("const u64 start = now(), patience = u64({}) * {};", control_word(control::patience_us),
            control_word(control::ticks_per_us));
}

void StepWriter::await(const PlannedStep& step) {
  const Access cell = access(step);
  const Access abandoned = bookkeeping("control", std::to_string(control::abandoned));
  out_.open("");
  start_patience();
  out_.add("u32 spins = 0, abandoned = 0;");
  out_.open("for (; abandoned == 0; ++spins)");
  out_.line("{} seen;", type_of(cell));
  out_.add(dialect_.load(cell, "seen"));
  out_.line("if ({}) break;", is_met(step, cell_value(step, step.value)));
  out_.open("if (spins % 256 == 255)");
  out_.add(dialect_.load(abandoned, "abandoned"));
  out_.add("if (now() - start > patience) abandoned = 1u;");
  out_.close();
  out_.add("if (spins >= spin_limit) abandoned = 1u;");
  out_.close();
  out_.line("if (spins != 0 && wait{0} != {1}u) wait{0} = {2}u;", step.entry, entry::expired, entry::met_after_polling);
  out_.open("if (abandoned != 0)");
  out_.line("wait{} = {}u;", step.entry, entry::expired);
  out_.add(dialect_.store(abandoned, "1u"));
  out_.close();
  out_.close();
}

// One thread spins for its block, which waits at a barrier. Where the test leaves warps out of a barrier, that one
// would bring them in, so each thread spins for itself.
void StepWriter::delay(const PlannedStep& step, bool alone) {
  const bool spins_for_the_block = !alone && std::ranges::none_of(steps_, &PlannedStep::is_partial_barrier);
  out_.open(spins_for_the_block ? "if (thread == 0)" : "");
  out_.line("const u32 spin_limit = {};", control_word(control::spin_limit));
  out_.line("const u64 start = now(), ticks = {} * {} / 1000;", dialect_.wide_literal(step.ns),
            control_word(control::ticks_per_us));
  out_.add("for (u32 spins = 0; now() - start < ticks && spins < spin_limit; ++spins) {}");
  out_.close();
  if (spins_for_the_block) out_.add(dialect_.block_barrier());
}

void StepWriter::join(const PlannedStep& step) {
  const std::string fence = step.scope == Scope::none ? "" : dialect_.fence(access(step));
  out_.add(dialect_.block_barrier());
  out_.open("if (thread == 0)");
  if (!fence.empty()) out_.add(fence);
  out_.add("u32 arrived;");
  out_.add(dialect_.rmw(bookkeeping("entries", index_in_entry(step, 0)), RmwKind::add, "1u", "", "arrived"));
  out_.add("last_block = arrived + 1 == a.blocks ? 1u : 0u;");
  if (!fence.empty()) out_.line("if (last_block != 0) {}", fence);
  out_.close();
  out_.add(dialect_.block_barrier());
  out_.add("if (last_block == 0) return;");
  out_.add("worker = thread, workers = a.threads;");
}

// Each barrier at which warps only arrive has a name of its own, so none can come back to one that is still closed.
// Such a barrier counts whole warps.
void StepWriter::control_barrier(const PlannedStep& step) {
  if (step.among == Scope::block && step.waits) return out_.add(dialect_.block_barrier());
  ControlBarrier barrier{access(step), step.among};
  if (step.waits) return out_.add(dialect_.control_barrier(barrier));
  const std::uint32_t warp = plan_.api->kernels.first_warp_threads;
  barrier.name = static_cast<std::uint32_t>(std::ranges::count(steps_.data(), &step, false, &PlannedStep::waits));
  barrier.threads = fmt::format("(a.threads + {0}u) / {1}u * {1}u", warp - 1, warp);
  out_.line("if (thread < {}u) {}", warp, dialect_.control_barrier(barrier));
  barrier.waits = false;
  out_.line("else {}", dialect_.control_barrier(barrier));
}

// Word w always goes to worker w % workers, so two steps on one word are in program order whatever their offsets.
void StepWriter::open_word_loop(const PlannedStep& step, std::size_t segment, Direction direction) {
  const ByteRun range = step.op == Op::copy ? step.extent() : ByteRun(step.content[segment]);
  const std::string first =
      range.first_word() == 0 ? "0u" : names_.expression({StepNumber::Role::first, &step, segment, range.first_word()});
  const std::string end = names_.expression({StepNumber::Role::end, &step, segment, range.end_word()});
  if (range.words() == 1 && !names_.takes_numbers()) {
    // A compiler would move the access out of a loop, and forget its line in the source.
    out_.open(fmt::format("if (worker == {} % workers)", first));
    out_.line("const u32 w = {};", first);
  } else if (direction == Direction::down) {
    // Below the first word, the subtraction wraps round.
    const std::string is_inside =
        range.first_word() == 0 ? "w < " + end : fmt::format("w - {0} < {1} - {0}", first, end);
    out_.open(fmt::format("for (u32 w = {0} - 1 - ({0} - 1 + workers - worker) % workers; {1}; w -= workers)", end,
                          is_inside));
  } else {
    const std::string start =
        range.first_word() == 0 ? "worker" : fmt::format("{0} + (worker + workers - {0} % workers) % workers", first);
    out_.open(fmt::format("for (u32 w = {}; w < {}; w += workers)", start, end));
  }
}

std::string StepWriter::index_in(std::size_t location, const PlannedStep& step) const {
  const bool is_payload = plan_.memory[location].is_payload;
  if (!of_instance_) return keeper_.index(step, location, is_payload ? "w" : "0");
  return keeper_.index(step, location, fmt::format("at{}{}", location, is_payload ? " + w" : ""));
}

std::string StepWriter::word_value(const PlannedStep& step, std::size_t segment) const {
  using enum StepNumber::Role;
  const Content content = step.content[segment].content;
  if (content.kind == Content::Kind::constant) return names_.expression({value, &step, segment, content.value});
  if (content.kind == Content::Kind::round) return "epoch";
  return fmt::format("(epoch * {} + {}) * {:#x}u + {} * {:#x}u + w * {}u",
                     names_.expression({origins, nullptr, 0, plan_.origins}),
                     names_.expression({origin, &step, segment, content.value}), stamp_step,
                     of_instance_ ? "i" : "a.slot", slot_step, word_step);
}

std::string StepWriter::index_in_entry(const PlannedStep& step, std::uint32_t word) const {
  const std::string start =
      names_.expression({StepNumber::Role::entry, &step, 0, static_cast<std::uint32_t>(step.entry * entry::words)});
  return word == 0 ? start : fmt::format("{} + {}", start, word);
}

std::string StepWriter::cell_value(const PlannedStep& step, Value value) const {
  const Access cell = step.op == Op::compute ? Access{.pointer = {.wide = step.bytes == 8}} : access(step);
  if (AccessKeeper::adds_nothing(step)) return fmt::format("{}(zero)", type_of(cell));
  if (value.kind == Value::Kind::round) return fmt::format("{}(epoch)", type_of(cell));
  if (value.kind == Value::Kind::reg) return fmt::format("{}(r{})", type_of(cell), value.number);
  return cell.pointer.wide ? dialect_.wide_literal(value.number) : fmt::format("{}u", value.number);
}

Access StepWriter::access(const PlannedStep& step) const {
  EnumSet classes_in_use{StorageClass::buffer};
  for (const Storage& storage : plan_.memory) classes_in_use.add(storage.storage_class());
  return {.pointer = step.location == no_index ? Pointer{} : names_.pointer(step.location),
          .index = step.location == no_index ? "0" : index_in(step.location, step),
          .order = step.order,
          .scope = step.scope,
          .available = step.options.available,
          .visible = step.options.visible,
          .is_private = step.options.is_private,
          .is_reduction = step.options.is_reduction,
          .semantics = step.options.semantics.value_or(classes_in_use),
          .is_volatile = step.is_volatile,
          .is_non_temporal = step.is_non_temporal,
          .is_scalar = step.is_scalar,
          .cache = step.options.cache};
}

std::string StepWriter::control_word(std::uint32_t index) const {
  return dialect_.element({"control"}, std::to_string(index));
}

std::string StepWriter::entry_word(std::size_t index, std::uint32_t word) const {
  return dialect_.element({"entries"}, std::to_string(index * entry::words + word));
}

}  // namespace fenceline
