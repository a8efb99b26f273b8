// One phase of a plan as a graph: points in time, the accesses made at some of them, and edges that say what a later
// point inherits from an earlier one. These edges hold in every execution; links.hpp adds those that depend on what a
// read returns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "litmus/ir/plan.hpp"
#include "oracle/rules.hpp"

namespace fenceline::oracle {

using Point = std::uint32_t;
inline constexpr Point no_point = std::numeric_limits<Point>::max();

inline constexpr std::uint32_t no_gpu = std::numeric_limits<std::uint32_t>::max();

// How far an earlier access has got, as seen from a point. Order is not visibility, so these are separate facts.
using Reach = std::uint8_t;
namespace reach {
inline constexpr Reach ordered = 1;    // it has been performed
inline constexpr Reach in_device = 2;  // it was released to the device: an acquire there would find it
inline constexpr Reach in_system = 4;  // it was released to the whole system
inline constexpr Reach granted = 8;    // a packet or a barrier made it visible to the device's later commands
inline constexpr Reach seen = 16;      // it happens before this point of this thread or stream
inline constexpr unsigned count = 5;
}  // namespace reach

// Facts in `keeps` pass along an edge as they are. Any fact in `from` also yields all those in `to`.
struct Carry {
  Reach keeps = 0;
  Reach from = 0;
  Reach to = 0;
};
inline constexpr Carry order_only{reach::ordered | reach::in_device | reach::in_system | reach::granted};
inline constexpr Carry everything{order_only.keeps | reach::seen};
constexpr Carry raising(Reach from, Reach to) { return {0, from, to}; }

// The accesses that an edge carries.
struct Filter {
  std::size_t first = 0;  // among the events
  std::size_t end = no_index;
  bool device_only = false;
  bool no_writes = false;
  const PlannedStep* within = nullptr;  // the location and range of a flush, an invalidate or a barrier
};

struct Edge {
  Point from = 0;
  Point to = 0;
  Carry carry;
  RuleSet needs;
  // Further rules that the edge needs to make an access to such memory visible. A write-combined read needs them even
  // to be ordered.
  RuleSet if_noncoherent;
  RuleSet if_write_combined;
  Filter only;
  // Between two hosts' calls: it holds only where the first of these events is ordered before the second.
  std::size_t first_call = no_index;
  std::size_t second_call = no_index;
};

enum class Side { host, device, dma };
// `write_combined` is for a host's access to such memory, and for any write that a host may read there.
enum class Caching { coherent, noncoherent, write_combined };

// Where a kernel's thread runs, if that is one certain block. Each block and cluster of a program has its own number.
struct BlockPlace {
  std::size_t block = no_index;
  std::size_t cluster = no_index;
};

struct Event {
  enum class Kind {
    read,
    write,
    update,  // an rmw
    wait,    // a read that repeats until it is satisfied
    result,  // the harness reads a cell after the round
    fence,
    call,              // of the API, by a host
    cache_control,     // a flush or an invalidate, whose location and range are its step's
    allocator_call,    // an alloc or a free, of its step's location
    computation,       // of a register, from `value_from` and `expected_from`
    arrival,           // at a control barrier, whose id `value_from` gives
    departure,         // from one
    proxy_fence,       // also the start and the grid wait of a kernel that has bulk copies
    mbarrier_step,     // an arrival or a wait, whose order and scope are its step's
    domain_operation,  // to or from the device domain
  };

  Kind kind = Kind::read;
  const PlannedStep* step = nullptr;  // none for a result
  Point point = 0;
  std::size_t agent = no_index;
  std::size_t thread = no_index;
  Side side = Side::host;
  Point launch = no_point;  // the start and the end of the queue's command that it is part of
  Point finish = no_point;
  // What is granted there is visible to this access alone, as by a barrier whose masks name only its kind. No edge
  // leaves that point.
  Point granted_at = no_point;
  BlockPlace place;

  std::size_t location = no_index;
  ByteRun bytes;  // of a payload
  Caching caching = Caching::coherent;
  bool sees_arming = true;  // what the harness put there before the round is visible to it

  bool needs_peer_coherence = false;  // its location is ordinary device memory that two GPUs use

  Order order = Order::plain;
  Scope scope = Scope::system;
  RuleSet needs;  // for it to count as an atomic of that order, where its memory or its being a call leaves that open

