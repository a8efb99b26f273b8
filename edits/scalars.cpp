#include "edits/scalars.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "litmus/ir/lines.hpp"

namespace fenceline {

bool takes_two_wide_cells(const Case& source, const Placed& placed) {
  return placed.step.bytes == 8 && vector_length(list_at(source, placed.at), index_in_list(placed.at)) == 2;
}

std::optional<Edit> toggling_scalar(const Case& source, const Placed& placed) {
  if (!takes_two_wide_cells(source, placed)) return std::nullopt;
  const bool is_scalar = placed.step.is_scalar;
  const auto toggle = [=](Step& step) {
    step.is_scalar = !is_scalar;
    step.order = std::max(step.order, Order::relaxed);
  };
  Edit edit;
  std::vector<std::string> paths;
  bool has_plain = false;
  for (const Placed& each : placed_steps(source)) {
    if (each.step.location != placed.step.location || each.step.is_scalar != is_scalar ||
        !takes_two_wide_cells(source, each))
      continue;
    edit.changes.push_back({.at = each.at, .modify = toggle});
    paths.push_back(each.path);
    has_plain |= each.step.order == Order::plain;
  }
  if (edit.changes.front().at != placed.at) return std::nullopt;
  edit.text = fmt::format("{} {}{}", is_scalar ? R"(remove "scalar" from)" : R"(set "scalar": true on)",
                          fmt::join(paths, ", "), has_plain ? ", each as an atomic with no cache hint" : "");
  return edit;
}

}  // namespace fenceline
