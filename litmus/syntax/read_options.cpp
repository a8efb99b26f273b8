#include "litmus/syntax/read_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "litmus/ir/limits.hpp"
#include "litmus/syntax/axes.hpp"
#include "litmus/syntax/grammar.hpp"

namespace fenceline {
namespace {

template <typename Enum>
Enum read_among(const Field& field, const std::vector<Enum>& allowed, std::string_view what, std::string_view user) {
  const auto value = parse_name<Enum>(field.string());
  if (!value) field.fail_unknown(what, field.string(), Field::names_of(allowed));
  if (std::ranges::find(allowed, *value) != allowed.end()) return *value;
  field.fail(fmt::format("{} cannot have the {} {}", in_quotes(user), what, in_quotes(field.string())),
             "use " + one_of(Field::names_of(allowed)));
}

std::uint32_t read_count(const Field& field, std::uint64_t most) {
  return static_cast<std::uint32_t>(field.number(1, most));
}

void read_repeat(const Field& field, Step& step) {
  step.repeat = read_count(field, limits::operations);
  if (step.repeat == 1) return;
  if (step.op == Op::record) field.fail("a record cannot be repeated", "write each record as a step of its own");
  if (calls_allocator(step.op)) field.fail("a block is allocated and freed once in a round", "remove \"repeat\"");
  if (step.op == Op::join) field.fail("a kernel has at most one join", "remove \"repeat\"");
  if (step.op == Op::submit) field.fail("a step is submitted once in a round", "use \"count\" to submit several steps");
}

// What merely repeats the default is dropped, so that it does not change the case's hash.
void read_availability(const Object& vulkan, Step& step) {
  const bool plain = step.order == Order::plain;
  if (const auto field = vulkan.find("available"); field && field->boolean() != step.releases()) {
    if (!step.releases() && (!plain || step.op != Op::store)) {
      field->fail("only a release or a plain store makes writes available", "an atomic store is itself available");
    }
    step.options.available = field->boolean();
  }
  if (const auto field = vulkan.find("visible"); field && field->boolean() != step.acquires()) {
    if (!step.acquires() && (!plain || step.op != Op::load)) {
      field->fail("only an acquire or a plain load makes writes visible", "an atomic load is itself visible");
    }
    step.options.visible = field->boolean();
  }
  if (const auto field = vulkan.find("non_private"); field && !field->boolean()) {
    if (!plain || step.makes_available() || step.makes_visible()) {
      field->fail("an access that is atomic, available or visible is always non-private", "remove \"non_private\"");
    }
    step.options.is_private = true;
  }
}

void read_storage_classes(const Object& vulkan, Step& step) {
  if (const auto field = vulkan.find("storage_class")) {
    if (row_of(step.op).takes == Takes::nothing)
      field->fail_at_key("only an access has a storage class", R"(name the classes that it orders in "semantics")");
    step.options.storage_class = field->choice<StorageClass>("storage class");
  }
  const std::optional<Field> semantics = vulkan.find("semantics");
  if (!semantics) return;
  if (step.order <= Order::relaxed)
    semantics->fail_at_key("only a release or an acquire orders storage classes", R"(give the step such an "order")");
  EnumSet<StorageClass> classes;
  for (const Field& item : semantics->items()) classes.add(item.choice<StorageClass>("storage class"));
  if (classes.is_empty()) semantics->fail("the list names no storage class", "to order nothing, use a relaxed step");
  if (classes.list().size() < all_of<StorageClass>().size()) step.options.semantics = classes;
}

void read_reduction(const Field& flag, const Object& object, Step& step) {
  step.options.is_reduction = flag.boolean();
  if (!step.options.is_reduction) return;
  if (object.find("into") || step.acquires() || !uses_old_value(step.rmw))
    flag.fail("a reduction returns nothing, so it cannot load a register, acquire, exchange or compare",
              "remove the key");
}

// Vulkan forbids an access that none of the side's stages makes.
void check_stage_of(const Field& field, AccessType access, const BarrierSide& side, const char* stages_key) {
  const auto require = [&](PipelineStage stage) {
    if (side.names(stage)) return;
    field.fail(fmt::format("no stage in \"{}\" makes the access {}", stages_key, in_quotes(name_of(access))),
               fmt::format("add the stage {}", in_quotes(name_of(stage))));
  };
  for (const AccessingStage& maker : accessing_stages) {
    if (access == maker.read || access == maker.write) require(maker.stage);
  }
  if (access == indirect_stage.read) require(indirect_stage.stage);
}

BarrierMasks read_masks(const Object& vulkan) {
  vulkan.allow_only({"src_stage", "src_access", "dst_stage", "dst_access"}, "\"vulkan\"");
  BarrierMasks masks;
  for (const BarrierSideKeys& keys : barrier_sides) {
    BarrierSide& side = masks.*keys.side;
    const Field stages = vulkan.need(keys.stages, "a pipeline stage, or a list of them");
    for (const Field& item : stages.items()) side.stages.add(item.choice<PipelineStage>("pipeline stage"));
    if (side.stages.is_empty()) {
      stages.fail("the list names no stage",
                  R"(to name no work, use "top_of_pipe" as the source or "bottom_of_pipe" as the destination)");
    }
    const auto accesses = vulkan.find(keys.accesses);
    for (const Field& item : accesses ? accesses->items() : std::vector<Field>{}) {
      const auto access = item.choice<AccessType>("access");
      check_stage_of(item, access, side, keys.stages);
      side.accesses.add(access);
    }
  }
  return masks;
}

CacheOperator read_cache_operator(const Field& field, const Step& step) {
  using enum CacheOperator;
  if (step.order != Order::plain || step.is_volatile || step.is_non_temporal || step.options.non_coherent_load)
    field.fail_at_key("only an ordinary plain access has a cache operator",
                      R"(give it "order": "plain" and no other form)");
  return read_among(field, writes(step.op) ? std::vector{wb, cg, cs, wt} : std::vector{ca, cg, cs, lu, cv},
                    "cache operator", name_of(step.op));
}

void read_cuda_keys(const Object& cuda, const Object& object, Step& step) {
  std::vector<std::string_view> keys{"cache"};
  if (step.op == Op::rmw) keys = {"reduction"};
  if (step.op == Op::write_value) keys = {"no_memory_barrier"};
  if (step.op == Op::check) keys.emplace_back("non_coherent_load");
  cuda.allow_only(keys, "\"cuda\"");
  if (const auto flag = cuda.find("reduction")) read_reduction(*flag, object, step);
  if (const auto flag = cuda.find("no_memory_barrier")) step.options.no_memory_barrier = flag->boolean();
  if (const auto flag = cuda.find("non_coherent_load"); flag && flag->boolean()) {
    if (step.is_volatile || step.is_non_temporal) flag->fail("a non-coherent load has no other form", "remove one");
    step.options.non_coherent_load = true;
  }
  if (const auto field = cuda.find("cache")) step.options.cache = read_cache_operator(*field, step);
}

void read_api_keys(const Object& object, Owner owner, Step& step) {
  if (const auto field = object.find("hsa")) {
    const Object hsa(*field);
    hsa.allow_only({"acquire", "release", "barrier"}, "\"hsa\"");
    const std::vector<Scope> scopes = row_of(Op::barrier).scopes.list();
    if (const auto scope = hsa.find("acquire"))
      step.options.packet_acquire = read_among(*scope, scopes, "scope", "acquire");
    if (const auto scope = hsa.find("release"))
      step.options.packet_release = read_among(*scope, scopes, "scope", "release");
    if (const auto bit = hsa.find("barrier")) step.options.packet_barrier = bit->boolean();
  }
  if (const auto field = object.find("vulkan")) {
    const Object vulkan(*field);
    if (step.op == Op::write_value) {
      vulkan.allow_only({"via"}, "\"vulkan\"");
      if (const auto via = vulkan.find("via")) step.options.via = via->choice<Via>("\"via\"");
    } else if (step.op == Op::record) {
      vulkan.allow_only({"vk_event"}, "\"vulkan\"");
      if (const auto flag = vulkan.find("vk_event")) step.options.is_vk_event = flag->boolean();
    } else if (step.op == Op::barrier || step.op == Op::wait) {
      step.options.masks = read_masks(vulkan);
    } else {
      std::vector<std::string_view> keys{"available", "visible", "non_private"};
      if (owner == Owner::thread) keys.insert(keys.end(), {"storage_class", "semantics"});
      vulkan.allow_only(keys, "\"vulkan\"");
      read_availability(vulkan, step);
      read_storage_classes(vulkan, step);
    }
  }
  if (const auto field = object.find("cuda")) read_cuda_keys(Object(*field), object, step);
}

// Only a thread can be placed in a queue family, and only a thread or a kernel in a cluster.
std::vector<Scope> scopes_for(Op op, Owner owner) {
  EnumSet<Scope> scopes = row_of(op).scopes;
  if (owner == Owner::thread && !uses_mbarrier(op)) scopes |= {Scope::cluster, Scope::queue_family};
  if (owner == Owner::kernel && op != Op::join) scopes |= {Scope::cluster};
  return scopes.list();
}

RmwKind read_kind(const Field& field, Op op) {
  using enum RmwKind;
  if (op == Op::rmw) return field.choice<RmwKind>("kind of rmw");
  return read_among(field, std::vector{add, sub, mul, div, bit_and, bit_or, bit_xor, min, max}, "kind", name_of(op));
}

void read_barrier(const Object& object, Step& step) {
  if (const auto field = object.find("among"))
    step.among = read_among(*field, std::vector{Scope::warp, Scope::block, Scope::cluster}, "group", name_of(step.op));
  if (const auto field = object.find("wait")) step.waits = field->boolean();
  if (const auto field = object.find("quorum")) step.quorum = read_count(*field, limits::agents);
  step.scope = step.default_scope();
}

// Nothing is written through the texture or the constant proxy.
Proxy read_proxy(const Field& field, Op op, Owner owner) {
  using enum Proxy;
  std::vector<Proxy> allowed{generic, surface, texture, constant};
  if (writes(op)) allowed = {generic, surface};
  if (op == Op::proxy_fence) allowed = {async, alias, surface, texture, constant};
  if (owner == Owner::kernel) allowed = {async};
  return read_among(field, allowed, "proxy", name_of(op));
}

void read_access_forms(const Object& object, Step& step) {
  if (const auto flag = object.find("volatile"); flag && flag->boolean()) {
    step.is_volatile = true;
    for (const char* key : {"order", "scope", "vulkan", "proxy"}) {
      if (const auto field = object.find(key))
        field->fail_at_key(fmt::format("a volatile access has no \"{}\"", key),
                           "order it with a fence, or make it atomic");
    }
  }
  if (const auto flag = object.find("non_temporal"); flag && flag->boolean()) {
    if (step.order != Order::plain || step.is_volatile)
      flag->fail("only an ordinary plain access can be non-temporal", R"(give it "order": "plain" and no other form)");
    step.is_non_temporal = true;
  }
  if (const auto flag = object.find("scalar"); flag && flag->boolean()) {
    if (step.order == Order::plain)
      flag->fail("a plain access may be torn, so it cannot be scalar", R"(give it "order": "relaxed")");
    step.is_scalar = true;
  }
}

void read_async_keys(const Object& object, Owner owner, Step& step) {
  const bool needs_it = step.op == Op::wait_group || (step.op == Op::copy && owner == Owner::thread);
  constexpr std::string_view help = R"("bulk" for cp.async.bulk, or "non_bulk" for cp.async)";
  if (const auto field = needs_it ? object.need("async", help) : object.find("async"))
    step.async =
        read_among(*field, std::vector{AsyncCopy::non_bulk, AsyncCopy::bulk}, "kind of copy", name_of(step.op));
  for (const char* key : {"repeat", "update"}) {
    if (const auto field = object.find(key); field && step.is_async_copy())
      field->fail_at_key(fmt::format("an asynchronous copy has no \"{}\"", key), "write each copy out");
  }
  if (const auto field = object.find("pending"))
    step.pending = static_cast<std::uint32_t>(field->number(0, limits::pending_copies));
  if (const auto field = object.find("phase"))
    step.mbarrier_phase = static_cast<std::uint32_t>(field->number(0, limits::mbarrier_phases - 1));
  if (const auto flag = object.find("read"); flag && flag->boolean()) {
    if (step.async != AsyncCopy::bulk)
      flag->fail("only a wait for bulk copies can end at their reads", "remove the key");
    step.waits_for_read = true;
  }
  if (const auto field = object.find("space")) {
    if (step.proxy != Proxy::async)
      field->fail_at_key("only a fence for the async proxy names a space", "remove the key");
    step.space = field->choice<AddressSpace>("space");
  }
}

}  // namespace

void read_options(const Object& object, Owner owner, Step& step) {
  const Op op = step.op;
  if (const auto field = object.find("indirect")) step.is_indirect = field->boolean();
  step.order = step.is_indirect ? Order::plain : default_order(op);
  if (const auto field = object.find("order"))
    step.order = read_among(*field, row_of(op).orders.list(), "order", name_of(op));
  step.scope = step.default_scope();
  if (op == Op::control_barrier) read_barrier(object, step);
  if (const auto field = op == Op::proxy_fence ? object.need("proxy", "which proxy it is for") : object.find("proxy"))
    step.proxy = read_proxy(*field, op, owner);
  if (const auto field = object.find(scope_key(op)))
    step.scope = read_among(*field, scopes_for(op, owner), "scope", name_of(op));
  read_access_forms(object, step);
  read_async_keys(object, owner, step);
  if (const auto field = object.find("every_thread")) step.by_every_thread = field->boolean();
  if (const auto field = object.find("block"))
    step.block = static_cast<std::uint32_t>(field->number(0, limits::roles - 1));
  if (const auto field = object.find("compare")) step.compare = field->choice<Compare>("comparison");
  if (const auto field = object.find("kind")) step.rmw = read_kind(*field, op);
  if (const auto field = object.find("engine")) step.engine = field->choice<Engine>("engine");
  if (const auto field = object.find("repeat")) read_repeat(*field, step);
  if (const auto field = object.find("blocks")) step.blocks = read_count(*field, limits::blocks);
  if (const auto field = object.find("threads")) step.threads = read_count(*field, limits::threads);
  if (const auto field = object.find("cluster_size")) step.cluster_size = read_count(*field, limits::roles);
  if (const auto field = object.find("count")) step.count = read_count(*field, limits::steps);
  if (const auto field = object.find("overlap")) step.overlap = field->boolean();
  if (const auto field = object.find("in")) step.subgraph = field->choice<Subgraph>("kind of subgraph");
  if (const auto field = object.find("enabled")) step.is_enabled = field->boolean();
  if (const auto field = object.find("poll")) step.queries = field->boolean();
  if (const auto field = object.find("timing")) step.is_timing = field->boolean();
  if (const auto field = object.find("apis")) step.apis = read_apis(*field);
  if (op == Op::delay) step.ns = object.need("ns", "how long, in nanoseconds").number(0, limits::delay_ns);

  if (const auto field = object.find("tag")) {
    step.tag = field->name();
    if (lower_case(step.tag) == "initial") {
      field->fail("\"initial\" stands for what a payload starts with", "choose another tag");
    }
  }
  if (const auto field = object.find("expect")) {
    step.expect = lower_case(field->name()) == "initial" ? "initial" : field->name();
  }
  read_api_keys(object, owner, step);
}

}  // namespace fenceline
