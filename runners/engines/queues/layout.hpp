// Where each round's copy of each location lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "knobs/tuning.hpp"
#include "runners/common/device_context.hpp"

namespace fenceline {

// How many rounds fit in the memory that a runner allows itself; at least 1. Throws Unsupported for more managed memory
// than is safe to ask for.
std::uint32_t slots_that_fit(const Plan& plan, bool software, const Traits& traits = {});

class Layout {
 public:
  Layout(const Plan& plan, DeviceContext& device_context, std::uint32_t slots);

  // Moves the locations. What they held is lost.
  void place(const Tuning& tuning);

  [[nodiscard]] std::uint32_t slots() const { return slots_; }
  [[nodiscard]] const RoundCopies& copies(std::size_t location) const { return copies_[location]; }
  // The same for a cell, but for one of under 32 bits the word that it is in.
  [[nodiscard]] RoundCopies words_around(std::size_t cell) const;
  [[nodiscard]] const Address& at(std::size_t location, std::uint32_t slot) const {
    return copies_[location].slots[slot];
  }
  // For the kernels of one GPU, in its own memory.
  struct Bookkeeping {
    RoundCopies control;  // one block
    RoundCopies entries;  // of each round
  };
  [[nodiscard]] const std::vector<Bookkeeping>& bookkeeping() const { return bookkeeping_; }  // by GPU

 private:
  [[nodiscard]] bool has_own_allocation(const Storage& storage) const;
  [[nodiscard]] RoundCopies spaced(Address first, std::uint64_t stride, std::uint32_t words) const;

  const Plan& plan_;
  Traits traits_;
  std::uint32_t slots_;
  std::vector<Address> starts_;  // of the room reserved for each location
  std::vector<RoundCopies> copies_;
  std::vector<Bookkeeping> bookkeeping_;
  std::vector<std::unique_ptr<Buffer>> signal_buffers_;
  std::deque<Buffer> blocks_;  // each gets its address from the test's own `alloc`
};

}  // namespace fenceline
