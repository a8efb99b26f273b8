#include "edits/removal.hpp"

#include <algorithm>
#include <set>

#include "litmus/ir/sites.hpp"
#include "litmus/lowering/lower.hpp"
#include "litmus/validate/schedule.hpp"
#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

template <typename Item>
auto iterator_at(std::vector<Item>& items, std::size_t index) {
  return items.begin() + static_cast<std::ptrdiff_t>(index);
}

// Calls `renumber` on every index of an agent, or of a location.
void for_each_agent_index(Case& source, const auto& renumber) {
  change_each_step(source, [&](Step& step) { renumber(step.queue); });
  for (Observable& observable : source.exists.observables) {
    if (observable.kind == Observable::Kind::reg) renumber(observable.agent);
  }
}

void for_each_location_index(Case& source, const auto& renumber) {
  change_each_step(source, [&](Step& step) { renumber(step.location), renumber(step.source); });
  for (Observable& observable : source.exists.observables) {
    if (observable.kind == Observable::Kind::cell) renumber(observable.index);
  }
}

// Erases the items to which no index refers, unless they are to be kept.
template <typename Item>
void erase_unreferenced(std::vector<Item>& items, const auto& for_each_index, const auto& is_kept) {
  for (std::size_t item = items.size(); item-- > 0;) {
    bool is_used = is_kept(items[item]);
    for_each_index([&](const std::size_t& index) { is_used |= index == item; });
    if (is_used) continue;
    for_each_index([&](std::size_t& index) { index -= index != no_index && index > item ? 1 : 0; });
    items.erase(iterator_at(items, item));
  }
}

std::optional<Position> find_unused_step(const Case& source) {
  std::set<std::size_t> read;
  std::set<std::size_t> awaited;  // events
  std::set<std::size_t> written;
  for_each_step(source, [&](const Step& step) {
    if (calls_allocator(step.op)) return;
    if (writes(step.op)) written.insert(step.location);
    if (!writes(step.op) || step.op == Op::rmw) read.insert(step.location);
    if (step.op != Op::record) awaited.insert(step.event);
    read.insert(step.source);
  });
  for (const Observable& observable : source.exists.observables) {
    if (observable.kind == Observable::Kind::cell) read.insert(observable.index);
  }
  for (const Placed& placed : placed_steps(source)) {
    const Step& step = placed.step;
    const bool is_container = step.op == Op::kernel || step.op == Op::batch || step.op == Op::callback;
    const bool sets_a_flag = (step.op == Op::store && !is_in_a_vector(source, placed)) || step.op == Op::write_value;
    if ((is_container && step.steps.empty()) || (sets_a_flag && !read.contains(step.location)) ||
        (calls_allocator(step.op) && !written.contains(step.location)) ||
        (step.op == Op::record && !awaited.contains(step.event)) ||
        (step.op == Op::sync && step.queue != no_index && source.agents[step.queue].steps.empty())) {
      return placed.at;
    }
  }
  return std::nullopt;
}

bool is_conditional(const Step& step) { return step.subgraph == Subgraph::conditional; }
bool is_set_condition(const Step& step) { return step.op == Op::set_condition; }
bool sets_a_condition(const Step& kernel) { return std::ranges::any_of(kernel.steps, is_set_condition); }

// A condition does not pass from one queue to another. So if `later` needs one that `earlier` sets, it gets a kernel of
// its own for that. The first kernel stays, even if empty, so that those after it keep their numbers for widening.
void pass_condition_on(std::vector<Step>& earlier, std::vector<Step>& later) {
  const auto node = std::ranges::find_if(later, is_conditional);
  if (node == later.end() || std::any_of(later.begin(), node, sets_a_condition)) return;
  const auto setter = std::find_if(earlier.rbegin(), earlier.rend(), sets_a_condition);
  if (setter == earlier.rend() || !setter->updated.empty()) return;
  later.insert(later.begin(), {{.op = Op::kernel}, {}, {*std::ranges::find_if(setter->steps, is_set_condition)}});
  if (std::none_of(earlier.rbegin(), setter, is_conditional)) std::erase_if(setter->steps, is_set_condition);
}

}  // namespace

