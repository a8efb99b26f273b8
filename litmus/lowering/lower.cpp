// What lowering does on every API, before and after that API's own pass.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "litmus/lowering/draft.hpp"
#include "litmus/lowering/settled.hpp"
#include "litmus/rules/contents.hpp"
#include "litmus/rules/rules.hpp"
#include "litmus/rules/schedule.hpp"
#include "litmus/syntax/field.hpp"

namespace fenceline {
namespace {

Action action_of(const Step& step, std::string path, Api api) {
  require_api(step.apis, api, path);
  Action action;
  static_cast<Operands&>(action) = step;
  action.path = std::move(path);
  // What a step says to other APIs is dropped, so that nothing downstream can act on it.
  if (api != Api::cuda) action.cuda_no_memory_barrier = action.cuda_non_coherent_load = false;
  if (api != Api::vulkan) {
    action.vulkan_via.reset();
    action.vulkan_available.reset();
    action.vulkan_visible.reset();
    action.vulkan_private = false;
  }
  if (api != Api::hsa) {
    action.hsa_acquire.reset();
    action.hsa_release.reset();
    action.hsa_barrier.reset();
  }
  return action;
}

Phase draft_phase(const Case& source, const Sites& sites, std::vector<std::vector<Segment>> contents,
                  const Schedule& schedule, Api api) {
  Phase phase;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    Actor& actor = phase.actors.emplace_back();
    static_cast<Role&>(actor) = source.agents[agent];
    actor.graph = schedule.graph_of[agent];
    if (actor.submit == Submit::capture && !has_streams(api)) actor.submit = Submit::graph;
    if (actor.graph == no_index) actor.submit = Submit::eager;  // a queue with no steps makes no graph
  }
  for (std::size_t i = 0; i < sites.size(); ++i) {
    Actor& actor = phase.actors[sites[i].agent];
    const bool nested = sites[i].parent != nullptr;
    std::vector<Action>& list = nested ? actor.actions.back().actions : actor.actions;
    const std::string& around = nested ? actor.actions.back().path : actor.name;
    list.push_back(action_of(*sites[i].step, fmt::format("{}.steps[{}]", around, list.size()), api));
    list.back().content = std::move(contents[i]);
  }
  for (const Claim& claim : schedule.claims) {
    Action& submit = phase.actors[claim.host].actions[claim.step];
    submit.offset = claim.steps.first;
    submit.count = static_cast<std::uint32_t>(claim.steps.count);
  }
  return phase;
}

Plan draft_plan(const Case& source, const std::vector<Sites>& phases, Api api) {
  Schedule schedule = schedule_of(source, has_streams(api) ? Graphs::linked : Graphs::one_for_each_queue);
  Contents contents = trace_contents(source, phases);
  Plan plan{
      .api = api, .events = source.events, .origins = contents.origins, .exists = source.exists, .reuse = source.reuse};
  for (std::size_t i = 0; i < source.memory.size(); ++i) {
    plan.memory.push_back({source.memory[i], {}, contents.initial[i], contents.rearmed[i]});
  }
  for (std::size_t i = 0; i < phases.size(); ++i) {
    plan.phases.push_back(draft_phase(source, phases[i], std::move(contents.of_site[i]), schedule, api));
  }
  plan.graphs = std::move(schedule.graphs);
  plan.opening = std::move(schedule.opening);
  return plan;
}

void mark_external_events(Plan& plan) {
  for_each_spot(plan, [&](const Spot& record) {
    if (record.action.op != Op::record) return;
    for (Actor& other : plan.phases[record.phase].actors) {
      if (other.graph == record.actor.graph) continue;
      for (Action& action : other.actions) {
        if (action.event != record.action.event) continue;
        action.external = other.graph != no_index;
        record.action.external = record.actor.graph != no_index;
      }
    }
  });
}

void refuse_inexpressible_repeats(Plan& plan) {
  for_each_spot(plan, [&](const Spot& spot) {
    const Action& action = spot.action;
    if (!spot.is_queued()) return;
    if (action.value.kind == Value::Kind::round && spot.actor.graph != no_index && plan.reuse.graphs) {
      refuse(action,
             R"(a graph that is built once cannot hold "round"; use a kernel, or leave "graphs" out of "reuse")");
    }
    if (action.repeat > 1 && std::ranges::count(action.actions, Op::join, &Action::op) > 0) {
      refuse(action, "the repetitions would share the counter of their join; write the kernel out instead");
    }
  });
}

// A step that is in both phases has one entry, so that a kernel that no update touches is the same in both.
void assign_entries(Plan& plan) {
  std::map<std::pair<std::string, Entry::Kind>, std::size_t> known;
  const auto entry_for = [&](std::string name, Entry::Kind kind, const Spot& spot) {
    const auto [found, is_new] = known.try_emplace({std::move(name), kind}, plan.entries.size());
    if (is_new) plan.entries.push_back({kind, spot.is_on_device()});
    return found->second;
  };
  for_each_spot(plan, [&](const Spot& spot) {
    Action& action = spot.action;
    if (action.op == Op::await) action.entry = entry_for(action.path, Entry::Kind::wait, spot);
    if (action.op == Op::check) action.entry = entry_for(action.path, Entry::Kind::check, spot);
    if (action.op == Op::join) action.entry = entry_for(action.path, Entry::Kind::counter, spot);
    if (action.into == no_index) return;
    const std::size_t entry =
        entry_for(spot.actor.name + "." + spot.actor.registers[action.into], Entry::Kind::reg, spot);
    for (Phase& phase : plan.phases) {
      phase.actors[spot.agent].register_entries.resize(spot.actor.registers.size());
      phase.actors[spot.agent].register_entries[action.into] = entry;
    }
  });
}

void extract_kernels(Plan& plan, const Case& source, const std::vector<Sites>& phases) {
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    for (std::size_t i = 0; i < phases[phase].size(); ++i) {
      const Site& site = phases[phase][i];
      Action& action = plan.phases[phase].actors[site.agent].actions[site.top];
      const bool generated = (action.op == Op::copy || action.op == Op::fill) && !action.actions.empty();
      if (site.parent != nullptr || (action.op != Op::kernel && !generated)) continue;
      std::vector<Action> body = std::exchange(action.actions, {});
      const std::size_t earlier = plan.phases[0].actors[site.agent].actions[site.top].kernel;
      if (earlier != no_index && plan.kernels[earlier].actions == body) {
        action.kernel = earlier;
        continue;
      }
      action.kernel = plan.kernels.size();
      plan.kernels.push_back({fmt::format("kernel_{}", action.kernel), site.agent, std::move(body),
                              needs_single_block(source, phases[phase], i)});
    }
  }
}

