#include "litmus/syntax/read_steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "litmus/ir/limits.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/syntax/read_condition.hpp"
#include "litmus/syntax/read_options.hpp"
#include "litmus/syntax/read_range.hpp"

namespace fenceline {
namespace {

std::size_t intern(std::vector<std::string>& names, const std::string& name) {
  const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) names.push_back(name);
  return index;
}

Op read_op(const Object& object, Owner owner) {
  const Field field = object.need("op", "what the step does");
  const auto op = parse_name<Op>(field.string());
  if (op && row_of(*op).owners.has(owner)) return *op;
  const std::vector<Op> allowed = ops_of(owner);
  if (!op) field.fail_unknown("op", field.string(), Field::names_of(allowed));
  const bool needs_kernel = owner == Owner::queue && row_of(*op).owners.has(Owner::kernel);
  field.fail(fmt::format("{} is not a step of a {}", in_quotes(name_of(*op)), owner_name(owner)),
             needs_kernel ? R"(put it in a kernel: {"op": "kernel", "steps": [...]})"
                          : "use " + one_of(Field::names_of(allowed)));
}

}  // namespace

std::uint64_t read_width(const Field& field, bool of_cell) {
  const std::uint64_t bits = field.number();
  if (bits == 32 || bits == 64 || (of_cell && (bits == 8 || bits == 16))) return bits / 8;
  if (!of_cell) field.fail(fmt::format("a register cannot have {} bits", bits), "use 32 or 64");
  field.fail(
      fmt::format("a cell cannot have {} bits", bits),
      bits == 128
          ? R"(declare two of 64, one that "follows" the other, and give a load or a store both: ["low", "high"])"
          : "use 8, 16, 32 or 64");
}

std::uint64_t read_constant(const Field& field, std::uint64_t bytes) {
  const std::uint64_t number = field.number();
  if (number <= all_bits_of(bytes)) return number;
  field.fail(fmt::format("{} does not fit in {} bits", number, bytes * 8),
             "use a smaller value, or a cell with \"width\": 64");
}

void StepReader::read_agent(std::size_t agent, const Field& steps) {
  agent_ = agent;
  case_.agents[agent].steps = read_list(steps, owner_of(case_.agents[agent].on));
}

const Object& StepReader::source_of(const Step& step) const {
  std::size_t visited = 0;
  std::size_t index = no_index;
  for_each_step(case_, [&](const Step& other) {
    if (&other == &step) index = visited;
    ++visited;
  });
  return sources_.at(index);
}

std::vector<Step> StepReader::read_list(const Field& list, Owner owner) {
  if (!list.is_substituted()) list.require(Node::Type::list);
  const std::vector<Field> items = list.items();
  if (items.size() > limits::steps) {
    items[limits::steps].fail(fmt::format("the agent passes the limit of {} steps", limits::steps), "use \"repeat\"");
  }
  std::vector<Step> steps;
  steps.reserve(items.size());
  for (const Field& item : items) append_step(item, owner, steps);
  return steps;
}

void StepReader::append_step(const Field& field, Owner owner, std::vector<Step>& steps) {
  const Object object(field);
  const Op op = read_op(object, owner);
  if (is_control_flow(op)) return append_control_flow(object, op, owner, steps);
  const std::optional<Field> cells = op == Op::load || op == Op::store ? object.find(location_key(op)) : std::nullopt;
  if ((owner == Owner::thread || owner == Owner::kernel) && cells && cells->is(Node::Type::list))
    return append_vector(object, op, owner, *cells, steps);
  steps.push_back(read_step(field, op, owner));
}

// Each element becomes a step of its own.
void StepReader::append_vector(const Object& object, Op op, Owner owner, const Field& cells, std::vector<Step>& steps) {
  elements_ = cells.items().size();
  if (elements_ != 2 && elements_ != 4) cells.fail(fmt::format("a vector of {} cells", elements_), "name 2 or 4");
  for (const char* key : {"repeat", "update", "proxy", "address_depends_on", "vulkan", "indirect"}) {
    if (const auto field = object.find(key))
      field->fail_at_key(fmt::format("a vector access has no \"{}\"", key), "remove the key");
  }
  for (element_ = 0; element_ < elements_; ++element_) {
    steps.push_back(read_state(object, op, owner));
    steps.back().continues_vector = element_ > 0;
  }
  elements_ = 0;
}

