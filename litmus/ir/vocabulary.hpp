// The enumerated values of the test format, and their spellings.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "litmus/ir/api_list.hpp"

namespace fenceline {

#define FENCELINE_ENUMERATOR(name) name,
enum class Api { FENCELINE_APIS(FENCELINE_ENUMERATOR) };
#undef FENCELINE_ENUMERATOR

enum class MemoryKind { device, host, host_noncoherent, host_write_combined, registered, pageable, managed, signal };

enum class AgentKind { queue, host, thread };
enum class QueueKind { independent, blocking, default_stream, copy };  // default_stream is spelled "default"
enum class Submit { eager, capture, graph };
enum class UpdateBy { node, graph };
enum class Priority { normal, high, low };
// What kind of graph within a graph a step is part of.
enum class Subgraph { none, child, conditional };
// When a memory pool may give one stream a block that another stream has freed.
enum class PoolReuse { event_dependencies, opportunistic, internal_dependencies };

enum class Op {
  // Steps of a queue. `copy` is also a step of a kernel, a thread and a host.
  kernel,
  copy,
  fill,
  barrier,
  write_value,
  wait_value,
  batch,
  record,
  wait,
  callback,
  alloc,
  free,
  // Steps of a kernel, a thread or a host.
  write,
  check,
  store,
  load,
  rmw,
  await,
  fence,
  delay,
  // Steps of a kernel only.
  join,
  trigger,
  await_previous,
  set_condition,
  block_barrier,
  // Steps of a thread and, but for the two on the device domain, of a kernel. An "if" is the steps branch, ...,
  // otherwise, ..., end_branch; a "loop" is loop, ..., until.
  compute,
  branch,
  otherwise,
  end_branch,
  loop,
  until,
  control_barrier,
  proxy_fence,
  device_available,
  device_visible,
  wait_group,
  mbarrier_arrive,
  mbarrier_wait,
  // Steps of a host only.
  sync,
  submit,
  flush,
  invalidate,
};

enum class Order { plain, relaxed, acquire, release, acq_rel, seq_cst };

// From narrowest to widest, so scopes compare. `none` is for barriers, joins and AQL packet headers.
enum class Scope { none, warp, block, cluster, queue_family, device, system };

enum class Compare { geq, eq, bit_and, bit_nor };  // the last two are spelled "and" and "nor"
// What an rmw does to its cell, or a compute to its value. The bit_ kinds are spelled without that prefix.
enum class RmwKind { add, sub, exchange, cas, bit_and, bit_or, bit_xor, min, max, inc, dec, mul, div };
// PTX's methods of access. `alias` is only for a proxy fence, between two addresses of one location.
enum class Proxy { generic, surface, texture, constant, alias, async };
// Shared memory is no allocation, but a part of the block whose threads use it. The harness keeps its first and its
// final content in device memory, which is then the location's `kind`.
enum class AddressSpace { global, shared };
// PTX's copies that go on beside their thread: cp.async and cp.async.bulk.
enum class AsyncCopy { none, non_bulk, bulk };
// PTX's hints on how a plain access uses the caches.
enum class CacheOperator { none, ca, cg, cs, lu, cv, wb, wt };
// SPIR-V's, as far as memory semantics tell them apart: Uniform, Workgroup, Image and Output.
enum class StorageClass { buffer, shared, image, output };
enum class Engine { automatic, kernel, dma };  // automatic is spelled "auto"
// How a queue writes a value, where the API has several ways.
// A marker is written at the bottom of the pipeline, after earlier commands; one at the top waits for nothing.
enum class Via { timeline, marker, top_marker, update };

// What a pipeline barrier's masks can name.
enum class PipelineStage { top_of_pipe, compute_shader, transfer, bottom_of_pipe, host, all_commands, draw_indirect };
enum class AccessType {
  shader_read,
  shader_write,
  transfer_read,
  transfer_write,
  host_read,
  host_write,
  memory_read,
  memory_write,
  indirect_command_read,
};

enum class Contract { forbidden, unspecified, allowed, unknown };

// The canonical spelling. These three templates exist for every enumeration above, and for those of lifecycle tests.
template <typename Enum>
std::string_view name_of(Enum value);

// Ignores letter case and knows the synonyms.
template <typename Enum>
std::optional<Enum> parse_name(std::string_view text);

template <typename Enum>
std::vector<Enum> all_of();

}  // namespace fenceline
