#include "apis/cuda/log.hpp"
#include "apis/cuda/parts.hpp"
#include "apis/streams/lowering.hpp"
#include "apis/streams/ordering.hpp"

namespace fenceline {
namespace {

LifecycleTraits cuda_lifecycle() {
  LifecycleTraits traits = streams::stream_lifecycle();
  traits.own_context = "a context of its own";
  traits.after_trap =
      "cuda.h says that after a trap all further work returns an error until the process ends; so `refused` is "
      "no fault, and it does not speak of a hang or a crash";
  return traits;
}

}  // namespace

const ApiDescriptor& cuda_descriptor() {
  static const ApiDescriptor descriptor{
      .id = Api::cuda,
      .title = "CUDA",
      .memory = {{MemoryKind::device, "cuMemAlloc"},
                 {MemoryKind::host, "cuMemHostAlloc"},
                 {MemoryKind::host_write_combined, "cuMemHostAlloc, write-combined"},
                 {MemoryKind::registered, "cuMemHostRegister"},
                 {MemoryKind::pageable, "pageable memory"},
                 {MemoryKind::managed, "cuMemAllocManaged"},
                 {MemoryKind::signal, "cuMemHostAlloc"}},
      .queues = {.has_streams = true,
                 .has_dependent_launch = true,
                 .has_memory_pools = true,
                 .can_relaunch_graphs = true,
                 .has_conditional_nodes = true,
                 .can_query_events = true,
                 .can_query_queues = true},
      // As apis/cuda/dialect.cpp writes PTX.
      .kernels = {.narrowest_scope = Scope::block,
                  .seq_cst = SeqCst::fence_then_access,
                  .has_one_way_fences = false,
                  .lanes_run_independently = true,
                  .barrier = BarrierForm::synchronizing,
                  .has_named_barriers = true,
                  .first_warp_threads = 32,
                  .has_wrapping_atomics = true,
                  .has_clusters = true,
                  .has_proxies = true,
                  .has_aliases = true,
                  .has_async_copies = true,
                  .has_non_temporal_accesses = true,
                  .has_vector_accesses = true,
                  .has_atomic_vectors = true,
                  .has_scalar_128 = true,
                  .spans_gpus = true,
                  .scope_names = {"", ".cta", ".cta", ".cluster", "", ".gpu", ".sys"},
                  .block_name = "block",
                  .warp_name = "warp"},
      .lifecycle = cuda_lifecycle(),
      .runners = {{.name = "cuda", .needs = "the CUDA toolkit's headers and NVRTC", .log = cuda_log}},
      .own_options =
          [](const ApiOptions& all) {
            return ApiOptions{.is_reduction = all.is_reduction,
                              .no_memory_barrier = all.no_memory_barrier,
                              .non_coherent_load = all.non_coherent_load,
                              .cache = all.cache};
          },
      .lower = cuda::lower_plan,
      .describe_queue = streams::describe_stream,
      .keeps_order = streams::stream_keeps_order,
      .make_builder = oracle::make_builder<oracle::StreamBuilder>,
      .make_reproducer_writer = cuda::make_writer};
  return descriptor;
}

}  // namespace fenceline
