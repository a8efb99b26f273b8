// A plan: a case as one API carries it out. The oracle judges it and the runner executes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/ir/api_descriptor.hpp"
#include "litmus/ir/case.hpp"
#include "litmus/ir/content.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/native_call.hpp"

namespace fenceline {

// The API, or this device, cannot express the case. The message is the reason.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A location, with `kind` as the API provides it: `signal` remains only where the API has signal memory.
struct Storage : Location {
  // A counted cell is no memory but an API object that counts the writes made to it: a Vulkan timeline semaphore, or
  // HSA signals. Its writes have one certain order. After k of them it holds counted_values[k]; entry 0 is `init`.
  std::vector<std::uint64_t> counted_values;

  // Payloads. `initial` is a pattern if the payload is fresh, else a poison: an odd constant that no fill of the case
  // uses (patterns are even). It is put back before every batch only if `rearmed`: when it is fresh, when a constant
  // reaches it, when a check expects "initial", or when only one of two phases writes it. Otherwise the last batch's
  // pattern is stale enough. Where memory is reused, only fresh payloads are rearmed.
  Content initial;
  bool rearmed = false;

  // A block: a payload that the test's own `alloc` takes from a pool in each round. Its address is not known until
  // then, and the harness can neither arm it nor read it afterwards.
  bool is_block = false;

  // A cell that an indirect dispatch reads. Its grid has three dimensions, so the two words after the cell must hold 1.
  bool is_grid = false;

  std::uint32_t mbarrier_phases = 1;
  std::uint32_t mbarrier_arrivals = 0;  // in each phase

  // Of shared memory in a kernel whose blocks have roles: the block that has it.
  std::uint32_t home_block = every_block;

  // Set for the locations that share a cache line, and for a cell of under 32 bits. Each round then has a line for
  // them, in which nothing else lies.
  std::optional<PlaceInLine> line;

  [[nodiscard]] bool is_counted() const { return !counted_values.empty(); }
};

// What one round leaves for the harness to read: four words an entry, zero before the round.
struct Entry {
  enum class Kind {
    wait,           // an await, or the until of a loop
    mbarrier_wait,  // a kernel's; like a wait, but it makes no round live
    check,          // a check
    reg,            // a register's last value
    counter,        // a join's count of blocks
  };

  Kind kind = Kind::wait;
  bool in_kernel = false;  // otherwise a host agent or a callback writes it

  [[nodiscard]] bool can_expire() const { return kind == Kind::wait || kind == Kind::mbarrier_wait; }
};

// A step, with all that the runner would otherwise have to decide.
struct PlannedStep : Operands {
  NativeCall call;
  std::string path;    // "stream.steps[1]" or "stream.steps[0].steps[2]"
  std::string native;  // that call or access in words, for reports

  std::vector<PlannedStep> steps;  // of a batch or a callback
  std::size_t kernel = no_index;   // into Plan::kernels: a kernel, and on HSA a copy or fill that a kernel carries out
  std::vector<Segment> content;    // payload write, fill and copy: what it leaves; check: what it expects
  std::size_t entry = no_index;    // a spin, a check or a join: into Plan::entries
  std::size_t meeting = no_index;  // a thread's control barrier: into Plan::meetings, unless the plan is only judged

  // A bulk copy into shared memory: the location of the mbarrier on which it completes.
  std::size_t mbarrier = no_index;
  std::uint32_t expected_bytes = 0;  // mbarrier_arrive: of the bulk copies that it adds

  bool is_skipped = false;  // it is disabled, or its condition is false
  // Tells the conditional nodes apart: that which the step is in, or whose condition this kernel sets.
  std::size_t conditional = no_index;

  // On a counted cell. A write: the count after its first repetition. A wait_value: the count that ends it.
  std::uint32_t signal_count = 0;
  PacketHeader header;  // where the API has packet headers

