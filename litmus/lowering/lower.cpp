// What lowering does on every API, before and after that API's own pass.
#include "litmus/lowering/lower.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/placements.hpp"
#include "litmus/ir/step_order.hpp"
#include "litmus/lowering/draft.hpp"
#include "litmus/lowering/settled.hpp"
#include "litmus/lowering/shared_queues.hpp"
#include "litmus/syntax/field.hpp"
#include "litmus/validate/contents.hpp"
#include "litmus/validate/event_records.hpp"
#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

PlannedStep plan_step(const Step& step, std::string path, const ApiDescriptor& api) {
  require_api(step.apis, api.id, path);
  PlannedStep planned;
  static_cast<Operands&>(planned) = step;
  planned.path = std::move(path);
  // What a step says to other APIs is dropped, so that nothing downstream can act on it.
  planned.options = api.own_options(step.options);
  planned.drop_unfit_forms();
  return planned;
}

Phase draft_phase(const Case& source, const StepSites& sites, std::vector<std::vector<Segment>> contents,
                  const Schedule& schedule, const ApiDescriptor& api) {
  Phase phase;
  const std::vector<ThreadPlacement> placements = placements_of(source);
  std::vector<std::vector<std::string>> paths;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    PlannedAgent& planned_agent = phase.agents.emplace_back();
    static_cast<AgentSettings&>(planned_agent) = source.agents[agent];
    planned_agent.placement = placements[agent];
    paths.push_back(paths_of_steps(source.agents[agent]));
    planned_agent.graph = schedule.graph_of[agent];
    if (planned_agent.submit == Submit::capture && !api.queues.has_streams) planned_agent.submit = Submit::graph;
    if (planned_agent.graph != no_index) continue;
    planned_agent.submit = Submit::eager;  // a queue with no steps makes no graph
    planned_agent.launches = 1;
  }
  std::vector<std::string> inner_paths;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    PlannedAgent& planned_agent = phase.agents[sites[i].agent];
    const bool nested = sites[i].parent != nullptr;
    std::vector<PlannedStep>& list = nested ? planned_agent.steps.back().steps : planned_agent.steps;
    std::string path = std::move(nested ? inner_paths[list.size()] : paths[sites[i].agent][sites[i].top]);
    if (!sites[i]->steps.empty()) inner_paths = paths_of_steps(path, sites[i]->steps);
    list.push_back(plan_step(*sites[i].step, std::move(path), api));
    list.back().content = std::move(contents[i]);
    list.back().is_skipped = sites[i].is_skipped;
    if (const std::uint32_t roles = sites[i]->op == Op::kernel ? roles_in(sites, i) : 0) list.back().blocks = roles;
  }
  for (const Claim& claim : schedule.claims) {
    PlannedStep& submit = phase.agents[claim.host].steps[claim.step];
    submit.offset = claim.steps.first;
    submit.count = static_cast<std::uint32_t>(claim.steps.count);
  }
  return phase;
}

Plan draft_plan(const Case& source, const std::vector<StepSites>& phases, const ApiDescriptor& api) {
  Schedule schedule = schedule_of(source, api.queues.has_streams ? Graphs::linked : Graphs::one_for_each_queue);
  check_records(source, schedule);
  Contents contents = trace_contents(source, phases);
  Plan plan{.api = &api,
            .aliases = source.aliases,
            .events = source.events,
            .origins = contents.origins,
            .exists = source.exists,
            .reuse = source.reuse,
            .pool_reuse = source.pool_reuse};
  const std::vector<bool> is_block = find_blocks(source);
  for (std::size_t i = 0; i < source.memory.size(); ++i) {
    plan.memory.push_back({source.memory[i], {}, contents.initial[i], contents.rearmed[i], is_block[i]});
  }
  const std::vector<std::optional<PlaceInLine>> lines = places_in_lines(source.memory);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    plan.memory[i].line = lines[i];
    plan.memory[i].is_fine_grained &= api.kernels.has_fine_grained_memory;
  }
  for_each_step(source, [&](const Step& step) {
    if (step.is_indirect) plan.memory[step.location].is_grid = true;
  });
  for (std::size_t i = 0; i < phases.size(); ++i) {
    plan.phases.push_back(draft_phase(source, phases[i], std::move(contents.of_site[i]), schedule, api));
  }
  plan.graphs = std::move(schedule.graphs);
  plan.opening = std::move(schedule.opening);
  return plan;
}