void erase_step(Case& source, const Position& at) {
  std::vector<Step>& steps = source.agents[at.agent].steps;
  if (at.inner != no_index) {
    steps[at.top].steps.erase(iterator_at(steps[at.top].steps, at.inner));
    if (steps[at.top].op != Op::batch || !steps[at.top].steps.empty()) return;
  }
  const std::vector<Claim> claims = claims_of(source);
  const auto submit_of = [&](const Claim& claim) -> Step& { return source.agents[claim.host].steps[claim.step]; };
  for (const Claim& claim : claims) submit_of(claim).count = static_cast<std::uint32_t>(claim.steps.count);
  for (const Claim& claim : claims) {
    const Submission& sent = claim.steps;
    if (sent.agent == at.agent && at.top - sent.first < sent.count) --submit_of(claim).count;
    if (claim.host != at.agent || claim.step != at.top) continue;
    for (const Claim& before : claims) {
      if (before.steps.agent == sent.agent && before.steps.first + before.steps.count == sent.first)
        submit_of(before).count += submit_of(claim).count;
    }
  }
  steps.erase(iterator_at(steps, at.top));
  for (Agent& host : source.agents) {
    std::erase_if(host.steps, [](const Step& step) { return step.op == Op::submit && step.count == 0; });
    for (Step& step : host.steps) {
      if (step.op == Op::submit && step.count == source.agents[step.queue].steps.size()) step.count = 0;
    }
  }
}

void insert_step(Case& source, const Position& at, Step step, std::size_t sent_with) {
  for (const Claim& claim : claims_of(source)) {
    Step& submit = source.agents[claim.host].steps[claim.step];
    const Submission& sent = claim.steps;
    if (sent.agent == at.agent && sent_with - sent.first < sent.count && submit.count != 0) ++submit.count;
  }
  std::vector<Step>& steps = source.agents[at.agent].steps;
  steps.insert(iterator_at(steps, at.top), std::move(step));
}

bool split_queue(Case& source, std::size_t queue, std::size_t first) {
  for (const Claim& claim : claims_of(source)) {
    if (claim.steps.agent == queue && claim.steps.count != source.agents[queue].steps.size()) return false;
  }
  for_each_agent_index(source, [&](std::size_t& index) { index += index != no_index && index > queue ? 1 : 0; });
  Agent second = source.agents[queue];
  second.kind = second.kind == QueueKind::copy ? QueueKind::copy : QueueKind::independent;
  while (std::ranges::count(source.agents, second.name, &Agent::name) > 0) second.name += "_rest";
  second.steps.erase(second.steps.begin(), iterator_at(second.steps, first));
  source.agents[queue].steps.resize(first);
  pass_condition_on(source.agents[queue].steps, second.steps);

  for (Observable& observable : source.exists.observables) {
    if (observable.kind != Observable::Kind::reg || observable.agent != queue) continue;
    for_each_step(second.steps, [&](const Step& step) {
      if (step.into != observable.index) return;
      observable.agent = queue + 1;
      observable.name = second.name + "." + second.registers[step.into];
    });
  }
  source.agents.insert(iterator_at(source.agents, queue + 1), std::move(second));

  for (Agent& host : source.agents) {
    for (std::size_t top = 0; top < host.steps.size(); ++top) {
      if (host.steps[top].queue != queue) continue;
      host.steps[top].count = 0;
      Step twin = host.steps[top];
      twin.queue = queue + 1;
      host.steps.insert(iterator_at(host.steps, ++top), std::move(twin));
    }
  }
  return true;
}

bool submit_last(Case& source, std::size_t queue) {
  std::set<std::size_t> opening;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    if (source.agents[agent].on == AgentKind::queue) opening.insert(agent);
  }
  for_each_step(source, [&](const Step& step) {
    if (step.op == Op::submit) opening.erase(step.queue);
  });
  if (!opening.contains(queue) || queue == *opening.rbegin()) return false;
  auto host = std::ranges::find(source.agents, AgentKind::host, &Agent::on);
  if (host == source.agents.end()) {
    std::string name = "submitter";
    while (std::ranges::count(source.agents, name, &Agent::name) > 0) name += "_";
    host = source.agents.insert(host, {{.name = name, .on = AgentKind::host}});
  }
  host->steps.insert(host->steps.begin(), {{.op = Op::submit, .queue = queue}});
  return true;
}

void erase_unused(Case& source) {
  while (const std::optional<Position> unused = find_unused_step(source)) erase_step(source, *unused);
  if (std::ranges::count(find_blocks(source), true) == 0) source.pool_reuse = default_pool_reuse;
  const auto is_followed = [&](const Location& location) {
    return std::ranges::count(source.memory, location.name, &Location::follows) > 0;
  };
  const auto none = [](const auto& /*item*/) { return false; };
  erase_unreferenced(source.memory, [&](const auto& visit) { for_each_location_index(source, visit); }, is_followed);
  erase_unreferenced(
      source.events, [&](const auto& visit) { change_each_step(source, [&](Step& step) { visit(step.event); }); },
      none);
  erase_unreferenced(
      source.agents, [&](const auto& visit) { for_each_agent_index(source, visit); },
      [](const Agent& agent) { return !agent.steps.empty(); });
}

std::optional<Plan> plan_if_valid(const Case& source, const ApiDescriptor& api) {
  try {
    validate_steps(source);
    return lower(source, api);
  } catch (const ValidationError&) {
    return std::nullopt;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace fenceline
