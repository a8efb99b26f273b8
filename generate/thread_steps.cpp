#include "generate/thread_steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace fenceline {

Expression register_equals(std::size_t reg, const Value& value) {
  using Kind = Expression::Kind;
  const Kind right = value.kind == Value::Kind::reg ? Kind::observable : Kind::number;
  return {Kind::equal, 0, {{Kind::observable, reg}, {right, value.number}}};
}

Step computing(std::size_t into, const Value& value, RmwKind kind, const Value& operand, std::uint64_t bytes) {
  return {{.op = Op::compute, .bytes = bytes, .value = value, .expected = operand, .into = into, .rmw = kind}};
}

Step accessing(Op op, const Case& source, std::size_t cell) {
  const Location& location = source.memory[cell];
  const Scope of_shared_memory = source.agents.front().place.cluster ? Scope::cluster : Scope::block;
  return {{.op = op,
           .location = cell,
           .bytes = location.bytes,
           .scope = location.is_shared() ? of_shared_memory : Scope::device}};
}

Step accessing_plainly(Op op, const Case& source, std::size_t cell) {
  return {{.op = op, .location = cell, .bytes = source.memory[cell].bytes, .order = Order::plain}};
}

void add_loop(std::vector<Step>& steps, const std::vector<Step>& body, Expression until) {
  steps.push_back({{.op = Op::loop}});
  steps.insert(steps.end(), body.begin(), body.end());
  steps.push_back({{.op = Op::until, .condition = std::move(until)}});
}

void repeat_the_last_step(std::vector<Step>& steps, std::size_t counter, std::uint64_t times) {
  const Step repeated =
      std::exchange(steps.back(), computing(counter, number_value(0), RmwKind::add, number_value(0), 4));
  add_loop(steps, {repeated, computing(counter, register_value(counter), RmwKind::add, number_value(1), 4)},
           register_equals(counter, number_value(times)));
}

// A group has the label of its first thread. Either all threads have a cluster, or none has.
void add_thread(Case& source, Scope with_last) {
  const auto index = static_cast<std::uint32_t>(source.agents.size());
  Place place{.block = index};
  if (index > 0) {
    if (with_last == Scope::cluster) {
      for (Agent& agent : source.agents)
        agent.place.cluster = agent.place.cluster ? agent.place.cluster : agent.place.block;
    }
    Place& last = source.agents.back().place;
    if (with_last == Scope::warp) place.warp = last.warp = last.warp.value_or(index - 1);
    if (with_last <= Scope::block) place.block = last.block;
    if (last.cluster) place.cluster = with_last <= Scope::cluster ? last.cluster : index;
  }
  source.agents.push_back({{.name = fmt::format("t{}", index), .on = AgentKind::thread, .place = place}});
}

Scope draw_neighbourhood(const ApiDescriptor& api, Scope widest, Random& random) {
  using enum Scope;
  for (;;) {
    const Scope scope = random.pick({warp, block, block, block, cluster, device, device, device});
    if (scope <= widest && (scope != cluster || api.kernels.has_clusters)) return scope;
  }
}

std::size_t add_cell(Case& source, Scope of_users, std::uint64_t bytes, Random& random) {
  const bool is_shared = of_users <= Scope::cluster && random.percent(65);
  source.memory.push_back({.name = std::string(1, "xyzabcdefghi"[source.memory.size()]),
                           .bytes = bytes,
                           .space = is_shared ? AddressSpace::shared : AddressSpace::global});
  return source.memory.size() - 1;
}

Submit draw_submit(const ApiDescriptor& api, Random& random) {
  if (random.percent(60)) return Submit::eager;
  return api.queues.has_streams && random.percent(50) ? Submit::capture : Submit::graph;
}

Case draw_queues_and_a_host(const ApiDescriptor& api, Random& random) {
  Case source;
  const Submit submit = draw_submit(api, random);
  for (const std::size_t queues = random.pick({1U, 1U, 2U, 2U, 3U}); source.agents.size() < queues;)
    source.agents.push_back({{.name = fmt::format("queue{}", source.agents.size()), .submit = submit}});
  source.agents.push_back({{.name = "cpu", .on = AgentKind::host}});
  return source;
}

bool has_reductions(const ApiDescriptor& api) { return api.own_options({.is_reduction = true}).is_reduction; }

}  // namespace fenceline
