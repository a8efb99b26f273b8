// The shape of a kernel: which threads run each step, and where block barriers go. StepWriter writes the steps.
#include "kernels/emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "kernels/instance_kernels.hpp"
#include "kernels/instance_shape.hpp"
#include "kernels/source_writer.hpp"
#include "kernels/step_writer.hpp"

namespace fenceline {
namespace {

std::set<std::size_t> shared_locations_of(const Plan& plan, const Kernel& kernel) {
  std::set<std::size_t> locations;
  for (const PlannedStep& step : kernel.steps) locations.insert({step.location, step.source});
  std::erase_if(locations, [&](std::size_t each) { return each == no_index || !plan.memory[each].is_shared(); });
  return locations;
}

// Whether some block reaches the shared memory of another.
bool distributes_shared_memory(const Plan& plan, const Kernel& kernel) {
  const auto is_remote = [&](std::size_t location, std::uint32_t block) {
    return location != no_index && plan.memory[location].is_shared() && plan.memory[location].home_block != block;
  };
  return std::ranges::any_of(kernel.steps, [&](const PlannedStep& step) {
    return is_remote(step.location, step.block) || is_remote(step.source, step.block);
  });
}

class KernelWriter {
 public:
  KernelWriter(const Plan& plan, const Kernel& kernel, const Dialect& dialect, const ParameterNames& names)
      : plan_(plan), kernel_(kernel), dialect_(dialect), steps_(plan, dialect, names, out_, StepWriter::Of::round) {}

  std::string write(bool uses_control) {
    const std::span<const PlannedStep> steps = kernel_.steps;
    if (uses_control) out_.line("const u32 epoch = {};", dialect_.element({"control"}, std::to_string(control::epoch)));
    steps_.declare_locals(steps, kernel_.agent);
    arm_shared_memory();
    for (std::uint32_t role = 0; role < kernel_.roles; ++role) write_role(role);
    // A block stays for as long as another can touch its memory.
    if (distributes_shared_memory(plan_, kernel_)) out_.add(cluster_barrier(dialect_, Order::acq_rel));
    if (kernel_.roles > 0) return out_.text();
    std::size_t unreported = 0;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      if (steps[index].op == Op::join) {
        report(steps.subspan(unreported, index - unreported));
        unreported = index;
      }
      write_step(steps[index]);
    }
    finish_copies(every_block);
    report(steps.subspan(unreported));
    return out_.text();
  }

 private:
  // Before the first step, where the barrier orders nothing of the test's.
  void arm_shared_memory() {
    const std::set<std::size_t> locations = shared_locations_of(plan_, kernel_);
    for (const std::size_t location : locations) {
      const Storage& storage = plan_.memory[location];
      const Pointer array = shared_array_of(plan_, location);
      if (storage.is_mbarrier) {
        out_.line("if (thread == 0) {}", dialect_.async().init({.pointer = array}, storage.mbarrier_arrivals));
      } else if (storage.is_payload) {
        out_.line("for (u32 w = thread; w < {}u; w += a.threads) {} = {:#x}u;", elements_of(storage),
                  dialect_.element(array, "w"), storage.initial.value);
      } else {
        out_.line("if (thread == 0) {} = {};", dialect_.element(array, "0"),
                  array.wide ? dialect_.wide_literal(storage.init) : fmt::format("{}u", storage.init));
      }
    }
    // These writes must precede the bulk copies, whatever the test does. A wider fence would order the test's memory
    // too.
    if (std::ranges::any_of(kernel_.steps, &PlannedStep::is_bulk_copy))
      out_.add(dialect_.async().proxy_fence(AddressSpace::shared));
    // The cluster's barrier also makes sure that the other blocks have started, and so have their memory.
    if (distributes_shared_memory(plan_, kernel_)) {
      out_.add(cluster_barrier(dialect_, Order::acq_rel));
    } else if (!locations.empty()) {
      out_.add(dialect_.block_barrier());
    }
  }

  void finish_copies(std::uint32_t block) {
    const auto copies = [&](const PlannedStep& step) { return step.is_async_copy() && step.block == block; };
    if (std::ranges::none_of(kernel_.steps, copies)) return;
    enter_one_thread();
    out_.add("// the harness waits for every copy");
    steps_.finish_copies(block);
  }

  void write_role(std::uint32_t role) {
    out_.open(fmt::format("{}if (block == {}u)", role == 0 ? "" : "else ", role));
    out_.add("worker = thread, workers = a.threads;");
    last_sort_.reset();
    steps_.enter_block(role);
    for (const PlannedStep& step : kernel_.steps) {
      if (step.runs_in_block(role)) write_step(step);
    }
    finish_copies(role);
    for (const PlannedStep& step : kernel_.steps) {
      if (step.block == role && StepWriter::has_results({&step, 1})) report({&step, 1});
    }
    leave_one_thread();
    out_.close();
  }

