#include "edits/edit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/lowering/lower.hpp"
#include "litmus/validate/schedule.hpp"
#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

void change_list(std::vector<Step>& steps, std::size_t index, const Change& change) {
  if (index + (change.kind == Change::Kind::insert ? 0 : 1) > steps.size()) return;
  const auto step = steps.begin() + static_cast<std::ptrdiff_t>(index);
  switch (change.kind) {
    case Change::Kind::modify:
      for (Step& other_state : step->updated) change.modify(other_state);
      // The elements of a vector are one instruction.
      for (Step& element : std::span(steps).subspan(index, vector_length(steps, index))) change.modify(element);
      break;
    case Change::Kind::remove:
      steps.erase(step);
      break;
    case Change::Kind::move_to_end:
      std::rotate(step, step + 1, steps.end());
      break;
    case Change::Kind::insert:
      steps.insert(step, change.inserted);
      break;
  }
}

void apply(Case& source, const Change& change) {
  std::vector<Step>& steps = source.agents[change.at.agent].steps;
  if (change.at.inner == no_index) return change_list(steps, change.at.top, change);
  Step& parent = steps[change.at.top];
  // Where an update replaces the list, the same place in it may hold another op, which the change is not meant for.
  const auto op_at = [&](const Step& state) {
    return change.at.inner < state.steps.size() ? std::optional(state.steps[change.at.inner].op) : std::nullopt;
  };
  for (Step& other_state : parent.updated) {
    if (op_at(other_state) == op_at(parent)) change_list(other_state.steps, change.at.inner, change);
  }
  change_list(parent.steps, change.at.inner, change);
}

std::size_t add_event(Case& source) {
  std::string name = "handed_over";
  while (std::ranges::count(source.events, name) > 0) name += '_';
  source.events.push_back(name);
  return source.events.size() - 1;
}

bool changes_a_replaced_step(std::span<const Edit* const> edits) {
  return std::ranges::any_of(edits, [&](const Edit* replacing) {
    if (!replacing->replaces_step) return false;
    const Position& at = replacing->changes.front().at;
    const auto touches_it = [&](const Change& change) {
      const bool adds_beside = change.kind == Change::Kind::insert && change.at.inner == no_index;
      return !adds_beside && change.at.agent == at.agent && change.at.top == at.top;
    };
    return std::ranges::any_of(edits, [&](const Edit* other) {
      return other != replacing && std::ranges::any_of(other->changes, touches_it);
    });
  });
}

bool adds_barriers_that_cross(std::span<const Edit* const> edits) {
  std::vector<const Edit*> barriers;
  for (const Edit* edit : edits) {
    if (!edit->changes.empty() && edit->changes.front().inserted.op == Op::control_barrier) barriers.push_back(edit);
  }
  const auto is_ever_first = [](const Edit* one, const Edit* other) {
    return std::ranges::any_of(one->changes, [&](const Change& own) {
      return std::ranges::any_of(
          other->changes, [&](const Change& its) { return own.at.agent == its.at.agent && own.at.top < its.at.top; });
    });
  };
  return std::ranges::any_of(barriers, [&](const Edit* one) {
    return std::ranges::any_of(
        barriers, [&](const Edit* other) { return is_ever_first(one, other) && is_ever_first(other, one); });
  });
}

// The order in which changes are applied: last step first, and a step's inner steps before the step, so that no change
// shifts the position of a later one.
auto place_of(const Change& change) {
  // The order in which insertions at one place end up, after any that are not listed.
  constexpr std::array ops{Op::flush,      Op::fence,   Op::submit, Op::sync,
                           Op::invalidate, Op::barrier, Op::record, Op::proxy_fence};
  const auto* listed = std::ranges::find(ops, change.inserted.op);
  const auto last_first = change.goes_first || listed == ops.end() ? 1 : ops.begin() - listed;
  // Of the proxy fences before an access, that for its own proxy comes last.
  return std::tuple(change.at.agent, no_index - change.at.top, change.at.inner == no_index, no_index - change.at.inner,
                    change.kind, last_first, change.goes_first, change.inserted.proxy, change.inserted.among,
                    change.inserted.block);
}

