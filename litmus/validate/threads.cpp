// What thread agents ask of their places: shared memory, barriers and scopes. Kernels have shared memory too.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "litmus/ir/limits.hpp"
#include "litmus/ir/placements.hpp"
#include "litmus/validate/validate.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

// A kernel gives its shared memory the first values itself, and nothing is left of it afterwards.
void check_use_by_kernel(const Case& source, const StepSite& site, const StepSite& first, std::size_t shared,
                         const char* key) {
  const auto require = [&](bool holds, std::string_view cause, const char* help) {
    if (!holds)
      throw ValidationError(site.step, key,
                            fmt::format("{} is shared memory, {}", in_quotes(source.memory[shared].name), cause), help);
  };
  const auto is_it = [&](const Observable& each) {
    return each.kind == Observable::Kind::cell && each.index == shared;
  };
  const bool is_in_a_kernel = site.parent != nullptr && site.parent->op == Op::kernel && !site->is_indirect;
  const std::uint32_t cluster_size = is_in_a_kernel ? site.parent->cluster_size : 1;
  require(
      is_in_a_kernel && share_step(site, first) && site->block / cluster_size == first->block / cluster_size,
      cluster_size == 1 ? "which only one block of one kernel can use" : "which only one cluster of one kernel can use",
      R"(hand the data over through "device" memory)");
  require(!source.memory[shared].fresh, "which a kernel cannot find filled",
          R"(write it in the kernel, and remove "init")");
  require(std::ranges::none_of(source.exists.observables, is_it), "which is gone when its kernel ends",
          R"(load it into a register, and name that in "exists")");
}

void check_shared_memory(const Case& source, const StepSites& sites) {
  const std::vector<ThreadPlacement> placements = placements_of(source);
  std::map<std::size_t, const StepSite*> first_user;  // by location
  std::uint64_t bytes = 0;
  for (const StepSite& site : sites) {
    const Step& step = *site.step;
    for (const std::size_t shared : {step.location, step.source}) {
      if (shared == no_index || !source.memory[shared].is_shared()) continue;
      const Location& location = source.memory[shared];
      const char* key = writes(step.op) && step.op != Op::rmw ? "to" : "at";
      const auto [user, is_first] = first_user.try_emplace(shared, &site);
      const StepSite& first = *user->second;
      if (is_first) bytes += location.bytes;
      if (bytes > limits::shared_bytes) {
        throw ValidationError(&step, key, "the test passes the limit of 16 KiB of shared memory",
                              "use smaller payloads");
      }
      if (location.kind != MemoryKind::device || step.proxy != Proxy::generic || step.options.non_coherent_load ||
          step.is_non_temporal || step.options.cache != CacheOperator::none) {
        throw ValidationError(&step, key,
                              in_quotes(location.name) + " is shared memory, which has no proxy and no cache",
                              R"(make it "device" memory)");
      }
      if (source.agents[site.agent].on != AgentKind::thread || source.agents[first.agent].on != AgentKind::thread) {
        check_use_by_kernel(source, site, first, shared, shared == step.source ? "from" : key);
        continue;
      }
      if (common_scope(placements[site.agent], placements[first.agent]) <= Scope::cluster) continue;
      throw ValidationError(
          &step, key,
          fmt::format("{} is shared memory of the block of {}, which {} cannot reach", in_quotes(location.name),
                      in_quotes(source.agents[first.agent].name), in_quotes(source.agents[site.agent].name)),
          R"(give both the same "place": {"block": 0})");
    }
  }
}

void check_quorums(const Case& source, const std::vector<ThreadPlacement>& placements) {
  std::vector<std::pair<std::size_t, const Step*>> barriers;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    for (const Step& step : source.agents[agent].steps) {
      if (step.op != Op::control_barrier || step.value.kind != Value::Kind::number) continue;
      const auto same = std::ranges::find_if(barriers, [&](const auto& other) {
        return other.second->among == step.among && other.second->value == step.value &&
               common_scope(placements[agent], placements[other.first]) <= step.among;
      });
      if (same == barriers.end()) {
        barriers.emplace_back(agent, &step);
      } else if (same->second->quorum != step.quorum) {
        throw ValidationError(&step, "quorum",
                              in_quotes(source.agents[same->first].name) + " has this barrier with another quorum",
                              R"(give both the same, or give one another "id")");
      }
    }
  }
}

void check_family_scopes(const Case& source) {
  if (std::ranges::any_of(source.agents, [](const Agent& agent) { return agent.place.queue_family.has_value(); }))
    return;
  for_each_step(source, [](const Step& step) {
    if (step.scope != Scope::queue_family) return;
    throw ValidationError(&step, "scope", "no thread is placed in a queue family",
                          R"(use "device", or give the threads a "place" with a "queue_family")");
  });
}

}  // namespace

void check_threads(const Case& source) {
  const bool has_threads = std::ranges::count(source.agents, AgentKind::thread, &Agent::on) > 0;
  if (has_threads) {
    check_async_copies(source);
    check_mbarrier_phases(source);
  }
  if (std::ranges::any_of(source.memory, &Location::is_shared)) {
    for (const StepSites& sites : sites_by_phase(source)) check_shared_memory(source, sites);
  }
  if (!has_threads) return;
  check_quorums(source, placements_of(source));
  check_family_scopes(source);
}

}  // namespace fenceline
