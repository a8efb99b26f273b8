#include "litmus/ir/loops.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "litmus/ir/control_flow.hpp"

namespace fenceline {
namespace {

// Of all the loops in a list together. One that counts further is taken for a wait.
constexpr std::size_t most_followed_iterations = 4096;

// The registers whose values are the same whatever is read.
using KnownRegisters = std::map<std::size_t, std::uint64_t>;

std::optional<std::uint64_t> known_value(const Value& value, const KnownRegisters& known) {
  if (value.kind == Value::Kind::number) return value.number;
  const auto found = known.find(value.number);
  if (value.kind == Value::Kind::round || found == known.end()) return std::nullopt;
  return found->second;
}

std::optional<bool> known_truth(const Expression& condition, const KnownRegisters& known) {
  std::vector<std::uint64_t> values;
  for (const std::size_t reg : observables_in(condition)) {
    if (!known.contains(reg)) return std::nullopt;
    values.resize(std::max(values.size(), reg + 1));
    values[reg] = known.at(reg);
  }
  return holds(condition, values);
}

class LoopClassifier {
 public:
  explicit LoopClassifier(std::span<const Operands* const> steps) : steps_(steps) {}

  std::vector<Loop> classify() && {
    if (std::ranges::count(steps_, Op::loop, &Operands::op) == 0) return {};
    KnownRegisters known;
    follow(0, steps_.size(), known);
    std::vector<Loop> loops;
    for (std::size_t at = 0; at < steps_.size(); ++at) {
      if (steps_[at]->op != Op::loop) continue;
      Loop& loop = loops.emplace_back(Loop{at, marker_after(at), Loop::Kind::counted});
      if (uncounted_.contains(at)) loop.kind = is_a_retry(loop) ? Loop::Kind::retry : Loop::Kind::wait;
    }
    return loops;
  }

 private:
  [[nodiscard]] std::size_t marker_after(std::size_t at) const {
    struct ByReference {
      std::span<const Operands* const> steps;
      const Operands& operator[](std::size_t index) const { return *steps[index]; }
    };
    return next_marker(ByReference{steps_}, at);
  }

  void follow(std::size_t first, std::size_t end, KnownRegisters& known) {
    for (std::size_t at = first; at < end; ++at) {
      const Operands& step = *steps_[at];
      if (step.op == Op::branch) {
        at = follow_both_branches(at, known);
      } else if (step.op == Op::loop) {
        at = follow_loop(at, known);
      } else if (step.into != no_index) {
        const std::optional<std::uint64_t> value = known_value(step.value, known);
        const std::optional<std::uint64_t> operand = known_value(step.expected, known);
        known.erase(step.into);
        if (step.op == Op::compute && value && operand)
          known[step.into] = applied(step.rmw, *value, *operand, step.bytes);
      }
    }
  }

  // These two return the index of the closing marker.
  std::size_t follow_both_branches(std::size_t branch, KnownRegisters& known) {
    const std::size_t otherwise = marker_after(branch);
    const std::size_t end = marker_after(otherwise);
    KnownRegisters if_not = known;
    follow(branch + 1, otherwise, known);
    follow(otherwise + 1, end, if_not);
    std::erase_if(known,
                  [&](const auto& reg) { return !if_not.contains(reg.first) || if_not[reg.first] != reg.second; });
    return end;
  }

  std::size_t follow_loop(std::size_t begin, KnownRegisters& known) {
    const std::size_t until = marker_after(begin);
    std::optional<bool> ends = false;
    while (ends == false && iterations_ < most_followed_iterations) {
      ++iterations_;
      follow(begin + 1, until, known);
      ends = known_truth(steps_[until]->condition, known);
    }
    if (ends == true) return until;
    uncounted_.insert(begin);
    // Once more, as any later iteration, for the sake of the loops inside it.
    for (std::size_t at = begin + 1; at < until; ++at) known.erase(steps_[at]->into);
    follow(begin + 1, until, known);
    return until;
  }

  // By coherence, the load after a failed cas sees at least the write that made it fail.
  [[nodiscard]] bool is_a_retry(const Loop& loop) const {
    if (loop.until - loop.begin < 3) return false;
    const Operands& load = *steps_[loop.begin + 1];
    const Operands& swap = *steps_[loop.until - 1];
    const auto leaves_what_was_loaded = [&](const Operands* step) {
      return step->op == Op::compute && step->into != load.into;
    };
    const Expression& condition = steps_[loop.until]->condition;
    const std::vector<std::size_t> compared = observables_in(condition);
    return load.op == Op::load && load.order != Order::plain && swap.op == Op::rmw && swap.rmw == RmwKind::cas &&
           swap.location == load.location && swap.alias == load.alias && swap.proxy == load.proxy &&
           swap.expected == Value{Value::Kind::reg, load.into} &&
           std::ranges::all_of(steps_.subspan(loop.begin + 2, loop.until - loop.begin - 3), leaves_what_was_loaded) &&
           condition.kind == Expression::Kind::equal &&
           std::ranges::count(condition.operands, Expression::Kind::observable, &Expression::kind) == 2 &&
           std::ranges::is_permutation(compared, std::vector{load.into, swap.into});
  }

  std::span<const Operands* const> steps_;
  std::size_t iterations_ = 0;
  std::set<std::size_t> uncounted_;  // loops, by where they begin
};

}  // namespace

std::vector<Loop> loops_of(const std::vector<const Operands*>& steps) { return LoopClassifier(steps).classify(); }

}  // namespace fenceline
