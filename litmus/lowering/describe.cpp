// A plan in words, for the reader of a bug report.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "litmus/lowering/draft.hpp"
#include "litmus/lowering/lower.hpp"
#include "litmus/syntax/field.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

std::string scope_text(const ApiDescriptor& api, const PlannedStepSite& site) {
  if (api.kernels.run_on_host || !site.is_on_device()) return {};
  return fmt::format(", scope {}", api.kernels.scope_names.at(static_cast<std::size_t>(site.step.scope)));
}

std::string submit_text(const Plan& plan, const PlannedStep& submit) {
  const PlannedAgent& queue = plan.phases[0].agents[submit.queue];
  if (queue.graph != no_index) return fmt::format("launch the graph of {}", queue.name);
  if (submit.count == 1) return fmt::format("submit {}.steps[{}]", queue.name, submit.offset);
  return fmt::format("submit {}.steps[{}] to [{}]", queue.name, submit.offset, submit.offset + submit.count - 1);
}

// Only what differs from the default.
std::string availability_text(const ApiDescriptor& api, const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  if (step.options.is_private) return ", private";
  if (step.order == Order::plain) {
    if (step.makes_available()) return ", MakePointerAvailable" + scope_text(api, site);
    return step.makes_visible() ? ", MakePointerVisible" + scope_text(api, site) : "";
  }
  return fmt::format("{}{}", step.options.available ? ", no MakeAvailable" : "",
                     step.options.visible ? ", no MakeVisible" : "");
}

std::string classes_text(const PlannedStep& step) {
  std::string text;
  if (step.options.storage_class) text = fmt::format(", in the storage class {}", name_of(*step.options.storage_class));
  if (!step.options.semantics) return text;
  return text + fmt::format(", for {} memory", fmt::join(Field::names_of(step.options.semantics->list()), " and "));
}

std::string addressing_text(const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  std::string text = step.proxy == Proxy::generic ? "" : fmt::format(", through the {} proxy", name_of(step.proxy));
  if (step.address_register == no_index) return text;
  return fmt::format("{}, at an address that depends on {}", text, site.owning_agent.registers[step.address_register]);
}

std::string barrier_text(const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  if (site.owner == Owner::kernel && !step.waits)
    return fmt::format("control barrier {} of the block, at which the first warp waits and the others only arrive",
                       step.value.number);
  return fmt::format("{} control barrier {} of the {}{}", step.waits ? "wait at" : "arrive at",
                     value_text(step.value, site.owning_agent), name_of(step.among),
                     step.quorum == 0 ? "" : fmt::format(", which {} arrivals open", step.quorum));
}

std::string computation_text(const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  std::string value = value_text(step.value, site.owning_agent);
  if (step.rmw == RmwKind::add && step.expected == Value{.number = 0}) return value;
  return fmt::format("{}({}, {})", name_of(step.rmw), value, value_text(step.expected, site.owning_agent));
}

// Nothing for an mbarrier that has only one.
std::string phase_text(const Plan& plan, std::size_t mbarrier, const PlannedStep& step) {
  return plan.memory[mbarrier].mbarrier_phases == 1 ? "" : fmt::format(", phase {}", step.mbarrier_phase);
}

std::string async_copy_text(const Plan& plan, const PlannedStepSite& site) {
  const PlannedStep& copy = site.step;
  const std::string call = call_text(copy.is_bulk_copy() ? "cp.async.bulk" : "cp.async", plan, site);
  if (copy.mbarrier == no_index) return call + ", in a group of its own";
  return call + ", completing on " + plan.memory[copy.mbarrier].name + phase_text(plan, copy.mbarrier, copy);
}

std::string arrival_text(const Plan& plan, const PlannedStepSite& site, const std::string& ordering) {
  const PlannedStep& step = site.step;
  const std::string phase = phase_text(plan, step.location, step);
  if (step.async == AsyncCopy::non_bulk) return call_text("cp.async.mbarrier.arrive.noinc", plan, site) + phase;
  if (step.async == AsyncCopy::none) return call_text("mbarrier.arrive", plan, site) + phase + ordering;
  return fmt::format("{}{}, {} bytes{}", call_text("mbarrier.arrive.expect_tx", plan, site), phase, step.expected_bytes,
                     ordering);
}