  void write_step(const PlannedStep& step) {
    const Runs runs = how_it_runs(step, plan_.memory);
    if (runs != Runs::on_every_thread) {
      if (last_sort_ && last_sort_ != runs) {
        leave_one_thread();
        out_.add(dialect_.block_barrier());
      }
      last_sort_ = runs;
    }
    // A delay holds up whatever ran before it: the one thread, or else each block.
    const bool alone = runs == Runs::on_one_thread || (step.op == Op::delay && last_sort_ == Runs::on_one_thread);
    if (alone) {
      enter_one_thread();
    } else {
      leave_one_thread();
    }
    steps_.write(step, alone);
    if (step.separates_steps()) last_sort_.reset();
  }

  // Results are stored only after the steps, where the stores cannot disturb them.
  void report(std::span<const PlannedStep> steps) {
    if (StepWriter::has_results(steps)) {
      enter_one_thread();
      steps_.store_results(steps, plan_.phases.front().agents[kernel_.agent]);
    }
    leave_one_thread();
  }

  void enter_one_thread() {
    if (!on_one_thread_) out_.open("if (worker == 0)");
    on_one_thread_ = true;
  }

  void leave_one_thread() {
    if (on_one_thread_) out_.close();
    on_one_thread_ = false;
  }

  const Plan& plan_;
  const Kernel& kernel_;
  const Dialect& dialect_;
  SourceWriter out_;
  StepWriter steps_;
  std::optional<Runs> last_sort_;
  bool on_one_thread_ = false;
};

Signature signature_of(const Plan& plan, const Kernel& kernel, const KernelInterface& interface,
                       const ParameterNames& names) {
  Signature signature{.name = kernel.name, .numbers = {"slot", "blocks", "threads"}};
  for (const std::size_t location : interface.locations) signature.pointers.push_back(names.pointer(location));
  for (const StepNumber& number : interface.numbers) signature.numbers.push_back(names.name_of(number));
  if (interface.uses_control) signature.pointers.push_back({"control"});
  if (interface.uses_entries) signature.pointers.push_back({"entries"});
  if (interface.sets_condition) signature.pointers.push_back({"condition"});
  for (const std::size_t location : shared_locations_of(plan, kernel))
    signature.shared_arrays.push_back({shared_array_of(plan, location), elements_of(plan.memory[location])});
  signature.cluster_size = kernel.cluster_size;
  signature.sets_condition = interface.sets_condition;
  signature.uses_clock = interface.spinning_steps > 0;
  signature.qualifies_accesses = qualifies_accesses(kernel.steps);
  for (const PlannedStep& step : kernel.steps) signature.uses_join |= step.op == Op::join;
  return signature;
}

std::string comment_on_numbers(const KernelInterface& interface, const ParameterNames& names) {
  std::vector<std::string> values;
  values.reserve(interface.numbers.size());
  for (const StepNumber& number : interface.numbers)
    values.push_back(fmt::format("{} = {}", names.expression(number), number.value));
  return values.empty() ? "" : fmt::format("  /* launched with {} */\n", fmt::join(values, ", "));
}

}  // namespace

KernelSource emit_kernel(const Plan& plan, const Kernel& kernel, const Dialect& dialect, Naming naming) {
  const KernelInterface interface = interface_of(plan, kernel);
  const ParameterNames names(plan, kernel, interface, naming);
  return assemble(dialect, signature_of(plan, kernel, interface, names),
                  (naming == Naming::readable ? comment_on_numbers(interface, names) : "") +
                      KernelWriter(plan, kernel, dialect, names).write(interface.uses_control));
}

std::vector<KernelSource> emit_kernels(const Plan& plan, const Dialect& dialect, Naming naming) {
  plan.require_runnable();
  std::vector<KernelSource> sources;
  sources.reserve(plan.kernels.size());
  for (const Kernel& kernel : plan.kernels) sources.push_back(emit_kernel(plan, kernel, dialect, naming));
  if (!plan.has_threads) return sources;
  const InstanceShape shape(plan);
  sources.push_back(emit_instances_kernel(plan, shape, dialect));
  if (plan.has_peers) sources.push_back(emit_start_kernel(dialect));
  const std::optional<OutcomeCode> code = OutcomeCode::of(plan, shape);
  if (code && counts_on_device(shape, *code)) sources.push_back(emit_tally_kernel(plan, shape, *code, dialect));
  return sources;
}

}  // namespace fenceline
