// A case: one combination of a test's axes, validated, with names resolved and defaults filled in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "litmus/ir/arithmetic.hpp"
#include "litmus/ir/barrier_masks.hpp"
#include "litmus/ir/case_header.hpp"
#include "litmus/ir/condition.hpp"
#include "litmus/ir/content.hpp"
#include "litmus/ir/memory_table.hpp"
#include "litmus/ir/op_table.hpp"
#include "litmus/ir/placement_table.hpp"
#include "litmus/ir/vocabulary.hpp"

namespace fenceline {

inline constexpr std::size_t no_index = std::numeric_limits<std::size_t>::max();

inline constexpr std::uint32_t every_block = std::numeric_limits<std::uint32_t>::max();

struct Location {
  std::string name;
  MemoryKind kind = MemoryKind::device;
  bool is_payload = false;
  std::uint64_t bytes = 4;  // a cell has 1, 2, 4 or 8; a payload a multiple of 4
  std::uint64_t init = 0;   // cells only
  bool fresh = false;       // payloads only: "init": "fresh"
  AddressSpace space = AddressSpace::global;
  bool is_mbarrier = false;  // a 64-bit cell of shared memory, which only an mbarrier's own steps touch
  std::string follows;       // of a cell: the location just before it in one cache line, if any
  // Of device memory.
  std::uint32_t gpu = 0;
  bool is_fine_grained = false;  // on AMD's APIs, coherent with other GPUs while kernels run

  [[nodiscard]] bool is_shared() const { return space == AddressSpace::shared; }
  [[nodiscard]] StorageClass storage_class() const { return is_shared() ? StorageClass::shared : StorageClass::buffer; }
  bool operator==(const Location&) const = default;
};

// A second address of a location: a virtual alias in PTX, another reference in Vulkan.
struct Alias {
  std::string name;
  std::size_t location = 0;

  bool operator==(const Alias&) const = default;
};

struct Value {
  enum class Kind { number, reg, round };  // rounds are numbered from 1

  Kind kind = Kind::number;
  std::uint64_t number = 1;  // or the index of the register

  bool operator==(const Value&) const = default;
};

// The header of the AQL packet that a step becomes.
struct PacketHeader {
  Scope acquire = Scope::system;
  Scope release = Scope::device;
  bool barrier = true;

  bool operator==(const PacketHeader&) const = default;
};

// What a step says to one API alone, under that API's key in JSON. Lowering drops what is said to the others.
struct ApiOptions {
  // "hsa": parts of the packet's header.
  std::optional<Scope> packet_acquire;
  std::optional<Scope> packet_release;
  std::optional<bool> packet_barrier;
  // "vulkan". `available` and `visible` are set only where they differ from what the step's order implies.
  std::optional<Via> via;
  std::optional<bool> available;
  std::optional<bool> visible;
  bool is_private = false;
  std::optional<BarrierMasks> masks;          // of a barrier, in place of those that its scope implies; or of a wait
  bool is_vk_event = false;                   // of a record
  std::optional<StorageClass> storage_class;  // of an access, if it is not that of its memory
  std::optional<EnumSet<StorageClass>> semantics;  // the classes that a release or an acquire orders, if not all
  // "cuda".
  bool is_reduction = false;
  bool no_memory_barrier = false;
  bool non_coherent_load = false;
  CacheOperator cache = CacheOperator::none;

  [[nodiscard]] bool sets_availability() const { return available || visible || is_private; }
  bool operator==(const ApiOptions&) const = default;
};

// A step's own operands, without the steps inside it. Each op uses a few and leaves the others at their defaults.
struct Operands {
  Op op = Op::fence;
  std::uint32_t repeat = 1;