Field StepReader::element_of(const Field& field) const {
  if (elements_ == 0) return field;
  const std::vector<Field> items = field.items();
  if (items.size() != elements_)
    field.fail(fmt::format("the vector has {} cells", elements_), "give a list with an item for each");
  return items[element_];
}

void StepReader::append_control_flow(const Object& object, Op op, Owner owner, std::vector<Step>& steps) {
  object.allow_only(keys_of(op, owner), fmt::format("a {}'s \"{}\"", owner_name(owner), name_of(op)));
  if (++nesting_ > limits::control_nesting) {
    object.nearest("op").fail(fmt::format("ifs and loops pass the limit of {} levels", limits::control_nesting),
                              "join conditions with &&");
  }
  Step opening{{.op = op}};
  read_options(object, owner, opening);
  const auto mark = [&](Op marker) -> Step& {
    sources_.push_back(object);
    return steps.emplace_back(marker == op ? opening : Step{{.op = marker, .block = opening.block}});
  };
  const auto condition = [&](const char* key) {
    return read_register_condition(object.need(key, R"(a condition on registers, such as "r0 == 1")"), case_, agent_);
  };
  const auto append_list = [&](const std::optional<Field>& list) {
    if (list) std::ranges::move(read_list(*list, owner), std::back_inserter(steps));
  };
  mark(op);
  if (op == Op::branch) {
    steps.back().condition = condition("when");
    append_list(object.find("steps"));
    mark(Op::otherwise);
    append_list(object.find("else"));
    mark(Op::end_branch);
  } else {
    append_list(object.need("steps", "what is tried again and again"));
    mark(Op::until).condition = condition("until");
  }
  --nesting_;
}

Step StepReader::read_step(const Field& field, Op op, Owner owner) {
  const Object object(field);
  Step step = read_state(object, op, owner);
  if (const auto update = object.find("update")) {
    const Object updated(field, update);
    for (const char* key : {"op", "event", "timing", "queue", "count", "in", "cluster_size", "repeat", "update"}) {
      if (const Node* member = update->node().member(key)) {
        update->child(*member).fail_at_key(fmt::format("an update cannot change \"{}\"", key),
                                           "both states must have one shape; use an axis to vary it");
      }
    }
    update->spend(1);
    step.updated.push_back(read_state(updated, op, owner));
  }
  return step;
}

Step StepReader::read_state(const Object& object, Op op, Owner owner) {
  sources_.push_back(object);
  object.allow_only(keys_of(op, owner), fmt::format("a {}'s \"{}\"", owner_name(owner), name_of(op)));
  Step step;
  step.op = op;
  read_options(object, owner, step);
  read_locations(object, owner, step);
  read_values(object, owner, step);
  read_links(object, step);
  if (const auto steps = object.find("steps")) step.steps = read_list(*steps, owner_of(op));
  if (op == Op::batch && step.steps.empty()) {
    object.nearest("steps").fail("the batch is empty", "give it \"steps\": write_value, wait_value or barrier");
  }
  return step;
}