// What only some APIs have, by their descriptors.
void refuse_missing_traits(Plan& plan) {
  const QueueTraits& has = plan.api->queues;
  for (const PlannedAgent& agent : plan.phases.front().agents) {
    if (agent.priority != Priority::normal && !has.has_streams)
      throw Unsupported(agent.name + ": only a stream can be given a priority");
    if (agent.launches > 1 && !has.can_relaunch_graphs)
      throw Unsupported(fmt::format("{}: on {} a graph is launched only once in a round", agent.name, plan.api->title));
  }
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const PlannedStep& step = site.step;
    const std::string_view api = plan.api->title;
    if (calls_allocator(step.op) && !has.has_memory_pools)
      refuse(step, fmt::format("{} has no stream-ordered allocation", api));
    if ((step.subgraph != Subgraph::none || !step.is_enabled) && !has.has_streams)
      refuse(step, fmt::format("{} has no graph of nodes", api));
    if (step.subgraph == Subgraph::conditional && !has.has_conditional_nodes)
      refuse(step, fmt::format("{} has no conditional nodes", api));
    if (step.is_indirect && !has.has_indirect_dispatch) refuse(step, fmt::format("{} has no indirect dispatch", api));
    const bool wraps = step.op == Op::rmw && (step.rmw == RmwKind::inc || step.rmw == RmwKind::dec);
    if (wraps && (!plan.api->kernels.has_wrapping_atomics || !site.is_on_device() || step.bytes != 4))
      refuse(step, fmt::format("only a CUDA kernel has an atomic {}, and only of 32 bits", name_of(step.rmw)));
    if (step.block != every_block && plan.api->kernels.run_on_host)
      refuse(step,
             R"(one CPU thread runs a whole kernel, so its blocks have no roles; use agents with "on": "thread")");
    if (step.is_timing && !has.has_streams) refuse(step, fmt::format("{} has no timing events", api));
    if (step.op == Op::barrier && step.location != no_index && !has.has_barrier_masks)
      refuse(step, fmt::format("{} has no barrier on a single buffer", api));
    if (step.queries && !(step.event == no_index ? has.can_query_queues : has.can_query_events))
      refuse(step, fmt::format("{} has no query of {}", api, step.event == no_index ? "a queue" : "an event"));
  });
}

void refuse_missing_forms(Plan& plan) {
  const KernelTraits& has = plan.api->kernels;
  for (const Storage& storage : plan.memory) {
    if (storage.bytes < 4 && !has.has_narrow_cells)
      throw Unsupported(fmt::format("{}: {} has no atomics of under 32 bits", storage.name, plan.api->title));
  }
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const PlannedStep& step = site.step;
    const auto require = [&](bool is_given, std::string_view what) {
      if (!is_given) refuse(step, fmt::format("on {} no kernel is written with {}", plan.api->title, what));
    };
    if (step.is_non_temporal) require(has.has_non_temporal_accesses, "non-temporal accesses");
    if (step.is_scalar) require(has.has_scalar_128, "scalar accesses of 128 bits");
    if (step.continues_vector) require(has.has_vector_accesses, "vector accesses");
    if (step.continues_vector && step.order != Order::plain && !step.is_volatile)
      require(has.has_atomic_vectors, "vectors of atomics");
  });
}

// An API's signal is an object or an allocation of its own, of 32 or 64 bits.
void refuse_signals_in_lines(const Plan& plan) {
  for (const Storage& storage : plan.memory) {
    if (!storage.line || (!storage.is_counted() && storage.kind != MemoryKind::signal)) continue;
    throw Unsupported(fmt::format("{}: on {} it is a signal, which is never narrow and shares no line", storage.name,
                                  plan.api->title));
  }
}

void refuse_inexpressible_repeats(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const PlannedStep& step = site.step;
    if (!site.is_queued()) return;
    if (step.value.kind == Value::Kind::round && site.owning_agent.graph != no_index && plan.reuse.graphs) {
      refuse(step, R"(a graph that is built once cannot hold "round"; use a kernel, or leave "graphs" out of "reuse")");
    }
    if (step.repeat > 1 && std::ranges::count(step.steps, Op::join, &PlannedStep::op) > 0) {
      refuse(step, "the repetitions would share the counter of their join; write the kernel out instead");
    }
  });
}

// The oracle chooses one path for each kernel, in a round that starts from the initial values. And shared memory does
// not last from one launch to the next.
void refuse_kernels_that_recur(Plan& plan) {
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const auto inner = std::ranges::find_if(site.step.steps, [&](const PlannedStep& step) {
      return uses_only_registers(step.op) || shared_location_of(plan.memory, step) != no_index;
    });
    if (inner == site.step.steps.end()) return;
    const std::string_view subject = uses_only_registers(inner->op) ? name_of(inner->op) : "shared memory";
    const auto refuse_if = [&](bool is_so, std::string_view what) {
      if (is_so) refuse(*inner, fmt::format("a kernel's {} does not go with {}", subject, what));
    };
    refuse_if(site.step.repeat > 1, R"("repeat" on the kernel; write it out)");
    refuse_if(site.owning_agent.launches > 1, R"("launches"; write the graph out)");
    refuse_if(plan.phases.size() > 1, R"("update")");
    refuse_if(plan.reuse.memory, "reused memory");
    refuse_if(plan.exists.kind == Condition::Kind::timeout, R"(the outcome "timeout")");
  });
}

