// Judges each round of a finished batch, and keeps the counts, outcomes and witnesses of a case.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "litmus/observations/observation.hpp"
#include "runners/common/device_context.hpp"
#include "runners/engines/queues/batch.hpp"
#include "runners/engines/queues/recheck.hpp"

namespace fenceline {

class Tally {
 public:
  Tally(DeviceContext& device_context, const Batch& batch, const TuningSpace& space);

  // Whether a wait of this round expired. The result buffer holds the kernels' entries too.
  [[nodiscard]] bool has_expired_wait(std::uint32_t slot) const;

  // Returns the counts of the batch, without its seconds. `released`: the watchdog had to release waiting queues.
  Counts judge(bool released);

  [[nodiscard]] std::map<std::string, std::uint64_t> outcomes() const;
  [[nodiscard]] const std::vector<Witness>& witnesses() const { return witnesses_; }

 private:
  struct Watched {
    std::vector<std::size_t> waits;  // entries
    std::vector<std::size_t> polls;  // those of them that can make a round live
    std::vector<const PlannedStep*> checks;
  };
  struct Failure {
    const PlannedStep* check = nullptr;
    LocatedMismatch mismatch;
  };

  void read_final_cells();
  void read_observables(std::uint32_t slot);
  [[nodiscard]] bool is_live(std::uint32_t slot) const;
  [[nodiscard]] std::optional<Failure> failed_check(std::uint32_t slot) const;

  void recheck(std::vector<RoundToRecheck> rounds, const std::vector<std::uint32_t>& others, Counts& counts);
  void add_witness(std::uint32_t slot, std::string outcome, const std::optional<Failure>& failure, bool after_sync);

  DeviceContext& device_context_;
  const Batch& batch_;
  const TuningSpace& space_;
  std::vector<Watched> watched_;  // by phase

  std::vector<std::vector<std::uint64_t>> final_cells_;  // by observable, then slot
  std::vector<std::uint64_t> key_;                       // the round's observables, then whether a check failed
  std::map<std::vector<std::uint64_t>, std::uint64_t> outcomes_;
  std::uint64_t unlisted_ = 0;
  std::uint64_t timeouts_ = 0;
  std::vector<Witness> witnesses_;
};

}  // namespace fenceline
