// A kernel's clusters and control barriers. Every thread that a barrier takes must be certain to come to it.
#include <fmt/format.h>

#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

void check_cluster_size(const Step& kernel, std::uint32_t roles) {
  if (kernel.cluster_size == 1) return;
  if (roles == 0) {
    throw ValidationError(&kernel, "cluster_size", "only a kernel whose blocks have roles has clusters",
                          R"(give each step a "block")");
  }
  if (roles % kernel.cluster_size == 0) return;
  throw ValidationError(&kernel, "cluster_size",
                        fmt::format("the kernel's steps are for {} block{}, and a cluster has {}", roles,
                                    roles == 1 ? "" : "s", kernel.cluster_size),
                        "give the last block of the last cluster a step");
}

void check_barrier(const Step& barrier) {
  const auto require = [&](bool holds, const char* key, const char* cause, const char* help) {
    if (!holds) throw ValidationError(&barrier, key, cause, help);
  };
  if (barrier.among != Scope::block) {
    require(barrier.waits, "wait", "in a kernel, warps can arrive without waiting only at their block's barrier",
            "remove the key; between blocks, use an mbarrier");
    require(barrier.value.number == 0, "id", "only a block has several barriers", "remove the key");
  }
  if (barrier.among == Scope::cluster) {
    require(barrier.block == every_block, "block", "a cluster's barrier takes all its blocks",
            "remove the key, and list the barrier once, between the steps that it separates");
    require(barrier.order == Order::acq_rel || barrier.order == Order::relaxed, "order",
            "a cluster's barrier always acquires",
            R"(use "acq_rel", or "relaxed" for an arrival that does not release)");
  } else {
    require(barrier.order == Order::acq_rel, "order", "in a kernel, a warp's or a block's barrier always orders memory",
            "remove the key");
  }
}

}  // namespace

void check_barriers_of_kernel(const StepSites& sites, std::size_t kernel) {
  check_cluster_size(*sites[kernel].step, roles_in(sites, kernel));
  for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr; ++i) {
    const Step& step = *sites[i].step;
    if (step.scope == Scope::cluster && sites[kernel]->cluster_size == 1) {
      throw ValidationError(&step, step.is_cluster_barrier() ? "among" : "scope", "the kernel has no clusters",
                            R"(give it a "cluster_size", and each step a "block")");
    }
    if (step.op == Op::control_barrier) check_barrier(step);
  }
}

}  // namespace fenceline
