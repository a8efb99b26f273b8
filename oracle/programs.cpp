#include "oracle/programs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "oracle/builder.hpp"
#include "oracle/control_barriers.hpp"
#include "oracle/paths.hpp"

namespace fenceline::oracle {
namespace {

constexpr std::size_t most_programs = 1024;
constexpr std::size_t most_retries = 4;
constexpr std::size_t effort_for_paths = 100'000'000;
constexpr const char* too_many_paths = "the threads have too many paths for the oracle to go through";

bool has_step(const Plan& plan, const auto& predicate) {
  const auto has_one = [&](const auto& owner) { return std::ranges::any_of(owner.steps, predicate, &PlannedStep::op); };
  return std::ranges::any_of(plan.phases.front().agents, has_one) || std::ranges::any_of(plan.kernels, has_one);
}

// For each agent, then for each kernel. A host or a queue has one path, which is not used. Nothing if they have too
// many combinations.
std::optional<std::vector<Paths>> paths_of_all(const Plan& plan, const Unrolling& unrolling, Effort& effort) {
  std::vector<Paths> all;
  std::size_t combinations = 1;
  const auto fits = [&](Paths paths) {
    combinations *= all.emplace_back(std::move(paths)).all.size();
    return combinations <= most_programs;
  };
  const std::vector<PlannedAgent>& agents = plan.phases.front().agents;
  for (const PlannedAgent& agent : agents) {
    if (!fits(agent.on == AgentKind::thread ? paths_of(plan, agent, agent.steps, unrolling, effort) : Paths{{Path{}}}))
      return std::nullopt;
  }
  for (const Kernel& kernel : plan.kernels) {
    if (!fits(paths_of(plan, agents[kernel.agent], kernel.steps, unrolling, effort))) return std::nullopt;
  }
  return all;
}

std::vector<Program> combine(const Plan& plan, Model model, const std::vector<Paths>& paths, Effort& effort) {
  const Program empty{.plan = plan, .phase = plan.phases.front(), .model = model, .is_one_of_several = true};
  std::vector<Program> programs;
  std::size_t combinations = 1;
  for (const Paths& own : paths) combinations *= own.all.size();
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    std::vector<const Path*> chosen;
    std::size_t rest = combination;
    for (const Paths& own : paths) {
      chosen.push_back(&own.all[rest % own.all.size()]);
      rest /= own.all.size();
    }
    const Program program = plan.api->make_builder(empty)->build(chosen);
    effort.spend(program.events.size() * 256);
    match_barriers(program, effort, programs);
    if (programs.size() > most_programs) throw Undecided(too_many_paths);
  }
  if (programs.empty()) programs.emplace_back(empty).never_finishes = true;
  for (const Paths& own : paths) {
    if (own.cut_loop == nullptr) continue;
    programs.front().missing_paths =
        fmt::format("{} may go round more often than the oracle follows, changing memory or a register as it does",
                    own.cut_loop->path);
  }
  return programs;
}

std::vector<Program> unrolled_programs(const Plan& plan, Model model, bool with_an_idle_iteration) {
  Effort effort(effort_for_paths);
  for (std::size_t retries = most_retries;; retries /= 2) {
    if (const auto paths = paths_of_all(plan, {retries, with_an_idle_iteration}, effort))
      return combine(plan, model, *paths, effort);
    if (retries == 0) throw Undecided(too_many_paths);
  }
}

}  // namespace

std::vector<Program> build_programs(const Plan& plan, Model model) {
  const bool threads_meet = plan.has_threads && has_step(plan, [](Op op) { return op == Op::control_barrier; });
  if (threads_meet || has_step(plan, uses_only_registers)) return unrolled_programs(plan, model, false);
  std::vector<Program> programs;
  programs.reserve(plan.phases.size());
  for (const Phase& phase : plan.phases) programs.push_back(plan.api->make_builder({plan, phase, model})->build());
  return programs;
}

std::vector<Program> build_programs_for_races(const Plan& plan, Model model) {
  if (!has_step(plan, [](Op op) { return op == Op::loop; })) return {};
  return unrolled_programs(plan, model, true);
}

}  // namespace fenceline::oracle
