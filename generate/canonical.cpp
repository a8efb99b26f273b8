#include "generate/canonical.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "litmus/ir/placements.hpp"

namespace fenceline {
namespace {

// Numbers things in the order in which they are first met.
template <typename Key>
class Numbering {
 public:
  std::size_t of(const Key& key) { return numbers_.try_emplace(key, numbers_.size()).first->second; }

 private:
  std::map<Key, std::size_t> numbers_;
};

// Writes the agents in one order, with numbers in place of all names.
class CanonicalWriter {
 public:
  CanonicalWriter(const Case& source, const std::vector<std::size_t>& order, bool with_sizes)
      : case_(source), order_(order), with_sizes_(with_sizes), placements_(placements_of(source)) {
    for (const std::size_t agent : order) agents_.of(agent);
  }

  std::string write() && {
    for (const std::size_t index : order_) {
      const Agent& agent = case_.agents[index];
      add("\n{} {} {} {}", name_of(agent.on), name_of(agent.kind), name_of(agent.submit), name_of(agent.update_by));
      add(" {} {}", name_of(agent.priority), agent.launches);
      if (agent.on == AgentKind::thread) add_place(index);
      add_steps(index, agent.steps);
    }
    add("\n{}{}{} {} {}", case_.reuse.memory, case_.reuse.graphs, case_.reuse.kernels,
        static_cast<int>(case_.exists.kind),
        text_of(case_.exists.expression, [this](std::size_t index) { return name_of_observable(index); }));
    for (const PoolReuse policy : case_.pool_reuse.list()) add(" {}", name_of(policy));
    return std::move(text_);
  }

 private:
  template <typename... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  void add_place(std::size_t agent) {
    const ThreadPlacement& at = placements_[agent];
    add(" {}.{}", blocks_.of(at.block), warps_.of({at.block, at.warp}));
    const auto is_in_another_block_of_it = [&](std::size_t other) {
      return case_.agents[other].on == AgentKind::thread && common_scope(at, placements_[other]) == Scope::cluster;
    };
    if (std::ranges::any_of(order_, is_in_another_block_of_it)) add(" c{}", clusters_.of(at.cluster));
  }

  void add_thread_keys(std::size_t agent, const Step& step) {
    if (step.op == Op::control_barrier) add(" among {} {} {}", name_of(step.among), step.waits, step.quorum);
    if (step.address_register != no_index) add(" @r{}", registers_.of({agent, step.address_register}));
    if (step.options.is_reduction) add(" reduction");
    if (step.is_volatile) add(" volatile");
    if (step.is_non_temporal) add(" non_temporal");
    if (step.options.cache != CacheOperator::none) add(" cache {}", name_of(step.options.cache));
    if (step.async != AsyncCopy::none) add(" {} {} {}", name_of(step.async), step.pending, step.waits_for_read);
    if (step.proxy != Proxy::generic) add(" {} {}", name_of(step.proxy), step.space ? name_of(*step.space) : "");
    if (step.continues_vector) add(" {}", step.is_scalar ? "scalar" : "vector");
    if (step.block != every_block || step.by_every_thread) add(" block {} {}", step.block, step.by_every_thread);
    if (step.op != Op::branch && step.op != Op::until) return;
    add(" {}",
        text_of(step.condition, [&](std::size_t reg) { return fmt::format("r{}", registers_.of({agent, reg})); }));
  }