std::size_t StepReader::read_location(const Field& field, Op op, Owner owner) const {
  const std::size_t alias = find_alias(field.string());
  const std::size_t index =
      alias == no_index ? find_named(case_.memory, field.string(), field, "location") : case_.aliases[alias].location;
  const Location& location = case_.memory[index];
  if (owner != Owner::thread && (alias != no_index || (location.is_shared() && owner != Owner::kernel))) {
    field.fail(fmt::format("a {} cannot touch {}, which is {}", owner_name(owner), in_quotes(field.string()),
                           alias == no_index ? "shared memory" : "an alias"),
               alias == no_index ? R"(only a kernel, or an agent with "on": "thread", can)"
                                 : R"(only an agent with "on": "thread" can)");
  }
  if (location.is_mbarrier != uses_mbarrier(op)) {
    field.fail(fmt::format("{} is {}an mbarrier", in_quotes(location.name), location.is_mbarrier ? "" : "not "),
               location.is_mbarrier ? "use mbarrier_arrive or mbarrier_wait" : R"(give it "kind": "mbarrier")");
  }
  const bool needs_payload = row_of(op).takes == Takes::payload || (op == Op::copy && owner == Owner::thread);
  if ((needs_payload || row_of(op).takes != Takes::cell_or_payload) && location.is_payload != needs_payload) {
    field.fail(fmt::format("\"{}\" needs a {}, and {} is a {}", name_of(op), needs_payload ? "payload" : "cell",
                           in_quotes(location.name), needs_payload ? "cell" : "payload"),
               "a location with \"bytes\" is a payload, for write and check; one without is a cell");
  }
  if ((owner == Owner::host || owner == Owner::callback) && op != Op::copy && location.kind == MemoryKind::device) {
    field.fail(fmt::format("a {} cannot touch {}, which is device memory", owner_name(owner), in_quotes(location.name)),
               "make it \"host\" memory, or copy it there first");
  }
  return index;
}

std::size_t StepReader::find_alias(std::string_view name) const {
  const auto found = std::ranges::find(case_.aliases, name, &Alias::name);
  return found == case_.aliases.end() ? no_index : static_cast<std::size_t>(found - case_.aliases.begin());
}

void StepReader::read_locations(const Object& object, Owner owner, Step& step) const {
  if (row_of(step.op).takes == Takes::nothing) return;
  if (step.op == Op::barrier && !object.find("at")) {
    for (const char* range_key : {"offset", "bytes"}) {
      if (const auto field = object.find(range_key))
        field->fail_at_key("the barrier has a range, but no payload", R"(name it with "at")");
    }
    return;
  }
  const Field named = element_of(object.need(location_key(step.op), "a location of \"memory\""));
  step.location = read_location(named, step.op, owner);
  step.alias = find_alias(named.string());
  const Location& to = case_.memory[step.location];
  if (step.options.storage_class == to.storage_class()) step.options.storage_class.reset();
  if (step.op == Op::copy) {
    const Field field = object.need("from", "a location of \"memory\"");
    step.source = read_location(field, step.op, owner);
    const Location& from = case_.memory[step.source];
    if (step.source == step.location) field.fail(in_quotes(to.name) + " is copied onto itself", "use two locations");
    if (from.is_payload != to.is_payload || (!to.is_payload && from.bytes != to.bytes)) {
      field.fail(fmt::format("{} cannot be copied to {}", in_quotes(from.name), in_quotes(to.name)),
                 "copy a payload to a payload, or a cell to a cell of the same width");
    }
  }
  if (to.is_payload) return read_range(object, owner, to, step.op == Op::copy ? case_.memory[step.source] : to, step);
  step.bytes = to.bytes;
  for (const char* payload_key :
       {"offset", "from_offset", "bytes", "rows", "pitch", "from_pitch", "element_bytes", "tag", "expect"}) {
    if (const auto field = object.find(payload_key)) {
      field->fail_at_key(fmt::format("\"{}\" is for payloads, and {} is a cell", payload_key, in_quotes(to.name)),
                         "remove the key");
    }
  }
}

