#include "runners/engines/queues/host_steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "runners/common/host_interpreter.hpp"

namespace fenceline {
namespace {

// A payload this small is checked whole at any depth.
constexpr std::uint64_t small_payload_bytes = 1024;

class HostRound : public HostInterpreter<HostRound> {
 public:
  HostRound(Batch& batch, std::size_t agent, std::uint32_t slot, ApiCalls* api)
      : HostInterpreter(batch.plan, batch.epoch, slot), batch_(batch), agent_(batch.phase().agents[agent]), api_(api) {}

  void run(std::span<const PlannedStep> steps) {
    for (const PlannedStep& step : steps) {
      if (step.op != Op::check || batch_.tuning.prefetch == 0) continue;
      batch_.probes[step.entry].prefetch(address(step.location).host<std::uint32_t>());
    }
    run_list(steps);
  }

 private:
  friend HostInterpreter;

  void run_list(std::span<const PlannedStep> steps) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const PlannedStep& step = steps[at];
      const auto next_list = [&] {
        const std::size_t first = std::exchange(at, next_marker(steps, at)) + 1;
        return steps.subspan(first, at - first);
      };
      if (step.location != no_index) {
        const std::uint64_t offset =
            step.address_register == no_index ? 0 : value({Value::Kind::reg, step.address_register}) & zero_;
        run_step(step, address(step.location).plus(offset));
      } else if (step.op == Op::compute) {
        set_register(step.into, applied(step.rmw, value(step.value), value(step.expected), step.bytes));
      } else if (step.op == Op::branch) {
        const auto if_true = next_list();
        const auto if_false = next_list();
        const bool truth = is_true(step.condition);
        run_list(truth ? if_true : if_false);
        skip_list(truth ? if_false : if_true);
      } else if (step.op == Op::loop) {
        const auto body = next_list();
        await(steps[at], [&] {
          run_list(body);
          return is_true(steps[at].condition);
        });
      } else {
        run_step(step, {});
      }
    }
  }

  // A wait that leaves no fate counts as expired, so one that the path goes round must leave one too.
  void skip_list(std::span<const PlannedStep> steps) {
    for (const PlannedStep& step : steps) {
      if (!ends_a_spin(step.op)) continue;
      std::uint32_t& fate = batch_.round_results.at(step.entry, slot_)[entry::fate];
      fate = std::max(fate, entry::met_at_once);
    }
  }

  [[nodiscard]] bool is_true(const Expression& condition) {
    registers_.resize(agent_.registers.size());
    for (const std::size_t reg : observables_in(condition)) registers_[reg] = value({Value::Kind::reg, reg});
    return holds(condition, registers_);
  }

  void await(const PlannedStep& step, const auto& is_met) {
    std::uint32_t fate = entry::met_at_once;
    for (Backoff backoff; !is_met(); backoff()) {
      fate = entry::met_after_polling;
      if (batch_.abandoned.load(std::memory_order_relaxed)) {
        fate = entry::expired;
        break;
      }
    }
    if (batch_.stopwatch != nullptr && api_ != nullptr) batch_.stopwatch->notified(step);
    RoundResults::Words& words = batch_.round_results.at(step.entry, slot_);
    words[entry::fate] = std::max(words[entry::fate], fate);
    if (fate == entry::expired) words[entry::gave_up] = 1;
  }

  void check(const PlannedStep& step, const Address& payload) {
    if (batch_.stopwatch != nullptr) return;
    std::optional<Mismatch> wrong = batch_.probes[step.entry].read(payload.host<std::uint32_t>(), slot_);
    if (!wrong && (batch_.depth == 1 || step.total_bytes() <= small_payload_bytes)) wrong = scan(step, payload);
    RoundResults::Words& words = batch_.round_results.at(step.entry, slot_);
    words[entry::ran] = 1;
    if (wrong && words[entry::failures]++ == 0) {
      words[entry::wrong_word] = wrong->word;
      words[entry::wrong_value] = wrong->value;
    }
  }

  void call(const PlannedStep& step) {
    if (api_ != nullptr) {
      api_->call(step);
      if (batch_.stopwatch != nullptr && step.op == Op::sync) batch_.stopwatch->notified(step);
    } else if (step.op == Op::copy) {  // a kernel's
      std::memmove(address(step.location).plus(step.offset).host<void>(),
                   address(step.source).plus(step.offset).host<void>(), step.bytes);
    } else if (step.op != Op::control_barrier) {  // one thread is the whole kernel, and has none to meet
      throw std::logic_error(fmt::format("`{}` cannot run on a CPU thread", name_of(step.op)));
    }
  }

  void set_register(std::size_t reg, std::uint64_t value) {
    batch_.round_results.set_register(agent_.register_entries[reg], slot_, value);
  }

  [[nodiscard]] std::uint64_t value(Value operand) const {
    if (operand.kind == Value::Kind::number) return operand.number;
    if (operand.kind == Value::Kind::round) return batch_.epoch;
    return batch_.round_results.register_value(agent_.register_entries[operand.number], slot_);
  }

  [[nodiscard]] const Address& address(std::size_t location) const { return batch_.layout.at(location, slot_); }

  Batch& batch_;
  const PlannedAgent& agent_;
  ApiCalls* api_;
  std::vector<std::uint64_t> registers_;  // for a condition
  volatile std::uint64_t zero_ = 0;       // hidden from the compiler, so that it keeps an address dependency
};

}  // namespace

void run_on_host(Batch& batch, std::size_t agent, std::span<const PlannedStep> steps, std::uint32_t slot,
                 ApiCalls* api) {
  HostRound(batch, agent, slot, api).run(steps);
}

}  // namespace fenceline
