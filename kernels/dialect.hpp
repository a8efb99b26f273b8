// How one kernel language spells what the emitter wants to say. All are C-like and define `u32` and `u64`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "litmus/ir/case.hpp"

namespace fenceline {

// A member of the kernel's parameter `a` that points to global memory; or an array in a block's shared memory.
struct Pointer {
  std::string name;
  bool wide = false;  // to 64-bit words
  bool is_shared = false;
  std::optional<std::uint32_t> rank;  // in the cluster, of the block that has the array, if that is another block
  std::uint32_t narrow_bits = 0;      // 8 or 16, if its elements have no more. Their values are still `u32`.
  bool is_copied_async = false;       // and so starts at a multiple of 16 bytes

  [[nodiscard]] std::uint32_t bits() const { return narrow_bits != 0 ? narrow_bits : (wide ? 64 : 32); }
  // Of its elements, in every dialect.
  [[nodiscard]] std::string type() const { return "u" + std::to_string(bits()); }
};

struct SharedArray {
  Pointer pointer;
  std::uint32_t length = 0;
};

// What a kernel's source needs around its body.
struct Signature {
  std::string name;
  std::vector<Pointer> pointers;
  std::vector<std::string> numbers;
  bool uses_clock = false;          // the body calls `u64 now()`
  bool uses_join = false;           // the body uses `u32 last_block`, which a block's threads share
  std::uint32_t shared_counts = 0;  // the length of `u32 counts[]`, which they share too
  bool qualifies_accesses = false;  // some plain access has one of the flags below
  bool sets_condition = false;      // the pointer `condition` is the handle of a conditional node
  std::vector<SharedArray> shared_arrays;
  std::uint32_t cluster_size = 1;  // in blocks; the grid is a multiple of it
};

// Also a fence, which has no pointer.
struct Access {
  Pointer pointer;
  std::string index = "0";  // an expression
  Order order = Order::relaxed;
  Scope scope = Scope::system;
  // As in ApiOptions.
  std::optional<bool> available;
  std::optional<bool> visible;
  bool is_private = false;
  bool is_reduction = false;
  EnumSet<StorageClass> semantics{StorageClass::buffer};
  // Its form. A volatile access has no order.
  bool is_volatile = false;
  bool is_non_temporal = false;
  bool is_scalar = false;  // of a vector: its two elements are one access of 128 bits
  CacheOperator cache = CacheOperator::none;

  [[nodiscard]] bool has_a_form() const { return is_volatile || is_non_temporal || cache != CacheOperator::none; }
};

// The statements for asynchronous copies and mbarriers. A copy's two accesses are to its first words.
class AsyncDialect {
 public:
  virtual ~AsyncDialect() = default;

  // 16 bytes. It is in no group until `commit`.
  [[nodiscard]] virtual std::string copy_piece(const Access& to, const Access& from) const = 0;
  // Into shared memory it completes on `mbarrier`; the other way that is null.
  [[nodiscard]] virtual std::string copy_bulk(const Access& to, const Access& from, std::uint64_t bytes,
                                              const Access* mbarrier) const = 0;
  [[nodiscard]] virtual std::string commit(AsyncCopy kind) const = 0;
  [[nodiscard]] virtual std::string wait_group(AsyncCopy kind, std::uint32_t pending, bool only_for_reads) const = 0;
  [[nodiscard]] virtual std::string proxy_fence(std::optional<AddressSpace> space) const = 0;

  [[nodiscard]] virtual std::string init(const Access& mbarrier, std::size_t arrivals) const = 0;
  // `bytes` are those of the bulk copies that it tracks.
  [[nodiscard]] virtual std::string arrive(const Access& mbarrier, AsyncCopy tracks, std::uint32_t bytes) const = 0;
  // Sets the `u32` to whether the latest phase of this parity has ended.
  [[nodiscard]] virtual std::string try_wait(const Access& mbarrier, std::uint32_t parity,
                                             const std::string& into) const = 0;
};

// Every thread of the warps that take part runs it.
struct ControlBarrier {
  Access ordering;
  Scope among = Scope::block;
  bool waits = true;
  // Of one that is not simply the whole block's: its name, and an expression for the number of its threads.
  std::uint32_t name = 0;
  std::string threads;
  bool arrives = true;  // otherwise it only waits at a cluster's barrier, where the thread has already arrived
};

// Methods return whole statements, one to a line, unless they say otherwise. A value passed in has the access's type.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Everything before the body, which then has `block` and `thread`, and ends with a closing brace.
  [[nodiscard]] virtual std::string prologue(const Signature& signature) const = 0;

  // An expression for a plain read or write.
  [[nodiscard]] virtual std::string element(const Pointer& pointer, const std::string& index) const = 0;
  // The same for a read that promises that nothing writes the word while the kernel runs, where the language has one.
  [[nodiscard]] virtual std::string read_only_element(const Pointer& pointer, const std::string& index) const {
    return element(pointer, index);
  }
  // An expression.
  [[nodiscard]] virtual std::string wide_literal(std::uint64_t value) const = 0;

  [[nodiscard]] virtual std::string store(const Access& access, const std::string& value) const = 0;
  [[nodiscard]] virtual std::string load(const Access& access, const std::string& into) const = 0;
  // `expected` is for RmwKind::cas only. `into` gets the old value, unless the access is a reduction.
  [[nodiscard]] virtual std::string rmw(const Access& access, RmwKind kind, const std::string& value,
                                        const std::string& expected, const std::string& into) const = 0;
  [[nodiscard]] virtual std::string fence(const Access& access) const = 0;
  [[nodiscard]] virtual std::string block_barrier() const = 0;
  [[nodiscard]] virtual std::string control_barrier(const ControlBarrier& barrier) const = 0;
  // Atomically, to an element of `counts`.
  [[nodiscard]] virtual std::string add_to_count(const std::string& index, const std::string& value) const = 0;

  // One instruction for two or four elements, from the access's on. Both throw Unsupported unless the language has it.
  [[nodiscard]] virtual std::string store_vector(const Access& first, const std::vector<std::string>& values) const;
  [[nodiscard]] virtual std::string load_vector(const Access& first, const std::vector<std::string>& into) const;
  // Throws Unsupported unless the language has asynchronous copies.
  [[nodiscard]] virtual const AsyncDialect& async() const;

  // Op::trigger or Op::await_previous. Throws Unsupported unless the language has dependent launches.
  [[nodiscard]] virtual std::string dependent_launch(Op op) const;
  // Throws Unsupported unless the language has conditional nodes.
  [[nodiscard]] virtual std::string set_condition(bool value) const;
  // An expression for the number of blocks that were launched. Throws Unsupported unless the API has indirect
  // dispatches.
  [[nodiscard]] virtual std::string launched_blocks() const;
  // Ends the dispatch with an error, and harms no other process. Throws Unsupported unless the language can.
  [[nodiscard]] virtual std::string trap() const;
};

// One of the harness's own.
inline std::string cluster_barrier(const Dialect& dialect, Order order) {
  return dialect.control_barrier({.ordering = {.order = order, .scope = Scope::cluster}, .among = Scope::cluster});
}

// The variables that a block's threads share, each on a line that starts with `prefix`.
std::string declare_shared(const Signature& signature, const std::string& prefix);

// The members of the parameter, each on an indented line.
std::string declare_members(const Signature& signature, const std::string& narrow_pointer,
                            const std::string& wide_pointer);

constexpr bool acquires(Order order) { return order == Order::acquire || order >= Order::acq_rel; }
constexpr bool releases(Order order) { return order >= Order::release; }

}  // namespace fenceline
