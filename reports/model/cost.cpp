#include "reports/model/cost.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "litmus/ir/sites.hpp"
#include "litmus/syntax/test.hpp"

namespace fenceline {
namespace {

// `pick` gives a repetition's samples.
template <typename Pick>
std::optional<Figure> figure_of(const std::vector<Repetition>& repetitions, const Pick& pick) {
  std::vector<std::vector<double>> samples;
  std::map<std::uint32_t, std::vector<double>> medians_by_process;
  for (const Repetition& repetition : repetitions) {
    const std::vector<double>& own = samples.emplace_back(std::invoke(pick, repetition));
    if (!own.empty()) medians_by_process[repetition.process].push_back(median(own));
  }
  std::optional<Estimate> overall = estimate_over(samples);
  if (!overall) return std::nullopt;

  // The repetitions of one process may be alike, so that more of them would narrow the interval and prove nothing.
  if (overall->low_ns && overall->high_ns) {
    for (auto& [process, medians] : medians_by_process) {
      // Of two middle values the nearer counts, so that one outlier in a process of two does not.
      std::ranges::sort(medians);
      overall->low_ns = std::min(*overall->low_ns, medians[medians.size() / 2]);
      overall->high_ns = std::max(*overall->high_ns, medians[(medians.size() - 1) / 2]);
    }
  }
  return Figure{*overall, medians_of(samples)};
}

StepCost step_cost(const std::vector<Repetition>& repetitions, std::size_t index) {
  const StepSamples& first = repetitions.front().steps[index];
  const auto over = [&](std::vector<double> StepSamples::* member) {
    const auto figure = figure_of(repetitions, [&](const Repetition& it) { return it.steps.at(index).*member; });
    return figure ? std::optional(figure->estimate) : std::nullopt;
  };
  StepCost step{first.step, first.op, first.operations, over(&StepSamples::device_ns), over(&StepSamples::enqueue_ns)};
  if (!step.device) step.no_marginal = first.no_samples;
  return step;
}

std::optional<MhzRange> range_of(std::optional<std::uint32_t> mhz) {
  return mhz ? std::optional(MhzRange{*mhz, *mhz}) : std::nullopt;
}

void widen(std::optional<MhzRange>& range, const std::optional<MhzRange>& other) {
  if (!other) return;
  range = range ? MhzRange{std::min(range->least, other->least), std::max(range->most, other->most)} : *other;
}

template <typename SomeCost, typename Costs, typename Belongs>
std::vector<std::vector<SomeCost*>> groups_of(Costs& costs, const Belongs& belongs) {
  std::vector<std::vector<SomeCost*>> groups;
  std::map<std::tuple<std::string, std::string, std::uint64_t>, std::size_t> known;
  for (SomeCost& cost : costs) {
    if (!belongs(cost)) continue;
    const auto [entry, is_new] = known.try_emplace({cost.target, cost.test, cost.payload_bytes}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&cost);
  }
  return groups;
}

// Cases are ranked by device time, unless one lacks it or waits on the host, which device time does not include.
Measure measure_for(const std::vector<Cost*>& group) {
  const bool device_tells = std::ranges::all_of(group, [](const Cost* it) { return it->device && !it->waits_in_api; });
  const bool all_have_latency = std::ranges::all_of(group, [](const Cost* it) { return it->latency.has_value(); });
  return !device_tells && all_have_latency ? Measure::latency : Measure::device;
}

void rank_group(const std::vector<Cost*>& group) {
  const Measure by = measure_for(group);
  std::vector<std::pair<Cost*, const Figure*>> ranked;
  for (Cost* cost : group) {
    if (const std::optional<Figure>& figure = cost->figure(by)) ranked.emplace_back(cost, &*figure);
  }
  if (ranked.empty()) return;
  std::ranges::sort(ranked, {}, [](const auto& it) { return std::pair(it.second->estimate.p50_ns, it.first); });
  const auto guaranteed = std::ranges::find_if(ranked, [](const auto& it) { return it.first->is_guaranteed(); });
  const auto [reference, its_figure] = guaranteed != ranked.end() ? *guaranteed : ranked.front();
  std::size_t place = 0;
  for (const auto& [cost, figure] : ranked) {
    Rank rank{.by = by, .place = ++place, .of = ranked.size(), .reference = reference->case_name};
    if (guaranteed != ranked.end()) rank.cheapest_guaranteed = reference->case_name;
    if (cost != reference) rank.over_reference = difference(figure->medians_ns, its_figure->medians_ns);
    cost->rank = std::move(rank);
  }
}

}  // namespace

void Clocks::add(const Clocks& other) {
  widen(core, other.core);
  widen(memory, other.memory);
  if (!other.throttling) return;
  std::vector<std::string>& reasons = throttling ? *throttling : throttling.emplace();
  reasons.insert(reasons.end(), other.throttling->begin(), other.throttling->end());
  std::ranges::sort(reasons);
  reasons.erase(std::ranges::unique(reasons).begin(), reasons.end());
}

Cost blank_cost(const AnyCase& any, const std::string& target) {
  Cost cost{any->name, case_sha256(any), any->test, any->params, target};
  const Case* source = std::get_if<Case>(&any);
  if (source == nullptr) return cost;
  for_each_step(*source, [&](const Step& step) {
    cost.waits_in_api |= step.op == Op::sync;
    if (step.location == no_index || !source->memory[step.location].is_payload) return;
    cost.payload_bytes = std::max(cost.payload_bytes, step.bytes);
  });
  return cost;
}

void drop_downclocked(std::vector<Repetition>& repetitions, std::uint32_t highest_mhz) {
  // A clock that heat or power holds down is the device's real speed.
  const auto is_downclocked = [&](const Repetition& repetition) {
    const ClockReading& clocks = repetition.clocks;
    return clocks.core_mhz && *clocks.core_mhz < 0.97 * highest_mhz &&
           clocks.throttling == std::vector<std::string>{"idle"};
  };
  constexpr std::ptrdiff_t least_left = 3;
  if (std::ssize(repetitions) - std::ranges::count_if(repetitions, is_downclocked) >= least_left)
    std::erase_if(repetitions, is_downclocked);
}

bool has_uncertain_median(const std::vector<Repetition>& repetitions) {
  constexpr double widest_interval = 0.04;  // of the median
  std::optional<Figure> figure = figure_of(repetitions, &Repetition::device_ns);
  if (!figure) figure = figure_of(repetitions, &Repetition::latency_ns);
  if (!figure) return false;
  const Estimate& time = figure->estimate;
  const auto [least, most] = std::ranges::minmax(figure->medians_ns);
  return time.high_ns.value_or(most) - time.low_ns.value_or(least) > widest_interval * std::abs(time.p50_ns);
}

void add_figures(Cost& cost, const std::vector<Repetition>& repetitions) {
  if (repetitions.empty()) return;
  cost.repetitions = static_cast<std::uint32_t>(repetitions.size());
  cost.gpus = repetitions.back().gpus;
  cost.rounds_per_lap = repetitions.back().rounds;
  cost.device = figure_of(repetitions, &Repetition::device_ns);
  cost.enqueue = figure_of(repetitions, &Repetition::enqueue_ns);
  cost.latency = figure_of(repetitions, &Repetition::latency_ns);
  if (!cost.device) cost.no_device = repetitions.front().no_device;
  for (std::size_t step = 0; step < repetitions.front().steps.size(); ++step) {
    cost.steps.push_back(step_cost(repetitions, step));
  }
  for (const Repetition& repetition : repetitions) {
    const ClockReading& seen = repetition.clocks;
    cost.clocks.add({range_of(seen.core_mhz), range_of(seen.memory_mhz), seen.throttling});
  }
}

void rank_costs(std::vector<Cost>& costs) {
  for (const auto& group : groups_of<Cost>(costs, [](const Cost& cost) { return cost.status == Status::ran; })) {
    rank_group(group);
  }
}

std::vector<std::vector<const Cost*>> rankings(const std::vector<Cost>& costs) {
  auto groups = groups_of<const Cost>(costs, [](const Cost& cost) { return cost.rank.has_value(); });
  for (std::vector<const Cost*>& group : groups) {
    std::ranges::sort(group, {}, [](const Cost* cost) { return cost->rank ? cost->rank->place : 0; });
  }
  return groups;
}

}  // namespace fenceline
