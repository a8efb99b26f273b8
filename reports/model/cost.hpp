// What one case costs on one target, and where that puts it among its test's variants.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "litmus/ir/any_case.hpp"
#include "litmus/observations/timing.hpp"
#include "support/statistics.hpp"

namespace fenceline {

inline constexpr std::uint32_t default_repetitions = 10;

struct Figure {
  Estimate estimate;
  std::vector<double> medians_ns;  // of each repetition, in the order in which they ran
};

struct StepCost {
  std::string step;
  std::string op;
  std::uint64_t operations = 1;
  std::optional<Estimate> device;
  std::optional<Estimate> enqueue;
  std::string no_marginal;
};

struct MhzRange {
  std::uint32_t least = 0;
  std::uint32_t most = 0;
};

struct Clocks {
  std::optional<MhzRange> core;
  std::optional<MhzRange> memory;
  std::optional<std::vector<std::string>> throttling;  // every reason seen, sorted

  void add(const Clocks& other);
};

enum class Measure { device, latency };

// Among the cases of one test with one payload size on one target.
struct Rank {
  Measure by = Measure::device;
  std::size_t place = 1;
  std::size_t of = 1;
  std::string cheapest_guaranteed;  // a case's name; empty if none is guaranteed
  std::string reference;            // that case, or else the cheapest
  std::optional<Difference> over_reference;
};

struct Cost {
  std::string case_name;
  std::string case_sha256;
  std::string test;
  std::map<std::string, Parameter> params;
  std::string target;
  std::uint64_t payload_bytes = 0;   // the most that one step touches
  bool waits_in_api = false;         // a host syncs, which device timestamps do not measure
  std::optional<Contract> contract;  // none if the test only measures, or the API cannot express the case
  std::vector<std::string> lowering;
  std::vector<std::string> gpus;  // as in an Observation

  Status status = Status::ran;
  std::string reason;
  std::uint32_t repetitions = 0;
  std::uint32_t rounds_per_lap = 0;
  std::optional<Figure> device;
  std::optional<Figure> enqueue;
  std::string no_device;
  std::optional<Figure> latency;
  std::vector<StepCost> steps;
  Clocks clocks;
  std::optional<Rank> rank;
  std::string run;  // in a merged report: the run that it came from

  [[nodiscard]] bool is_guaranteed() const { return contract == Contract::forbidden; }
  [[nodiscard]] bool is_cheapest_guaranteed() const {
    return is_guaranteed() && rank && rank->cheapest_guaranteed == case_name;
  }
  [[nodiscard]] const std::optional<Figure>& figure(Measure by) const {
    return by == Measure::device ? device : latency;
  }
};

// The times of a cost, in the order in which the views give them.
inline constexpr std::array cost_figures = {std::pair("device", &Cost::device), std::pair("enqueue", &Cost::enqueue),
                                            std::pair("latency", &Cost::latency)};

// All that the case alone decides.
Cost blank_cost(const AnyCase& any, const std::string& target);

// Drops the repetitions in which the driver had lowered the clock for idling, if that leaves a few.
void drop_downclocked(std::vector<Repetition>& repetitions, std::uint32_t highest_mhz);

// Whether the interval of the device time, or else of the latency, is wider than 4% of the median. While there
// are too few repetitions for an interval, their range stands for it.
bool has_uncertain_median(const std::vector<Repetition>& repetitions);

// Works out the figures from repetitions that ran.
void add_figures(Cost& cost, const std::vector<Repetition>& repetitions);

// Gives a rank to each case that ran.
void rank_costs(std::vector<Cost>& costs);

// The ranked cases, group by group in the order of their first cases, and cheapest first.
std::vector<std::vector<const Cost*>> rankings(const std::vector<Cost>& costs);

}  // namespace fenceline
