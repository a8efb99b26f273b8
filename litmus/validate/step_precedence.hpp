// Which steps of a test's threads are certain to come before which others, whatever the threads read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "litmus/ir/case.hpp"
#include "litmus/ir/limits.hpp"

namespace fenceline {

struct ThreadStep {
  std::size_t agent = 0;
  std::size_t index = 0;  // among the agent's steps
};

// What may carry the order from one thread to another. A wait or a barrier in an if or a loop never does.
enum class Links {
  synchronizing_mbarriers,  // phases whose arrivals all release to a wait that acquires, each in the other's scope
  mbarriers,
  mbarriers_and_control_barriers,
};

class StepPrecedence {
 public:
  StepPrecedence(const Case& source, Links links);

  // Whether the thread of `first` is past that step before `second` starts. Ask only if no step is stuck.
  [[nodiscard]] bool precedes(ThreadStep first, ThreadStep second) const {
    return passed_[second.agent][second.index][first.agent] > first.index;
  }

  // A wait or a barrier that its thread can never pass, if there is one.
  [[nodiscard]] std::optional<ThreadStep> stuck() const { return stuck_; }

  // For each agent, a number of steps that it has passed.
  using Clock = std::array<std::uint32_t, limits::agents>;

 private:
  std::vector<std::vector<Clock>> passed_;  // by agent, at the start of each step
  std::optional<ThreadStep> stuck_;
};

}  // namespace fenceline