// "plain", "atomic", or the form that a load or a store has instead.
std::string form_text(const PlannedStep& step) {
  if (step.is_volatile) return "volatile";
  if (step.is_non_temporal) return "non-temporal";
  if (step.options.cache != CacheOperator::none) return fmt::format("plain .{}", name_of(step.options.cache));
  return step.order == Order::plain ? "plain" : "atomic";
}

std::string access_text(const Plan& plan, const PlannedStepSite& site) {
  const PlannedStep& step = site.step;
  const std::string availability = availability_text(*plan.api, site) + classes_text(step) + addressing_text(site);
  const std::string ordering = fmt::format(", {}{}{}", name_of(step.order), scope_text(*plan.api, site), availability);
  const std::string into = step.into == no_index ? "" : site.owning_agent.registers[step.into] + " = ";
  switch (step.op) {
    case Op::fence:
      return (step.by_every_thread ? "fence by every thread" : "fence") + ordering;
    case Op::block_barrier:
      return "block barrier";
    case Op::wait_group:
      return fmt::format("cp.async{}.wait_group{} {}", step.async == AsyncCopy::bulk ? ".bulk" : "",
                         step.waits_for_read ? ".read" : "", step.pending);
    case Op::mbarrier_arrive:
      return arrival_text(plan, site, ordering);
    case Op::mbarrier_wait:
      return call_text("mbarrier.try_wait", plan, site) + phase_text(plan, step.location, step) + ordering;
    case Op::delay:
      return fmt::format("spin for {} ns", step.ns);
    case Op::join:
      if (step.scope == Scope::none) return "block barrier, relaxed counter, no fence; the last block goes on";
      return fmt::format("block barrier, fence, relaxed counter, and a fence in the last block{}", ordering);
    case Op::trigger:
      return "griddepcontrol.launch_dependents";
    case Op::await_previous:
      return "griddepcontrol.wait";
    case Op::set_condition:
      return fmt::format("cudaGraphSetConditional({})", step.value.number);
    case Op::compute:
      return into + computation_text(site);
    case Op::branch:
    case Op::until:
      return fmt::format("{} {}", name_of(step.op), expression_text(step.condition, site.owning_agent.registers));
    case Op::otherwise:
    case Op::end_branch:
      return std::string(name_of(step.op));
    case Op::loop:
      return "loop, for a bounded time";
    case Op::control_barrier:
      return barrier_text(site) + ordering;
    case Op::proxy_fence:
      return fmt::format("fence{} for the {} proxy{}", step.by_every_thread ? " by every thread" : "",
                         name_of(step.proxy), step.space ? fmt::format(", in {} memory", name_of(*step.space)) : "");
    case Op::device_available:
      return "availability operation to the device domain";
    case Op::device_visible:
      return "visibility operation from the device domain";
    case Op::submit:
      return submit_text(plan, step);
    case Op::flush:
    case Op::invalidate:
      if (touches(plan, step, MemoryKind::host_noncoherent)) refuse(step, "only Vulkan has a call for this");
      return "nothing";
    case Op::rmw:
      return into +
             call_text(fmt::format("{} {}", step.options.is_reduction ? "reduction" : "atomic", name_of(step.rmw)),
                       plan, site) +
             ordering;
    case Op::await:
      return call_text(form_text(step) + " poll", plan, site) + (step.is_volatile ? availability : ordering);
    default:
      if (step.is_indirect) return into + "the number of blocks that were launched";
      if (step.options.non_coherent_load) return call_text("non-coherent check", plan, site) + ", ld.global.nc";
      if (step.is_async_copy()) return async_copy_text(plan, site);
      return into + call_text(fmt::format("{} {}", form_text(step), name_of(step.op)), plan, site) +
             (step.order == Order::plain || step.is_volatile ? availability : ordering) +
             (step.continues_vector
                  ? fmt::format(", in one {} with the last", step.is_scalar ? "128-bit scalar" : "vector")
                  : "");
  }
}

std::string placement_text(const KernelTraits& kernels, const PlannedAgent& thread) {
  if (kernels.run_on_host) return "a CPU thread";
  const ThreadPlacement& placement = thread.placement;
  return fmt::format("a GPU thread, in {}{} {}, {} {}",
                     thread.place.cluster ? fmt::format("cluster {}, ", *thread.place.cluster) : "", kernels.block_name,
                     placement.block, kernels.warp_name, placement.warp);
}

std::string gpu_text(const Plan& plan, std::uint32_t gpu) {
  return plan.has_peers ? fmt::format(", on GPU {}", gpu) : "";
}