  void add_steps(std::size_t agent, const std::vector<Step>& steps) {
    add("[");
    for (const Step& step : steps) {
      add("{}*{} {} {} {} {} {} {} {} {}", name_of(step.op), step.repeat, name_of(step.order), name_of(step.scope),
          name_of(step.compare), name_of(step.rmw), name_of(step.engine), step.ns, step.overlap, step.count);
      add(" {} {} {} {} {} {}", step.blocks, step.threads, step.options.via ? name_of(*step.options.via) : "",
          step.makes_available(), step.makes_visible(), step.options.is_private);
      if (with_sizes_) add(" {}+{}", step.offset, step.bytes);
      if (with_sizes_ && !step.is_word_for_word())
        add(" {} {} {} {} {}", step.shift, step.rows, step.pitch, step.source_pitch, step.element_bytes);
      add_location(step.source);
      add_location(step.location);
      for (const std::string& tag : {step.tag, step.expect})
        add(" t{}", tag.empty() || tag == "initial" ? tag : fmt::to_string(tags_.of(tag)));
      const std::array values{step.value, step.expected};
      for (const Value& value : values) {
        if (value.kind == Value::Kind::reg)
          add(" r{}", registers_.of({agent, value.number}));
        else if (step.op == Op::control_barrier && &value == values.begin())
          add(" id{}", barriers_.of({placements_[agent].cluster, step.among, value.number}));
        // A fill's value only tells it from other writes, as a tag does.
        else
          add(" {}:{}", static_cast<int>(value.kind), step.op == Op::fill ? fills_.of(value.number) : value.number);
      }
      if (step.into != no_index) add(" >r{}", registers_.of({agent, step.into}));
      if (step.event != no_index)
        add(" e{}.{} {}", events_.of(event_object(case_.events, step.event)), records_.of(step.event), step.is_timing);
      add_thread_keys(agent, step);
      if (step.queries) add(" queries");
      if (step.options.is_vk_event) add(" vk_event");
      if (step.subgraph != Subgraph::none) add(" in {}", name_of(step.subgraph));
      if (!step.is_enabled) add(" disabled");
      if (step.options.masks) add_masks(*step.options.masks);
      if (step.queue != no_index) add(" a{}", agents_.of(step.queue));
      add_steps(agent, step.steps);
      add_steps(agent, step.updated);
    }
    add("]");
  }

  void add_masks(const BarrierMasks& masks) {
    for (const BarrierSide& side : {masks.source, masks.destination}) {
      for (const PipelineStage stage : side.stages.list()) add(" {}", name_of(stage));
      for (const AccessType access : side.accesses.list()) add(" {}", name_of(access));
      add(";");
    }
  }

  void add_location(std::size_t index) {
    if (index == no_index) return;
    const Location& location = case_.memory[index];
    add(" m{} {} {} {} {}", locations_.of(index), name_of(location.kind),
        with_sizes_ || !location.is_payload ? location.bytes : 0, location.init, location.fresh);
    if (location.is_shared()) add(" shared");
    if (location.follows.empty()) return;
    const auto before = std::ranges::find(case_.memory, location.follows, &Location::name);
    add(" follows m{}", locations_.of(static_cast<std::size_t>(before - case_.memory.begin())));
  }

  std::string name_of_observable(std::size_t index) {
    const Observable& observable = case_.exists.observables[index];
    return observable.kind == Observable::Kind::cell
               ? fmt::format("m{}", locations_.of(observable.index))
               : fmt::format("r{}", registers_.of({observable.agent, observable.index}));
  }

  static std::string text_of(const Expression& expression, const std::function<std::string(std::size_t)>& name) {
    if (expression.kind == Expression::Kind::number) return fmt::to_string(expression.value);
    if (expression.kind == Expression::Kind::observable) return name(expression.value);
    std::vector<std::string> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) operands.push_back(text_of(operand, name));
    // Every other operator is commutative.
    if (!expression.compares_size()) std::ranges::sort(operands);
    return fmt::format("{}({})", static_cast<int>(expression.kind), fmt::join(operands, ","));
  }

  const Case& case_;
  const std::vector<std::size_t>& order_;
  bool with_sizes_;
  std::vector<ThreadPlacement> placements_;
  Numbering<std::size_t> agents_;
  Numbering<std::size_t> locations_;
  Numbering<std::size_t> events_;
  Numbering<std::size_t> records_;
  Numbering<std::uint64_t> fills_;
  Numbering<std::string> tags_;
  Numbering<std::uint32_t> clusters_;
  Numbering<std::uint32_t> blocks_;
  Numbering<std::pair<std::uint32_t, std::uint32_t>> warps_;
  Numbering<std::tuple<std::uint32_t, Scope, std::uint64_t>> barriers_;
  Numbering<std::pair<std::size_t, std::uint64_t>> registers_;
  std::string text_;
};

// The least text over all orders of the agents that are not queues.
std::string least_text(const Case& source, bool with_sizes) {
  std::vector<std::size_t> order(source.agents.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  const auto is_other = [&](std::size_t agent) { return source.agents[agent].on != AgentKind::queue; };
  std::ranges::sort(order, {}, [&](std::size_t agent) { return std::pair(is_other(agent), agent); });
  const auto others = std::ranges::find_if(order, is_other);
  std::string least = CanonicalWriter(source, order, with_sizes).write();
  while (std::next_permutation(others, order.end()))
    least = std::min(least, CanonicalWriter(source, order, with_sizes).write());
  return least;
}

}  // namespace

std::string canonical_text(const Case& source) { return least_text(source, true); }

std::string canonical_shape(const Case& source) { return least_text(source, false); }

}  // namespace fenceline
