// A cost can be the same in every repetition of one process, and far from that in the next process. So a bench replaces
// its runner from time to time. This decides whether it can afford to.
#pragma once

#include <cstdint>

#include "campaign/targets/target_link.hpp"

namespace fenceline {

class RunnerRestarts {
 public:
  // Behind a launcher each start may wait in a scheduler's queue and land on another node, so there are none.
  RunnerRestarts(TargetLink& link, const RunnerOptions& options) : link_(link), is_allowed_(options.launcher.empty()) {}

  // Unless one more like the last would take longer than `limit`.
  void restart_within(Seconds limit) {
    if (!is_allowed_ || !link_.is_open() || last_cost_ > limit) return;
    began_ = Clock::now();
    link_.close();
    link_.runner();
    ++count_;
    last_cost_ = Clock::now() - began_;
    total_cost_ += last_cost_;
  }

  // Call after each repetition: a new process also has to compile or load its kernels again. Until the first restart,
  // that is all that is known of the cost of one.
  void add_time_compiling() {
    const Seconds compiling = link_.take_time_compiling();
    last_cost_ += compiling;
    if (count_ > 0) total_cost_ += compiling;
  }

  // Whether the present process has spent as long on repetitions as on its start.
  [[nodiscard]] bool has_repaid_start() const { return Clock::now() - began_ >= 2 * last_cost_; }
  [[nodiscard]] Seconds last_cost() const { return last_cost_; }
  [[nodiscard]] Seconds total_cost() const { return total_cost_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }

 private:
  TargetLink& link_;
  bool is_allowed_;
  std::uint32_t count_ = 0;
  Clock::time_point began_ = Clock::now();
  Seconds last_cost_{0};
  Seconds total_cost_{0};
};

}  // namespace fenceline