  std::size_t location = no_index;  // `to` or `at`
  std::size_t source = no_index;    // `from`
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  // of one row. Set for every step with a location: to the end unless the test says otherwise
  std::int64_t shift = 0;   // copy: by how much its offset in the source exceeds `offset`
  std::uint32_t rows = 1;
  std::uint64_t pitch = 0;          // from the start of one row to that of the next; 0 if there is only one
  std::uint64_t source_pitch = 0;   // the same, in a copy's source
  std::uint32_t element_bytes = 4;  // fill: the size of the value that it repeats
  std::string tag;
  std::string expect;  // check and copy: a tag, "initial", or empty

  std::size_t alias = no_index;       // into Case::aliases, if the step reaches `location` by one
  Proxy proxy = Proxy::generic;       // of an access or a proxy fence
  std::optional<AddressSpace> space;  // of an async proxy fence that covers only one

  // An edit that changes the step's order need not clear these three, or the cache operator: see drop_unfit_forms().
  bool is_volatile = false;  // on a cell, its order is then relaxed and its scope the system
  bool is_non_temporal = false;
  bool is_scalar = false;  // of both elements of a vector of two 64-bit cells: they are one atomic access of 128 bits
  bool continues_vector = false;  // it is one instruction with the load or store before it

  // Of a thread's or a kernel's copy; and the copies that a wait_group waits for, or whose completion an
  // mbarrier_arrive adds.
  AsyncCopy async = AsyncCopy::none;
  std::uint32_t pending = 0;    // wait_group: how many of the latest copies it does not wait for
  bool waits_for_read = false;  // wait_group: only until they have read their source
  // Of an arrival or a wait at an mbarrier, counted from 0. In a plan, also of a bulk copy that completes on one.
  std::uint32_t mbarrier_phase = 0;

  // In a kernel.
  std::uint32_t block = every_block;  // the one block that runs it, if the kernel's blocks have different roles
  bool by_every_thread = false;       // of a fence or a proxy fence

  Value value;                              // also a control barrier's `id`
  Value expected;                           // rmw cas; and a compute's `operand`
  std::size_t address_register = no_index;  // one that the address depends on, though it never changes it
  Expression condition;                     // branch, until. Its observables are the agent's registers.
  std::size_t into = no_index;              // a register of the agent
  Order order = Order::relaxed;
  Scope scope = Scope::system;  // also a barrier's `scope` and a join's `fence`
  Compare compare = Compare::geq;
  RmwKind rmw = RmwKind::add;
  std::uint64_t ns = 0;
  // load: it is the launch of its kernel that reads the cell, as the number of blocks. The register gets that number.
  bool is_indirect = false;

  // A control barrier.
  Scope among = Scope::block;  // the group whose threads meet at it
  bool waits = true;           // otherwise the thread only arrives; in a kernel, every warp but the first does
  std::uint32_t quorum = 0;    // the arrivals that open it; 0: all

  std::uint32_t blocks = 0;        // 0: the harness chooses
  std::uint32_t threads = 0;       // 0: the harness chooses
  std::uint32_t cluster_size = 1;  // in blocks; those with consecutive numbers form a cluster
  bool overlap = false;
  Engine engine = Engine::automatic;
  Subgraph subgraph =
      Subgraph::none;      // consecutive steps with the same value are one child graph or one conditional body
  bool is_enabled = true;  // of a graph's node

  std::size_t event = no_index;  // record, wait, sync
  std::size_t queue = no_index;  // sync, submit: an agent
  std::uint32_t count = 0;       // submit; 0: all the steps that are left
  bool queries = false;          // sync: it asks again and again instead of waiting
  bool is_timing = false;        // record: its event is one that takes timestamps

  ApiOptions options;

  // A fence that a fix adds gets no credit for being lowered to a stronger one, so that the advice holds in other code.
  bool is_judged_as_written = false;

