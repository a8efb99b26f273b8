// A plan while an API's pass works on it. Until that is done, a kernel's steps are still in its step's `steps`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/ir/plan.hpp"

namespace fenceline {

// A step, and where it stands.
struct PlannedStepSite {
  PlannedStep& step;
  const PlannedAgent& owning_agent;
  std::size_t agent = 0;
  std::size_t phase = 0;
  Owner owner = Owner::queue;

  [[nodiscard]] bool is_queued() const { return owner == Owner::queue || owner == Owner::batch; }
  [[nodiscard]] bool is_on_device() const { return owner == Owner::kernel || owner == Owner::thread; }
};

// In program order. `visit` may give a step nested ones, which are visited next.
template <typename Visit>
void for_each_planned_step(Plan& plan, const Visit& visit) {
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    for (std::size_t agent = 0; agent < plan.phases[phase].agents.size(); ++agent) {
      PlannedAgent& planned_agent = plan.phases[phase].agents[agent];
      for (PlannedStep& step : planned_agent.steps) {
        visit(PlannedStepSite{step, planned_agent, agent, phase, owner_of(planned_agent.on)});
        for (PlannedStep& inner : step.steps)
          visit(PlannedStepSite{inner, planned_agent, agent, phase, owner_of(step.op)});
      }
    }
  }
}

// These throw Unsupported.
[[noreturn]] void refuse(const PlannedStep& step, std::string_view reason);
void refuse_missing_memory(const Plan& plan, std::string_view subject);  // "SUBJECT has no managed memory"
void refuse_null_stream(const Plan& plan);
void refuse_dependent_launch(const PlannedStep& step);
void refuse_dma(const PlannedStep& step);

bool touches(const Plan& plan, const PlannedStep& step, MemoryKind kind);

// Whether the first or the last step is a callback, whose accesses the queue's order may not cover.
inline bool starts_or_ends_on_host(std::span<const PlannedStep> steps) {
  return steps.front().op == Op::callback || steps.back().op == Op::callback;
}

// Signal cells that are not counted become plain host memory.
void demote_signals(Plan& plan);

// Has a generated kernel carry out a copy or a fill. Throws Unsupported if none can.
void carry_out_by_kernel(PlannedStep& step);

// For APIs that fill with a 32-bit pattern.
void require_word_fill(const Plan& plan, const PlannedStep& fill);

// A number, "round" or a register's name.
std::string value_text(const Value& value, const PlannedAgent& agent);

// "name(operands)": the step's locations and value, or its event or queue. A copy's two locations are in the order
// of the API's own call.
enum class CopyOperands { destination_first, source_first };
std::string call_text(std::string_view name, const Plan& plan, const PlannedStepSite& site,
                      CopyOperands order = CopyOperands::destination_first);

// ", launched 3 times back to back", or nothing.
std::string launches_text(const PlannedAgent& queue);

// Before the API's pass: refuses thread agents that its model does not cover, or that cannot be run as many instances
// at once.
void lower_threads(Plan& plan);

// Before the API's pass: refuses the steps of threads and kernels that its model lacks, and fills in what their
// mbarriers and their shared memory need.
void lower_device_steps(Plan& plan);

// Before the API's pass: fills in `has_peers`, and refuses what is defined for one GPU only.
void lower_peers(Plan& plan);

// After the API's pass: fills in `why_only_judged`.
void find_what_cannot_run(Plan& plan);

// After the API's pass: describes in words each access that a kernel or a host thread makes itself.
void name_accesses(Plan& plan);

}  // namespace fenceline
