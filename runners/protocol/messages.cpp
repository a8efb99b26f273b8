#include "runners/protocol/messages.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <utility>

#include "litmus/observations/observation_fields.hpp"
#include "litmus/observations/observation_json.hpp"

namespace fenceline::protocol {
namespace {

using fields::Is;
using nlohmann::ordered_json;

// In the order of the variants' alternatives.
constexpr std::array<std::string_view, 6> request_types = {"list_devices", "open", "run", "emit", "stop", "measure"};
constexpr std::array<std::string_view, 8> reply_types = {"inventory", "target",  "interim", "finished",
                                                         "listings",  "refused", "failed",  "measured"};

// Copying a JSON value recurses, so depth is bounded while parsing.
constexpr int deepest_message = 16;

// Left to itself, the library reads -1 as 2^64 - 1, and casts 1e308.
template <std::unsigned_integral Count>
Count count_of(const ordered_json& json) {
  if (!json.is_number_unsigned() || !std::in_range<Count>(json.get<std::uint64_t>())) throw Malformed("no count");
  return json.get<Count>();
}

// Each message lists its keys once, for writing and for reading. Some bodies are one value, with no key.
constexpr const char* whole_body = nullptr;

void list_body(Is<ListDevices> auto& /*request*/, const auto& /*field*/) {}
void list_body(Is<Stop> auto& /*request*/, const auto& /*field*/) {}
void list_body(Is<Open> auto& open, const auto& field) { field(whole_body, open.device); }
void list_body(Is<TargetInfo> auto& target, const auto& field) { field(whole_body, target); }
void list_body(Is<Interim> auto& interim, const auto& field) { field(whole_body, interim.observation); }
void list_body(Is<Refused> auto& refused, const auto& field) { field(whole_body, refused.reason); }
void list_body(Is<Failed> auto& failed, const auto& field) { field(whole_body, failed.reason); }

void list_body(Is<Run> auto& run, const auto& field) {
  field("test", run.test);
  field("seconds", run.budget.seconds);
  field("seed", run.budget.seed);
  field("replay", run.budget.replay);
  field("times_steps", run.budget.times_steps);
  field("plants_faults", run.budget.plants_faults);
  field("ends_at_hit", run.budget.ends_at_hit);
  field("upcoming", run.upcoming);
  field("rounds", run.budget.rounds);
  field("depth", run.budget.depth);
}

void list_body(Is<Measure> auto& measure, const auto& field) {
  field("test", measure.test);
  field("seconds", measure.budget.seconds);
  field("most_rounds", measure.budget.most_rounds);
  field("seed", measure.budget.seed);
  field("times_steps", measure.budget.times_steps);
}

void list_body(Is<Emit> auto& emit, const auto& field) {
  field("test", emit.test);
  field("architecture", emit.architecture);
}

void list_body(Is<Inventory> auto& found, const auto& field) {
  field("devices", found.devices);
  field("missing", found.missing);
  field("unfit", found.unfit);
  field("files", found.files);
  field("notes", found.notes);
}

void list_body(Is<Finished> auto& finished, const auto& field) {
  field("observation", finished.observation);
  field("new_libraries", finished.new_libraries);
  field("compile_seconds", finished.compile_seconds);
}

void list_body(Is<Measured> auto& measured, const auto& field) {
  field("repetition", measured.repetition);
  field("new_libraries", measured.new_libraries);
}

ordered_json write(const Listings& reply) {
  ordered_json json = ordered_json::array();
  for (const Listing& listing : reply.listings) json.push_back({{"title", listing.title}, {"text", listing.text}});
  return json;
}

void read(const ordered_json& json, Listings& reply) {
  for (const ordered_json& listing : json.get_ref<const ordered_json::array_t&>()) {
    reply.listings.push_back({listing.at("title").get<std::string>(), listing.at("text").get<std::string>()});
  }
}

ordered_json write(const auto& body) {
  ordered_json json;
  list_body(body, [&]<typename Value>(const char* key, const Value& value) {
    if constexpr (fields::Optional<Value>) {
      if (value) json[key] = *value;
    } else {
      (key == whole_body ? json : json[key]) = value;
    }
  });
  return json;
}

void read(const ordered_json& json, auto& body) {
  list_body(body, [&]<typename Value>(const char* key, Value& value) {
    if constexpr (fields::Optional<Value>) {
      if (json.contains(key)) value = count_of<typename Value::value_type>(json.at(key));
    } else if constexpr (std::unsigned_integral<Value> && !std::same_as<Value, bool>) {
      value = count_of<Value>(key == whole_body ? json : json.at(key));
    } else if constexpr (std::same_as<Value, decltype(Inventory::unfit)>) {
      for (const ordered_json& pair : json.at(key)) pair.at(1).get_to(value[count_of<std::size_t>(pair.at(0))]);
    } else {
      (key == whole_body ? json : json.at(key)).get_to(value);
    }
  });
}

std::string to_line(const ordered_json& json) {
  return json.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

template <typename Reader>
auto from_line(std::string_view line, const Reader& reader) {
  const auto bound_depth = [](int depth, ordered_json::parse_event_t /*event*/, ordered_json& /*parsed*/) {
    if (depth > deepest_message) throw Malformed("nested too deeply");
    return true;
  };
  try {
    return reader(ordered_json::parse(line, bound_depth));
  } catch (const ordered_json::parse_error&) {
    throw Malformed("not JSON");
  } catch (const std::exception&) {
    throw Malformed("JSON of the wrong shape");
  }
}

template <typename Message>
std::string encode_message(const Message& message, const auto& types) {
  return to_line({{"id", message.id},
                  {"type", types.at(message.body.index())},
                  {"body", std::visit([](const auto& body) { return write(body); }, message.body)}});
}

template <typename Variant, std::size_t index = 0>
void read_alternative(const ordered_json& json, std::size_t wanted, Variant& body) {
  if constexpr (index == std::variant_size_v<Variant>) {
    throw Malformed("unknown type");
  } else if (index == wanted) {
    read(json, body.template emplace<index>());
  } else {
    read_alternative<Variant, index + 1>(json, wanted, body);
  }
}

template <typename Message>
Message decode_message(std::string_view line, const auto& types) {
  return from_line(line, [&](const ordered_json& json) {
    Message message{.id = count_of<std::uint64_t>(json.at("id"))};
    const auto type = std::ranges::find(types, json.at("type").get<std::string>());
    read_alternative(json.at("body"), static_cast<std::size_t>(type - types.begin()), message.body);
    return message;
  });
}

}  // namespace

std::string encode(const Greeting& greeting) {
  return to_line({{"fenceline_protocol", greeting.version}, {"api", greeting.api}});
}

std::string encode(const Request& request) { return encode_message(request, request_types); }

std::string encode(const Reply& reply) { return encode_message(reply, reply_types); }

Greeting decode_greeting(std::string_view line) {
  return from_line(line, [](const ordered_json& json) {
    return Greeting{count_of<std::uint64_t>(json.at("fenceline_protocol")), json.at("api").get<std::string>()};
  });
}

Request decode_request(std::string_view line) { return decode_message<Request>(line, request_types); }

Reply decode_reply(std::string_view line) { return decode_message<Reply>(line, reply_types); }

}  // namespace fenceline::protocol