std::string submitters_text(const Plan& plan, const PlannedAgent& queue) {
  if (queue.submitters == Submitters::at_most_one) return "";
  return fmt::format("; several hosts submit to it, {}{}",
                     queue.submitters == Submitters::ordered ? "in turn" : "in any order",
                     plan.api->queues.has_streams ? "" : ", each under a lock");
}

std::string pool_text(const Plan& plan) {
  std::vector<std::string_view> policies;
  for (const PoolReuse policy : plan.pool_reuse.list()) policies.push_back(name_of(policy));
  if (policies.empty()) policies.emplace_back("none");
  return fmt::format("the pool: the case's own, with the highest release threshold; reuse policies: {}",
                     fmt::join(policies, ", "));
}

void add_lines(const Plan& plan, const std::vector<PlannedStep>& steps, std::vector<std::string>& lines) {
  for (const PlannedStep& step : steps) {
    std::string line = fmt::format("{}: {}", step.path, step.native);
    if (step.kernel != no_index) {
      const Kernel& kernel = plan.kernels[step.kernel];
      line += fmt::format(", {}{}", kernel.name, kernel.single_block ? " as one block" : "");
      if (kernel.cluster_size > 1) line += fmt::format(" in clusters of {} blocks", kernel.cluster_size);
      if (step.op != Op::kernel) line += ": " + kernel.steps[0].native;
    }
    if (step.block != every_block) line += fmt::format(", in {} {}", plan.api->kernels.block_name, step.block);
    if (step.repeat > 1) line += fmt::format(", {} times", step.repeat);
    lines.push_back(std::move(line));
    add_lines(plan, step.op == Op::kernel ? plan.kernels[step.kernel].steps : step.steps, lines);
  }
}

}  // namespace

void name_accesses(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    if (site.step.native.empty()) site.step.native = access_text(plan, site);
  });
}

std::vector<std::string> describe_lowering(const Plan& plan) {
  std::vector<std::string> lines;
  lines.reserve(plan.memory.size());
  for (const Storage& storage : plan.memory) {
    const std::string size =
        storage.is_payload ? size_text(storage.bytes) : fmt::format("{}-bit cell", storage.bytes * 8);
    std::string_view allocation = storage.is_block ? "allocated by the test" : plan.api->memory.at(storage.kind);
    if (storage.is_shared() && !plan.api->kernels.run_on_host) allocation = "shared memory";
    std::string line = fmt::format("{}: {}, {}", storage.name, storage.is_mbarrier ? "mbarrier" : size, allocation);
    if (storage.home_block != every_block)
      line += fmt::format(" of {} {}", plan.api->kernels.block_name, storage.home_block);
    if (storage.is_fine_grained) line += ", fine-grained";
    if (storage.kind == MemoryKind::device && !storage.is_shared()) line += gpu_text(plan, storage.gpu);
    if (storage.line && storage.line->offset != 0)
      line +=
          fmt::format(", at byte {} of the line of {}", storage.line->offset, plan.memory[storage.line->first].name);
    lines.push_back(std::move(line));
  }
  if (plan.has_blocks()) lines.push_back(pool_text(plan));
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  for (const PlannedAgent& planned_agent : agents) {
    if (planned_agent.on == AgentKind::queue)
      lines.push_back(fmt::format("{}: {}{}{}", planned_agent.name, plan.api->describe_queue(planned_agent),
                                  gpu_text(plan, planned_agent.placement.gpu), submitters_text(plan, planned_agent)));
    if (planned_agent.on == AgentKind::thread)
      lines.push_back(planned_agent.name + ": " + placement_text(plan.api->kernels, planned_agent) +
                      gpu_text(plan, planned_agent.placement.gpu));
  }
  for (std::size_t agent = 0; agent < agents.size(); ++agent) {
    for (std::size_t i = 0; i < agents[agent].steps.size(); ++i) {
      const PlannedStep& before = agents[agent].steps[i];
      const PlannedStep& after = plan.phases.back().agents[agent].steps[i];
      add_lines(plan, {before}, lines);
      if (before == after) continue;
      const std::size_t first = lines.size();
      add_lines(plan, {after}, lines);
      for (std::size_t line = first; line < lines.size(); ++line) lines[line] += " (in even rounds)";
    }
  }
  return lines;
}

}  // namespace fenceline
