#include "runners/harness/host_steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <stdexcept>

#include "runners/harness/host_atomics.hpp"
#include "runners/harness/waiting.hpp"

namespace fenceline {
namespace {

// A payload this small is checked whole at any depth.
constexpr std::uint64_t small_payload_bytes = 1024;

class HostRound {
 public:
  HostRound(Batch& batch, std::size_t agent, std::uint32_t slot, ApiCalls* api)
      : batch_(batch), actor_(batch.phase().actors[agent]), slot_(slot), api_(api) {}

  void run(std::span<const Action> actions) {
    for (const Action& action : actions) {
      if (action.op == Op::check && batch_.tuning.prefetch != 0) batch_.probes[action.entry].prefetch(payload(action));
    }
    for (const Action& action : actions) {
      for (std::uint32_t again = 0; again < action.repeat; ++again) step(action, again);
    }
  }

 private:
  void step(const Action& action, std::uint32_t again) {
    switch (action.op) {
      case Op::await:
        await(action);
        break;
      case Op::check:
        check(action);
        break;
      case Op::write:
      case Op::fill:
        write(action);
        break;
      case Op::store:
        store(action, again);
        break;
      case Op::load:
        keep(action, load(action));
        break;
      case Op::rmw:
        keep(action, modify_cell(address(action), action, value(action.value), value(action.expected)));
        break;
      case Op::fence:
        fence(action.order);
        break;
      case Op::join:  // one thread is the whole grid, so only the fence is left
        if (action.scope != Scope::none) fence(action.order);
        break;
      case Op::delay:
        spin_for(std::chrono::nanoseconds(action.ns));
        break;
      case Op::flush:
        address(action).buffer->flush(address(action).offset + action.offset, action.bytes);
        break;
      case Op::invalidate:
        address(action).buffer->invalidate(address(action).offset + action.offset, action.bytes);
        break;
      case Op::copy:
      case Op::sync:
      case Op::submit:
        call(action);
        break;
      default:
        throw std::logic_error(fmt::format("`{}` cannot run on a CPU thread", name_of(action.op)));
    }
  }

  void await(const Action& action) {
    const std::uint64_t wanted = value(action.value);
    std::uint32_t fate = entry::met_at_once;
    for (Backoff backoff; !satisfies(load(action), action.compare, wanted, action.bytes); backoff()) {
      fate = entry::met_after_polling;
      if (batch_.abandoned.load(std::memory_order_relaxed)) {
        fate = entry::expired;
        break;
      }
    }
    if (batch_.stopwatch != nullptr && api_ != nullptr) batch_.stopwatch->notified(action);
    RoundResults::Words& words = batch_.round_results.at(action.entry, slot_);
    words[entry::fate] = std::max(words[entry::fate], fate);
    if (fate == entry::expired) words[entry::gave_up] = 1;
  }

  void check(const Action& action) {
    if (batch_.stopwatch != nullptr) return;
    std::optional<Mismatch> wrong = batch_.probes[action.entry].read(payload(action), slot_);
    if (batch_.depth == 1 || action.bytes <= small_payload_bytes) {
      for (const Segment& segment : std::views::reverse(action.content)) {
        if (wrong) break;
        wrong = scan_words(payload(action), segment.first_word, segment.words, batch_.ramp(segment.content), slot_);
      }
    }
    RoundResults::Words& words = batch_.round_results.at(action.entry, slot_);
    words[entry::ran] = 1;
    if (wrong && words[entry::failures]++ == 0) {
      words[entry::wrong_word] = wrong->word;
      words[entry::wrong_value] = wrong->value;
    }
  }

  void write(const Action& action) {
    if (!batch_.plan.memory[action.location].is_payload) {
      store_cell(address(action), action.bytes, value(action.value), Order::plain);
      return;
    }
    for (const Segment& segment : action.content) {
      write_words(payload(action), segment.first_word, segment.words, batch_.ramp(segment.content), slot_);
    }
  }

  void store(const Action& action, std::uint32_t again) {
    if (Signal* signal = address(action).signal) {
      signal->raise(action.signal_count + again, action.order);
    } else {
      store_cell(address(action), action.bytes, value(action.value), action.order);
    }
  }

  void call(const Action& action) {
    if (api_ == nullptr) {  // a kernel's copy
      std::memmove(address(action).plus(action.offset).host<void>(),
                   batch_.layout.at(action.source, slot_).plus(action.offset).host<void>(), action.bytes);
      return;
    }
    api_->call(action);
    if (batch_.stopwatch != nullptr && action.op == Op::sync) batch_.stopwatch->notified(action);
  }

  [[nodiscard]] std::uint64_t load(const Action& action) const {
    const Address& cell = address(action);
    if (cell.signal == nullptr) return load_cell(cell, action.bytes, action.order);
    return batch_.plan.memory[action.location].counted_values.at(cell.signal->count(action.order));
  }

  void keep(const Action& action, std::uint64_t loaded) {
    if (action.into != no_index) batch_.round_results.set_register(actor_.register_entries[action.into], slot_, loaded);
  }

  [[nodiscard]] std::uint64_t value(Value operand) const {
    if (operand.kind == Value::Kind::number) return operand.number;
    if (operand.kind == Value::Kind::round) return batch_.epoch;
    return batch_.round_results.register_value(actor_.register_entries[operand.number], slot_);
  }

  [[nodiscard]] const Address& address(const Action& action) const { return batch_.layout.at(action.location, slot_); }
  [[nodiscard]] std::uint32_t* payload(const Action& action) const { return address(action).host<std::uint32_t>(); }

  Batch& batch_;
  const Actor& actor_;
  std::uint32_t slot_;
  ApiCalls* api_;
};

}  // namespace

void run_on_host(Batch& batch, std::size_t agent, std::span<const Action> actions, std::uint32_t slot, ApiCalls* api) {
  HostRound(batch, agent, slot, api).run(actions);
}

}  // namespace fenceline
