// What thread agents and kernels have in common: the steps that only some models have, mbarriers and shared memory.
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "litmus/ir/bulk_loads.hpp"
#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

void refuse_what_the_model_lacks(Plan& plan) {
  const KernelTraits& has = plan.api->kernels;
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const PlannedStep& step = site.step;
    const auto require = [&](bool is_given, std::string_view what) {
      if (!is_given) refuse(step, fmt::format("the model of {} has no {}", plan.api->title, what));
    };
    if (step.async != AsyncCopy::none) require(has.has_async_copies, "asynchronous copies");
    if (uses_mbarrier(step.op)) require(has.has_async_copies, "mbarriers");
    if (step.proxy != Proxy::generic) require(has.has_proxies, "proxies");
    if (step.alias != no_index) require(has.has_aliases, "aliases");
    if (step.op == Op::device_available || step.op == Op::device_visible)
      require(has.has_memory_domains, "device domain");
    if (step.scope == Scope::cluster || step.among == Scope::cluster || step.cluster_size > 1)
      require(has.has_clusters || has.run_on_host, "clusters");
    if (!step.waits) require(has.has_named_barriers, "barrier at which a thread only arrives");
    if (site.owner == Owner::kernel && step.among == Scope::warp && has.first_warp_threads == 0 && !has.run_on_host) {
      refuse(step,
             fmt::format("{} does not say which of a kernel's threads share a {}", plan.api->title, has.warp_name));
    }
  });
}

void assign_mbarriers(const Plan& plan, std::vector<PlannedStep>& steps) {
  for (std::size_t at = 0; at < steps.size(); ++at) {
    PlannedStep& copy = steps[at];
    const std::size_t index = is_bulk_load(plan.memory, copy) ? arrival_for(plan.memory, steps, at) : no_index;
    if (index == no_index) continue;
    PlannedStep& arrival = steps[index];
    copy.mbarrier = arrival.location;
    copy.mbarrier_phase = arrival.mbarrier_phase;
    arrival.expected_bytes += static_cast<std::uint32_t>(copy.bytes);
  }
}

void count_arrivals(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    if (site.step.op != Op::mbarrier_arrive) return;
    Storage& mbarrier = plan.memory[site.step.location];
    mbarrier.mbarrier_phases = std::max(mbarrier.mbarrier_phases, site.step.mbarrier_phase + 1);
    if (site.step.mbarrier_phase == 0) ++mbarrier.mbarrier_arrivals;
    plan.reuses_mbarriers |= mbarrier.mbarrier_phases > 1;
  });
}

// A shared location is in the block that waits or copies there, or else in the first that touches it.
void find_home_blocks(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    for (const std::size_t location : {site.step.location, site.step.source}) {
      if (location == no_index || !plan.memory[location].is_shared()) continue;
      std::uint32_t& home = plan.memory[location].home_block;
      if (home == every_block || location == location_that_must_be_local(plan.memory, site.step))
        home = site.step.block;
    }
  });
}

}  // namespace

void lower_device_steps(Plan& plan) {
  refuse_what_the_model_lacks(plan);
  for (PlannedAgent& agent : plan.phases.front().agents) {
    assign_mbarriers(plan, agent.steps);
    for (PlannedStep& step : agent.steps) assign_mbarriers(plan, step.steps);
  }
  count_arrivals(plan);
  find_home_blocks(plan);
}

}  // namespace fenceline
