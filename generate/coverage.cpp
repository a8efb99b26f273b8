#include "generate/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include "generate/constructs.hpp"
#include "generate/operations.hpp"
#include "litmus/ir/step_order.hpp"

namespace fenceline {
namespace {

// A read or a write of data by one top-level step.
struct DataAccess {
  std::size_t when = 0;  // that step's place in the running order
  std::size_t location = 0;
  std::uint64_t first = 0;  // in bytes
  std::uint64_t end = 0;
  bool is_write = false;
  bool is_check = false;
};

// Runtimes change engine at powers of two, so the classes end at some: "over 4096".
std::string size_class(std::uint64_t bytes) {
  if (bytes <= 8) return "up to 8";
  return fmt::format("over {}", std::uint64_t{1} << (std::bit_width(bytes - 1) - 1) / 2 * 2);
}

class FeatureFinder {
 public:
  explicit FeatureFinder(const Plan& plan) : plan_(plan), agents_(plan.phases.front().agents) {
    for (const std::string& construct : constructs_of(plan)) features_.emplace(construct_dimension, construct);
    if (plan.has_threads) {
      add_threads();
    } else {
      add_queues();
    }
  }

  std::set<Feature> features() && { return std::move(features_); }
  std::vector<Combination> combinations() && { return std::move(combinations_); }

 private:
  void add_queues() {
    order_ = running_order(plan_);
    features_.emplace("queues", std::to_string(std::ranges::count(agents_, AgentKind::queue, &PlannedAgent::on)));
    for (const PlannedAgent& agent : agents_) {
      if (agent.on == AgentKind::queue) features_.emplace("queue_kind", name_of(agent.kind));
      if (agent.priority != Priority::normal) features_.emplace("call_form", "priority");
      if (agent.launches > 1) features_.emplace("call_form", "second_launch");
      if (agent.submitters != Submitters::at_most_one)
        features_.emplace("call_form", agent.submitters == Submitters::racing ? "racing_hosts" : "ordered_hosts");
    }
    if (plan_.pool_reuse != default_pool_reuse) features_.emplace("call_form", "pool_reuse");
    for (const OrderedStep& next : order_) {
      if (polls(next->op)) flags_.insert(next->location);
      for (const PlannedStep& inner : inner_steps(plan_, *next.step)) {
        if (polls(inner.op)) flags_.insert(inner.location);
      }
    }
    std::map<std::size_t, std::size_t> signallers;  // the first agent that writes each counted cell
    for (std::size_t when = 0; when < order_.size(); ++when) {
      const OrderedStep& next = order_[when];
      if (agents_[next.agent].on == AgentKind::queue) features_.emplace("operation", name_of_step(next));
      if (agents_[next.agent].on == AgentKind::queue && next.top > 0) {
        const OrderedStep before{next.agent, next.top - 1, next.step - 1};
        features_.emplace("succession",
                          fmt::format("{} {} {}", name_of_step(before), name_of_step(next), submit_of(next)));
      }
      add_call_forms(*next.step);
      if (!next->is_enabled) features_.emplace("disabled", name_of_step(next) + ' ' + size_class(next->bytes));
      if (writes(next->op) && plan_.memory[next->location].is_counted() &&
          signallers.try_emplace(next->location, next.agent).first->second != next.agent)
        features_.emplace("call_form", "shared_timeline");
      add_accesses(when, *next.step);
      for (const PlannedStep& inner : inner_steps(plan_, *next.step)) add_accesses(when, inner);
    }
  }

  void add_call_forms(const PlannedStep& step) {
    const auto add_if = [&](bool is_used, const char* form) {
      if (is_used) features_.emplace("call_form", form);
    };
    add_if(step.op == Op::record && event_object(plan_.events, step.event) != step.event, "second_record");
    add_if(step.is_timing, "timing_event");
    add_if(step.subgraph == Subgraph::child, "child_graph");
    add_if(step.subgraph == Subgraph::conditional, "conditional_node");
    add_if(!step.is_enabled, "disabled_node");
    add_if(writes(step.op) && !step.row(0).is_whole_words(), "odd_bytes");
    add_if(step.shift != 0, "source_offset");
    add_if(writes(step.op) && step.rows > 1, "pitched");
    add_if(step.element_bytes != 4, "narrow_fill");
    add_if(step.queries, step.event == no_index ? "queue_query" : "event_query");
    add_if(step.op == Op::barrier && step.options.masks, "barrier_masks");
    add_if(step.options.is_vk_event, "vk_event");
    add_if(step.op == Op::barrier && step.location != no_index, "buffer_barrier");
  }

