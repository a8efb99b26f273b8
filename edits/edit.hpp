// Small changes to a case: those that strengthen it are candidate fixes, and those that weaken it are controls.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "litmus/ir/plan.hpp"

namespace fenceline {

// A step of an agent, or one inside it, in the case as it was before any edit.
struct Position {
  std::size_t agent = 0;
  std::size_t top = 0;
  std::size_t inner = no_index;

  bool operator==(const Position&) const = default;
};

inline Position position_after(Position at) {
  ++(at.inner == no_index ? at.top : at.inner);
  return at;
}

// The list that holds the step at a position: its agent's steps, or its parent's. `source` is a Case, perhaps const.
auto& list_at(auto& source, const Position& at) {
  auto& own = source.agents[at.agent].steps;
  return at.inner == no_index ? own : own[at.top].steps;
}

inline std::size_t index_in_list(const Position& at) { return at.inner == no_index ? at.top : at.inner; }

auto& step_at(auto& source, const Position& at) { return list_at(source, at)[index_in_list(at)]; }

struct Change {
  enum class Kind { modify, remove, move_to_end, insert };  // an insertion goes before its position

  Kind kind = Kind::modify;
  Position at;
  std::function<void(Step&)> modify;  // in both states, if the step has an update; in all elements of a vector
  Step inserted;                      // a record, wait or sync that names nothing gets the edit's own new event
  bool goes_first = false;            // of the insertions at its place
};

inline Change inserting(const Position& at, Step step) { return {Change::Kind::insert, at, {}, std::move(step)}; }

struct Edit {
  std::string text;  // "set \"order\": \"release\" on stream.steps[1].steps[0]"
  int rank = 0;      // of two that would do, the lower is taken
  std::vector<Change> changes;
  std::function<void(Case&)> prepare;  // a change to more than steps, made first
  bool replaces_step = false;
};

struct Edited {
  Case source;
  Plan plan;
  std::vector<std::string> consequences;  // further changes that the edits made necessary, in words
};

// Nothing if the result is not a valid case, if the API cannot express it, if one edit changes a step that another
// replaces, or if threads would reach two new control barriers in different orders. Two fences or barriers that are
// added at one place become one. The result has no `expect`.
std::optional<Edited> apply_edits(const Case& source, std::span<const Edit* const> edits, const ApiDescriptor& api);

// A step in its first state, and where it stands.
struct Placed {
  const Step& step;
  const Step* parent;
  Position at;
  std::string path;
  bool is_queued;  // an operation of a queue, alone or in a batch
};

std::vector<Placed> placed_steps(const Case& source);

// The weakest order that gives all that both do.
Order combined(Order a, Order b);

Edit modifying(const Placed& placed, std::string text, int rank, std::function<void(Step&)> modify);
// `set "key": "value" on PATH`.
Edit setting(const Placed& placed, std::string_view key, std::string_view value, int rank,
             std::function<void(Step&)> modify);
// The same under the step's "hsa" key.
Edit setting_header(const Placed& placed, bool release, Scope scope, int rank);
// Turns a queue's write of a flag into a kernel that stores it.
Edit storing_by_kernel(const Placed& placed, Order order, int rank);

// Whether the op closes the steps of an if, an else or a loop.
constexpr bool ends_a_list(Op op) { return op == Op::otherwise || op == Op::end_branch || op == Op::until; }

// Whether giving the step this scope may lose a guarantee. At system scope, an rmw of pinned memory depends on the link
// to the host, in a model that has such atomics.
bool may_be_spoilt_by(Scope scope, const Operands& step, const Case& source, bool has_link_atomics);

// Gives no fence of the case credit for being lowered to a stronger one.
void judge_fences_as_written(Case& source);

bool is_in_a_thread_or_a_kernel(const Case& source, const Placed& placed);

// Whether the step is any element of a vector access.
bool is_in_a_vector(const Case& source, const Placed& placed);

// " in block 1", or nothing for a step that names none.
std::string block_text(const Operands& step);

// "an acquire fence of device scope".
std::string fence_text(const Operands& fence);

// The header of the packet that the step becomes, if it is one.
std::optional<PacketHeader> header_of(const Placed& placed, const Plan& plan);

}  // namespace fenceline
