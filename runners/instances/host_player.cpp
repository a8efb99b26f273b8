#include "runners/instances/host_player.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "runners/harness/host_atomics.hpp"
#include "runners/harness/limits.hpp"
#include "runners/harness/payload_words.hpp"
#include "runners/harness/waiting.hpp"

namespace fenceline {
namespace {

constexpr std::uint32_t polls_per_look_at_clock = 1024;
// Any more, and the process was suspended, together with the agent that is awaited.
constexpr std::chrono::seconds longest_time_between_looks(1);

}  // namespace

HostPlayer::HostPlayer(const Plan& plan, std::size_t agent, std::uint32_t most_instances, std::atomic<bool>& abandoned)
    : plan_(plan),
      agent_(agent),
      actions_(plan.phases.front().actors[agent].actions),
      abandoned_(abandoned),
      patience_(batch_patience(plan, 1)),
      width_(plan.phases.front().actors[agent].registers.size() + 1),
      left_(width_ * most_instances),
      copies_(actions_.size()) {}

void HostPlayer::prepare(const InstanceMemory& memory, std::uint32_t epoch) {
  epoch_ = epoch;
  for (std::size_t index = 0; index < actions_.size(); ++index) {
    if (actions_[index].location != no_index) copies_[index] = memory.copies(actions_[index].location);
  }
}

void HostPlayer::play(std::uint32_t first_instance, std::uint32_t instances) {
  for (std::uint32_t instance = first_instance; instance < first_instance + instances; ++instance) {
    std::uint64_t* registers = &left_[instance * width_];
    registers[width_ - 1] = 0;
    for (std::size_t index = 0; index < actions_.size(); ++index) {
      const Address address = copies_[index].of(instance);
      for (std::uint32_t again = 0; again < actions_[index].repeat; ++again) {
        step(actions_[index], address, instance, registers);
      }
    }
  }
}

void HostPlayer::step(const Action& action, const Address& address, std::uint32_t instance, std::uint64_t* registers) {
  const auto value = [&](Value operand) {
    return operand.kind == Value::Kind::reg ? registers[operand.number] : operand.number;
  };
  switch (action.op) {
    case Op::store:
      store_cell(address, action.bytes, value(action.value), action.order);
      break;
    case Op::load:
      registers[action.into] = load_cell(address, action.bytes, action.order);
      break;
    case Op::rmw: {
      const std::uint64_t old = modify_cell(address, action, value(action.value), value(action.expected));
      if (action.into != no_index) registers[action.into] = old;
      break;
    }
    case Op::await:
      registers[width_ - 1] |= await(action, address, value(action.value));
      break;
    case Op::fence:
      fence(action.order);
      break;
    case Op::write:
      for (const Segment& segment : action.content) {
        write_words(address.host<std::uint32_t>(), segment.first_word, segment.words,
                    ramp_of(segment.content, epoch_, plan_.origins), instance);
      }
      break;
    case Op::check:
      if (!is_fresh(action, address, instance)) registers[width_ - 1] |= status::failed;
      break;
    case Op::delay:
      spin_for(std::chrono::nanoseconds(action.ns));
      break;
    case Op::flush:
      address.buffer->flush(address.offset + action.offset, action.bytes);
      break;
    case Op::invalidate:
      address.buffer->invalidate(address.offset + action.offset, action.bytes);
      break;
    default:
      throw std::logic_error(fmt::format("`{}` cannot run beside thread agents", name_of(action.op)));
  }
}

std::uint32_t HostPlayer::await(const Action& action, const Address& address, std::uint64_t wanted) {
  const auto is_met = [&] {
    return satisfies(load_cell(address, action.bytes, action.order), action.compare, wanted, action.bytes);
  };
  if (is_met()) return 0;
  Clock::time_point last_look = Clock::now();
  Clock::duration waited{};
  Backoff backoff;
  for (std::uint32_t polls = 1; !is_met(); ++polls, backoff()) {
    if (polls % polls_per_look_at_clock == 0) {
      const Clock::time_point now = Clock::now();
      waited += std::min<Clock::duration>(now - std::exchange(last_look, now), longest_time_between_looks);
      if (waited > patience_) abandoned_ = true;
    }
    if (abandoned_.load(std::memory_order_relaxed)) return status::expired;
  }
  return status::polled;
}

bool HostPlayer::is_fresh(const Action& check, const Address& address, std::uint32_t instance) const {
  return std::ranges::none_of(std::views::reverse(check.content), [&](const Segment& segment) {
    return scan_words(address.host<std::uint32_t>(), segment.first_word, segment.words,
                      ramp_of(segment.content, epoch_, plan_.origins), instance)
        .has_value();
  });
}

}  // namespace fenceline
