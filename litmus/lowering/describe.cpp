// A plan in words, for the reader of a bug report.
#include <fmt/format.h>

#include <array>

#include "litmus/lowering/draft.hpp"
#include "litmus/text.hpp"

namespace fenceline {
namespace {

template <typename Enum, std::size_t Size>
std::string_view pick(const std::array<const char*, Size>& words, Enum value) {
  return words.at(static_cast<std::size_t>(value));
}

std::string scope_text(Api api, const Spot& spot) {
  if (api == Api::cpu || !spot.is_on_device()) return {};
  // PTX has no scope below the block, and Vulkan none above the device.
  constexpr std::array ptx{"", ".cta", ".cta", ".gpu", ".sys"};
  constexpr std::array amdgpu{"", "wavefront", "workgroup", "agent", "system"};
  constexpr std::array spirv{"", "Subgroup", "Workgroup", "Device", "Device"};
  const auto& words = api == Api::cuda ? ptx : (api == Api::vulkan ? spirv : amdgpu);
  return fmt::format(", scope {}", pick(words, spot.action.scope));
}

std::string submit_text(const Plan& plan, const Action& submit) {
  const Actor& queue = plan.phases[0].actors[submit.queue];
  if (queue.graph != no_index) return fmt::format("launch the graph of {}", queue.name);
  if (submit.count == 1) return fmt::format("submit {}.steps[{}]", queue.name, submit.offset);
  return fmt::format("submit {}.steps[{}] to [{}]", queue.name, submit.offset, submit.offset + submit.count - 1);
}

// Only what differs from the default.
std::string availability_text(Api api, const Spot& spot) {
  const Action& action = spot.action;
  if (action.vulkan_private) return ", private";
  if (action.order == Order::plain) {
    if (action.makes_available()) return ", MakePointerAvailable" + scope_text(api, spot);
    return action.makes_visible() ? ", MakePointerVisible" + scope_text(api, spot) : "";
  }
  return fmt::format("{}{}", action.vulkan_available ? ", no MakeAvailable" : "",
                     action.vulkan_visible ? ", no MakeVisible" : "");
}

std::string access_text(const Plan& plan, const Spot& spot) {
  const Action& action = spot.action;
  const std::string availability = availability_text(plan.api, spot);
  const std::string ordering = fmt::format(", {}{}{}", name_of(action.order), scope_text(plan.api, spot), availability);
  const std::string into = action.into == no_index ? "" : spot.actor.registers[action.into] + " = ";
  switch (action.op) {
    case Op::fence:
      return "fence" + ordering;
    case Op::delay:
      return fmt::format("spin for {} ns", action.ns);
    case Op::join:
      if (action.scope == Scope::none) return "block barrier, relaxed counter, no fence; the last block goes on";
      return fmt::format("block barrier, fence, relaxed counter, and a fence in the last block{}", ordering);
    case Op::trigger:
      return "griddepcontrol.launch_dependents";
    case Op::await_previous:
      return "griddepcontrol.wait";
    case Op::submit:
      return submit_text(plan, action);
    case Op::flush:
    case Op::invalidate:
      if (touches(plan, action, MemoryKind::host_noncoherent)) refuse(action, "only Vulkan has a call for this");
      return "nothing";
    case Op::rmw:
      return into + call_text(fmt::format("atomic {}", name_of(action.rmw)), plan, spot) + ordering;
    case Op::await:
      return call_text("atomic poll", plan, spot) + ordering;
    default:
      if (action.cuda_non_coherent_load) return call_text("non-coherent check", plan, spot) + ", ld.global.nc";
      if (action.order == Order::plain)
        return into + call_text(fmt::format("plain {}", name_of(action.op)), plan, spot) + availability;
      return into + call_text(fmt::format("atomic {}", name_of(action.op)), plan, spot) + ordering;
  }
}

// Each in the order of MemoryKind; empty where the lowering has refused or replaced the kind.
std::string_view allocation(Api api, const Storage& storage) {
  switch (api) {
    case Api::cuda:
      return pick(std::array{"cuMemAlloc", "cuMemHostAlloc", "", "cuMemHostAlloc, write-combined", "cuMemHostRegister",
                             "pageable memory", "cuMemAllocManaged", ""},
                  storage.kind);
    case Api::hip:
      return pick(std::array{"hipMalloc", "hipHostMalloc, coherent", "hipHostMalloc, non-coherent",
                             "hipHostMalloc, write-combined", "hipHostRegister", "pageable memory", "hipMallocManaged",
                             "hipExtMallocWithFlags, signal memory"},
                  storage.kind);
    case Api::hsa:
      return pick(std::array{"coarse-grained device pool", "fine-grained system pool", "coarse-grained system pool", "",
                             "hsa_amd_memory_lock_to_pool", "", "", "HSA signals"},
                  storage.kind);
    case Api::vulkan:
      return pick(std::array{"device-local memory", "host-visible coherent memory", "host-visible non-coherent memory",
                             "host-visible uncached memory", "", "", "", "timeline semaphore"},
                  storage.kind);
    case Api::cpu:
      break;
  }
  return "plain memory";
}

std::string queue_text(Api api, const Actor& queue) {
  const bool eager = queue.graph == no_index;
  if (api == Api::cpu) return eager ? "a thread, given its steps one by one" : "a thread, given a list built once";
  if (api == Api::hsa) return eager ? "user-mode queue" : "user-mode queue; packets encoded once and replayed";
  if (api == Api::vulkan) {
    return fmt::format("{} queue; commands recorded {}", queue.kind == QueueKind::copy ? "transfer" : "compute",
                       eager ? "for each submission" : "once and replayed");
  }
  return fmt::format("{}, {}",
                     pick(std::array{"non-blocking stream", "blocking stream", "the null stream", ""}, queue.kind),
                     pick(std::array{"eager", "captured into a graph", "as an explicit graph"}, queue.submit));
}

std::string placement_text(Api api, const ThreadPlacement& placement) {
  if (api == Api::cpu) return "a CPU thread";
  const bool is_cuda = api == Api::cuda;
  return fmt::format("a GPU thread, in {} {}, {} {}", is_cuda ? "block" : "workgroup", placement.block,
                     is_cuda ? "warp" : (api == Api::vulkan ? "subgroup" : "wavefront"), placement.warp);
}

void add_lines(const Plan& plan, const std::vector<Action>& actions, std::vector<std::string>& lines) {
  for (const Action& action : actions) {
    std::string line = fmt::format("{}: {}", action.path, action.native);
    if (action.kernel != no_index) {
      const Kernel& kernel = plan.kernels[action.kernel];
      line += fmt::format(", {}{}", kernel.name, kernel.single_block ? " as one block" : "");
      if (action.op != Op::kernel) line += ": " + kernel.actions[0].native;
    }
    if (action.repeat > 1) line += fmt::format(", {} times", action.repeat);
    lines.push_back(std::move(line));
    add_lines(plan, action.op == Op::kernel ? plan.kernels[action.kernel].actions : action.actions, lines);
  }
}

}  // namespace

void name_accesses(Plan& plan) {
  for_each_spot(plan, [&](const Spot& spot) {
    if (spot.action.native.empty()) spot.action.native = access_text(plan, spot);
  });
}

std::vector<std::string> describe_lowering(const Plan& plan) {
  std::vector<std::string> lines;
  lines.reserve(plan.memory.size());
  for (const Storage& storage : plan.memory) {
    const std::string size =
        storage.is_payload ? size_text(storage.bytes) : fmt::format("{}-bit cell", storage.bytes * 8);
    lines.push_back(fmt::format("{}: {}, {}", storage.name, size, allocation(plan.api, storage)));
  }
  const std::vector<Actor>& actors = plan.phases.front().actors;
  for (const Actor& actor : actors) {
    if (actor.on == AgentKind::queue) lines.push_back(fmt::format("{}: {}", actor.name, queue_text(plan.api, actor)));
    if (actor.on == AgentKind::thread) lines.push_back(actor.name + ": " + placement_text(plan.api, actor.placement));
  }
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    for (std::size_t i = 0; i < actors[agent].actions.size(); ++i) {
      const Action& before = actors[agent].actions[i];
      const Action& after = plan.phases.back().actors[agent].actions[i];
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