  [[nodiscard]] std::uint64_t source_offset() const { return offset + static_cast<std::uint64_t>(shift); }
  // Where it begins in its `location` or its `source`, whichever that is.
  [[nodiscard]] std::uint64_t offset_in(std::size_t either) const {
    return either == source ? source_offset() : offset;
  }
  [[nodiscard]] std::uint64_t total_bytes() const { return bytes * rows; }
  // The bytes of one row, in `location` and in `source`.
  [[nodiscard]] ByteRun row(std::uint32_t nth) const { return run_from(offset + nth * pitch); }
  [[nodiscard]] ByteRun source_row(std::uint32_t nth) const { return run_from(source_offset() + nth * source_pitch); }
  // From the start of the first row to the end of the last.
  [[nodiscard]] ByteRun extent() const { return {row(0).first, row(rows - 1).end}; }
  [[nodiscard]] ByteRun source_extent() const { return {source_row(0).first, source_row(rows - 1).end}; }
  // Whether it takes one run of whole words, and leaves each word in its place.
  [[nodiscard]] bool is_word_for_word() const {
    return rows == 1 && shift == 0 && element_bytes == 4 && row(0).is_whole_words();
  }

  // Gives it the location of `other`, and one row: all the words from that step's first to its last.
  void take_words_of(const Operands& other) {
    const ByteRun words = other.extent().widened_to(4);
    location = other.location;
    offset = words.first;
    bytes = words.end - words.first;
  }

  [[nodiscard]] bool acquires() const { return op != Op::store && order > Order::relaxed && order != Order::release; }
  [[nodiscard]] bool releases() const { return op != Op::load && op != Op::await && order >= Order::release; }
  [[nodiscard]] Scope default_scope() const {
    if (uses_mbarrier(op)) return Scope::block;
    return op == Op::control_barrier ? among : Scope::system;
  }
  [[nodiscard]] bool is_collective() const { return row_of(op).is_collective || by_every_thread; }
  [[nodiscard]] bool is_async_copy() const { return op == Op::copy && async != AsyncCopy::none; }
  [[nodiscard]] bool is_bulk_copy() const { return op == Op::copy && async == AsyncCopy::bulk; }
  [[nodiscard]] bool is_cluster_barrier() const { return op == Op::control_barrier && among == Scope::cluster; }
  // In a kernel: whether it is a barrier that takes the place of the one between spread and one-thread steps. A relaxed
  // one orders no memory, and so does not.
  [[nodiscard]] bool separates_steps() const {
    return op == Op::join || op == Op::block_barrier || (op == Op::control_barrier && releases());
  }
  // In a kernel: whether it is a barrier at which the first warp waits, and no other waits with it.
  [[nodiscard]] bool is_partial_barrier() const {
    return op == Op::control_barrier && (among == Scope::warp || !waits);
  }
  [[nodiscard]] bool runs_in_block(std::uint32_t role) const { return block == role || block == every_block; }

  // Only a plain access has a cache hint, only an atomic one is scalar, and only one with the order of a volatile
  // access is volatile.
  void drop_unfit_forms() {
    const bool is_like_volatile =
        row_of(op).takes == Takes::payload || (order == Order::relaxed && scope == Scope::system);
    is_volatile = is_volatile && is_like_volatile;
    is_scalar = is_scalar && order != Order::plain;
    if (order == Order::plain) return;
    is_non_temporal = false;
    options.cache = CacheOperator::none;
  }

  // For a model with explicit availability, such as Vulkan's. A release makes its thread's earlier writes available and
  // an acquire makes others' visible; a plain access does so only for itself, at its `scope`.
  [[nodiscard]] bool makes_available() const { return options.available.value_or(releases()); }
  [[nodiscard]] bool makes_visible() const { return options.visible.value_or(acquires()); }

  bool operator==(const Operands&) const = default;

 private:
  [[nodiscard]] ByteRun run_from(std::uint64_t first) const {
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(first + bytes)};
  }
};

struct Step : Operands {
  std::vector<Api> apis;      // empty: all
  std::vector<Step> steps;    // of a kernel, batch or callback
  std::vector<Step> updated;  // none, or the whole step as it is in alternate rounds

  bool operator==(const Step&) const = default;
};

