#include "runners/engines/timing/repetition.hpp"

#include <algorithm>

#include "runners/common/limits.hpp"
#include "runners/common/peers.hpp"
#include "runners/engines/queues/session.hpp"
#include "runners/engines/timing/thread_costs.hpp"
#include "runners/engines/timing/timed_batches.hpp"
#include "runners/engines/timing/timing_plan.hpp"
#include "support/statistics.hpp"

namespace fenceline {
namespace {

constexpr double latency_share = 0.2;
constexpr std::size_t warm_up_rounds = 2;
constexpr std::size_t least_rounds = 3;
constexpr std::size_t most_rounds = 1000;
constexpr double seconds_to_compile = 10;  // well below the silence after which a runner is taken for hung

// Rounds at depth 1 with the test's own hosts, and neither gate nor timestamp. False if a wait expired.
bool time_latency(DeviceContext& device_context, const Plan& plan, double seconds, std::vector<double>& samples) {
  const Clock::time_point start = Clock::now();
  const TuningSpace space(plan, device_context.device().dialect() != nullptr);
  Session session(device_context, plan, space, 1, [] {});
  Tuning tuning;
  tuning.host_lag_ns = 0;
  session.prepare(1, tuning);
  Stopwatch stopwatch(plan);
  for (std::size_t round = 0; samples.size() < most_rounds; ++round) {
    if (!session.time_batch(stopwatch)) return false;
    const std::optional<double> ns = stopwatch.last_notification_ns();
    stopwatch.end_round(false);
    if (!ns) break;
    if (round >= warm_up_rounds) samples.push_back(*ns);
    if (samples.size() >= least_rounds && seconds_since(start) > seconds) break;
  }
  return true;
}

Repetition measure(DeviceContext& device_context, const Plan& plan, const TimingBudget& budget) {
  if (plan.has_threads) return time_threads(device_context, plan, budget, budget.seconds + seconds_to_compile);
  const Clock::time_point start = Clock::now();
  const Traits traits = device_context.device().traits();
  require_timeable(plan, traits);
  require_cached_memory(plan, traits);
  require_atomicity(plan, traits);

  // This pass is also the one in which a driver refuses a step that it does not have.
  std::vector<double> latency_ns;
  if (!time_latency(device_context, plan, budget.seconds * latency_share, latency_ns)) {
    return {.status = Status::timeout, .reason = "a wait expired"};
  }
  const double seconds = budget.seconds - seconds_since(start);
  Repetition result = time_batches(device_context, plan,
                                   {.seconds = seconds,
                                    .limit_seconds = seconds + seconds_to_compile,
                                    .most_rounds = budget.most_rounds,
                                    .batch_us = 600,
                                    .times_steps = budget.times_steps,
                                    .seed = budget.seed});
  if (result.status == Status::ran && result.device_ns.empty() && latency_ns.empty())
    throw Unsupported(result.no_device);
  result.latency_ns = std::move(latency_ns);
  return result;
}

}  // namespace

Repetition measure_case(DeviceContext& device_context, const Plan& plan, const TimingBudget& budget) {
  try {
    plan.require_runnable();
    std::vector<std::string> gpus = connect_gpus(device_context, plan);
    Repetition repetition = measure(device_context, plan, budget);
    repetition.gpus = std::move(gpus);
    return repetition;
  } catch (const Unsupported& refusal) {
    return {.status = Status::unsupported, .reason = refusal.what()};
  } catch (const std::exception& error) {
    return {.status = Status::error, .reason = error.what()};
  }
}

void add_marginal_costs(DeviceContext& device_context, const Plan& plan, double seconds, std::uint64_t seed,
                        std::vector<StepLatency>& rows) {
  constexpr double iterations = 80;  // a few steps, each with enough pairs for an interval
  const Repetition timed = time_batches(device_context, plan,
                                        {.seconds = seconds,
                                         .limit_seconds = 4 * seconds,
                                         .least_pairs = 3,
                                         .most_rounds = max_depth,
                                         .batch_us = std::clamp(seconds * 1e6 / iterations, 100.0, 600.0),
                                         .whole_round = false,
                                         .seed = seed});
  for (StepLatency& row : rows) row.no_marginal = row.op == "launch" ? "it is no step" : "it is a host's step";
  auto row = rows.begin();
  for (const StepSamples& step : timed.steps) {
    const auto found = std::ranges::find(row, rows.end(), step.step, &StepLatency::step);
    row = found != rows.end() ? found : rows.insert(row, {.step = step.step, .op = step.op});
    row->marginal = estimate(step.device_ns);
    row->no_marginal = step.no_samples;
    ++row;
  }
}

}  // namespace fenceline
