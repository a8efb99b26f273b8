#include "generate/constructs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "litmus/ir/control_flow.hpp"

namespace fenceline {
namespace {

struct StepInContext {
  const Plan& plan;
  const PlannedAgent& agent;
  const PlannedStep& step;
  bool is_in_a_loop;

  [[nodiscard]] bool is_on_cell_of(std::uint64_t bytes) const {
    return step.location != no_index && plan.memory[step.location].bytes == bytes;
  }
  // Whether its cell lies just after a payload, or else just after another cell that it is not one vector with.
  [[nodiscard]] bool is_on_cell_after(bool a_payload) const {
    if (step.location == no_index || step.continues_vector) return false;
    const auto before = std::ranges::find(plan.memory, plan.memory[step.location].follows, &Storage::name);
    return before != plan.memory.end() && before->is_payload == a_payload;
  }
  [[nodiscard]] bool is_barrier_of(Scope among) const { return step.op == Op::control_barrier && step.among == among; }
};

struct Construct {
  const char* name;
  bool (*is_at)(const StepInContext&);
};

using At = const StepInContext&;
constexpr auto thread_constructs = std::to_array<Construct>({
    {"shared_memory",
     [](At at) { return at.step.location != no_index && at.plan.memory[at.step.location].is_shared(); }},
    {"cluster", [](At at) { return at.agent.placement.cluster != at.agent.placement.block; }},
    {"warp_barrier", [](At at) { return at.is_barrier_of(Scope::warp); }},
    {"block_barrier", [](At at) { return at.is_barrier_of(Scope::block); }},
    {"cluster_barrier", [](At at) { return at.is_barrier_of(Scope::cluster); }},
    {"named_barrier", [](At at) { return at.is_barrier_of(Scope::block) && at.step.value.number != 0; }},
    {"arrive", [](At at) { return !at.step.waits; }},
    {"if", [](At at) { return at.step.op == Op::branch; }},
    {"loop", [](At at) { return at.step.op == Op::loop; }},
    {"cas_loop", [](At at) { return at.is_in_a_loop && at.step.rmw == RmwKind::cas; }},
    {"address_dependency", [](At at) { return at.step.address_register != no_index; }},
    {"data_dependency", [](At at) { return writes(at.step.op) && at.step.value.kind == Value::Kind::reg; }},
    {"volatile", [](At at) { return at.step.is_volatile; }},
    {"non_temporal", [](At at) { return at.step.is_non_temporal; }},
    {"cache_operator", [](At at) { return at.step.options.cache != CacheOperator::none; }},
    {"cp_async", [](At at) { return at.step.is_async_copy() && !at.step.is_bulk_copy(); }},
    {"bulk_copy", [](At at) { return at.step.is_bulk_copy(); }},
    {"mbarrier", [](At at) { return uses_mbarrier(at.step.op); }},
    {"proxy_fence", [](At at) { return at.step.op == Op::proxy_fence; }},
    {"reduction", [](At at) { return at.step.options.is_reduction; }},
    {"cell_8", [](At at) { return at.is_on_cell_of(1); }},
    {"cell_16", [](At at) { return at.is_on_cell_of(2); }},
    {"vector", [](At at) { return at.step.continues_vector && !at.step.is_scalar; }},
    {"scalar_128", [](At at) { return at.step.is_scalar; }},
    {"cell_line", [](At at) { return at.is_on_cell_after(false); }},
    {"payload_line", [](At at) { return at.is_on_cell_after(true); }},
});

constexpr auto kernel_constructs = std::to_array<Construct>({
    {"kernel_compute", [](At at) { return at.step.op == Op::compute; }},
    {"kernel_if", [](At at) { return at.step.op == Op::branch; }},
    {"kernel_loop", [](At at) { return at.step.op == Op::loop; }},
    {"kernel_cas_loop", [](At at) { return at.is_in_a_loop && at.step.rmw == RmwKind::cas; }},
    {"kernel_address_dependency", [](At at) { return at.step.address_register != no_index; }},
    {"kernel_shared_memory", [](At at) { return shared_location_of(at.plan.memory, at.step) != no_index; }},
    {"kernel_warp_barrier", [](At at) { return at.is_barrier_of(Scope::warp); }},
    {"kernel_arrive", [](At at) { return !at.step.waits; }},
    {"kernel_cluster_barrier", [](At at) { return at.is_barrier_of(Scope::cluster); }},
    {"kernel_cp_async", [](At at) { return at.step.is_async_copy() && !at.step.is_bulk_copy(); }},
    {"kernel_bulk_copy", [](At at) { return at.step.is_bulk_copy(); }},
    {"kernel_mbarrier", [](At at) { return uses_mbarrier(at.step.op); }},
    {"kernel_proxy_fence", [](At at) { return at.step.op == Op::proxy_fence; }},
    {"kernel_narrow_cell", [](At at) { return at.is_on_cell_of(1) || at.is_on_cell_of(2); }},
    {"kernel_vector", [](At at) { return at.step.continues_vector && !at.step.is_scalar; }},
    {"kernel_scalar_128", [](At at) { return at.step.is_scalar; }},
    {"kernel_cell_line", [](At at) { return at.is_on_cell_after(false); }},
});

std::string rmw_construct(RmwKind kind) { return fmt::format("rmw_{}", name_of(kind)); }

}  // namespace

std::set<std::string> constructs_of(const Plan& plan) {
  std::set<std::string> found;
  const auto look_in = [&](const PlannedAgent& agent, const std::vector<PlannedStep>& steps,
                           std::span<const Construct> table) {
    const std::vector<std::size_t> loops = nesting_of(steps, Op::loop);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (plan.has_threads && steps[at].op == Op::rmw) found.insert(rmw_construct(steps[at].rmw));
      for (const Construct& construct : table) {
        if (construct.is_at({plan, agent, steps[at], loops[at] > 0})) found.emplace(construct.name);
      }
    }
  };
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  for (const Kernel& kernel : plan.kernels) look_in(agents[kernel.agent], kernel.steps, kernel_constructs);
  if (!plan.has_threads) return found;
  for (const PlannedAgent& agent : agents) look_in(agent, agent.steps, thread_constructs);
  return found;
}

std::set<std::string> all_constructs() {
  std::set<std::string> all;
  for (const Construct& construct : thread_constructs) all.emplace(construct.name);
  for (const Construct& construct : kernel_constructs) all.emplace(construct.name);
  for (const RmwKind kind : all_of<RmwKind>()) {
    if (kind != RmwKind::mul && kind != RmwKind::div) all.insert(rmw_construct(kind));  // no API has those
  }
  return all;
}

}  // namespace fenceline
