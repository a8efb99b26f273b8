#include "edits/cuts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "edits/removal.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/ir/step_order.hpp"
#include "support/stable_sort.hpp"

namespace fenceline {
namespace {

// From the first choice to the last resort.
enum class CutRank {
  link,    // takes away just one link, and leaves every step where it is
  signal,  // lets a signal to another queue pass the work before it
  reorder  // runs a write after its flag; it needs no second queue
};

bool only_waits(Op op) {
  return polls(op) || op == Op::wait || op == Op::sync || op == Op::await_previous || op == Op::barrier;
}

// A copy that waits in its call, or in the launch of its graph, comes before all that is submitted after it, with or
// without a link.
Cut with_copy_submitted_last(const Cut& cut, const PlannedStep& copy) {
  const auto holds_it = [from = copy.source, to = copy.location](const Agent& agent) {
    return agent.on == AgentKind::queue && std::ranges::any_of(agent.steps, [&](const Step& step) {
             return step.op == Op::copy && step.source == from && step.location == to;
           });
  };
  return {fmt::format("{}, and submit the queue of {} last", cut.change, copy.path),
          [apply = cut.apply, holds_it](Case& source) {
            if (!apply(source)) return false;
            const auto queue = std::ranges::find_if(source.agents, holds_it);
            return queue != source.agents.end() &&
                   submit_last(source, static_cast<std::size_t>(queue - source.agents.begin()));
          },
          true};
}

class CutFinder {
 public:
  CutFinder(const Case& source, const Plan& plan) : case_(source), plan_(plan) {}

  std::vector<Cut> find() && {
    for (const OrderedStep& next : running_order(plan_)) {
      const Agent& agent = case_.agents[next.agent];
      const Step& step = agent.steps[next.top];
      if (agent.on == AgentKind::queue && next.top == 0) leave_the_null_stream(next.agent);
      if (agent.on == AgentKind::queue && next.top > 0) split_before(next);
      remove_if_it_waits(step, *next.step, {next.agent, next.top});
      move_past_flag(agent.steps, *next.step, {next.agent, next.top});
      for (std::size_t inner = 0; inner < step.steps.size() && step.updated.empty(); ++inner) {
        const PlannedStep& planned = inner_steps(plan_, *next.step)[inner];
        remove_if_it_waits(step.steps[inner], planned, {next.agent, next.top, inner});
        move_past_flag(step.steps, planned, {next.agent, next.top, inner});
      }
    }
    stable_sort_by(found_, [](const auto& ranked) { return ranked.first; });
    const PlannedStep* copy = first_copy_that_waits();
    std::vector<Cut> cuts;
    for (const auto& [rank, cut] : found_) {
      // Between host buffers a copy always waits, so the cut alone would change nothing.
      if (copy != nullptr && rank == CutRank::link && is_between_host_buffers(plan_, *copy)) {
        cuts.insert(cuts.end(), {with_copy_submitted_last(cut, *copy), cut});
      } else if (copy != nullptr && rank == CutRank::link) {
        cuts.insert(cuts.end(), {cut, with_copy_submitted_last(cut, *copy)});
      } else {
        cuts.push_back(cut);
      }
    }
    return cuts;
  }

 private:
  [[nodiscard]] const PlannedStep* first_copy_that_waits() const {
    for (const OrderedStep& next : submission_order(plan_)) {
      if (case_.agents[next.agent].on == AgentKind::queue && may_wait_in_its_call(plan_, *next.step)) return next.step;
    }
    return nullptr;
  }

  void add(CutRank rank, std::string change, std::function<bool(Case&)> apply, bool changes_submission = false) {
    found_.push_back({rank, {std::move(change), std::move(apply), changes_submission}});
  }

  void remove_if_it_waits(const Step& step, const PlannedStep& planned, const Position& at) {
    if (!only_waits(step.op) && step.op != Op::submit) return;
    // A host that does not wait for the flag at all would not show that it can see late data.
    const bool is_observer = step.op == Op::await && case_.agents[at.agent].on == AgentKind::host;
    add(
        is_observer ? CutRank::reorder : CutRank::link,
        fmt::format(
            fmt::runtime(step.op == Op::submit ? "send the steps of the {} at {} earlier" : "remove the {} at {}"),
            name_of(step.op), planned.path),
        [at](Case& source) {
          erase_step(source, at);
          return true;
        },
        step.op == Op::submit);
  }

  void split_before(const OrderedStep& next) {
    const std::vector<Step>& steps = case_.agents[next.agent].steps;
    // Removing that wait is the same cut.
    if (only_waits(steps[next.top - 1].op) && (next.top == 1 || steps[next.top - 1].op == Op::barrier)) return;
    if (next->op == Op::barrier) return split_at(next, CutRank::signal);
    bool signals_a_queue = false;
    for_each_step(case_, [&](const Step& other) {
      signals_a_queue |= next->op == Op::record && other.op != Op::record && other.event == next->event;
      signals_a_queue |= other.op == Op::wait_value && other.location == next->location;
    });
    split_at(next, signals_a_queue ? CutRank::signal : CutRank::link);
  }

  void split_at(const OrderedStep& next, CutRank rank) {
    add(
        rank, fmt::format("move {} and the steps after it to a queue of their own", next->path),
        [agent = next.agent, top = next.top](Case& source) { return split_queue(source, agent, top); }, true);
  }

  void leave_the_null_stream(std::size_t queue) {
    const Agent& agent = case_.agents[queue];
    if (agent.kind != QueueKind::blocking && agent.kind != QueueKind::default_stream) return;
    add(CutRank::link, fmt::format(R"(set "kind": "independent" on {})", agent.name), [queue](Case& source) {
      source.agents[queue].kind = QueueKind::independent;
      return true;
    });
  }

  // Only a step that signals nothing is moved, so no wait comes to depend on itself.
  void move_past_flag(const std::vector<Step>& list, const PlannedStep& planned, const Position& at) {
    const std::size_t index = index_in_list(at);
    bool writes_data = false;
    bool touches_a_cell = false;
    for_each_step(std::vector{list[index]}, [&](const Step& part) {
      if (part.location == no_index) return;
      const bool is_payload = case_.memory[part.location].is_payload;
      writes_data |= is_payload && writes(part.op);
      touches_a_cell |= !is_payload;
    });
    if (!writes_data || touches_a_cell || index + 1 == list.size()) return;
    add(CutRank::reorder, fmt::format("move {} to the end of its list", planned.path), [at, index](Case& source) {
      std::vector<Step>& steps = list_at(source, at);
      const auto moved = steps.begin() + static_cast<std::ptrdiff_t>(index);
      std::rotate(moved, moved + 1, steps.end());
      return true;
    });
  }

  const Case& case_;
  const Plan& plan_;
  std::vector<std::pair<CutRank, Cut>> found_;
};

}  // namespace

std::vector<Cut> cuts_of(const Case& source, const Plan& plan) { return CutFinder(source, plan).find(); }

}  // namespace fenceline
