// Cycles of ordering edges, the method of herdtools7's diy. An outcome that needs a cycle of program order, reads-from,
// from-reads and coherence cannot occur if the accesses run one after another.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "litmus/ir/case.hpp"

namespace fenceline {

// One access of a cycle. The edge to the next is program order or a control barrier; or else reads-from (write to
// read), from-reads (read to write) or coherence (write to write), all three between threads and on one location.
struct CycleAccess {
  std::size_t agent = 0;
  bool is_write = false;
  bool starts_a_location = false;  // the edge that leads here changes the location
  std::size_t location = 0;
  std::uint64_t value = 0;  // that it writes, or must read
};

// Along the cycle, each location's writes are numbered in their coherence order, and a read returns the last so far.
// Returns the number of writes of each location. If no access starts a location, the second does.
std::vector<std::uint64_t> assign_values(std::vector<CycleAccess>& cycle);

// An outcome in which each of some registers and cells has one value.
class WantedValues {
 public:
  void add_register(const Case& source, std::size_t agent, std::size_t reg, std::uint64_t value);
  void add_cell(const Case& source, std::size_t location, std::uint64_t value);

  // A failed check, if nothing was added.
  [[nodiscard]] Condition condition() const;
  // The outcome in which one of them has another value. Something must have been added.
  [[nodiscard]] Condition any_other() const;

 private:
  std::vector<std::pair<Observable, std::uint64_t>> terms_;
};

// Returns its index.
std::size_t add_register(Agent& agent);

}  // namespace fenceline
