#include "litmus/syntax/layout.hpp"

#include <nlohmann/json.hpp>

namespace fenceline {
namespace {

std::string laid_out_down_to(const nlohmann::ordered_json& json, std::size_t depth, std::size_t deepest) {
  if (!json.is_structured() || json.empty()) return json.dump();
  const bool is_spread = depth < deepest;
  const std::string before = is_spread ? "\n" + std::string(2 * depth + 2, ' ') : " ";
  std::string text;
  for (const auto& [key, value] : json.items()) {
    text += (text.empty() ? "" : ",") + before + (json.is_object() ? nlohmann::json(key).dump() + ": " : "");
    const bool holds_steps = (depth == 0 && key == "agents") || (depth == 2 && key == "steps");
    if (key == "steps" && json.contains("op") && json["op"] == "kernel" && value.size() > 1 && depth == deepest) {
      text += laid_out_down_to(value, depth, depth + 1);
    } else {
      text += laid_out_down_to(value, depth + 1, holds_steps && is_spread ? deepest + 1 : deepest);
    }
  }
  text += before.substr(0, is_spread ? before.size() - 2 : 1);
  return json.is_object() ? "{" + text + "}" : "[" + text + "]";
}

}  // namespace

std::string laid_out(const nlohmann::ordered_json& test) { return laid_out_down_to(test, 0, 2); }

}  // namespace fenceline
