// A host's cache over one allocation, as unhelpful as Vulkan allows: it holds every atom, and moves one only when told
// to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

namespace fenceline {

// An atom is dirty if it differs from what was last fetched or written back. So unlike a real cache, this one misses a
// store of the value that it already holds.
class WriteBackCache {
 public:
  static constexpr std::uint64_t atom_bytes = 256;  // the most that Vulkan allows

  WriteBackCache(std::byte* memory, std::uint64_t bytes)
      : memory_(memory),
        clean_(memory, memory + bytes),
        lines_(static_cast<std::byte*>(std::aligned_alloc(page_bytes, (bytes / page_bytes + 1) * page_bytes))) {
    std::ranges::copy(clean_, lines_.get());
  }

  // What the host reads and writes.
  [[nodiscard]] std::byte* lines() const { return lines_.get(); }

  // Writes each dirty atom back whole, over whatever the device has put there since.
  void flush(std::uint64_t offset, std::uint64_t bytes) {
    for_each_atom(offset, bytes, [&](std::uint64_t at, std::uint64_t size) {
      if (std::memcmp(lines() + at, &clean_[at], size) == 0) return;
      std::memcpy(&clean_[at], lines() + at, size);
      std::memcpy(memory_ + at, &clean_[at], size);
    });
  }

  // Fetches each atom again, and so drops what the host has not flushed.
  void invalidate(std::uint64_t offset, std::uint64_t bytes) {
    for_each_atom(offset, bytes, [&](std::uint64_t at, std::uint64_t size) {
      std::memcpy(&clean_[at], memory_ + at, size);
      std::memcpy(lines() + at, &clean_[at], size);
    });
  }

 private:
  static constexpr std::uint64_t page_bytes = 4096;

  struct Free {
    void operator()(std::byte* lines) const { std::free(lines); }
  };

  // `bytes` may be VK_WHOLE_SIZE.
  template <typename Visit>
  void for_each_atom(std::uint64_t offset, std::uint64_t bytes, const Visit& visit) const {
    const std::uint64_t end = offset + std::min(bytes, clean_.size() - offset);
    for (std::uint64_t at = offset; at < end; at += atom_bytes) visit(at, std::min(atom_bytes, end - at));
  }

  std::byte* memory_;
  std::vector<std::byte> clean_;
  std::unique_ptr<std::byte, Free> lines_;
};

}  // namespace fenceline
