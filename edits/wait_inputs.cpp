#include "edits/wait_inputs.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/loops.hpp"

namespace fenceline {
namespace {

// Works back from the waits until nothing is added. It ignores the order of the steps, and so may find too much.
class WaitInputFinder {
 public:
  explicit WaitInputFinder(const Case& source) : case_(source) {}

  std::vector<bool> find() && {
    for (std::size_t before = no_index; std::exchange(before, size()) != size();) {
      for (std::size_t agent = 0; agent < case_.agents.size(); ++agent) look_in(case_.agents[agent].steps, agent);
    }
    std::vector<bool> is_input(case_.memory.size());
    for (const std::size_t location : locations_) is_input[location] = true;
    return is_input;
  }

 private:
  [[nodiscard]] std::size_t size() const { return locations_.size() + registers_.size(); }

  void look_in(const std::vector<Step>& steps, std::size_t agent) {
    const std::vector<Loop> loops = loops_in(steps);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      look_in(step.steps, agent);
      look_in(step.updated, agent);
      const bool waits = polls(step.op) || std::ranges::any_of(loops, [&](const Loop& loop) {
                           return loop.until == at && loop.kind == Loop::Kind::wait;
                         });
      if (!waits && !registers_.contains({agent, step.into}) &&
          !(writes(step.op) && locations_.contains(step.location)))
        continue;
      add_inputs_of(step, agent);
      add_conditions_around(steps, at, agent);
    }
  }

  void add_inputs_of(const Step& step, std::size_t agent) {
    for (const std::size_t location : {step.location, step.source}) {
      if (location != no_index) locations_.insert(location);
    }
    for (const std::size_t reg : registers_used_by(step)) registers_.insert({agent, reg});
  }

  void add_conditions_around(const std::vector<Step>& steps, std::size_t inside, std::size_t agent) {
    for (std::size_t at = 0; at < inside; ++at) {
      if (steps[at].op == Op::branch && next_marker(steps, next_marker(steps, at)) > inside)
        add_inputs_of(steps[at], agent);
      if (steps[at].op == Op::loop && next_marker(steps, at) > inside)
        add_inputs_of(steps[next_marker(steps, at)], agent);
    }
  }

  const Case& case_;
  std::set<std::size_t> locations_;
  std::set<std::pair<std::size_t, std::size_t>> registers_;  // the agent, and its register
};

}  // namespace

std::vector<bool> find_wait_inputs(const Case& source) { return WaitInputFinder(source).find(); }

}  // namespace fenceline
