// An mbarrier counts arrivals and knows no phase's number, and a wait names only a parity. So a step is in the phase
// that the test gives it only if the test's own synchronisation keeps it there (PTX ISA 9.7.13.15.4 and 9.7.13.15.16).
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "litmus/ir/bulk_loads.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/validate/step_precedence.hpp"
#include "litmus/validate/validate.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

struct PhaseSteps {
  std::vector<ThreadStep> arrivals;
  std::vector<ThreadStep> copies;  // the bulk copies that complete in it
  std::vector<ThreadStep> waits;
  std::vector<ThreadStep> certain_waits;  // those in no if and no loop
};

using Mbarriers = std::map<std::size_t, std::vector<PhaseSteps>>;  // by location

const Step& step_at(const Case& source, ThreadStep at) { return source.agents[at.agent].steps[at.index]; }

// Those that have more than one phase.
Mbarriers reused_mbarriers(const Case& source) {
  Mbarriers mbarriers;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    const std::vector<std::size_t> nesting = nesting_of(steps);
    const auto phase_of = [&](const Step& step) -> PhaseSteps& {
      std::vector<PhaseSteps>& phases = mbarriers[step.location];
      if (phases.size() <= step.mbarrier_phase) phases.resize(std::size_t{step.mbarrier_phase} + 1);
      return phases[step.mbarrier_phase];
    };
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      if (is_bulk_load(source.memory, step))
        phase_of(steps.at(arrival_for(source.memory, steps, at))).copies.push_back({agent, at});
      if (!uses_mbarrier(step.op)) continue;
      PhaseSteps& phase = phase_of(step);
      (step.op == Op::mbarrier_wait ? phase.waits : phase.arrivals).push_back({agent, at});
      if (step.op == Op::mbarrier_wait && nesting[at] == 0) phase.certain_waits.push_back({agent, at});
    }
  }
  std::erase_if(mbarriers, [](const auto& mbarrier) { return mbarrier.second.size() == 1; });
  return mbarriers;
}

void check_counts(const Case& source, const std::string& name, const std::vector<PhaseSteps>& phases) {
  for (std::size_t nth = 0; nth < phases.size(); ++nth) {
    if (!phases[nth].arrivals.empty()) continue;
    const PhaseSteps& named = phases[nth].waits.empty() ? phases.back() : phases[nth];
    throw ValidationError(&step_at(source, (named.arrivals.empty() ? named.waits : named.arrivals).front()), "phase",
                          fmt::format("no thread arrives in phase {} of {}", nth, name),
                          "number the phases from 0 with no gap, and give each its arrivals");
  }
  for (std::size_t nth = 1; nth < phases.size(); ++nth) {
    const std::vector<ThreadStep>& arrivals = phases[nth].arrivals;
    if (arrivals.size() == phases.front().arrivals.size()) continue;
    throw ValidationError(&step_at(source, arrivals.back()), "phase",
                          fmt::format("the number of arrivals at {} is {} in phase 0, but {} in phase {}", name,
                                      phases.front().arrivals.size(), arrivals.size(), nth),
                          "give every phase the same number: an mbarrier reloads one count");
  }
}

// A thread whose wait expires makes no more arrivals, so the threads that depend on it through mbarriers stop too. It
// must still take its control barriers. Those therefore count only where a broken order cannot corrupt the mbarrier.
class PhaseOrder {
 public:
  explicit PhaseOrder(const Case& source)
      : case_(source),
        synchronized_(source, Links::synchronizing_mbarriers),
        by_mbarriers_(source, Links::mbarriers),
        by_any_barrier_(source, Links::mbarriers_and_control_barriers) {}

  void check(const std::string& name, const std::vector<PhaseSteps>& phases) const {
    for (std::size_t nth = 1; nth < phases.size(); ++nth) {
      const PhaseSteps& before = phases[nth - 1];
      for (const ThreadStep copy : phases[nth].copies) check_not_early(name, nth, before, copy);
      for (const ThreadStep arrival : phases[nth].arrivals) check_not_early(name, nth, before, arrival);
      for (const ThreadStep wait : phases[nth].waits) check_wait_not_early(name, nth, before, phases[nth], wait);
      for (const ThreadStep wait : before.waits) check_wait_not_late(name, nth, phases[nth], wait);
    }
  }

