// Thread agents. One launch runs many instances of such a test, each on memory of its own.
#include <fmt/format.h>

#include <algorithm>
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

}  // namespace

void lower_threads(Plan& plan) {
  std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  plan.has_threads = std::ranges::count(agents, AgentKind::thread, &PlannedAgent::on) > 0;
  if (!plan.has_threads) return;
  refuse_what_instances_lack(plan);
  refuse_missing_places(plan);
  refuse_waits_within_a_warp(plan);
}

}  // namespace fenceline
