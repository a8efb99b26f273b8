// Thread agents. One launch runs many instances of such a test, each on memory of its own.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "litmus/lowering/draft.hpp"

namespace fenceline {
namespace {

void refuse_what_instances_lack(Plan& plan) {
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    if (agent.on != AgentKind::queue) continue;
    throw Unsupported(
        fmt::format("{}: queues do not run beside thread agents; make each thread a kernel on a queue", agent.name));
  }
  if (plan.phases.size() > 1) throw Unsupported("thread agents have no \"update\", as all instances run one kernel");
  if (plan.reuse != Reuse{}) throw Unsupported("thread agents take no \"reuse\", as each instance starts afresh");
  if (plan.exists.kind == Condition::Kind::timeout) {
    throw Unsupported("the timeouts of thread agents cannot be counted; put the await in a kernel on a queue");
  }
  for_each_planned_step(plan, [](const PlannedStepSite& site) {
    if (site.step.op == Op::copy && site.owner == Owner::host)
      refuse(site.step, "a blocking copy does not run beside thread agents");
  });
}

// On the CPU places and scopes mean nothing, so any will do.
void refuse_missing_places(const Plan& plan) {
  const KernelTraits& has = plan.api->kernels;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    const auto require = [&](bool is_given, std::string_view what) {
      if (!is_given) throw Unsupported(fmt::format("{}: the model of {} has no {}", agent.name, plan.api->title, what));
    };
    if (!agent.after.empty()) require(has.has_memory_domains, "system-synchronizes-with");
    if (has.run_on_host) continue;
    if (agent.place.cluster) require(has.has_clusters, "clusters");
    if (agent.place.queue_family) require(has.has_memory_domains, "queue families");
  }
}

void refuse_what_the_model_lacks(Plan& plan) {
  refuse_missing_places(plan);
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
    if (step.scope == Scope::cluster || step.among == Scope::cluster)
      require(has.has_clusters || has.run_on_host, "clusters");
    if (!step.waits) require(has.has_named_barriers, "barrier at which a thread only arrives");
  });
}

void refuse_waits_within_a_warp(Plan& plan) {
  if (plan.api->kernels.lanes_run_independently) return;
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    if (site.owner != Owner::thread || site.step.op != Op::await) return;
    for (const PlannedAgent& other : plan.phases.front().agents) {
      if (other.on != AgentKind::thread || &other == &site.owning_agent) continue;
      if (common_scope(other.placement, site.owning_agent.placement) != Scope::warp) continue;
      refuse(site.step, fmt::format("{} shares this warp, and may never run while the await spins", other.name));
    }
  });
}

// Each bulk copy into shared memory completes on the mbarrier of its thread's next arrival for bulk copies.
void assign_mbarriers(const Plan& plan, PlannedAgent& thread) {
  PlannedStep* arrival = nullptr;
  for (PlannedStep& step : std::views::reverse(thread.steps)) {
    if (step.op == Op::mbarrier_arrive && step.async == AsyncCopy::bulk) arrival = &step;
    if (!step.is_bulk_copy() || !plan.memory[step.location].is_shared() || arrival == nullptr) continue;
    step.mbarrier = arrival->location;
    step.mbarrier_phase = arrival->mbarrier_phase;
    arrival->expected_bytes += static_cast<std::uint32_t>(step.bytes);
  }
}

void count_mbarrier_phases(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    if (site.step.op != Op::mbarrier_arrive) return;
    std::uint32_t& phases = plan.memory[site.step.location].mbarrier_phases;
    phases = std::max(phases, site.step.mbarrier_phase + 1);
    plan.reuses_mbarriers |= phases > 1;
  });
}

}  // namespace

void lower_threads(Plan& plan) {
  std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  plan.has_threads = std::ranges::count(agents, AgentKind::thread, &PlannedAgent::on) > 0;
  if (!plan.has_threads) return;
  refuse_what_instances_lack(plan);
  refuse_what_the_model_lacks(plan);
  refuse_waits_within_a_warp(plan);
  for (PlannedAgent& agent : agents) assign_mbarriers(plan, agent);
  count_mbarrier_phases(plan);
}

}  // namespace fenceline