 private:
  // The arrival is made only if those waits succeed, so a relaxed chain is enough: no value comes out of thin air.
  void check_not_early(const std::string& name, std::size_t nth, const PhaseSteps& before, ThreadStep at) const {
    if (std::ranges::any_of(before.certain_waits, [&](ThreadStep wait) { return by_mbarriers_.precedes(wait, at); }))
      return;
    const Step& step = step_at(case_, at);
    const bool is_copy = step.op == Op::copy;
    throw ValidationError(
        &step, is_copy ? "async" : "phase",
        fmt::format("this {} of phase {} of {} may come before a wait for phase {} has succeeded",
                    is_copy ? "copy" : "arrival", nth, name, nth - 1),
        fmt::format(
            "before it, and in no if or loop, wait for phase {}, or at an mbarrier where a thread arrives after "
            "such a wait; a control barrier or a flag does not count",
            nth - 1));
  }

  // A wait only reads, so without synchronisation it could read the state from before the last phase ended.
  void check_wait_not_early(const std::string& name, std::size_t nth, const PhaseSteps& before, const PhaseSteps& own,
                            ThreadStep wait) const {
    const auto shows_the_end = [&](ThreadStep earlier) {
      return step_at(case_, earlier).async != AsyncCopy::non_bulk && synchronized_.precedes(earlier, wait);
    };
    if (std::ranges::any_of(before.certain_waits, shows_the_end) || std::ranges::any_of(own.arrivals, shows_the_end))
      return;
    throw ValidationError(
        &step_at(case_, wait), "phase",
        fmt::format("this wait for phase {} of {} may start before phase {} has ended, and would then succeed at once",
                    nth, name, nth - 1),
        fmt::format("before it, and in no if or loop, wait for phase {}, or acquire at an mbarrier where a thread "
                    "releases after such a wait; a control barrier or a flag does not count",
                    nth - 1));
  }

  void check_wait_not_late(const std::string& name, std::size_t nth, const PhaseSteps& next, ThreadStep wait) const {
    if (std::ranges::any_of(next.arrivals, [&](ThreadStep each) { return by_any_barrier_.precedes(wait, each); }))
      return;
    throw ValidationError(
        &step_at(case_, wait), "at",
        fmt::format("phase {} of {} may end before this wait for phase {} has succeeded, which would then block", nth,
                    name, nth - 1),
        fmt::format("make an arrival of phase {} follow this wait: in its thread, or through an mbarrier or a control "
                    "barrier; a flag does not count",
                    nth));
  }

  const Case& case_;
  StepPrecedence synchronized_;
  StepPrecedence by_mbarriers_;
  StepPrecedence by_any_barrier_;
};

}  // namespace

// These links include every kind of wait, so a thread that any wait blocks for ever is stuck here.
void check_arrivals_come_first(const Case& source) {
  const std::optional<ThreadStep> stuck = StepPrecedence(source, Links::mbarriers_and_control_barriers).stuck();
  if (!stuck) return;
  const Step& step = step_at(source, *stuck);
  throw ValidationError(&step, "op",
                        fmt::format("this {} never ends, as an arrival that it needs is never made", name_of(step.op)),
                        "put each arrival before the waits that depend on it");
}

void check_mbarrier_phases(const Case& source) {
  const Mbarriers mbarriers = reused_mbarriers(source);
  if (mbarriers.empty()) return;
  for (const auto& [location, phases] : mbarriers)
    check_counts(source, in_quotes(source.memory[location].name), phases);
  check_arrivals_come_first(source);
  const PhaseOrder order(source);
  for (const auto& [location, phases] : mbarriers) order.check(in_quotes(source.memory[location].name), phases);
}

}  // namespace fenceline
