// CUDA C++. Whatever orders memory is inline PTX, so that no header or compiler default has a say in it.
#include "apis/cuda/dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "apis/cuda/ptx.hpp"
#include "kernels/cpp_dialect.hpp"

namespace fenceline {
namespace {

using ptx::address;
using ptx::assembly;
using ptx::semantics;
using ptx::state_space;

const char* ptx_operation(RmwKind kind) {
  // By RmwKind. A subtraction adds the negative.
  constexpr std::array operations{"add.u", "add.u", "exch.b", "cas.b", "and.b", "or.b",
                                  "xor.b", "min.u", "max.u",  "inc.u", "dec.u"};
  return operations.at(static_cast<std::size_t>(kind));
}

// What follows `ld` or `st`, up to the vector's length and the type.
std::string qualifiers(const Access& access, bool reads) {
  const CacheOperator cache = access.is_non_temporal ? CacheOperator::cs : access.cache;
  return fmt::format("{}.{}{}", semantics(access, reads, !reads), state_space(access),
                     cache == CacheOperator::none ? "" : fmt::format(".{}", name_of(cache)));
}

std::string operand(const Access& access, const std::string& value, std::string_view modifier = "") {
  return fmt::format(R"("{}{}"({}))", modifier, access.pointer.wide ? 'l' : 'r', value);
}

std::string operands(const Access& access, std::vector<std::string> values, std::string_view modifier) {
  for (std::string& value : values) value = operand(access, value, modifier);
  return fmt::format("{}", fmt::join(values, ", "));
}

// Where the block of that rank has what this block has at `own`: as a generic pointer, and in `.shared::cluster`.
constexpr const char* distributed_shared_memory = R"(template <typename Word>
static __device__ Word* in_block(u32 rank, Word* own) {
  Word* mapped;
  asm("mapa.u64 %0, %1, %2;" : "=l"(mapped) : "l"(own), "r"(rank));
  return mapped;
}

template <typename Word>
static __device__ u32 cluster_address(u32 rank, Word* own) {
  u32 mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(u32(__cvta_generic_to_shared(own))), "r"(rank));
  return mapped;
}

)";

// PTX has a relaxed arrival, but every wait acquires. Without `.aligned`, warps may meet at different instructions.
std::string arrive_and_wait_in_cluster(const ControlBarrier& barrier) {
  const std::string arrive =
      assembly(releases(barrier.ordering.order) ? "barrier.cluster.arrive.release" : "barrier.cluster.arrive.relaxed");
  const std::string wait = assembly("barrier.cluster.wait.acquire");
  if (barrier.arrives && barrier.waits) return arrive + "\n" + wait;
  return barrier.arrives ? arrive : wait;
}

class CudaDialect final : public CppDialect {
 public:
  [[nodiscard]] std::string prologue(const Signature& signature) const override {
    std::string text = declare_types(signature);
    // nvcc declares it by itself. The driver provides it as the module is loaded.
    if (signature.sets_condition)
      text += "#ifdef __CUDACC_RTC__\nextern \"C\" __device__ void cudaGraphSetConditional(u64, u32);\n#endif\n\n";
    if (signature.uses_clock) {
      text +=
          "static __device__ u64 now() {\n"
          "  u64 ns;\n"
          "  asm volatile(\"mov.u64 %0, %%globaltimer;\" : \"=l\"(ns));\n"
          "  return ns;\n"
          "}\n\n";
    }
    const bool has_clusters = signature.cluster_size > 1;
    if (has_clusters && !signature.shared_arrays.empty()) text += distributed_shared_memory;
    // With the size in the kernel, an ordinary launch makes the clusters.
    text += fmt::format("extern \"C\" __global__ void {}{}(Arguments a) {{\n",
                        has_clusters ? fmt::format("__cluster_dims__({}, 1, 1) ", signature.cluster_size) : "",
                        signature.name);
    text += declare_shared(signature, "  __shared__");
    return text + "  const u32 block = blockIdx.x, thread = threadIdx.x;\n";
  }

  [[nodiscard]] std::string element(const Pointer& pointer, const std::string& index) const override {
    if (!pointer.rank) return CppDialect::element(pointer, index);
    return fmt::format("in_block({}u, {})[{}]", *pointer.rank, pointer.name, index);
  }

  [[nodiscard]] std::string read_only_element(const Pointer& pointer, const std::string& index) const override {
    return fmt::format("__ldg(&{})", element(pointer, index));
  }

  [[nodiscard]] std::string store(const Access& access, const std::string& value) const override {
    return leading_fence(access) + fmt::format(R"(asm volatile("st.{}.u{} [%0], %1;" :: {}, {} : "memory");)",
                                               qualifiers(access, false), access.pointer.bits(), address(access),
                                               operand(access, value));
  }

  [[nodiscard]] std::string load(const Access& access, const std::string& into) const override {
    return leading_fence(access) + fmt::format(R"(asm volatile("ld.{}.u{} %0, [%1];" : {} : {} : "memory");)",
                                               qualifiers(access, true), access.pointer.bits(),
                                               operand(access, into, "="), address(access));
  }

