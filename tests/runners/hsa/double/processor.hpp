// What the double's GPU does with a packet, going by its bytes alone. It shares no code with the runner's encoders.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

namespace fenceline::hsa_double {

using PacketBytes = std::array<std::uint32_t, 16>;

constexpr unsigned type_of(std::uint32_t first_word) { return first_word & 0xffU; }

// A packet as it was when its header was first seen. The GPU may read it, and its arguments, at any time after that.
struct Published {
  PacketBytes bytes{};
  std::string arguments;
};

// Throws unless the packet is well formed, and all that it refers to exists.
Published admit(const PacketBytes& bytes);

// For the log: all but its arguments and its grid.
std::string describe(const Published& packet);

// What a packet needs to know of its queue.
struct Surroundings {
  std::function<bool()> is_closing;
  std::function<bool()> has_successor;
  bool takes_timestamps = false;
};

void execute(const Published& packet, const Surroundings& queue);

}  // namespace fenceline::hsa_double
