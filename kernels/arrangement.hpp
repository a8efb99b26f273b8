// How one launch lays out its instances. All of it is passed at run time, so that tuning never compiles.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>

namespace fenceline {

// Blocks come in sets, laid out as ClusterLayout says, and a set runs `per_set` instances side by side.
struct Arrangement {
  // So many have settings of their own; further cells, blocks and agents reuse them, modulo these.
  static constexpr std::size_t tuned_cells = 4;
  static constexpr std::size_t tuned_agents = 8;

  std::uint32_t instances = 1;  // a power of two, like `threads`, `per_set` and `window`
  std::uint32_t threads = 1;    // in a block
  std::uint32_t per_set = 1;
  std::uint32_t shuffle = 1;  // odd; every second warp of an instance takes a set's instances in steps of this

  // Each block of an instance belongs to a set that is launched this much earlier: 0, or 2 to the (n - 1). The blocks
  // of a cluster all have the lead of its first, which keeps them in one cluster of the launch.
  std::array<std::uint8_t, tuned_agents> lead_bits{};
  std::array<std::uint8_t, tuned_agents> stress{};  // loads of scratch memory before an agent's steps; below 16

  // What a launch without hosts does besides the test's steps.
  enum Disturbance : std::uint8_t {
    noise,               // loads and scattered stores of scratch memory, by each thread of a spare block in each set
    flood,               // stores by each of those threads, one after another without a wait
    flood_mask,          // one less than the lines of scratch memory that those go to, which are a power of two
    jitter,              // a mask for the number of loads that each warp draws, and adds to its agent's `stress`
    prefetch,            // if 1, each warp draws which of its cells' lines it brings into its caches beforehand
    leading_store,       // the agent, from 1, whose threads each store to a random word just before their steps
    leading_store_bits,  // those words of scratch memory number 2 to this power
  };
  static constexpr std::array<std::uint32_t, 7> disturbance_widths{5, 6, 4, 6, 1, 4, 5};  // in bits, of one word
  std::array<std::uint8_t, disturbance_widths.size()> disturbances{};

  std::array<std::uint8_t, tuned_cells> spacing_bits{};
  std::array<std::uint8_t, tuned_cells> scatter{1, 1, 1, 1};  // odd
  std::uint32_t window = 1;                                   // instances are scattered among so many neighbours

  std::uint32_t period_ticks = 0;  // a resident kernel's time for each set

  [[nodiscard]] constexpr bool has_spare_blocks() const { return disturbances[noise] != 0 || disturbances[flood] != 0; }

  // Where the instance's copy of the nth cell lies, counted in cells.
  [[nodiscard]] constexpr std::uint32_t cell_index(std::size_t nth, std::uint32_t instance) const {
    const std::uint32_t scattered = (instance & ~(window - 1)) | (instance * scatter[nth % tuned_cells] & (window - 1));
    return scattered << spacing_bits[nth % tuned_cells];
  }
};

// The same in a kernel, of instance `i`.
inline std::string cell_index_source(std::size_t nth, bool scattered) {
  const std::size_t shift = nth % Arrangement::tuned_cells * 8;
  const std::string place =
      scattered ? fmt::format("((i & ~a.window) | (i * (a.scatters >> {} & 255u) & a.window))", shift) : "i";
  return fmt::format("{} << (a.spacings >> {} & 255u)", place, shift);
}

// Settings share a word of the arguments, of which Vulkan guarantees only 128 bytes.
template <std::size_t Size>
constexpr std::uint32_t packed(const std::array<std::uint8_t, Size>& settings) {
  std::uint32_t word = 0;
  for (std::size_t nth = 0; nth < Size; ++nth) word |= std::uint32_t{settings[nth]} << (nth * 32 / Size);
  return word;
}

constexpr std::uint32_t disturbance_shift(std::size_t which) {
  const auto& widths = Arrangement::disturbance_widths;
  return std::accumulate(widths.begin(), widths.begin() + which, 0U);
}
static_assert(disturbance_shift(Arrangement::disturbance_widths.size()) <= 32);

constexpr std::uint32_t packed_disturbances(const Arrangement& arrangement) {
  std::uint32_t word = 0;
  for (std::size_t which = 0; which < arrangement.disturbances.size(); ++which)
    word |= std::uint32_t{arrangement.disturbances[which]} << disturbance_shift(which);
  return word;
}

// A disturbance's value in a kernel.
inline std::string disturbance_source(Arrangement::Disturbance which) {
  return fmt::format("(a.disturbances >> {} & {}u)", disturbance_shift(which),
                     (1U << Arrangement::disturbance_widths[which]) - 1);
}

// Results are stored XORed with a key that changes with every launch, so that none can pass for a later launch's.
inline constexpr std::uint32_t result_key_step = 0x9e3779b1U;

// These hold zeros. The words of the leading stores follow them, and are never read.
inline constexpr std::uint32_t scratch_words = 2048;

}  // namespace fenceline