// An agent's settings, without its steps.
struct AgentSettings {
  std::string name;
  AgentKind on = AgentKind::queue;
  QueueKind kind = QueueKind::independent;
  Submit submit = Submit::eager;
  UpdateBy update_by = UpdateBy::node;
  Priority priority = Priority::normal;
  std::uint32_t launches = 1;  // of a graph in each round, back to back
  Place place;
  std::vector<std::size_t> after;  // the threads that have ended before this one starts
  // On a queue, a register belongs to the one kernel or callback that loads it.
  std::vector<std::string> registers;

  bool operator==(const AgentSettings&) const = default;
};

struct Agent : AgentSettings {
  std::vector<Step> steps;

  bool operator==(const Agent&) const = default;
};

struct Reuse {
  bool memory = false;
  bool graphs = true;
  bool kernels = true;

  bool operator==(const Reuse&) const = default;
};

inline constexpr EnumSet default_pool_reuse{PoolReuse::event_dependencies, PoolReuse::opportunistic,
                                            PoolReuse::internal_dependencies};

// A case of a litmus test: agents that access memory, and the outcome to look for.
struct Case : CaseHeader {
  std::vector<Location> memory;
  std::vector<Alias> aliases;
  std::vector<Agent> agents;  // in the file's order
  // One for each record. So an event that the test records twice is here twice, and a wait has the index of the very
  // record that it waits for.
  std::vector<std::string> events;
  Condition exists;
  Reuse reuse;
  EnumSet<PoolReuse> pool_reuse = default_pool_reuse;

  bool operator==(const Case&) const = default;
};

// The location in shared memory that the step touches, if any. `memory` is a case's or a plan's.
template <typename Memory>
std::size_t shared_location_of(const Memory& memory, const Operands& step) {
  for (const std::size_t location : {step.location, step.source}) {
    if (location != no_index && memory[location].is_shared()) return location;
  }
  return no_index;
}

// The same, if the step cannot reach it in another block: asynchronous copies and waits at an mbarrier are local.
template <typename Memory>
std::size_t location_that_must_be_local(const Memory& memory, const Operands& step) {
  const bool is_local = step.async != AsyncCopy::none || step.op == Op::mbarrier_wait;
  return is_local ? shared_location_of(memory, step) : no_index;
}

// Whether a kernel divides the step's words among its threads.
template <typename Memory>
bool is_spread(const Memory& memory, const Operands& step) {
  return step.location != no_index && memory[step.location].is_payload && row_of(step.op).effect != Effect::none &&
         !step.is_async_copy();
}

// Whether a graph's node has the same parameters in both states. Being enabled is not one of them.
inline bool have_same_parameters(Operands one, const Operands& other) {
  one.is_enabled = other.is_enabled;
  return one == other;
}

// The index of the first record of the same event. It stands for the API's one object, which all those records share.
inline std::size_t event_object(const std::vector<std::string>& events, std::size_t record) {
  return static_cast<std::size_t>(std::ranges::find(events, events[record]) - events.begin());
}

// The word that a fill's elements add up to.
constexpr std::uint32_t repeated_element(std::uint64_t value, std::uint32_t element_bytes) {
  const auto low = static_cast<std::uint32_t>(value);
  if (element_bytes == 4) return low;
  return low * (element_bytes == 1 ? 0x01010101U : 0x00010001U);
}

// Whether a cell's `seen` value ends a wait for `wanted`.
constexpr bool satisfies(std::uint64_t seen, Compare compare, std::uint64_t wanted, std::uint64_t cell_bytes) {
  switch (compare) {
    case Compare::geq:
      return seen >= wanted;
    case Compare::eq:
      return seen == wanted;
    case Compare::bit_and:
      return (seen & wanted) != 0;
    case Compare::bit_nor:
      return (~(seen | wanted) & all_bits_of(cell_bytes)) != 0;
  }
  return false;
}

}  // namespace fenceline
