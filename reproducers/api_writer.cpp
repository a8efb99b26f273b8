#include "reproducers/api_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "kernels/amd_options.hpp"
#include "kernels/emitter.hpp"
#include "kernels/step_writer.hpp"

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
      if (line.empty() || line.starts_with("typedef")) continue;
      in_arguments = line.starts_with("struct") || (in_arguments && line != "};");
      text += in_arguments ? line.substr(line.find_first_not_of(' ')) + ' ' : line + '\n';
    }
    text.insert(text.size() - 1, " }");
  }
  return text;
}

}  // namespace

void cannot_say(const Action& action, std::string_view what) {
  throw Unsupported(fmt::format("{}: a reproducer cannot hold {}", action.path, what));
}

// A reproducer counts on the host, and has no use for a tally kernel.
ApiWriter::ApiWriter(const Plan& plan, const Dialect& dialect) : plan_(plan), kernels_(emit_kernels(plan, dialect)) {
  if (plan.has_threads) kernels_.resize(1);
}

std::string ApiWriter::has_counted(const Action& await, std::size_t /*writes*/) const {
  cannot_say(await, "a counted cell");
}

bool ApiWriter::uses(Op op) const {
  return std::ranges::any_of(
      actors(), [&](const Actor& actor) { return std::ranges::count(actor.actions, op, &Action::op) > 0; });
}

bool ApiWriter::has(const std::function<bool(const Actor&, const Action&)>& is_wanted) const {
  return std::ranges::any_of(actors(), [&](const Actor& actor) {
    const auto is_one = [&](const Action& action) { return is_wanted(actor, action); };
    return std::ranges::any_of(actor.actions, [&](const Action& action) {
      return is_one(action) || (action.op == Op::batch && std::ranges::any_of(action.actions, is_one));
    });
  });
}

std::string ApiWriter::two_passes(std::string_view device_macro, std::string_view headers) const {
  return fmt::format("typedef unsigned int u32; typedef unsigned long long u64;\n#ifdef {}\n{}#else\n{}", device_macro,
                     cpp_kernels(kernels_), headers);
}

std::string ApiWriter::name_of_location(std::size_t location) const { return pointer_to(plan_, location).name; }

std::string ApiWriter::address_of(const Action& action, std::size_t location) const {
  return fmt::format("address({}, slot){}", name_of_location(location),
                     action.offset == 0 ? "" : fmt::format(" + {}", action.offset));
}

std::string ApiWriter::constant(const Action& action) {
  return action.value.kind == Value::Kind::round ? "epoch" : fmt::format("{}u", action.value.number);
}

std::size_t ApiWriter::counter_of(const Action& action) const {
  return action.event == no_index ? action.location : plan_.memory.size() + action.event;
}

std::size_t ApiWriter::most_counted_writes() const {
  std::size_t most = plan_.events.empty() ? 0 : 1;
  for (const Storage& storage : plan_.memory) {
    if (storage.is_counted()) most = std::max(most, storage.counted_values.size() - 1);
  }
  return most;
}

std::string amd_build_line(const std::string& architecture, std::string_view file, std::string_view host_options) {
  if (architecture.starts_with("sm_")) throw Unsupported("this reproducer is for AMD GPUs; on NVIDIA's, take CUDA's");
  return fmt::format(
      "${{CLANG:-/opt/rocm/llvm/bin/clang}} -x hip {} --offload-device-only --no-gpu-bundle-output -nogpuinc -nogpulib "
      "{} -o repro.co && c++ -O2 -std=c++17 -pthread -I/opt/rocm/include -L/opt/rocm/lib {} -o repro",
      fmt::join(amd_compiler_options(architecture.empty() ? "native" : architecture), " "), file, host_options);
}

}  // namespace fenceline::reproducers
