#pragma once

#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// HSA has the same, since its kernels are written in HIP's dialect.
inline KernelTraits hip_kernel_traits() {
  return {.first_warp_threads = 32,  // a wavefront has 32 or 64
          .has_non_temporal_accesses = true,
          .has_vector_accesses = true,
          .spans_gpus = true,
          .has_fine_grained_memory = true,
          .scope_names = {"", "wavefront", "workgroup", "", "", "agent", "system"},
          .warp_name = "wavefront"};
}

}  // namespace fenceline
