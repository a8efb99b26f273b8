// A case as JSON. Reports of different releases are matched by the hash of this form, so a new key must be left out
// wherever it has its default, and no key that is here may change.
#include <nlohmann/json.hpp>

#include <span>
#include <utility>

#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/lines.hpp"
#include "litmus/syntax/grammar.hpp"
#include "litmus/syntax/lifecycle_syntax.hpp"
#include "litmus/syntax/test.hpp"
#include "support/sha256.hpp"

namespace fenceline {
namespace {

using Json = nlohmann::ordered_json;

template <typename Enum>
void put_unless(Json& object, std::string_view key, Enum value, Enum by_default) {
  if (value != by_default) object[std::string(key)] = name_of(value);
}

void put_apis(Json& object, const std::vector<Api>& apis) {
  for (const Api api : apis) object["apis"].push_back(name_of(api));
}

Json value_json(const Value& value, const Agent& agent) {
  if (value.kind == Value::Kind::number) return value.number;
  return value.kind == Value::Kind::round ? "round" : agent.registers[value.number];
}

void put_values(Json& json, const Step& step, const Agent& agent) {
  if (step.op == Op::compute) {
    json["value"] = value_json(step.value, agent);
    if (step.rmw != RmwKind::add || step.expected != Value{.number = 0})
      json["operand"] = value_json(step.expected, agent);
    if (step.bytes == 8) json["width"] = 64;
  } else if (step.op == Op::control_barrier) {
    if (step.value != Value{.number = 0}) json["id"] = value_json(step.value, agent);
  } else if (step.value != Value{}) {
    json["value"] = value_json(step.value, agent);
  }
  if (step.rmw == RmwKind::cas) json["expected"] = value_json(step.expected, agent);
  if (step.into != no_index) json["into"] = agent.registers[step.into];
  if (step.address_register != no_index) json["address_depends_on"] = agent.registers[step.address_register];
}

void put_operands(Json& json, const Step& step, const Agent& agent, const Case& source) {
  if (step.source != no_index) json["from"] = source.memory[step.source].name;
  if (step.location != no_index) {
    const Location& location = source.memory[step.location];
    json[std::string(location_key(step.op))] = step.alias == no_index ? location.name : source.aliases[step.alias].name;
    if (step.offset != 0) json["offset"] = step.offset;
    const bool sizes_differ = step.source != no_index && source.memory[step.source].bytes != location.bytes;
    const bool is_one_run = step.shift == 0 && step.rows == 1;
    if (sizes_differ || !is_one_run || step.offset + step.bytes != location.bytes) json["bytes"] = step.bytes;
    if (step.shift != 0) json["from_offset"] = step.source_offset();
    if (step.rows != 1) json["rows"] = step.rows;
    if (step.rows != 1) json["pitch"] = step.pitch;
    if (step.source != no_index && step.source_pitch != step.pitch) json["from_pitch"] = step.source_pitch;
    if (step.element_bytes != 4) json["element_bytes"] = step.element_bytes;
  }
  if (!step.tag.empty()) json["tag"] = step.tag;
  if (!step.expect.empty()) json["expect"] = step.expect;
  put_values(json, step, agent);
  if (step.event != no_index) json["event"] = source.events[step.event];
  if (step.queue != no_index) json["queue"] = source.agents[step.queue].name;
}

void put_masks(Json& vulkan, const BarrierMasks& masks) {
  for (const BarrierSideKeys& keys : barrier_sides) {
    for (const PipelineStage stage : (masks.*keys.side).stages.list()) vulkan[keys.stages].push_back(name_of(stage));
    for (const AccessType type : (masks.*keys.side).accesses.list()) vulkan[keys.accesses].push_back(name_of(type));
  }
}

void put_options(Json& json, Operands step) {
  step.drop_unfit_forms();
  put_unless(json, "kind", step.rmw, RmwKind::add);
  put_unless(json, "compare", step.compare, Compare::geq);
  put_unless(json, "order", step.order, default_order(step.op));
  put_unless(json, scope_key(step.op), step.scope, step.default_scope());
  put_unless(json, "proxy", step.proxy, Proxy::generic);
  if (step.space) json["space"] = name_of(*step.space);
  if (step.is_volatile) json["volatile"] = true;
  if (step.is_non_temporal) json["non_temporal"] = true;
  if (step.is_scalar) json["scalar"] = true;
  if (step.mbarrier_phase != 0) json["phase"] = step.mbarrier_phase;
  put_unless(json, "async", step.async, AsyncCopy::none);
  if (step.pending != 0) json["pending"] = step.pending;
  if (step.waits_for_read) json["read"] = true;
  if (step.by_every_thread) json["every_thread"] = true;
  if (step.block != every_block) json["block"] = step.block;
  put_unless(json, "among", step.among, Scope::block);
  if (!step.waits) json["wait"] = false;
  if (step.quorum != 0) json["quorum"] = step.quorum;
  put_unless(json, "engine", step.engine, Engine::automatic);
  if (step.op == Op::delay) json["ns"] = step.ns;
  if (step.blocks != 0) json["blocks"] = step.blocks;
  if (step.threads != 0) json["threads"] = step.threads;
  if (step.cluster_size != 1) json["cluster_size"] = step.cluster_size;
  if (step.overlap) json["overlap"] = true;
  if (step.is_indirect) json["indirect"] = true;
  put_unless(json, "in", step.subgraph, Subgraph::none);
  if (!step.is_enabled) json["enabled"] = false;
  if (step.count != 0) json["count"] = step.count;
  if (step.queries) json["poll"] = true;
  if (step.is_timing) json["timing"] = true;
  if (step.repeat != 1) json["repeat"] = step.repeat;
  if (step.options.packet_acquire) json["hsa"]["acquire"] = name_of(*step.options.packet_acquire);
  if (step.options.packet_release) json["hsa"]["release"] = name_of(*step.options.packet_release);
  if (step.options.packet_barrier) json["hsa"]["barrier"] = *step.options.packet_barrier;
  if (step.options.via) json["vulkan"]["via"] = name_of(*step.options.via);
  if (step.options.available) json["vulkan"]["available"] = *step.options.available;
  if (step.options.visible) json["vulkan"]["visible"] = *step.options.visible;
  if (step.options.is_private) json["vulkan"]["non_private"] = false;
  if (step.options.masks) put_masks(json["vulkan"], *step.options.masks);
  if (step.options.is_vk_event) json["vulkan"]["vk_event"] = true;
  if (step.options.storage_class) json["vulkan"]["storage_class"] = name_of(*step.options.storage_class);
  for (const StorageClass each : step.options.semantics.value_or(EnumSet<StorageClass>{}).list())
    json["vulkan"]["semantics"].push_back(name_of(each));
  if (step.options.is_reduction) json["cuda"]["reduction"] = true;
  if (step.options.non_coherent_load) json["cuda"]["non_coherent_load"] = true;
  if (step.options.no_memory_barrier) json["cuda"]["no_memory_barrier"] = true;
  if (step.options.cache != CacheOperator::none) json["cuda"]["cache"] = name_of(step.options.cache);
}

// The members that turn `before` into `after`.
Json update_json(const Json& before, const Json& after) {
  Json update = Json::object();
  for (const auto& [key, value] : after.items()) {
    if (!before.contains(key) || before[key] != value) update[key] = value;
  }
  for (const auto& member : before.items()) {
    if (!after.contains(member.key())) update[member.key()] = nullptr;
  }
  return update;
}

Json steps_json(std::span<const Step> steps, const Agent& agent, const Case& source);

Json step_json(const Step& step, const Agent& agent, const Case& source) {
  Json json{{"op", name_of(step.op)}};
  put_operands(json, step, agent, source);
  put_options(json, step);
  put_apis(json, step.apis);
  if (!step.steps.empty()) json["steps"] = steps_json(step.steps, agent, source);
  if (!step.updated.empty()) {
    Json update = update_json(json, step_json(step.updated[0], agent, source));
    json["update"] = std::move(update);
  }
  return json;
}

// Turns the members that differ between the elements of a vector access into lists.
void put_elements(Json& json, std::span<const Step> elements, const Agent& agent, const Case& source) {
  const bool stores = elements.front().op == Op::store;
  Json cells = Json::array();
  Json operands = Json::array();
  for (const Step& element : elements) {
    cells.push_back(source.memory[element.location].name);
    operands.push_back(stores ? value_json(element.value, agent) : Json(agent.registers[element.into]));
  }
  json[stores ? "to" : "at"] = std::move(cells);
  json[stores ? "value" : "into"] = std::move(operands);
}

// With the steps of each if and loop inside it.
Json steps_json(std::span<const Step> steps, const Agent& agent, const Case& source) {
  Json list = Json::array();
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Step& step = steps[at];
    Json json = step_json(step, agent, source);
    const auto next_list = [&] {
      const std::size_t start = std::exchange(at, next_marker(steps, at)) + 1;
      return steps_json(steps.subspan(start, at - start), agent, source);
    };
    if (step.op == Op::branch) {
      json["when"] = expression_text(step.condition, agent.registers);
      json["steps"] = next_list();
      if (Json otherwise = next_list(); !otherwise.empty()) json["else"] = std::move(otherwise);
    } else if (step.op == Op::loop) {
      json["steps"] = next_list();
      json["until"] = expression_text(steps[at].condition, agent.registers);
    } else if (const std::size_t length = vector_length(steps, at); length > 1) {
      put_elements(json, steps.subspan(at, length), agent, source);
      at += length - 1;
    }
    list.push_back(std::move(json));
  }
  return list;
}

Json location_json(const Location& location) {
  if (location.is_mbarrier) return {{"kind", "mbarrier"}};
  Json json{{"kind", location.is_shared() ? "shared" : name_of(location.kind)}};
  if (location.is_payload) json["bytes"] = location.bytes;
  if (!location.is_payload && location.bytes != 4) json["width"] = location.bytes * 8;
  if (!location.follows.empty()) json["follows"] = location.follows;
  if (location.gpu != 0) json["gpu"] = location.gpu;
  if (location.is_fine_grained) json["fine_grained"] = true;
  if (location.fresh) json["init"] = "fresh";
  if (location.init != 0) json["init"] = location.init;
  return json;
}

Json agent_json(const Agent& agent, const Case& source) {
  Json json{{"on", name_of(agent.on)}};
  put_unless(json, "kind", agent.kind, QueueKind::independent);
  put_unless(json, "submit", agent.submit, Submit::eager);
  put_unless(json, "update_by", agent.update_by, UpdateBy::node);
  if (agent.launches != 1) json["launches"] = agent.launches;
  put_unless(json, "priority", agent.priority, Priority::normal);
  for (const PlacementLevel& level : placement_table) {
    if (const auto label = agent.place.*level.label) json["place"][std::string(level.key)] = *label;
  }
  for (const std::size_t earlier : agent.after) json["after"].push_back(source.agents[earlier].name);
  json["steps"] = steps_json(agent.steps, agent, source);
  return json;
}

void put_body(Json& json, const Case& source) {
  if (source.reuse != Reuse{}) {
    Json& reuse = json["reuse"] = Json::array();
    if (source.reuse.memory) reuse.push_back("memory");
    if (source.reuse.graphs) reuse.push_back("graphs");
    if (source.reuse.kernels) reuse.push_back("kernels");
  }
  if (source.pool_reuse != default_pool_reuse) {
    Json& policies = json["pool_reuse"] = Json::array();
    for (const PoolReuse policy : source.pool_reuse.list()) policies.push_back(name_of(policy));
  }
  for (const Location& location : source.memory) json["memory"][location.name] = location_json(location);
  for (const Alias& alias : source.aliases) json["memory"][alias.name]["alias_of"] = source.memory[alias.location].name;
  for (const Agent& agent : source.agents) json["agents"][agent.name] = agent_json(agent, source);
  if (source.exists.kind != Condition::Kind::failed_check) json["exists"] = exists_text(source.exists);
  if (source.exists.filter) json["filter"] = expression_text(*source.exists.filter, source.exists.observables);
}

// The hash sorts the keys and so loses the order of the agents, but queues are submitted in that order.
void put_order(Json& json, const Case& source) {
  Json queues = Json::array();
  for (const Agent& agent : source.agents) {
    if (agent.on == AgentKind::queue) queues.push_back(agent.name);
  }
  if (queues.size() > 1) json["queue_order"] = std::move(queues);
}

std::string_view schema_of(const Case& /*source*/) { return test_schema; }

}  // namespace

std::string to_test_json(const AnyCase& source) {
  return source.visit([](const auto& each) {
    Json json{{"schema", schema_of(each)}, {"name", each.test.empty() ? "case" : each.test}};
    put_apis(json, each.apis);
    put_body(json, each);
    return json.dump();
  });
}

std::string case_sha256(const AnyCase& source) {
  Json json = Json::object();
  put_apis(json, source->apis);
  source.visit([&](const auto& each) {
    put_body(json, each);
    put_order(json, each);
  });
  // "exists" includes the filter, which on its own changes only the races that are listed.
  json.erase("filter");
  return sha256(nlohmann::json(json).dump());
}

}  // namespace fenceline
