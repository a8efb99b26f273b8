#include "litmus/reachability/satisfiable.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace fenceline {
namespace {

using Kind = Expression::Kind;

constexpr std::size_t most_steps = 20'000;

// Chooses a value for one observable after another, and goes back as soon as the expression is false.
class Search {
 public:
  Search(const Expression& expression, const std::vector<ValueSet>& values)
      : expression_(expression), values_(values), numbers_(values.size()) {
    note_comparisons(expression);
    for (std::size_t observable = 0; observable < values.size(); ++observable) {
      candidates_.push_back(candidates_for(observable));
    }
  }

  bool succeeds() {
    if (const std::optional<bool> truth = truth_of(expression_)) return *truth;
    for (const std::uint64_t value : candidates_[chosen_.size()]) {
      if (++steps_ > most_steps) return true;
      chosen_.push_back(value);
      if (succeeds()) return true;
      chosen_.pop_back();
    }
    return false;
  }

 private:
  void note_comparisons(const Expression& expression) {
    if (expression.kind == Kind::observable) numbers_[expression.value].insert(0);
    if (expression.kind != Kind::equal && expression.kind != Kind::not_equal) {
      for (const Expression& operand : expression.operands) note_comparisons(operand);
      return;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const Expression& one = expression.operands[side];
      const Expression& other = expression.operands[1 - side];
      if (one.kind != Kind::observable) continue;
      if (other.kind == Kind::number) numbers_[one.value].insert(other.value);
      if (other.kind == Kind::observable) compared_with_another_.insert(one.value);
    }
  }

  // The values that a comparison singles out, and enough of the rest, which all compare alike.
  [[nodiscard]] std::set<std::uint64_t> candidates_for(std::size_t observable) const {
    const ValueSet& own = values_[observable];
    std::set<std::uint64_t> special = numbers_[observable];
    std::size_t others_wanted = 1;
    if (compared_with_another_.contains(observable)) {
      if (own.is_listed()) return own.listed;
      others_wanted = compared_with_another_.size();
      for (const std::size_t other : compared_with_another_) {
        special.insert(numbers_[other].begin(), numbers_[other].end());
        special.insert(values_[other].listed.begin(), values_[other].listed.end());
      }
    }
    std::set<std::uint64_t> candidates;
    for (const std::uint64_t value : special) {
      if (own.contains(value)) candidates.insert(value);
    }
    const std::size_t wanted = candidates.size() + others_wanted;
    for (auto value = own.listed.begin(); value != own.listed.end() && candidates.size() < wanted; ++value) {
      candidates.insert(*value);
    }
    for (std::uint64_t value = 0; !own.is_listed() && candidates.size() < wanted; ++value) candidates.insert(value);
    return candidates;
  }

  [[nodiscard]] std::optional<std::uint64_t> value_of(const Expression& operand) const {
    if (operand.kind == Kind::number) return operand.value;
    return operand.value < chosen_.size() ? std::optional(chosen_[operand.value]) : std::nullopt;
  }

  // Nothing while it depends on an observable that has no value yet.
  [[nodiscard]] std::optional<bool> truth_of(const Expression& expression) const {
    const std::vector<Expression>& operands = expression.operands;
    if (operands.empty()) {
      const std::optional<std::uint64_t> value = value_of(expression);
      return value ? std::optional(*value != 0) : std::nullopt;
    }
    if (expression.kind == Kind::equal || expression.kind == Kind::not_equal) {
      const std::optional<std::uint64_t> left = value_of(operands[0]);
      const std::optional<std::uint64_t> right = value_of(operands[1]);
      return left && right ? std::optional((left == right) == (expression.kind == Kind::equal)) : std::nullopt;
    }
    if (expression.kind == Kind::negation) {
      const std::optional<bool> truth = truth_of(operands[0]);
      return truth ? std::optional(!*truth) : std::nullopt;
    }
    const bool deciding = expression.kind == Kind::disjunction;
    bool is_open = false;
    for (const Expression& operand : operands) {
      const std::optional<bool> truth = truth_of(operand);
      if (truth == deciding) return deciding;
      is_open |= !truth.has_value();
    }
    return is_open ? std::nullopt : std::optional(!deciding);
  }

  const Expression& expression_;
  const std::vector<ValueSet>& values_;
  std::vector<std::set<std::uint64_t>> numbers_;  // that each observable is compared with
  std::set<std::size_t> compared_with_another_;
  std::vector<std::set<std::uint64_t>> candidates_;
  std::vector<std::uint64_t> chosen_;  // for the first few observables
  std::size_t steps_ = 0;
};

}  // namespace

bool is_satisfiable(const Expression& expression, const std::vector<ValueSet>& values) {
  return Search(expression, values).succeeds();
}

}  // namespace fenceline