  // The read or the computation that gives a register operand; or the read that a copy writes back.
  std::size_t value_from = no_index;
  std::size_t expected_from = no_index;    // the same for a cas
  std::uint64_t times = 1;                 // an rmw that stands for many repetitions
  std::optional<std::uint64_t> constant;   // a computation's result, if it depends on no read
  std::vector<std::size_t> controlled_by;  // the reads that decide whether this write happens
  // A barrier that is also a fence has a fence event on each side. The first makes available, the second visible.
  bool may_make_available = true;
  bool may_make_visible = true;

  [[nodiscard]] Proxy proxy() const {
    if (step == nullptr) return Proxy::generic;
    return step->is_bulk_copy() ? Proxy::async : step->proxy;
  }
  [[nodiscard]] std::size_t alias() const { return step == nullptr ? no_index : step->alias; }
  // Of two accesses to one location: whether they use the same address and the same proxy.
  [[nodiscard]] bool has_the_route_of(const Event& other) const {
    return alias() == other.alias() && proxy() == other.proxy();
  }
  [[nodiscard]] bool writes() const { return kind == Kind::write || kind == Kind::update; }
  [[nodiscard]] bool reads() const { return kind != Kind::write && location != no_index; }
  [[nodiscard]] bool acquires() const {
    return kind != Kind::write && order > Order::relaxed && order != Order::release;
  }
  [[nodiscard]] bool releases() const { return (writes() || kind == Kind::fence) && order >= Order::release; }
};

// A rule without which a step has no meaning, so that any outcome is possible.
struct Presumption {
  Rule rule{};
  const PlannedStep* step = nullptr;
};

// What must be true of some values for the threads to take the program's paths.
struct Guard {
  Expression condition;
  std::vector<std::size_t> inputs;  // by its observables: the reads or computations that give them
  bool truth = true;
};

struct Program {
  const Plan& plan;
  const Phase& phase;
  Model model;
  std::vector<const PlannedStep*> steps;  // for each point, the step that it belongs to, if any
  std::vector<std::uint32_t> gpus;  // for each point, the GPU that it is on, if any. Empty unless the plan has peers.
  std::vector<Event> events;        // agent by agent, each in program order
  std::vector<Edge> edges;

  std::vector<std::vector<std::size_t>> writers;  // events, by location
  std::vector<std::vector<std::size_t>> readers;
  std::vector<std::size_t> cache_controls;
  std::vector<std::size_t> allocator_calls;
  std::vector<Presumption> presumptions;  // one for each rule
  std::vector<std::size_t> observed;      // for each observable of `exists`, the event that gives it
  std::vector<std::size_t> seq_cst;       // such events, if more than one thread has any
  std::string shortcut;                   // if not empty, why a shortened repeat may have lost executions

  // One choice of the threads' paths and of who meets at their barriers. It is no fault if it has no execution.
  bool is_one_of_several = false;
  bool never_finishes = false;  // it stands for a plan that has no such choice, and is empty
  std::string missing_paths;    // if not empty, why the plan may have more choices than programs
  std::vector<Guard> guards;
  // Some value is written with a read that may not change it. A compiler can remove that, so no cycle of dependencies
  // is then certain.
  bool has_false_dependency = false;

  bool has_several_routes = false;  // some access uses an alias, or another proxy than the generic one
  // Some release or acquire names storage classes, or some step acts on the device domain, which is in none.
  bool orders_by_class = false;
  // For each agent, the threads that end before it starts. Empty if there are none at all.
  std::vector<std::set<std::size_t>> predecessors;

  [[nodiscard]] const Storage& storage(const Event& event) const { return plan.memory[event.location]; }
  [[nodiscard]] bool on_cell(const Event& event) const {
    return event.location != no_index && !storage(event).is_payload;
  }
};

// The oracle has no answer. The message is the reason.
class Undecided : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bounds the work on one case, in units of a few instructions, so that the answer never depends on a clock.
class Effort {
 public:
  explicit Effort(std::size_t units = 600'000'000) : left_(units) {}

  void spend(std::size_t units) {
    left_ -= std::min(units, left_);
    if (is_spent()) throw Undecided("the case has too many steps or executions for the oracle to go through");
  }
  void leave_at_most(std::size_t units) { left_ = std::min(left_, units); }
  [[nodiscard]] bool is_spent() const { return left_ == 0; }

 private:
  std::size_t left_;
};

// Whether every write to the cell adds a constant, and the sum cannot wrap.
bool is_counter(const Program& program, std::size_t cell);

}  // namespace fenceline::oracle
