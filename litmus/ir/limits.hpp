// What no test may exceed. docs/language.md lists the same figures.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fenceline::limits {

inline constexpr std::size_t file_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t nesting = 64;
inline constexpr std::size_t name_length = 64;
inline constexpr std::size_t axes = 32;
inline constexpr std::size_t cases = 100'000;
inline constexpr std::size_t expectations = 256;
// Steps, locations and the like, summed over a test's cases. It bounds the time and memory that a small file can ask
// for.
inline constexpr std::size_t expanded_items = 2'500'000;

inline constexpr std::size_t agents = 16;
inline constexpr std::size_t locations = 256;
inline constexpr std::size_t steps = 1'024;    // of an agent, nested ones included
inline constexpr std::uint64_t launches = 16;  // of one graph in a round
inline constexpr std::size_t comparisons = 256;
inline constexpr std::size_t control_nesting = 16;  // of a thread's ifs and loops
inline constexpr std::size_t copy_chain = 256;
inline constexpr std::uint64_t payload_bytes = std::uint64_t{1} << 30U;
inline constexpr std::uint64_t shared_bytes = 16'384;  // what every Vulkan device gives a workgroup
inline constexpr std::uint64_t line_bytes = 128;       // of the locations that follow one another
inline constexpr std::uint64_t roles = 8;  // blocks with steps of their own in a kernel, which must all fit on a device
inline constexpr std::uint64_t pending_copies = 7;   // that a wait_group leaves out
inline constexpr std::uint32_t named_barriers = 15;  // PTX has 16 in a block, of which the harness uses one
inline constexpr std::uint64_t mbarrier_phases = 256;
inline constexpr std::uint64_t rows = 256;
inline constexpr std::size_t slices = 16'384;           // into which the steps' ranges cut the payloads of a case
inline constexpr std::uint64_t batch_operations = 255;  // cuStreamBatchMemOp takes no more
inline constexpr std::uint64_t blocks = 65'535;         // what every Vulkan device can dispatch
inline constexpr std::uint64_t threads = 1'024;
// Of an indirect dispatch. Such counts differ in one byte, so a torn read gives one of them too.
inline constexpr std::uint64_t indirect_blocks = 64;

// Of a lifecycle test.
inline constexpr std::size_t resources = 16;
inline constexpr std::uint64_t resource_bytes = std::uint64_t{16} << 20U;  // of one, and of all together
inline constexpr std::uint64_t patience_s = 20;  // below that of the HSA runner's own waits, which end in an error

// One agent's work in one round, after repeats, so that no test can hang a GPU.
inline constexpr std::uint64_t delay_ns = 1'000'000'000;
inline constexpr std::uint64_t moved_bytes = std::uint64_t{16} << 30U;
inline constexpr std::uint64_t queue_operations = 65'536;
inline constexpr std::uint64_t operations = 1'000'000;

}  // namespace fenceline::limits