  [[nodiscard]] std::string store_vector(const Access& first, const std::vector<std::string>& values) const override {
    if (first.is_scalar) {
      return fmt::format(
          R"(asm volatile("{{ .reg .b128 word; mov.b128 word, {{%1, %2}};\nst.{}.b128 [%0], word;\n}}" :: {}, {} : "memory");)",
          qualifiers(first, false), address(first), operands(first, values, ""));
    }
    return fmt::format(R"(asm volatile("st.{}.v{}.u{} [%0], {};" :: {}, {} : "memory");)", qualifiers(first, false),
                       values.size(), first.pointer.bits(), values.size() == 2 ? "{%1, %2}" : "{%1, %2, %3, %4}",
                       address(first), operands(first, values, ""));
  }

  [[nodiscard]] std::string load_vector(const Access& first, const std::vector<std::string>& into) const override {
    if (first.is_scalar) {
      return fmt::format(
          R"(asm volatile("{{ .reg .b128 word;\nld.{}.b128 word, [%2];\nmov.b128 {{%0, %1}}, word; }}" : {} : {} : "memory");)",
          qualifiers(first, true), operands(first, into, "="), address(first));
    }
    return fmt::format(R"(asm volatile("ld.{}.v{}.u{} {}, [%{}];" : {} : {} : "memory");)", qualifiers(first, true),
                       into.size(), first.pointer.bits(), into.size() == 2 ? "{%0, %1}" : "{%0, %1, %2, %3}",
                       into.size(), operands(first, into, "="), address(first));
  }

  [[nodiscard]] const AsyncDialect& async() const override { return ptx::async_dialect(); }

  // An `atom` even when nobody reads the result, unless the test asks for `red`, which never acquires.
  [[nodiscard]] std::string rmw(const Access& access, RmwKind kind, const std::string& value,
                                const std::string& expected, const std::string& into) const override {
    const bool compares = kind == RmwKind::cas;
    const std::string operation = fmt::format("{}.{}.{}{}", semantics(access, true, true), state_space(access),
                                              ptx_operation(kind), access.pointer.bits());
    std::string inputs = operand(access, kind == RmwKind::sub ? "0 - " + value : value);
    if (access.is_reduction)
      return fmt::format(R"(asm volatile("red.{} [%0], %1;" :: {}, {} : "memory");)", operation, address(access),
                         inputs);
    if (compares) inputs = operand(access, expected) + ", " + inputs;
    return leading_fence(access) + fmt::format(R"(asm volatile("atom.{} %0, [%1], %2{};" : {} : {}, {} : "memory");)",
                                               operation, compares ? ", %3" : "", operand(access, into, "="),
                                               address(access), inputs);
  }

  // Before PTX 8.6 there is no fence that only acquires or only releases.
  [[nodiscard]] std::string fence(const Access& access) const override {
    return assembly(
        fmt::format("fence.{}.{}", access.order == Order::seq_cst ? "sc" : "acq_rel", ptx::scope_name(access.scope)));
  }

  [[nodiscard]] std::string block_barrier() const override { return "__syncthreads();"; }

  // `barrier`, unlike `bar`, may stand in code that only some warps of a block run.
  [[nodiscard]] std::string control_barrier(const ControlBarrier& barrier) const override {
    std::string text = barrier.among == Scope::warp ? "__syncwarp();" : block_barrier();
    if (barrier.among == Scope::cluster) text = arrive_and_wait_in_cluster(barrier);
    if (!barrier.threads.empty()) {
      text = fmt::format(R"(asm volatile("barrier.{} {}, %0;" :: "r"({}) : "memory");)",
                         barrier.waits ? "sync" : "arrive", barrier.name + 1, barrier.threads);
    }
    const Access& ordering = barrier.ordering;
    if (ordering.scope <= std::max(barrier.among, Scope::block)) return text;
    if (releases(ordering.order)) text = fence(ordering) + "\n" + text;
    return acquires(ordering.order) && barrier.waits ? text + "\n" + fence(ordering) : text;
  }

  [[nodiscard]] std::string add_to_count(const std::string& index, const std::string& value) const override {
    return fmt::format("atomicAdd(&counts[{}], {});", index, value);
  }

  [[nodiscard]] std::string dependent_launch(Op op) const override {
    return assembly(op == Op::trigger ? "griddepcontrol.launch_dependents" : "griddepcontrol.wait");
  }

  [[nodiscard]] std::string set_condition(bool value) const override {
    return fmt::format("cudaGraphSetConditional((u64)a.condition, {}u);", value ? 1 : 0);
  }

  [[nodiscard]] std::string trap() const override { return assembly("trap"); }

 private:
  // PTX has no sequentially consistent access; the usual mapping puts `fence.sc` before a release or an acquire.
  [[nodiscard]] std::string leading_fence(const Access& access) const {
    return access.order == Order::seq_cst ? fence(access) + "\n" : "";
  }
};

}  // namespace

const Dialect& cuda_dialect() {
  static const CudaDialect dialect;
  return dialect;
}

}  // namespace fenceline
