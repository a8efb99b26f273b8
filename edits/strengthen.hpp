// Every small change that might close a gap. An edit's `rank` is the strength that it adds.
#pragma once

#include <vector>

#include "edits/edit.hpp"
#include "oracle/rules.hpp"

namespace fenceline {

// Classes of edits. A fix uses a later class only if no combination of the earlier ones is enough.
enum class Means {
  ordering,  // orders, scopes, fences, barriers, packet headers and cache control
  seq_cst,
  restructure,  // another wait, control barrier, notification or kind of memory
};

struct Strengthening {
  Edit edit;
  Means means = Means::ordering;
  // Whether it only ever takes executions away. If not, it can also spoil a case that was guaranteed.
  bool is_monotone = true;
};

// The case under repair, and the list of edits to which the functions below add.
struct Strengthenings {
  const Case& source;
  const Plan& plan;
  Model model;
  std::vector<Placed> steps = placed_steps(source);
  std::vector<Strengthening> list;
  bool lacks_some_barriers = false;  // a control barrier has too many places to list them all

  // Adds an edit of one step, ranked by how much stronger it makes that step.
  void add_change(const Placed& placed, Edit edit, Means means = Means::ordering, bool is_monotone = true);
  void add_step(std::string text, const Position& at, const Step& step, Means means = Means::ordering,
                bool is_monotone = true);
};

// The ranks of changes that strength_of does not measure, on its scale.
namespace rank {
inline constexpr int moved_step = 40;
inline constexpr int reader_first = 50;  // on top of the wait: more than any two kinds of wait differ by
inline constexpr int other_notification = 60;
inline constexpr int other_memory = 125;
}  // namespace rank

void strengthen_accesses(Strengthenings& to);         // of threads, kernels and hosts
void strengthen_barriers(Strengthenings& to);         // new control barriers
void strengthen_kernel_barriers(Strengthenings& to);  // that part of it for a test without threads
void strengthen_copies(Strengthenings& to);           // of threads and kernels
void strengthen_queues(Strengthenings& to);           // a queue's own steps, and the kinds of memory
void strengthen_waits(Strengthenings& to);            // between agents

}  // namespace fenceline
