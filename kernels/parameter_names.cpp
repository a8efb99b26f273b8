#include "kernels/parameter_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/cluster_layout.hpp"

namespace fenceline {

Pointer pointer_to(const Plan& plan, std::size_t location) {
  const Storage& storage = plan.memory[location];
  std::string name = fmt::format("m{}_", location);
  for (const char c : storage.name.substr(0, 32)) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) name += c;
  }
  return {.name = name,
          .wide = !storage.is_payload && storage.bytes == 8,
          .narrow_bits = storage.bytes < 4 ? static_cast<std::uint32_t>(storage.bytes * 8) : 0};
}

Pointer shared_array_of(const Plan& plan, std::size_t location) {
  Pointer array = pointer_to(plan, location);
  array.name = "shared_" + array.name;
  array.is_shared = true;
  const auto copies_it = [&](const PlannedStep& step) {
    return step.is_async_copy() && shared_location_of(plan.memory, step) == location;
  };
  const auto has_such_a_copy = [&](const auto& owner) { return std::ranges::any_of(owner.steps, copies_it); };
  array.is_copied_async = std::ranges::any_of(plan.phases.front().agents, has_such_a_copy) ||
                          std::ranges::any_of(plan.kernels, has_such_a_copy);
  return array;
}

Pointer ParameterNames::pointer(std::size_t location) const {
  if (plan_.memory[location].is_shared()) {
    Pointer array = shared_array_of(plan_, location);
    if (kernel_ != nullptr) {
      const std::uint32_t home = plan_.memory[location].home_block;
      if (home != block_.value_or(home)) array.rank = home % kernel_->cluster_size;
      return array;
    }
    const std::uint32_t home = owner_of(plan_, location)->placement.block;
    if (home != block_.value_or(home)) array.rank = ClusterLayout(plan_).rank_of(home);
    return array;
  }
  Pointer named = pointer_to(plan_, location);
  const std::vector<std::size_t>& locations = interface_.locations;
  if (naming_ == Naming::shareable)
    named.name = fmt::format("m{}", std::ranges::find(locations, location) - locations.begin());
  return named;
}

std::string ParameterNames::name_of(const StepNumber& number) const {
  constexpr std::array roles{"first", "end", "origin", "origins", "value", "entry", "head", "tail", "lead", "skew"};
  std::string name = roles.at(static_cast<std::size_t>(number.role));
  if (number.step != nullptr) name += std::to_string(number.step - kernel_->steps.data());
  return number.segment == 0 ? name : fmt::format("{}_{}", name, number.segment);
}

std::string ParameterNames::expression(const StepNumber& number) const {
  if (takes_numbers()) return "a." + name_of(number);
  using enum StepNumber::Role;
  return number.role == value || number.role == head || number.role == tail ? fmt::format("{:#x}u", number.value)
                                                                            : fmt::format("{}u", number.value);
}

}  // namespace fenceline