// A step that is in both phases has one entry, so that a kernel that no update touches is the same in both.
void assign_entries(Plan& plan) {
  std::map<std::pair<std::string, Entry::Kind>, std::size_t> known;
  const auto entry_for = [&](std::string name, Entry::Kind kind, const PlannedStepSite& site) {
    const auto [found, is_new] = known.try_emplace({std::move(name), kind}, plan.entries.size());
    if (is_new) plan.entries.push_back({kind, site.is_on_device()});
    return found->second;
  };
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    PlannedStep& step = site.step;
    if (step.op == Op::mbarrier_wait) {
      if (site.owner == Owner::kernel) step.entry = entry_for(step.path, Entry::Kind::mbarrier_wait, site);
    } else if (ends_a_spin(step.op)) {
      step.entry = entry_for(step.path, Entry::Kind::wait, site);
    }
    if (step.op == Op::check) step.entry = entry_for(step.path, Entry::Kind::check, site);
    if (step.op == Op::join) step.entry = entry_for(step.path, Entry::Kind::counter, site);
    if (step.into == no_index) return;
    const std::size_t entry =
        entry_for(site.owning_agent.name + "." + site.owning_agent.registers[step.into], Entry::Kind::reg, site);
    for (Phase& phase : plan.phases) {
      phase.agents[site.agent].register_entries.resize(site.owning_agent.registers.size());
      phase.agents[site.agent].register_entries[step.into] = entry;
    }
  });
}

void extract_kernels(Plan& plan, const Case& source, const std::vector<StepSites>& phases) {
  for (std::size_t phase = 0; phase < phases.size(); ++phase) {
    for (std::size_t i = 0; i < phases[phase].size(); ++i) {
      const StepSite& site = phases[phase][i];
      PlannedStep& step = plan.phases[phase].agents[site.agent].steps[site.top];
      const bool generated = (step.op == Op::copy || step.op == Op::fill) && !step.steps.empty();
      if (site.parent != nullptr || (step.op != Op::kernel && !generated)) continue;
      std::vector<PlannedStep> body = std::exchange(step.steps, {});
      const std::size_t earlier = plan.phases[0].agents[site.agent].steps[site.top].kernel;
      if (earlier != no_index && plan.kernels[earlier].steps == body) {
        step.kernel = earlier;
        continue;
      }
      step.kernel = plan.kernels.size();
      plan.kernels.push_back({fmt::format("kernel_{}", step.kernel), site.agent, std::move(body),
                              needs_single_block(source, phases[phase], i), roles_in(phases[phase], i),
                              step.cluster_size});
    }
  }
}

// A graph holds a whole batch, and is launched with the first round. So the later rounds' calls do not come in the
// test's order. That matters where the order of the calls orders the work: on the null stream, and after a copy whose
// call may wait for it.
bool depends_on_the_order_of_calls(Plan& plan) {
  if (plan.graphs.empty() || plan.opening.size() < 2) return false;
  bool depends = false;
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    if (site.owner != Owner::queue) return;
    const bool is_eager = site.owning_agent.graph == no_index;
    depends |=
        site.owning_agent.kind == QueueKind::default_stream || (is_eager && may_wait_in_its_call(plan, site.step));
  });
  return depends;
}

bool runs_one_at_a_time(Plan& plan) {
  bool alone = plan.phases.size() > 1 || plan.reuse != Reuse{} || plan.exists.kind == Condition::Kind::timeout;
  for_each_planned_step(plan, [&](const PlannedStepSite& site) {
    const bool calls_api = site.owner == Owner::host && !row_of(site.step.op).owners.has(Owner::callback);
    alone = alone || calls_api;
  });
  return alone || depends_on_the_order_of_calls(plan);
}

}  // namespace

void require_api(const std::vector<Api>& apis, Api api, std::string_view what) {
  if (apis.empty() || std::ranges::count(apis, api) > 0) return;
  throw Unsupported(fmt::format("{} is only for {}", what, one_of(Field::names_of(apis))));
}

Plan lower(const Case& source, const ApiDescriptor& api) {
  require_api(source.apis, api.id, "the test");
  const std::vector<StepSites> phases = sites_by_phase(source);
  Plan plan;
  try {
    plan = draft_plan(source, phases, api);
  } catch (const ValidationError& error) {
    // The parser accepts a case that either way of forming graphs can schedule.
    throw Unsupported(fmt::format("{}: {}", error.what(), error.help));
  }

  lower_threads(plan);
  lower_device_steps(plan);
  lower_peers(plan);
  refuse_missing_traits(plan);
  refuse_missing_forms(plan);
  refuse_kernels_that_recur(plan);
  api.lower(plan);
  refuse_signals_in_lines(plan);
  lower_shared_queues(plan);
  refuse_inexpressible_repeats(plan);
  find_what_cannot_run(plan);
  name_accesses(plan);
  assign_entries(plan);
  plan.one_at_a_time |= runs_one_at_a_time(plan);
  extract_kernels(plan, source, phases);
  settle(plan, source, phases);
  return plan;
}

}  // namespace fenceline
