// What is known of one API without its SDK. Each folder apis/NAME/ defines one descriptor, and all other code asks the
// descriptor what an API is like instead of asking which API it is. What the API promises is in its contract.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/ir/case.hpp"
#include "litmus/ir/lifecycle.hpp"

namespace fenceline {

struct PlannedStep;
struct PlannedAgent;
struct Plan;
struct Tuning;
namespace oracle {
class Builder;
struct Program;
}  // namespace oracle
namespace reproducers {
class ApiWriter;
}

struct QueueTraits {
  // Its queues are in-order streams: there is a null stream, streams can be captured, and a graph can span several.
  bool has_streams = false;
  bool has_command_buffers = false;         // commands are recorded cheaply, and each submission is costly
  bool has_packet_headers = false;          // each command has its own acquire, release and barrier bit
  bool has_signal_objects = false;          // a queue waits for and signals objects of the API, not addresses
  bool has_dependent_launch = false;        // a kernel can start before the one before it has ended
  bool has_barrier_masks = false;           // a barrier names stages and accesses, and can cover a single buffer
  bool has_indirect_dispatch = false;       // a launch can read its number of blocks from memory
  bool has_memory_pools = false;            // memory is allocated and freed in a queue's order
  bool can_relaunch_graphs = false;         // a graph can be launched again before its last launch has ended
  bool has_conditional_nodes = false;       // a kernel can decide whether part of its graph runs
  bool needs_event_for_each_round = false;  // an event should not be recorded while its last record is outstanding
  bool can_query_events = false;            // a host can ask whether an event has happened, without waiting
  bool can_query_queues = false;            // and whether a queue is idle
  bool has_cache_control = false;           // a host flushes and invalidates non-coherent memory by calls
};

// What a seq_cst access in a kernel becomes.
enum class SeqCst { native, fence_then_access, refused };

// What a control barrier becomes.
enum class BarrierForm {
  between_fences,  // a release fence, a barrier that orders no memory, and an acquire fence
  with_semantics,  // one instruction that is a barrier and a fence
  synchronizing,   // one that orders memory among its threads without being a fence; fences give it a wider scope
};

struct KernelTraits {
  bool run_on_host = false;  // there is no device: kernels and thread agents are CPU threads, and all memory is plain
  Scope narrowest_scope = Scope::none;  // narrower ones are widened to it
  SeqCst seq_cst = SeqCst::native;
  bool has_one_way_fences = true;        // a fence that only acquires or only releases is not widened to do both
  bool lanes_run_independently = false;  // one lane of a warp can go on while another spins
  bool compile_for_each_block_size = false;

  BarrierForm barrier = BarrierForm::between_fences;
  bool has_named_barriers = false;  // some warps of a block can meet without the others, and arrive without waiting
  // So many of a block's first threads are certain to be one warp; 0 if the API does not say which threads are.
  std::uint32_t first_warp_threads = 0;
  bool has_wrapping_atomics = false;  // inc and dec
  bool has_clusters = false;
  bool has_proxies = false;
  bool has_aliases = false;
  bool has_async_copies = false;  // and mbarriers
  bool has_narrow_cells = true;   // of 8 and 16 bits
  bool has_non_temporal_accesses = false;
  bool has_vector_accesses = false;      // plain and volatile ones
  bool has_atomic_vectors = false;       // whose elements are each an atomic access
  bool has_scalar_128 = false;           // an atomic load or store of 128 bits
  bool spans_gpus = false;               // its widest scope includes other GPUs
  bool has_fine_grained_memory = false;  // on the device, beside the ordinary coarse-grained memory
  // Its model has queue families, system-synchronizes-with and operations on the device domain.
  bool has_memory_domains = false;

  // The API's own words.
  std::array<std::string_view, 7> scope_names;  // by Scope
  std::string_view block_name = "workgroup";
  std::string_view warp_name;
};

// What its lifecycle tests can do, in the words that `explain` and reports use.
struct LifecycleTraits {
  const char* primary_context = "the primary context";  // null if the API has none
  const char* own_context = nullptr;                    // the same, for a context that the program creates
  const char* cycled_context = nullptr;                 // set if a cycle makes only a part of its context
  const char* no_such_context = "this API has only the one context of a process";
  [[nodiscard]] ContextKind context_of(const Lifecycle& test) const {
    return test.context.value_or(primary_context != nullptr ? ContextKind::primary : ContextKind::own);
  }

  bool imports = false;                       // memory and semaphores that another API exports
  std::map<ResourceKind, const char*> lacks;  // each with the reason
  std::map<ResourceKind, const char*> uses;   // what a cycle does with a signal and with a graph
  const char* why_no_trap = nullptr;          // set if recovery cannot be tested
  const char* after_trap =                    // what its documents say
      "the API does not say whether a process outlives a trap; `recovered` and `refused` are no faults";
};

// How `--trace` makes the runtime log its calls to standard error.
struct RuntimeLog {
  const char* variable = nullptr;
  const char* value = nullptr;
  const char* if_silent = "this API has no runtime that keeps a log";
};

// One program fenceline-runner-NAME.
struct RunnerBuild {
  std::string_view name;
  std::string_view needs;     // to be built
  std::string_view platform;  // as DeviceInfo has it
  RuntimeLog log;
};

struct ApiDescriptor {
  Api id;
  std::string_view title;  // in messages: "Vulkan"
  // How it allocates each kind of memory that it has.
  std::map<MemoryKind, std::string_view> memory;
  QueueTraits queues;
  KernelTraits kernels;
  LifecycleTraits lifecycle;
  std::vector<RunnerBuild> runners;
  bool lists_each_card_once = true;  // so two of its devices can run side by side

  // Keeps those of a step's options that are addressed to this API.
  ApiOptions (*own_options)(const ApiOptions& all) = [](const ApiOptions&) { return ApiOptions{}; };
  // Refuses what the API cannot express, and gives each step of a queue and each call of a host its native call.
  void (*lower)(Plan& plan) = nullptr;
  std::string (*describe_queue)(const PlannedAgent& queue) = nullptr;
  // Whether the last of these consecutive steps of a queue is sure to see what the first wrote. A single step stands
  // for its own repetitions.
  bool (*keeps_order)(std::span<const PlannedStep> steps) = nullptr;
  // For the oracle: the builder that knows which edges its queues and calls add to a program.
  std::unique_ptr<oracle::Builder> (*make_builder)(oracle::Program empty) = nullptr;
  // Null if it has no reproducers.
  std::unique_ptr<reproducers::ApiWriter> (*make_reproducer_writer)(const Plan& plan, const Tuning& tuning) = nullptr;
};

}  // namespace fenceline