std::vector<Change> with_fences_merged(std::vector<Change> changes) {
  std::ranges::sort(changes, {}, place_of);
  std::vector<Change> merged;
  for (Change& change : changes) {
    const Step& added = change.inserted;
    const bool is_fence = change.kind == Change::Kind::insert && (added.op == Op::fence || added.op == Op::barrier);
    if (!is_fence || merged.empty() || place_of(merged.back()) != place_of(change)) {
      merged.push_back(std::move(change));
      continue;
    }
    Step& first = merged.back().inserted;
    first.order = combined(first.order, added.order);
    first.scope = std::max(first.scope, added.scope);
  }
  return merged;
}

// A new wait is submitted with the step that follows it, and any other new step with the one before.
std::uint32_t insertions_into(const Submission& steps, const std::vector<Change>& changes) {
  return static_cast<std::uint32_t>(std::ranges::count_if(changes, [&](const Change& change) {
    if (change.kind != Change::Kind::insert || change.at.agent != steps.agent || change.at.inner != no_index)
      return false;
    const std::size_t beside = change.inserted.op == Op::wait ? change.at.top : change.at.top - 1;
    return beside >= steps.first && beside < steps.first + steps.count;
  }));
}

// A submit with a "count" must still send the same steps, and the new ones among them. Returns that in words.
std::vector<std::string> raise_submit_counts(Case& source, std::vector<Change>& changes) {
  for (Change& change : changes) {
    Step& submit = change.inserted;
    if (change.kind != Change::Kind::insert || submit.op != Op::submit || submit.count == 0) continue;
    const std::size_t first = source.agents[submit.queue].steps.size() - submit.count;
    submit.count += insertions_into({submit.queue, first, submit.count}, changes);
  }
  std::vector<std::string> texts;
  for (const Claim& claim : claims_of(source)) {
    Agent& host = source.agents[claim.host];
    const std::uint32_t added = insertions_into(claim.steps, changes);
    if (host.steps[claim.step].count == 0 || added == 0) continue;
    host.steps[claim.step].count += added;
    texts.push_back(
        fmt::format(R"(set "count": {} on {}.steps[{}])", host.steps[claim.step].count, host.name, claim.step));
  }
  return texts;
}

}  // namespace

Order combined(Order a, Order b) {
  const bool are_the_halves = std::min(a, b) == Order::acquire && std::max(a, b) == Order::release;
  return are_the_halves ? Order::acq_rel : std::max(a, b);
}

