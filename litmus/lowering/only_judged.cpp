// What an API's contract covers, but no runner carries out.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "litmus/ir/gpus.hpp"
#include "litmus/lowering/draft.hpp"
#include "litmus/lowering/meetings.hpp"
#include "litmus/lowering/stores_at_exit.hpp"

namespace fenceline {
namespace {

constexpr std::size_t portable_cluster_size = 8;
// Only the runners that have streams drive several GPUs, or allocate fine-grained memory.
constexpr std::string_view one_gpu_only = "this API's runner drives one GPU";

std::size_t blocks_in_cluster(const Plan& plan, const PlannedAgent& agent) {
  std::set<std::uint32_t> blocks;
  for (const PlannedAgent& other : plan.phases.front().agents) {
    if (other.on == AgentKind::thread && other.placement.cluster == agent.placement.cluster)
      blocks.insert(other.placement.block);
  }
  return blocks.size();
}

// Why the step cannot run, or nothing.
std::string_view obstacle_in(const Plan& plan, const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  if (step.op == Op::rmw && (step.rmw == RmwKind::mul || step.rmw == RmwKind::div))
    return "no API has an atomic that multiplies or divides";
  if (step.proxy != Proxy::generic && step.proxy != Proxy::async)
    return "no kernel is written with textures, surfaces, constants or aliases, or their fences";
  if (step.alias != no_index) return "no memory is mapped at two addresses";
  if (step.op == Op::device_available || step.op == Op::device_visible)
    return "only the API's own barriers act on the device domain";
  if (step.options.storage_class) return "an access runs only in the storage class of its memory";
  if (step.options.semantics && step.options.semantics->has(StorageClass::output))
    return "a compute shader has no output memory";
  if (plan.api->kernels.run_on_host) return {};
  if (step.op == Op::kernel && std::ranges::count(step.steps, false, &PlannedStep::waits) > limits::named_barriers)
    return "a kernel has only 15 named barriers to spare";
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  const bool takes_whole_blocks = step.op == Op::control_barrier || shared_location_of(plan.memory, step) != no_index;
  if (plan.has_threads && takes_whole_blocks && std::ranges::count(agents, AgentKind::host, &PlannedAgent::on) > 0)
    return "a kernel that runs beside hosts has no barriers and no shared memory";
  const auto shares_the_warp = [&](const PlannedAgent& other) {
    return other.on == AgentKind::thread && &other != &site.owning_agent &&
           common_scope(other.placement, site.owning_agent.placement) == Scope::warp;
  };
  if (step.op == Op::loop && !plan.api->kernels.lanes_run_independently && std::ranges::any_of(agents, shares_the_warp))
    return "another thread shares this warp, and may never run while the loop spins";
  if (step.scope == Scope::queue_family) return "no kernel is written with the scope of a queue family";
  return {};
}

std::string_view obstacle_in(const Plan& plan, const PlannedAgent& agent) {
  if (!agent.after.empty()) return "all threads run in one launch, so none starts after another";
  if (plan.api->kernels.run_on_host) return {};
  if (agent.placement.gpu != 0 && !plan.api->queues.has_streams) return one_gpu_only;
  if (agent.on != AgentKind::thread) return {};
  if (agent.place.queue_family.value_or(0) != 0) return "all threads run in one launch, in one queue family";
  if (blocks_in_cluster(plan, agent) > portable_cluster_size) return "a portable cluster has at most 8 blocks";
  return {};
}

}  // namespace

void find_what_cannot_run(Plan& plan) {
  const auto note = [&](const std::string& where, std::string_view obstacle) {
    if (plan.why_only_judged.empty() && !obstacle.empty())
      plan.why_only_judged = fmt::format("{}: {}", where, obstacle);
  };
  for (const PlannedAgent& agent : plan.phases.front().agents) note(agent.name, obstacle_in(plan, agent));
  for (const Storage& storage : plan.memory) {
    if (plan.api->queues.has_streams) break;
    if (plan.has_peers && storage.gpu != 0) note(storage.name, one_gpu_only);
    if (storage.is_fine_grained) note(storage.name, "this API's runner allocates no fine-grained device memory");
  }
  if (plan.why_only_judged.empty() && plan.has_peers) plan.why_only_judged = why_streams_cannot_span_gpus(plan);
  for_each_planned_step(plan, [&](const PlannedStepSite& site) { note(site.step.path, obstacle_in(plan, site)); });
  if (plan.why_only_judged.empty()) plan.why_only_judged = why_a_store_at_exit_cannot_run(plan);
  if (plan.why_only_judged.empty() && plan.has_threads) plan.why_only_judged = plan_meetings(plan);
}

}  // namespace fenceline
