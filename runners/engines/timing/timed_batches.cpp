#include "runners/engines/timing/timed_batches.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "runners/engines/timing/timed_session.hpp"

namespace fenceline {
namespace {

constexpr std::size_t most_pairs = 200;
constexpr std::uint32_t rounds_per_short_round = 8;

// Thrown to end all comparisons: the driver blocked the host behind the closed gate, or a wait expired.
struct EnqueueBlocked {};
struct Expired {};

class Comparisons {
 public:
  Comparisons(TimedSession& timed_session, std::uint32_t rounds, const TimedBatchBudget& budget,
              Clock::time_point start)
      : timed_session_(timed_session),
        budget_(budget),
        start_(start),
        random_(budget.seed),
        whole_(timed_session.whole(rounds)) {
    warm_up(*whole_);
  }

  // Steps that need no new kernel go first, since those are what a short budget can afford.
  void run(const std::vector<Omission>& omissions, Repetition& result) {
    std::vector<std::size_t> order(omissions.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t step) { return !result.steps[step].no_samples.empty(); });
    std::ranges::shuffle(order, random_);
    std::ranges::partition(order, [&](std::size_t step) { return !omissions[step].changes_kernel; });

    left_ = order.size() + (budget_.whole_round ? 1 : 0);
    if (budget_.whole_round) {
      StepSamples round;
      compare_with_fewer_rounds(round);
      result.device_ns = std::move(round.device_ns);
      result.enqueue_ns = std::move(round.enqueue_ns);
      result.no_device = round.no_samples;
      --left_;
    }
    for (const std::size_t step : order) {
      if (!budget_.times_steps || seconds_since(start_) > budget_.limit_seconds) return;
      time_step(omissions[step], result.steps[step]);
      --left_;
    }
  }

 private:
  void time_step(const Omission& omission, StepSamples& samples) {
    std::unique_ptr<Sequence> rest;
    try {
      rest = timed_session_.without(omission, whole_->rounds);
    } catch (const Unsupported& refusal) {
      samples.no_samples = std::string("without it, ") + refusal.what();
      return;
    }
    // With nothing left there would be no graph either, and its launch would be put down to the step.
    if (rest->calls.empty()) return compare_with_fewer_rounds(samples);
    compare(*rest, whole_->rounds, samples);
  }

  void compare_with_fewer_rounds(StepSamples& samples) {
    const std::uint32_t rounds = whole_->rounds;
    const std::uint32_t fewer = rounds == 1 ? 0 : std::max(1U, rounds / rounds_per_short_round);
    compare(*timed_session_.whole(fewer), rounds - fewer, samples);
  }

  void compare(const Sequence& other, std::uint32_t rounds, StepSamples& samples) {
    warm_up(other);
    const double spent = seconds_since(start_);
    const double until = spent + (budget_.seconds - spent) / static_cast<double>(left_);
    for (std::size_t pairs = 0; pairs < most_pairs; ++pairs) {
      if (seconds_since(start_) > (pairs < budget_.least_pairs ? spent + budget_.limit_seconds : until) && pairs > 0)
        break;
      const bool whole_first = (random_() & 1) != 0;
      const TimedBatch first = time(whole_first ? *whole_ : other);
      const TimedBatch second = time(whole_first ? other : *whole_);
      if (first.fault != TimedBatch::Fault::none || second.fault != TimedBatch::Fault::none) continue;
      const double scale = (whole_first ? 1.0 : -1.0) / rounds;
      samples.device_ns.push_back((first.device_ns - second.device_ns) * scale);
      samples.enqueue_ns.push_back((first.enqueue_ns - second.enqueue_ns) * scale);
    }
    if (samples.device_ns.empty()) samples.no_samples = "a kernel's check fails, and that takes time of its own";
  }

  void warm_up(const Sequence& sequence) {
    if (timed_session_.warm_up(sequence).fault == TimedBatch::Fault::expired) throw Expired{};
  }

  TimedBatch time(const Sequence& sequence) {
    TimedBatch timed_batch = timed_session_.time(sequence);
    // A busy machine can hold up one timed batch; a full queue holds up every one.
    if (timed_batch.fault == TimedBatch::Fault::enqueue_blocked) timed_batch = timed_session_.time(sequence);
    if (timed_batch.fault == TimedBatch::Fault::enqueue_blocked) throw EnqueueBlocked{};
    if (timed_batch.fault == TimedBatch::Fault::expired) throw Expired{};
    return timed_batch;
  }

  TimedSession& timed_session_;
  const TimedBatchBudget& budget_;
  Clock::time_point start_;
  std::mt19937_64 random_;
  std::unique_ptr<Sequence> whole_;
  std::size_t left_ = 1;
};

Repetition without_samples(const std::vector<Omission>& omissions) {
  Repetition result;
  for (const Omission& omission : omissions) {
    result.steps.push_back({.step = omission.path,
                            .op = std::string(name_of(omission.op)),
                            .operations = omission.operations,
                            .no_samples = omission.refusal});
  }
  return result;
}

Repetition with_reason(Repetition result, const std::string& reason) {
  if (result.device_ns.empty() && result.no_device.empty()) result.no_device = reason;
  for (StepSamples& step : result.steps) {
    if (step.device_ns.empty() && step.no_samples.empty()) step.no_samples = reason;
  }
  return result;
}

Repetition run_timing_plan(DeviceContext& device_context, const Plan& plan, const TimedBatchBudget& budget) {
  const Clock::time_point start = Clock::now();
  const Device& device = device_context.device();
  require_timeable(plan, device.traits());
  TimingPlan timing_plan = make_timing_plan(plan);
  const bool software = device.info().software;
  std::uint32_t rounds = std::min({rounds_per_timed_batch(timing_plan.plan, budget.batch_us, software),
                                   slots_that_fit(plan, software, device.traits()), std::max(budget.most_rounds, 1U)});

  TimedSession timed_session(device_context, plan, timing_plan, rounds);
  for (; rounds > 0; rounds /= 4) {
    Repetition result = without_samples(timing_plan.omissions);
    result.rounds = rounds;
    try {
      Comparisons(timed_session, rounds, budget, start).run(timing_plan.omissions, result);
      return with_reason(std::move(result), "its turn did not come in time");
    } catch (const Expired&) {
      result.status = Status::timeout;
      result.reason = "a wait expired in a timed batch";
      return with_reason(result, result.reason);
    } catch (const EnqueueBlocked&) {
      if (seconds_since(start) > budget.limit_seconds) break;
    }
  }
  throw Unsupported("the driver blocks the host that enqueues these steps behind a gate");
}

}  // namespace

Repetition time_batches(DeviceContext& device_context, const Plan& plan, const TimedBatchBudget& budget) {
  try {
    return run_timing_plan(device_context, plan, budget);
  } catch (const Unsupported& refusal) {
    return with_reason(without_samples(list_steps(plan)), refusal.what());
  }
}

}  // namespace fenceline
