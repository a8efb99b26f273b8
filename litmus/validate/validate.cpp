#include "litmus/validate/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "litmus/ir/limits.hpp"
#include "litmus/validate/contents.hpp"
#include "litmus/validate/event_records.hpp"
#include "litmus/validate/slices.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

// In floating point, since nested repeats of a large payload overflow 64 bits.
struct Work {
  double steps = 0;
  double delay_ns = 0;
  double bytes = 0;
  double queue_operations = 0;
  double operations = 0;
};

// Blocks that do not fit on the device at once serve their delays one after another.
double waves(const Step* kernel) {
  constexpr double resident_blocks = 64;
  return kernel == nullptr ? 1 : std::max(1.0, std::ceil(kernel->blocks / resident_blocks));
}

// Events would tie the launches to other queues, a later launch could wait for a value that is gone, and the launches
// would share a join's counter.
void check_relaunched_steps(const Case& source, const StepSites& sites) {
  for (const StepSite& site : sites) {
    const Agent& agent = source.agents[site.agent];
    if (agent.launches == 1) continue;
    if (agent.submit == Submit::eager)
      throw ValidationError(site.step, "op", "only a graph can be launched again", R"(remove "launches")");
    if (site->event == no_index && !polls(site->op) && site->op != Op::join) continue;
    throw ValidationError(
        site.step, "op", fmt::format("a graph that is launched again cannot have a {}", in_quotes(name_of(site->op))),
        fmt::format(R"(remove "launches" from {}, or have a host sync that queue)", in_quotes(agent.name)));
  }
}

// Only the thread that has the registers goes into an if or a loop, so no step there may need another.
void check_branches(const Case& source, const StepSites& sites, std::size_t kernel) {
  std::vector<const Step*> around;
  for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr; ++i) {
    const Step& step = *sites[i].step;
    if (!around.empty()) {
      const std::string opener = in_quotes(name_of(around.back()->op));
      const bool on_payload = step.location != no_index && source.memory[step.location].is_payload;
      // An asynchronous copy is refused with its own cause.
      if ((on_payload && !step.is_async_copy()) || step.is_collective() || step.op == Op::set_condition) {
        throw ValidationError(
            &step, "op",
            fmt::format("this {} {}, so it cannot be in a kernel's {}", name_of(step.op),
                        step.op == Op::set_condition ? "must always run" : "takes every thread", opener),
            "put it before or after; only one thread branches, and it can only compute, fence and access cells");
      }
      if (step.block != around.back()->block) {
        throw ValidationError(&step, "block", fmt::format("this step is not in the block of its {}", opener),
                              R"(give both the same "block")");
      }
    }
    if (step.op == Op::branch || step.op == Op::loop) around.push_back(&step);
    if (step.op == Op::end_branch || step.op == Op::until) around.pop_back();
  }
}

}  // namespace

void check_work(const Case& source, const StepSites& sites) {
  std::vector<Work> totals(source.agents.size());
  double in_batch = 0;
  for (const StepSite& site : sites) {
    Work& work = totals[site.agent];
    const auto add = [&](double& total, double amount, std::uint64_t limit, std::string_view what) {
      total += amount;
      if (total <= static_cast<double>(limit)) return;
      throw ValidationError(
          site.step, "repeat",
          fmt::format("{} passes the limit of {} {}", in_quotes(source.agents[site.agent].name), limit, what),
          "do less in a round: the harness runs many");
    };
    const bool batched = site.parent != nullptr && site.parent->op == Op::batch;
    const double times = static_cast<double>(site->repeat) * source.agents[site.agent].launches *
                         (site.parent == nullptr ? 1 : site.parent->repeat);
    add(work.steps, 1, limits::steps, "steps, nested ones included");
    in_batch = batched ? in_batch : 0;
    if (batched) add(in_batch, site->repeat, limits::batch_operations, "operations in a batch");
    if (batched || (site.parent == nullptr && source.agents[site.agent].on == AgentKind::queue)) {
      add(work.queue_operations, site->op == Op::batch ? 0 : times, limits::queue_operations,
          "queue operations in a round");
    } else {
      add(work.operations, times, limits::operations, "operations in a round");
    }
    add(work.delay_ns, times * waves(site.parent) * static_cast<double>(site->ns), limits::delay_ns,
        "ns of delays in a round");
    add(work.bytes, times * static_cast<double>(site->total_bytes()), limits::moved_bytes,
        "bytes (16 GiB) moved in a round");
  }
}

void check_kernels(const Case& source, const StepSites& sites) {
  bool joined = false;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const StepSite& site = sites[i];
    if (site->op == Op::join && joined) {
      throw ValidationError(site.step, "op", "a kernel has at most one join", "only one block is left after the first");
    }
    joined = site.parent != nullptr && (joined || site->op == Op::join);
    if (site->op == Op::kernel) check_branches(source, sites, i);
    if (site->op == Op::kernel) check_roles(source, sites, i);
    if (site->op == Op::kernel) check_barriers_of_kernel(sites, i);
    if (site->op == Op::kernel && site->blocks > 1 && needs_single_block(source, sites, i)) {
      const auto is_shared = [&](const Step& step) { return shared_location_of(source.memory, step) != no_index; };
      if (std::ranges::any_of(site->steps, is_shared))
        throw ValidationError(site.step, "blocks", "a kernel with shared memory runs as one block",
                              R"(remove "blocks", or give each step a "block")");
      if (std::ranges::count(site->steps, Op::control_barrier, &Step::op) > 0)
        throw ValidationError(site.step, "blocks", "a kernel with a control barrier runs as one block",
                              R"(remove "blocks", or give each step a "block")");
      throw ValidationError(site.step, "blocks", "a kernel that mixes payload steps with others runs as one block",
                            "put a \"join\" between them, or use two kernels");
    }
  }
}

// Steps are compared in pairs, and those on payloads once for each slice.
std::size_t validation_cost(const Case& source) {
  std::size_t steps = 0;
  bool has_many_slices = false;
  for_each_step(source, [&](const Step& step) {
    ++steps;
    has_many_slices |= step.rows > 1 || step.shift != 0;
  });
  if (steps < 32 && !has_many_slices) return 0;
  steps = std::clamp<std::size_t>(steps, 32, limits::agents * limits::steps);
  return steps * steps * (slices_of(source, sites_by_phase(source)).size() + 16) / 4096;
}

std::vector<StepSites> validate_steps(const Case& source) {
  check_ranges(source);
  std::vector<StepSites> phases = sites_by_phase(source);
  for (const StepSites& sites : phases) {
    check_work(source, sites);
    check_kernels(source, sites);
    check_graph_nodes(source, sites);
    check_relaunched_steps(source, sites);
  }
  check_registers(source, phases);
  check_threads(source);
  for (const StepSites& sites : phases) {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      if (sites[i]->op == Op::kernel) check_copies_of_kernel(source, sites, i);
    }
  }
  check_access_forms(source, phases);
  check_blocks(source, phases);
  check_indirect_loads(source, phases);
  check_records(source, any_schedule_of(source));
  check_waits(source, phases);
  return phases;
}

void validate(const Case& source) { trace_contents(source, validate_steps(source)); }

}  // namespace fenceline
