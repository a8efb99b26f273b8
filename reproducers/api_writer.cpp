#include "reproducers/api_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "kernels/emitter.hpp"
#include "kernels/source_writer.hpp"
#include "kernels/step_writer.hpp"
#include "reproducers/settings.hpp"

namespace fenceline::reproducers {
namespace {

// Several kernels in one C++ file, with fewer lines than the runner's own have.
std::string cpp_kernels(const std::vector<KernelSource>& kernels) {
  std::string text;
  for (const KernelSource& kernel : kernels) {
    text += fmt::format("namespace for_{} {{ ", kernel.name);
    std::istringstream lines(kernel.text);
    bool in_arguments = false;
    for (std::string line; std::getline(lines, line);) {
      // The program declares these two for its host too.
      if (line.empty() || (line.starts_with("typedef") && (line.ends_with(" u32;") || line.ends_with(" u64;"))))
        continue;
      in_arguments = line.starts_with("struct") || (in_arguments && line != "};");
      text += in_arguments ? line.substr(line.find_first_not_of(' ')) + ' ' : line + '\n';
    }
    text.insert(text.size() - 1, " }");
  }
  return text;
}

}  // namespace

std::string name_on_gpu(std::string_view name, std::uint32_t gpu) {
  return gpu == 0 ? std::string(name) : fmt::format("{}_{}", name, gpu);
}

std::string in_each_phase(const Plan& plan, const std::function<std::string(const Phase&)>& statements) {
  std::string first = statements(plan.phases.front());
  const std::string last = statements(plan.phases.back());
  if (first == last) return first;
  const auto indented = [](const std::string& text) {
    SourceWriter out;
    out.add(text);
    return out.text();
  };
  return fmt::format("if (phase == 0) {{\n{}}} else {{\n{}}}", indented(first), indented(last));
}

void cannot_say(const PlannedStep& step, std::string_view what) {
  throw Unsupported(fmt::format("{}: a reproducer cannot hold {}", step.path, what));
}

// A reproducer counts on the host, and has no use for a tally kernel. On several GPUs it has the start kernel.
ApiWriter::ApiWriter(const Plan& plan, const Traits& traits)
    : plan_(plan), traits_(traits), kernels_(emit_kernels(plan, traits.dialect)) {
  if (plan.has_threads) kernels_.resize(plan.has_peers ? 2 : 1);
}

std::string ApiWriter::has_counted(const PlannedStep& await, std::size_t /*writes*/) const {
  cannot_say(await, "a counted cell");
}

bool ApiWriter::has(const std::function<bool(const PlannedAgent&, const PlannedStep&)>& is_wanted) const {
  const auto has_one = [&](const PlannedAgent& agent) {
    const auto is_one = [&](const PlannedStep& step) { return is_wanted(agent, step); };
    return std::ranges::any_of(agent.steps, [&](const PlannedStep& step) {
      return is_one(step) || (step.op == Op::batch && std::ranges::any_of(step.steps, is_one));
    });
  };
  return std::ranges::any_of(plan_.phases,
                             [&](const Phase& phase) { return std::ranges::any_of(phase.agents, has_one); });
}

std::string ApiWriter::two_passes(std::string_view device_macro, std::string_view headers) const {
  return fmt::format("typedef unsigned int u32; typedef unsigned long long u64;\n#ifdef {}\n{}#else\n{}", device_macro,
                     cpp_kernels(kernels_), headers);
}

std::string ApiWriter::name_of_location(std::size_t location) const {
  return pointer_to(plan_, holder_of(plan_, location)).name;
}

std::string ApiWriter::address_of(const PlannedStep& step, std::size_t location) const {
  return address_expression(plan_, location, "slot", step.offset_in(location));
}

std::string ApiWriter::constant(const PlannedStep& step) {
  return step.value.kind == Value::Kind::round ? "epoch" : fmt::format("{}u", step.value.number);
}

std::size_t ApiWriter::counter_of(const PlannedStep& step) const {
  return step.event == no_index ? step.location : plan_.memory.size() + step.event;
}

std::size_t ApiWriter::most_counted_writes() const {
  std::size_t most = plan_.events.empty() ? 0 : 1;
  for (const Storage& storage : plan_.memory) {
    if (storage.is_counted()) most = std::max(most, storage.counted_values.size() - 1);
  }
  return most;
}

}  // namespace fenceline::reproducers
