// Ends the waits of a batch that takes too long. It has a thread of its own, since any other may be stuck in the API.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

#include "runners/harness/batch.hpp"
#include "runners/harness/waiting.hpp"
#include "runners/harness/workshop.hpp"

namespace fenceline {

class Watchdog {
 public:
  struct Outcome {
    bool expired = false;
    bool released = false;  // it wrote the cells that queues wait on, so no round of the batch means anything
  };

  Watchdog(Workshop& workshop, Batch& batch);
  ~Watchdog();

  // Between the two, the workshop is the watchdog's.
  void watch(std::chrono::microseconds patience);
  Outcome stand_down();

 private:
  void patrol();
  void release_waiters(std::size_t turn);

  Workshop& workshop_;
  Batch& batch_;
  std::mutex mutex_;
  std::condition_variable dismissal_;
  Clock::time_point deadline_ = Clock::time_point::max();
  Outcome outcome_;
  bool dismissed_ = false;
  std::thread thread_;
};

}  // namespace fenceline
