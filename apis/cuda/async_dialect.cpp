// cp.async, cp.async.bulk and mbarrier in inline PTX.
#include <fmt/format.h>

#include "apis/cuda/ptx.hpp"

namespace fenceline::ptx {
namespace {

const char* copy_instruction(AsyncCopy kind) { return kind == AsyncCopy::bulk ? "cp.async.bulk" : "cp.async"; }

class PtxAsyncDialect final : public AsyncDialect {
 public:
  [[nodiscard]] std::string copy_piece(const Access& to, const Access& from) const override {
    return fmt::format(R"(asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: {}, {} : "memory");)",
                       address(to), address(from));
  }

  // An address of a block's own shared memory is one of `.shared::cluster` too, which every PTX version takes here.
  [[nodiscard]] std::string copy_bulk(const Access& to, const Access& from, std::uint64_t bytes,
                                      const Access* mbarrier) const override {
    if (mbarrier == nullptr) {
      return fmt::format(
          R"(asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], {};" :: {}, {} : "memory");)", bytes,
          address(to), address(from));
    }
    return fmt::format(
        R"(asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], {}, [%2];" :: {}, {}, {} : "memory");)",
        bytes, address(to), address(from), address(*mbarrier));
  }

  [[nodiscard]] std::string commit(AsyncCopy kind) const override {
    return assembly(fmt::format("{}.commit_group", copy_instruction(kind)));
  }

  [[nodiscard]] std::string wait_group(AsyncCopy kind, std::uint32_t pending, bool only_for_reads) const override {
    return assembly(fmt::format("{}.wait_group{} {}", copy_instruction(kind), only_for_reads ? ".read" : "", pending));
  }

  [[nodiscard]] std::string proxy_fence(std::optional<AddressSpace> space) const override {
    if (!space) return assembly("fence.proxy.async");
    return assembly(space == AddressSpace::shared ? "fence.proxy.async.shared::cta" : "fence.proxy.async.global");
  }

  [[nodiscard]] std::string init(const Access& mbarrier, std::size_t arrivals) const override {
    return fmt::format(R"(asm volatile("mbarrier.init.shared.b64 [%0], {};" :: {} : "memory");)", arrivals,
                       address(mbarrier));
  }

  // With `.noinc`, the arrival that follows cp.async's copies is one of those that the phase counts.
  [[nodiscard]] std::string arrive(const Access& mbarrier, AsyncCopy tracks, std::uint32_t bytes) const override {
    if (tracks == AsyncCopy::non_bulk)
      return fmt::format(R"(asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" :: {} : "memory");)",
                         address(mbarrier));
    const bool expects = tracks == AsyncCopy::bulk;
    return fmt::format(R"(asm volatile("mbarrier.arrive{}.{}.{}.b64 _, [%0]{};" :: {} : "memory");)",
                       expects ? ".expect_tx" : "", semantics(mbarrier, false, true), state_space(mbarrier),
                       expects ? fmt::format(", {}", bytes) : "", address(mbarrier));
  }

  [[nodiscard]] std::string try_wait(const Access& mbarrier, std::uint32_t parity,
                                     const std::string& into) const override {
    return fmt::format(
        R"(asm volatile("{{ .reg .pred p; mbarrier.try_wait.parity.{}.shared.b64 p, [%1], {}; selp.u32 %0, 1, 0, p; }}" : "=r"({}) : {} : "memory");)",
        semantics(mbarrier, true, false), parity, into, address(mbarrier));
  }
};

}  // namespace

const AsyncDialect& async_dialect() {
  static const PtxAsyncDialect dialect;
  return dialect;
}

}  // namespace fenceline::ptx