Value StepReader::read_value(const Field& field, Owner owner, const Step& step) const {
  if (step.op == Op::set_condition) return {Value::Kind::number, field.number(0, 1)};
  const bool has_a_width =
      step.op == Op::compute || (step.location != no_index && !case_.memory[step.location].is_payload);
  const std::string& text = field.node().text;
  if (!field.is(Node::Type::string) || text.empty() || text[0] <= '9') {
    return {Value::Kind::number, read_constant(field, has_a_width ? step.bytes : 4)};
  }
  if (lower_case(text) == "round") {
    if (has_a_width && step.bytes < 4)
      field.fail(fmt::format("the round's number does not fit in {} bits", step.bytes * 8), "use a cell of 32");
    if (case_.reuse.memory) return {Value::Kind::round};
    field.fail("\"round\" needs memory that lasts from round to round",
               R"(add "reuse": ["memory", "graphs", "kernels"] to the test)");
  }
  if (owner == Owner::queue || owner == Owner::batch) {
    field.fail(fmt::format("{} is not a number, and a {} has no registers", in_quotes(text), owner_name(owner)),
               "use a number or \"round\"");
  }
  return {Value::Kind::reg, read_register(field)};
}

std::size_t StepReader::read_register(const Field& field) const {
  const std::string& text = field.string();
  const std::vector<std::string>& registers = case_.agents[agent_].registers;
  const auto found = std::ranges::find(registers, text);
  if (found != registers.end()) return static_cast<std::size_t>(found - registers.begin());
  std::vector<std::string_view> known(registers.begin(), registers.end());
  known.emplace_back("round");
  field.fail(fmt::format("register {} is used before it is loaded", in_quotes(text)),
             closest(text, known) ? suggestion(text, known) : "load it first, with \"into\"");
}

// Without a "kind" it adds 0, and so only sets the register.
void StepReader::read_computation(const Object& object, Step& step) const {
  const std::optional<Field> width = object.find("width");
  step.bytes = width ? read_width(*width, false) : 4;
  step.value = read_value(object.need("value", "a number or a register"), Owner::thread, step);
  step.expected = {.number = 0};
  if (!object.find("kind") && !object.find("operand")) return;
  step.expected = read_value(object.need("operand", "a number or a register"), Owner::thread, step);
}

void StepReader::read_values(const Object& object, Owner owner, Step& step) {
  if (step.op == Op::compute) {
    read_computation(object, step);
  } else if (step.op == Op::control_barrier) {
    const std::optional<Field> id = object.find("id");
    step.value = id ? read_value(*id, owner, step) : Value{.number = 0};
    if (id && owner == Owner::kernel && step.value.kind != Value::Kind::number)
      id->fail("every thread of a kernel takes the barrier, and only one has the registers", "use a number");
  } else if (const auto field = object.find("value")) {
    step.value = read_value(element_of(*field), owner, step);
  }
  if (const auto field = object.find("address_depends_on")) step.address_register = read_register(*field);
  if (step.rmw == RmwKind::cas) {
    step.expected = read_value(object.need("expected", "what the cell must hold for the swap"), owner, step);
  } else if (const auto field = object.find("expected")) {
    field->fail_at_key("only a compare-and-swap has \"expected\"", R"(add "kind": "cas", or remove the key)");
  }
  if (const auto field =
          step.op == Op::load || step.op == Op::compute ? object.need("into", "a register") : object.find("into")) {
    const Field name = element_of(*field);
    if (lower_case(name.name()) == "round") name.fail("\"round\" is the round's number", "choose another name");
    step.into = intern(case_.agents[agent_].registers, name.name());
  }
}

void StepReader::read_links(const Object& object, Step& step) {
  if (step.op == Op::sync && object.find("queue").has_value() == object.find("event").has_value()) {
    object.nearest("event").fail("a sync waits for one queue or one event", R"(give it either "queue" or "event")");
  }
  const bool needs_event = step.op == Op::record || step.op == Op::wait;
  if (const auto field = needs_event ? object.need("event", "a name") : object.find("event")) {
    step.event = intern(case_.events, field->name());
  }
  if (const auto field = step.op == Op::submit ? object.need("queue", "an agent's name") : object.find("queue")) {
    step.queue = find_named(case_.agents, field->string(), *field, "queue");
    if (case_.agents[step.queue].on != AgentKind::queue) {
      field->fail(in_quotes(field->string()) + " is not a queue", R"(name an agent with "on": "queue")");
    }
  }
}

}  // namespace fenceline