  void add_threads() {
    for (const PlannedAgent& agent : agents_) {
      std::string steps;
      for (const PlannedStep& step : agent.steps) {
        if (step.op == Op::compute || is_control_flow(step.op) || step.continues_vector) continue;
        std::string access = fmt::format("{}.{}", name_of(step.op), name_of(step.order));
        if (agent.on == AgentKind::thread && step.order > Order::relaxed)
          access += fmt::format(".{}", name_of(step.scope));
        features_.emplace("access", fmt::format("{} {}", name_of(agent.on), access));
        steps += " " + access;
      }
      features_.emplace("thread", fmt::format("{}:{}", name_of(agent.on), steps));
    }
  }

  [[nodiscard]] std::string name_of_step(const OrderedStep& next) const {
    if (agents_[next.agent].on == AgentKind::host) return next->op == Op::copy ? "blocking_copy" : "host";
    if (next->op != Op::copy) return std::string(name_of(next->op));
    return copy_name(side_of(plan_.memory[next->source].kind), side_of(plan_.memory[next->location].kind));
  }

  [[nodiscard]] std::string_view submit_of(const OrderedStep& next) const {
    return name_of(agents_[next.agent].submit);
  }

  void add_accesses(std::size_t when, const PlannedStep& step) {
    if (row_of(step.op).effect == Effect::none || step.is_skipped || flags_.contains(step.location)) return;
    if (step.source != no_index)
      add_access({when, step.source, step.source_extent().first, step.source_extent().end, false});
    add_access({when, step.location, step.extent().first, step.extent().end, writes(step.op), step.op == Op::check});
  }

  void add_access(const DataAccess& access) {
    const std::string operation = name_of_step(order_[access.when]);
    features_.emplace("memory", fmt::format("{} {}", operation, name_of(plan_.memory[access.location].kind)));
    features_.emplace("size", fmt::format("{} {}{}", operation, size_class(access.end - access.first),
                                          (access.first | access.end) % 16 == 0 ? "" : ", unaligned"));
    bool has_seen_a_read = false;
    for (const DataAccess& earlier : std::views::reverse(accesses_)) {
      if (earlier.location != access.location || earlier.end <= access.first || access.end <= earlier.first) continue;
      // After a read, the write before it is ordered through that read.
      if (earlier.when != access.when && (access.is_write ? !earlier.is_write || !has_seen_a_read : earlier.is_write))
        add_pair(earlier, access);
      if (earlier.is_write) break;
      has_seen_a_read = true;
    }
    accesses_.push_back(access);
  }

  void add_pair(const DataAccess& earlier, const DataAccess& later) {
    const OrderedStep& first = order_[earlier.when];
    const OrderedStep& second = order_[later.when];
    const bool ends_on_host = agents_[second.agent].on == AgentKind::host;
    if (first.agent == second.agent && ends_on_host) return;
    const Hazard with_write = earlier.is_write ? Hazard::write_after_write : Hazard::write_after_read;
    const std::string_view hazard = hazard_name(later.is_write ? with_write : Hazard::read_after_write);
    const std::string_view link = link_between(earlier.when, later.when);
    // Kernels that run side by side order their cells themselves, as threads do. That is no pair of operations.
    if (link == "other" && first->op == Op::kernel && second->op == Op::kernel &&
        !plan_.memory[later.location].is_payload)
      return;
    const std::string_view submit = submit_of(ends_on_host ? first : second);
    features_.emplace("hazard", hazard);
    features_.emplace("link", link);
    features_.emplace("submit", submit);
    features_.emplace("combination",
                      fmt::format("{} {} {} {} {}", name_of_step(first), name_of_step(second), hazard, link, submit));
    combinations_.push_back({name_of_step(first), name_of_step(second), std::string(hazard), std::string(link),
                             std::string(submit), disabled_between(earlier.when, later.when), later.is_check,
                             first.step, second.step});
  }

  [[nodiscard]] std::span<const OrderedStep> steps_between(std::size_t earlier, std::size_t later) const {
    return std::span(order_).subspan(earlier + 1, later - earlier - 1);
  }