  bool operator==(const PlannedStep&) const = default;
};

// In a kernel `write`, `check`, and payload `copy` and `fill` are spread over threads; collective steps, such as
// `join`, run on every thread; the others on one. Word w is always handled by thread w modulo their number.
enum class Runs { spread, on_one_thread, on_every_thread };
inline Runs how_it_runs(const PlannedStep& step, const std::vector<Storage>& memory) {
  if (step.is_collective()) return Runs::on_every_thread;
  return is_spread(memory, step) ? Runs::spread : Runs::on_one_thread;
}

// The step among a kernel's that makes it an indirect dispatch, or null.
inline const PlannedStep* indirect_load_in(const std::vector<PlannedStep>& steps) {
  const auto load = std::ranges::find_if(steps, &PlannedStep::is_indirect);
  return load == steps.end() ? nullptr : &*load;
}

struct Kernel {
  std::string name;  // an identifier made by the lowering; never a user's text
  std::size_t agent = 0;
  std::vector<PlannedStep> steps;
  // Spread and one-thread steps both come before any join, so it runs as one block, with a block barrier at each
  // change. After a join only the last block is left, with the same barriers. Shared memory or a control barrier
  // also makes it one block.
  bool single_block = false;
  // If not 0, it runs as so many blocks, each like a single block with its own steps and the collective ones of no
  // block.
  std::uint32_t roles = 0;
  std::uint32_t cluster_size = 1;  // it divides `roles`
};

// How many hosts submit a queue's steps. Several are `ordered` if flags make them call in the order of those steps.
enum class Submitters { at_most_one, ordered, racing };

struct PlannedAgent : AgentSettings {
  ThreadPlacement placement;                  // of a queue, only its GPU
  std::vector<PlannedStep> steps;             // one for each step, in order
  std::vector<std::size_t> register_entries;  // for each register, into Plan::entries
  std::size_t graph = no_index;               // into Plan::graphs, unless the queue is eager
  Submitters submitters = Submitters::at_most_one;
};

// Steps [first, first + count) of an eager queue; or, if the queue is part of a graph, the launch of that whole graph.
struct Submission {
  std::size_t agent = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

// The queues that events link into one graph; all have the same `submit` and `update_by`.
struct GraphPlan {
  // Every step of those queues, ordered so that each record comes before its waits. The graph is launched on the queue
  // of the first.
  std::vector<Submission> order;
};

// What a payload must hold once everything has finished. Words whose writes may race are left out.
struct Settled {
  std::size_t location = 0;
  std::vector<Segment> content;
};

// The agents in one state. A case with `update` has two, which differ only in operands, kernels and batch members.
struct Phase {
  std::vector<PlannedAgent> agents;  // indexed like Case::agents
  std::vector<Settled> settled;
};

// One passage of a control barrier.
struct Meeting {
  std::uint32_t name = 0;           // counts the different ids of its group from 0
  std::vector<std::size_t> agents;  // that arrive
};

struct Plan {
  const ApiDescriptor* api = nullptr;
  std::vector<Storage> memory;  // indexed like Case::memory
  std::vector<Alias> aliases;
  std::vector<Kernel> kernels;
  std::vector<Phase> phases;  // odd rounds run the first, even rounds the last
  std::vector<std::string> events;
  std::vector<GraphPlan> graphs;
  // What is submitted as a round starts: queues in the file's order, but each record before its waits, unless
  // graphs wait for each other. A host `submit` sends the rest: its step has `queue`, `count` resolved, and its first
  // step in `offset`.
  std::vector<Submission> opening;
  std::vector<Entry> entries;  // of both phases
  std::uint32_t origins = 1;   // how many different patterns there are
  Condition exists;
  Reuse reuse;
  EnumSet<PoolReuse> pool_reuse;
  // Rounds may not overlap: a host calls the API, a step is updated, an event crosses a graph's edge, memory is reused,
  // graphs or kernels are made anew, the outcome is a timeout, or a graph must be launched after an eager call.
  bool one_at_a_time = false;
  // Some agents are threads, and the rest hosts. There is then one phase, and no kernel, event or counted cell.
  bool has_threads = false;
  std::vector<Meeting> meetings;
  bool reuses_mbarriers = false;  // some mbarrier has more than one phase
  bool has_peers = false;         // some agent or location is on another GPU than the first
  // If not empty, why no runner can carry the plan out, although the API's contract covers it.
  std::string why_only_judged;

  void require_runnable() const {
    if (!why_only_judged.empty()) throw Unsupported(why_only_judged + "; `fenceline explain` gives its contract");
  }
  [[nodiscard]] bool has_blocks() const { return std::ranges::any_of(memory, &Storage::is_block); }
  // Whether the hosts must keep one another off the queue. Streams do that themselves, which is then under test.
  [[nodiscard]] bool needs_a_lock(std::size_t queue) const {
    return phases.front().agents[queue].submitters != Submitters::at_most_one && !api->queues.has_streams;
  }
  [[nodiscard]] bool has_conditional_nodes() const {
    return std::ranges::any_of(phases.front().agents, [](const PlannedAgent& agent) {
      return std::ranges::count(agent.steps, Subgraph::conditional, &PlannedStep::subgraph) > 0;
    });
  }
};

}  // namespace fenceline