std::optional<Edited> apply_edits(const Case& source, std::span<const Edit* const> edits, const ApiDescriptor& api) {
  if (changes_a_replaced_step(edits) || adds_barriers_that_cross(edits)) return std::nullopt;
  Case result = source;
  result.expected.clear();
  std::vector<Change> changes;
  for (const Edit* edit : edits) {
    if (edit->prepare) edit->prepare(result);
    std::size_t event = no_index;
    for (const Change& change : edit->changes) {
      Step& step = changes.emplace_back(change).inserted;
      if (step.op != Op::record && step.op != Op::wait && (step.op != Op::sync || step.queue != no_index)) continue;
      if (step.event != no_index) continue;
      if (event == no_index) event = add_event(result);
      step.event = event;
    }
  }
  changes = with_fences_merged(std::move(changes));
  std::vector<std::string> consequences = raise_submit_counts(result, changes);
  for (const Change& change : changes) apply(result, change);
  try {
    validate_steps(result);
    Plan plan = lower(result, api);
    return Edited{std::move(result), std::move(plan), std::move(consequences)};
  } catch (const ValidationError&) {
    return std::nullopt;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

std::vector<Placed> placed_steps(const Case& source) {
  std::vector<Placed> placed;
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const Agent& owner = source.agents[agent];
    const std::vector<std::string> paths = paths_of_steps(owner);
    for (std::size_t top = 0; top < owner.steps.size(); ++top) {
      const Step& step = owner.steps[top];
      const std::string& path = paths[top];
      placed.push_back({step, nullptr, {agent, top}, path, owner.on == AgentKind::queue});
      const std::vector<std::string> inner_paths = paths_of_steps(path, step.steps);
      for (std::size_t inner = 0; inner < step.steps.size(); ++inner) {
        placed.push_back({step.steps[inner], &step, {agent, top, inner}, inner_paths[inner], step.op == Op::batch});
      }
    }
  }
  return placed;
}

Edit modifying(const Placed& placed, std::string text, int rank, std::function<void(Step&)> modify) {
  return {std::move(text), rank, {{Change::Kind::modify, placed.at, std::move(modify)}}};
}

Edit setting(const Placed& placed, std::string_view key, std::string_view value, int rank,
             std::function<void(Step&)> modify) {
  return modifying(placed, fmt::format(R"(set "{}": "{}" on {})", key, value, placed.path), rank, std::move(modify));
}

Edit setting_header(const Placed& placed, bool release, Scope scope, int rank) {
  return modifying(
      placed,
      fmt::format(R"(set "hsa": {{"{}": "{}"}} on {})", release ? "release" : "acquire", name_of(scope), placed.path),
      rank, [=](Step& step) { (release ? step.options.packet_release : step.options.packet_acquire) = scope; });
}

Edit storing_by_kernel(const Placed& placed, Order order, int rank) {
  Edit edit = modifying(
      placed, fmt::format("replace {} with a kernel that makes a {} store of the value", placed.path, name_of(order)),
      rank, [=](Step& step) {
        Step kernel{{.op = Op::kernel, .repeat = step.repeat}, step.apis};
        kernel.steps.push_back(
            {{.op = Op::store, .location = step.location, .bytes = step.bytes, .value = step.value, .order = order}});
        kernel.updated = std::move(step.updated);
        step = std::move(kernel);
      });
  edit.replaces_step = true;
  return edit;
}

bool may_be_spoilt_by(Scope scope, const Operands& step, const Case& source, bool has_link_atomics) {
  return scope == Scope::system && step.op == Op::rmw && has_link_atomics &&
         is_pinned_host_memory(source.memory[step.location].kind);
}

void judge_fences_as_written(Case& source) {
  change_each_step(source, [](Step& step) { step.is_judged_as_written = step.op == Op::fence; });
}

bool is_in_a_thread_or_a_kernel(const Case& source, const Placed& placed) {
  return source.agents[placed.at.agent].on == AgentKind::thread ||
         (placed.parent != nullptr && placed.parent->op == Op::kernel);
}

bool is_in_a_vector(const Case& source, const Placed& placed) {
  return placed.step.continues_vector || vector_length(list_at(source, placed.at), index_in_list(placed.at)) > 1;
}

std::string block_text(const Operands& step) {
  return step.block == every_block ? "" : fmt::format(" in block {}", step.block);
}

std::string fence_text(const Operands& fence) {
  const bool starts_with_vowel = fence.order == Order::acquire || fence.order == Order::acq_rel;
  return fmt::format("{} {} fence of {} scope{}", starts_with_vowel ? "an" : "a", name_of(fence.order),
                     name_of(fence.scope), block_text(fence));
}

std::optional<PacketHeader> header_of(const Placed& placed, const Plan& plan) {
  if (!plan.api->queues.has_packet_headers || !placed.is_queued || placed.step.op == Op::batch ||
      placed.step.engine == Engine::dma) {
    return std::nullopt;
  }
  const PlannedStep& top = plan.phases.front().agents[placed.at.agent].steps[placed.at.top];
  return placed.parent == nullptr ? top.header : top.steps[placed.at.inner].header;
}

}  // namespace fenceline
