#include "campaign/reduction/reduction_steps.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "apis/apis.hpp"
#include "campaign/reduction/proved_reductions.hpp"
#include "edits/edit.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/syntax/test.hpp"

namespace fenceline {
namespace {

using nlohmann::ordered_json;

// Whether the op waits, or signals another that waits.
bool hands_over(Op op) {
  return polls(op) || op == Op::record || op == Op::wait || op == Op::sync || op == Op::submit || op == Op::join ||
         op == Op::trigger || op == Op::await_previous || op == Op::set_condition || op == Op::control_barrier ||
         op == Op::block_barrier || op == Op::wait_group || uses_mbarrier(op);
}

bool orders(const Step& step) {
  return step.op == Op::fence || step.op == Op::barrier || step.op == Op::flush || step.op == Op::invalidate ||
         step.op == Op::proxy_fence || step.order > Order::relaxed;
}

bool any_part(const Step& step, const auto& predicate) {
  bool found = false;
  for_each_step(std::vector{step}, [&](const Step& part) { found = found || predicate(part); });
  return found;
}

std::set<std::size_t> locations_read(const Case& source) {
  std::set<std::size_t> read;
  for_each_step(source, [&](const Step& step) {
    if (step.op == Op::check || step.op == Op::load || step.op == Op::rmw || polls(step.op)) read.insert(step.location);
    if (step.source != no_index) read.insert(step.source);
  });
  for (const Observable& observable : source.exists.observables) {
    if (observable.kind == Observable::Kind::cell) read.insert(observable.index);
  }
  return read;
}

bool is_observed(const Case& source, std::size_t agent, std::size_t reg) {
  bool used = std::ranges::any_of(source.exists.observables, [&](const Observable& observable) {
    return observable.kind == Observable::Kind::reg && observable.agent == agent && observable.index == reg;
  });
  for_each_step(source.agents[agent].steps,
                [&](const Step& step) { used |= std::ranges::count(registers_used_by(step), reg) > 0; });
  return used;
}

// False if a step lies wholly beyond the cut.
bool cut_off(std::vector<Step>& steps, const Case& source, std::uint64_t bytes) {
  return std::ranges::all_of(steps, [&](Step& step) {
    if (step.location != no_index && source.memory[step.location].is_payload) {
      if (step.offset >= bytes) return false;
      step.bytes = std::min(step.bytes, bytes - step.offset);
    }
    return cut_off(step.steps, source, bytes) && cut_off(step.updated, source, bytes);
  });
}

// Without the memory and agents that nothing uses any more. It is read back, so that what runs is what gets printed.
std::optional<Case> tidied(const Case& source) {
  std::set<std::size_t> used = locations_read(source);
  std::set<std::size_t> named_queues;
  for_each_step(source, [&](const Step& step) {
    used.insert(step.location);
    named_queues.insert(step.queue);
  });
  ordered_json test = ordered_json::parse(to_test_json(source));
  for (std::size_t index = 0; index < source.memory.size(); ++index) {
    if (!used.contains(index)) test["memory"].erase(source.memory[index].name);
  }
  for (std::size_t index = 0; index < source.agents.size(); ++index) {
    const Agent& agent = source.agents[index];
    if (agent.steps.empty() && !named_queues.contains(index)) test["agents"].erase(agent.name);
  }
  try {
    return parse_test(test.dump(), "a reduction").cases.at(0).litmus();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Case edited_at(Case source, const Position& at, const auto& edit) {
  std::vector<Step>& list = list_at(source, at);
  edit(list, list.begin() + static_cast<std::ptrdiff_t>(index_in_list(at)));
  return source;
}

}  // namespace

Shrinker::Shrinker(const Case& original, const Rulebook& rules)
    : rules_(rules),
      expected_(original.expected),
      judgement_(judge_case(original, lower(original, rules.api), rules)) {}

std::vector<Smaller> Shrinker::with_fewer_steps(const Case& source) const {
  std::vector<Smaller> found;
  const auto offer = [&](std::string change, const Case& edited) {
    if (auto smaller = accept(std::move(change), edited)) found.push_back(std::move(*smaller));
  };
  if (is_proved()) {
    for (Smaller& reshaped : proved_reductions(source, rules_)) offer(std::move(reshaped.change), reshaped.source);
  }
  for (const Placed& placed : placed_steps(source)) {
    const Step& step = placed.step;
    if (placed.parent != nullptr && !placed.parent->updated.empty()) continue;
    if (is_in_a_vector(source, placed)) continue;
    if (is_control_flow(step.op) || any_part(step, [](const Step& part) { return hands_over(part.op); })) continue;

    const Case without = edited_at(source, placed.at, [](auto& list, auto place) { list.erase(place); });
    const std::set<std::size_t> read = locations_read(without);
    // Data that nobody produces is always stale, and a flag that nobody sets never comes.
    // And without the oracle's proof, dropping a fence may open another way to fail.
    const bool is_needed = any_part(step, [&](const Step& part) {
      return (writes(part.op) && read.contains(part.location)) || (orders(part) && !is_proved()) ||
             (part.into != no_index && is_observed(without, placed.at.agent, part.into));
    });
    if (!is_needed) offer(fmt::format("remove the {} at {}", name_of(step.op), placed.path), without);

    // An rmw that is repeated counts up to what somebody expects.
    if (step.repeat == 1 || !step.updated.empty()) continue;
    if (any_part(step, [](const Step& part) { return part.op == Op::rmw; })) continue;
    for (const std::uint32_t repeat : std::set{1U, step.repeat / 2}) {
      offer(fmt::format("set \"repeat\": {} on {}", repeat, placed.path),
            edited_at(source, placed.at, [&](auto& /*list*/, auto place) { place->repeat = repeat; }));
    }
  }
  return found;
}

std::optional<Smaller> Shrinker::within(const Case& source, std::uint64_t bytes) const {
  Case edited = source;
  for (Agent& agent : edited.agents) {
    if (!cut_off(agent.steps, source, bytes)) return std::nullopt;
  }
  for (Location& location : edited.memory) {
    if (location.is_payload) location.bytes = std::min(location.bytes, bytes);
  }
  return accept(fmt::format("cut the payloads to {} bytes", bytes), edited);
}

std::optional<Smaller> Shrinker::beyond(const Case& source, std::uint64_t bytes) const {
  std::optional<Smaller> shorter = is_proved() ? without_leading_bytes(source, bytes) : std::nullopt;
  return shorter ? accept(std::move(shorter->change), shorter->source) : std::nullopt;
}

std::optional<Smaller> Shrinker::accept(std::string change, const Case& edited) const {
  std::optional<Case> source = tidied(edited);
  if (!source) return std::nullopt;
  source->expected = expected_;
  try {
    const Plan plan = lower(*source, rules_.api);
    plan.require_runnable();
    const Judgement now = judge_case(*source, plan, rules_);
    if (now.contract != judgement_.contract || now.derived != judgement_.derived) return std::nullopt;
    if (now.rests_on_race && !judgement_.rests_on_race) return std::nullopt;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
  return Smaller{std::move(change), std::move(*source)};
}

std::size_t count_steps(const Case& source) { return placed_steps(source).size(); }

std::uint64_t largest_payload(const Case& source) {
  std::uint64_t bytes = 0;
  for (const Location& location : source.memory) bytes = std::max(bytes, location.is_payload ? location.bytes : 0);
  return bytes;
}

std::string reduced_test_json(const Case& source, const std::string& original_name, Api api) {
  ordered_json body = ordered_json::parse(to_test_json(source));
  ordered_json test = {{"schema", body.at("schema")},
                       {"name", original_name.substr(0, original_name.find('[')) + "-reduced"},
                       {"about", fmt::format("Reduced from {} on {}.", original_name, name_of(api))}};
  for (const char* key : {"name", "about", "expect"}) body.erase(key);
  test.update(body);
  if (const auto expected = source.expected.find(api); expected != source.expected.end()) {
    test["expect"].push_back({{"api", name_of(api)}, {"contract", name_of(expected->second)}});
  }
  return test.dump(2) + '\n';
}

}  // namespace fenceline