bool runs_one_at_a_time(Plan& plan) {
  bool alone = plan.phases.size() > 1 || plan.reuse != Reuse{} || plan.exists.kind == Condition::Kind::timeout;
  for_each_spot(plan, [&](const Spot& spot) {
    const std::vector<Op>& accesses = ops_of(Owner::callback);
    const bool calls_api = spot.owner == Owner::host && std::ranges::count(accesses, spot.action.op) == 0;
    alone = alone || calls_api || spot.action.external;
  });
  return alone;
}

}  // namespace

std::vector<MemoryKind> memory_lacking_on(Api api) {
  if (api == Api::cuda) return {MemoryKind::host_noncoherent};
  if (api == Api::hsa) return {MemoryKind::host_write_combined, MemoryKind::pageable, MemoryKind::managed};
  if (api == Api::vulkan) return {MemoryKind::registered, MemoryKind::pageable, MemoryKind::managed};
  return {};
}

void require_api(const std::vector<Api>& apis, Api api, std::string_view what) {
  if (apis.empty() || std::ranges::count(apis, api) > 0) return;
  throw Unsupported(fmt::format("{} is only for {}", what, one_of(Field::names_of(apis))));
}

Runs how_it_runs(const Action& action, const std::vector<Storage>& memory) {
  if (is_collective(action.op)) return Runs::on_every_thread;
  const bool on_payload = action.location != no_index && memory[action.location].is_payload;
  return is_spread(action.op, on_payload) ? Runs::spread : Runs::on_one_thread;
}

Plan lower(const Case& source, Api api) {
  if (source.lifecycle) throw Unsupported("a lifecycle test has no steps to time, emit or reduce; `run` runs it");
  require_api(source.apis, api, "the test");
  const std::vector<Sites> phases = sites_by_phase(source);
  Plan plan;
  try {
    plan = draft_plan(source, phases, api);
  } catch (const Mistake& mistake) {
    // The parser accepts a case that either way of forming graphs can schedule.
    throw Unsupported(fmt::format("{}: {}", mistake.what(), mistake.help));
  }

  place_threads(plan);
  if (has_streams(api)) {
    mark_external_events(plan);
    lower_for_streams(plan);
  }
  if (api == Api::hsa) lower_for_hsa(plan);
  if (api == Api::vulkan) lower_for_vulkan(plan);
  if (api == Api::cpu) lower_for_cpu(plan);

  refuse_inexpressible_repeats(plan);
  name_accesses(plan);
  assign_entries(plan);
  plan.one_at_a_time = runs_one_at_a_time(plan);
  extract_kernels(plan, source, phases);
  settle(plan, source, phases);
  return plan;
}

}  // namespace fenceline
