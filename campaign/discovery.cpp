#include "campaign/discovery.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "litmus/test.hpp"
#include "litmus/text.hpp"
#include "platform/host.hpp"
#include "platform/signals.hpp"

namespace fenceline {
namespace {

constexpr std::array<RunnerKind, 6> all_kinds = {{
    {"cuda", Api::cuda, "the CUDA toolkit's headers and NVRTC"},
    {"hip", Api::hip, "HIP's headers (ROCm, or the package libamdhip64-dev)"},
    {"hip-nvidia", Api::hip, "both HIP's headers and the CUDA toolkit"},
    {"hsa", Api::hsa, "the HSA runtime's headers (ROCm, or the package libhsa-runtime-dev)"},
    {"vulkan", Api::vulkan, "Vulkan's headers and glslang (the packages libvulkan-dev, glslang-dev and spirv-tools)"},
    {"cpu", Api::cpu, "nothing more than fenceline does"},
}};

std::string id_of(Api api, std::size_t index) { return fmt::format("{}:{}", name_of(api), index); }

bool chooses(const TargetChoice& choice, const Target& target) {
  return choice.index ? target.id == choice.name() : target.api == choice.api;
}

// Without the runner's path and exit status before it.
std::string_view loaders_complaint(std::string_view reason) {
  constexpr std::string_view preamble = "error while loading shared libraries: ";
  const std::size_t at = reason.find(preamble);
  return at == std::string_view::npos ? reason : reason.substr(at + preamble.size());
}

// Numbers the runner's devices on from those that its API has already.
void add_targets(const RunnerKind& kind, const RunnerOptions& options, Discovery& discovery) {
  const auto miss = [&](std::string reason, bool failed = false) {
    discovery.missing.push_back({std::string(kind.name), kind.api, std::move(reason), failed});
  };
  const std::optional<RunnerProgram> program = locate(kind);
  if (!program) return miss(why_not_built(kind));

  Inventory inventory;
  try {
    inventory = Runner(*program, options).inventory();
  } catch (const RunnerLost& lost) {
    if (lost.lacks_library) return miss(fmt::format("a library is absent: {}", loaders_complaint(lost.what())));
    return miss(lost.what(), is_failure(lost.status));
  }
  if (inventory.devices.empty()) return miss(inventory.missing.empty() ? "no device" : inventory.missing);

  const auto before = static_cast<std::size_t>(
      std::ranges::count(discovery.found, kind.api, [](const FoundTarget& found) { return found.target.api; }));
  for (std::size_t device = 0; device < inventory.devices.size(); ++device) {
    const Target target{id_of(kind.api, before + device), kind.api, {.device = inventory.devices[device]}};
    discovery.found.push_back({target, *program, device});
  }
}

std::string why_unmet(const TargetChoice& choice, const Discovery& discovery) {
  std::vector<std::string> causes;
  for (const FoundTarget& found : discovery.found) {
    if (found.target.api == choice.api) causes.push_back(fmt::format("there is {}", found.target.id));
  }
  for (const MissingTarget& missing : discovery.missing) {
    if (missing.api != choice.api) continue;
    const bool is_plain = missing.runner == name_of(choice.api);
    causes.push_back(is_plain ? missing.reason : fmt::format("{}: {}", missing.runner, missing.reason));
  }
  return fmt::format("no target {}: {}", choice.name(), fmt::join(causes, "; "));
}

}  // namespace

std::string TargetChoice::name() const { return index ? id_of(api, *index) : std::string(name_of(api)); }

TargetChoice parse_target_choice(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::string_view api_name = text.substr(0, colon);
  const std::optional<Api> api = parse_name<Api>(api_name);
  if (!api) {
    std::vector<std::string_view> names;
    for (const Api known : all_of<Api>()) names.emplace_back(name_of(known));
    throw InputError(fmt::format("--on: there is no API {}; {}", in_quotes(api_name), suggestion(api_name, names)));
  }
  if (colon == std::string_view::npos) return {.api = *api};
  const std::optional<std::uint64_t> index = parse_number(text.substr(colon + 1));
  if (!index)
    throw InputError(fmt::format("--on: {} is no target; write {} or {}:0", in_quotes(text), api_name, api_name));
  return {*api, index};
}

std::vector<RunnerKind> runner_kinds(const std::vector<TargetChoice>& choices) {
  std::vector<RunnerKind> kinds;
  for (const RunnerKind& kind : all_kinds) {
    if (choices.empty() || std::ranges::count(choices, kind.api, &TargetChoice::api) > 0) kinds.push_back(kind);
  }
  return kinds;
}

std::optional<RunnerProgram> locate(const RunnerKind& kind) {
  const std::string chosen = environment_variable("FENCELINE_RUNNER_DIR").value_or("");
  const std::filesystem::path folder = chosen.empty() ? executable_folder() : std::filesystem::path(chosen);
  const std::filesystem::path file = folder / fmt::format("fenceline-runner-{}", kind.name);
  std::error_code unreadable;
  if (!std::filesystem::exists(file, unreadable)) return std::nullopt;
  return RunnerProgram{kind.api, {file.string()}};
}

std::string why_not_built(const RunnerKind& kind) {
  return fmt::format("its runner was not built; the build needs {}", kind.needs);
}

Discovery discover(const std::vector<TargetChoice>& choices, const RunnerOptions& options) {
  Discovery discovery;
  for (const RunnerKind& kind : runner_kinds(choices)) {
    if (!interrupted()) add_targets(kind, options, discovery);
  }
  if (choices.empty()) return discovery;

  for (const TargetChoice& choice : choices) {
    const auto is_chosen = [&](const FoundTarget& found) { return chooses(choice, found.target); };
    if (std::ranges::none_of(discovery.found, is_chosen)) discovery.unmet.push_back(why_unmet(choice, discovery));
  }
  std::erase_if(discovery.found, [&](const FoundTarget& found) {
    return std::ranges::none_of(choices, [&](const TargetChoice& choice) { return chooses(choice, found.target); });
  });
  return discovery;
}

}  // namespace fenceline
