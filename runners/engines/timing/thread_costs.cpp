#include "runners/engines/timing/thread_costs.hpp"

#include <algorithm>
#include <random>

#include "runners/engines/timing/thread_omissions.hpp"
#include "runners/engines/timing/timed_instances.hpp"

namespace fenceline {
namespace {

constexpr double share_of_the_whole = 0.3;
constexpr std::size_t least_samples = 3;
constexpr std::size_t most_samples = 200;
constexpr std::size_t batches_for_the_distance = 5;
constexpr std::size_t most_kernels_compiled_ahead = 32;

using Variant = TimedInstances::Variant;

class ThreadCosts {
 public:
  ThreadCosts(DeviceContext& device_context, const Plan& plan, const TimingBudget& budget)
      : plan_(plan), budget_(budget), random_(budget.seed), instances_(device_context, plan, budget.most_rounds) {}

  Repetition measure(double limit_seconds) {
    Repetition result{.rounds = instances_.rounds(), .no_device = "threads have no queue; their time is the latency"};
    const std::vector<Omission> omissions = list_steps_of_threads(plan_);
    precompile(budget_.times_steps ? omissions : std::vector<Omission>{});
    whole_ = instances_.prepare(plan_);
    const Variant empty = instances_.prepare(without_steps(plan_));
    if (find_distance(empty) && instances_.time(whole_, distance_))
      result.latency_ns = compare(empty, {}, budget_.seconds * share_of_the_whole);
    if (result.latency_ns.empty()) return {.status = Status::timeout, .reason = "a wait expired"};

    auto left = std::ranges::count(omissions, "", &Omission::refusal);
    for (const Omission& omission : omissions) {
      StepSamples& samples = result.steps.emplace_back(StepSamples{.step = omission.path,
                                                                   .op = std::string(name_of(omission.op)),
                                                                   .operations = omission.operations,
                                                                   .no_samples = omission.refusal});
      if (!omission.refusal.empty()) continue;
      if (!budget_.times_steps || seconds_since(start_) > limit_seconds) {
        samples.no_samples = "its turn did not come in time";
        continue;
      }
      const Variant rest = instances_.prepare(without_step(plan_, omission.at));
      const double seconds = (budget_.seconds - seconds_since(start_)) / static_cast<double>(left--);
      if (instances_.time(rest, distance_)) samples.device_ns = compare(rest, distance_, seconds);
      if (samples.device_ns.empty()) samples.no_samples = "a wait expired without it";
    }
    return result;
  }

 private:
  void precompile(const std::vector<Omission>& omissions) const {
    std::vector<Plan> plans{plan_, without_steps(plan_)};
    for (const Omission& omission : omissions) {
      if (omission.refusal.empty() && omission.changes_kernel && plans.size() < most_kernels_compiled_ahead)
        plans.push_back(without_step(plan_, omission.at));
    }
    instances_.precompile(plans);
  }

  // Half a round without steps, in which a word goes from the coordinator to the farthest party and another comes back.
  bool find_distance(const Variant& empty) {
    std::vector<double> rounds_ns;
    while (rounds_ns.size() < batches_for_the_distance) {
      const std::optional<double> ns = instances_.time(empty);
      if (!ns) return false;
      rounds_ns.push_back(*ns);
    }
    std::ranges::sort(rounds_ns);
    distance_ = std::chrono::nanoseconds(static_cast<std::int64_t>(rounds_ns[rounds_ns.size() / 2] / 2));
    return true;
  }

  // Empty if a wait expired.
  std::vector<double> compare(const Variant& other, std::chrono::nanoseconds its_distance, double seconds) {
    const Clock::time_point start = Clock::now();
    std::vector<double> samples;
    while (samples.size() < least_samples || (samples.size() < most_samples && seconds_since(start) < seconds)) {
      const bool whole_first = (random_() & 1) != 0;
      std::optional<double> whole_ns;
      if (whole_first) whole_ns = instances_.time(whole_, distance_);
      const std::optional<double> other_ns = instances_.time(other, its_distance);
      if (!whole_first) whole_ns = instances_.time(whole_, distance_);
      if (!whole_ns || !other_ns) return {};
      samples.push_back(*whole_ns - *other_ns);
    }
    return samples;
  }

  const Clock::time_point start_ = Clock::now();
  const Plan& plan_;
  const TimingBudget& budget_;
  std::mt19937_64 random_;
  TimedInstances instances_;
  Variant whole_;
  std::chrono::nanoseconds distance_{};
};

}  // namespace

Repetition time_threads(DeviceContext& device_context, const Plan& plan, const TimingBudget& budget,
                        double limit_seconds) {
  return ThreadCosts(device_context, plan, budget).measure(limit_seconds);
}

}  // namespace fenceline
