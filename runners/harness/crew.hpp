// One thread for each host agent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <thread>

#include "runners/harness/backend.hpp"
#include "runners/harness/host_steps.hpp"
#include "runners/harness/waiting.hpp"

namespace fenceline {

class Crew {
 public:
  Crew(Device& device, Batch& batch, ApiCalls& api);
  ~Crew();

  // Returns once every agent is awake, so that none is late for the first round.
  void start();
  // Returns once every agent has run every round, with the first failure of any.
  [[nodiscard]] std::exception_ptr finish();

 private:
  struct Member {
    Beacon awake;
    Beacon done;
    std::exception_ptr failure;
    std::thread thread;
  };

  void work(Member& member, std::size_t agent);

  Beacon go_;
  Device& device_;
  Batch& batch_;
  ApiCalls& api_;
  std::uint64_t batches_ = 0;
  bool dismissed_ = false;
  std::deque<Member> members_;
};

}  // namespace fenceline
