#include "campaign/time_budget.hpp"

#include <algorithm>

namespace fenceline {
namespace {

constexpr Seconds default_total{50};
constexpr Seconds default_longest_case{5};
constexpr Seconds shortest_case{0.001};
constexpr Seconds least_grace{7};

}  // namespace

TimeBudget::TimeBudget(std::optional<Seconds> total)
    : total_(total.value_or(default_total)), longest_case_(total.value_or(default_longest_case)) {}

std::optional<Seconds> TimeBudget::share(Seconds elapsed, std::size_t cases_left) const {
  const Seconds left = total_ + refunded_ - elapsed;
  if (-left > std::max(least_grace, total_ / 10)) return std::nullopt;
  return std::max(shortest_case, std::min(left / static_cast<double>(cases_left), longest_case_));
}

}  // namespace fenceline