  // A third queue's steps lie between the two only by the order in which the agents are listed.
  [[nodiscard]] std::string disabled_between(std::size_t earlier, std::size_t later) const {
    for (const OrderedStep& between : steps_between(earlier, later)) {
      const bool is_on_their_queues = between.agent == order_[earlier].agent || between.agent == order_[later].agent;
      if (is_on_their_queues && !between->is_enabled) return name_of_step(between);
    }
    return {};
  }

  // Hosts that only take turns among themselves have not waited for a queue.
  [[nodiscard]] bool has_host_wait(std::size_t earlier, std::size_t later) const {
    const auto is_by_host = [&](const OrderedStep& next) { return agents_[next.agent].on == AgentKind::host; };
    const auto is_set_by_host = [&](std::size_t cell) {
      return std::ranges::any_of(order_, [&](const OrderedStep& next) {
        return is_by_host(next) && writes(next->op) && next->location == cell;
      });
    };
    return is_by_host(order_[earlier]) ||
           std::ranges::any_of(steps_between(earlier, later), [&](const OrderedStep& next) {
             return is_by_host(next) && (next->op == Op::sync || next->op == Op::copy ||
                                         (next->op == Op::await && !is_set_by_host(next->location)));
           });
  }

  // By the last step between the two that holds the later one back.
  [[nodiscard]] std::string_view link_between(std::size_t earlier, std::size_t later) const {
    const std::size_t from = order_[earlier].agent;
    const std::size_t to = order_[later].agent;
    if (from == to) return "queue";
    for (std::size_t when = later - 1; when > earlier; --when) {
      const OrderedStep& between = order_[when];
      if (between->op == Op::submit && between->queue == to) {
        if (between.agent == from) return "submit";
        if (has_host_wait(earlier, when)) return "host_wait";
      }
      if (between.agent != to) continue;
      if (between->op == Op::sync || between->op == Op::await) return "host_wait";
      if (between->op == Op::wait_value || between->op == Op::batch) return "value";
      const bool share_a_graph = agents_[to].graph != no_index && agents_[to].graph == agents_[from].graph;
      if (between->op == Op::wait) return share_a_graph ? "graph_edge" : "event";
    }
    const auto joins_null_stream = [&](std::size_t agent) {
      return agents_[agent].kind == QueueKind::blocking || agents_[agent].kind == QueueKind::default_stream;
    };
    return joins_null_stream(from) || joins_null_stream(to) ? "null_stream" : "other";
  }

  const Plan& plan_;
  const std::vector<PlannedAgent>& agents_;
  std::vector<OrderedStep> order_;
  std::set<std::size_t> flags_;  // the cells that something waits for
  std::vector<DataAccess> accesses_;
  std::set<Feature> features_;
  std::vector<Combination> combinations_;
};

AxisValues list_program_axes() {
  AxisValues axes{{"operation", {}},
                  {"link", {"queue", "event", "value", "graph_edge", "null_stream", "host_wait", "submit"}}};
  for (const OpRow& row : op_table) {
    if (row.owners.has(Owner::queue) && row.op != Op::copy) axes["operation"].emplace(row.name);
  }
  for (const QueueOperation& operation : queue_operations()) axes["operation"].insert(operation.name);
  for (const Hazard hazard : all_hazards) axes["hazard"].emplace(hazard_name(hazard));
  for (const Submit submit : all_of<Submit>()) axes["submit"].emplace(name_of(submit));
  for (const MemoryRow& row : memory_table) {
    if (row.kind != MemoryKind::signal) axes["memory"].emplace(row.name);
  }
  axes[construct_dimension] = all_constructs();
  return axes;
}

}  // namespace

std::set<Feature> features_of(const Plan& plan) { return FeatureFinder(plan).features(); }

std::vector<Combination> combinations_of(const Plan& plan) { return FeatureFinder(plan).combinations(); }

const AxisValues& program_axes() {
  static const AxisValues axes = list_program_axes();
  return axes;
}

bool has_values(const std::set<Feature>& features, const AxisValues& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& axis) {
    return std::ranges::any_of(features, [&](const Feature& feature) {
      // A feature of `memory` names an operation before the kind.
      return feature.first == axis.first && axis.second.contains(feature.second.substr(feature.second.rfind(' ') + 1));
    });
  });
}

}  // namespace fenceline
