#include "reproducers/rounds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "kernels/instance_kernels.hpp"
#include "kernels/step_writer.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline::reproducers {
namespace {

// A kernel's await gives up after a second, or on Vulkan before the driver's watchdog would. lavapipe silently ends a
// shader's loops, so there the kernel's `spinning_steps` share what is left for spinning.
void arm_control(SourceWriter& out, const ApiWriter& api, std::uint64_t spinning_steps, std::uint32_t gpu) {
  static_assert(control::epoch == 0 && control::ticks_per_us == 1 && control::patience_us == 2 &&
                control::spin_limit == 3);
  const std::string spins = api.traits().may_be_software && spinning_steps > 0
                                ? fmt::format("is_software ? {}u : 1u << 22", software_iterations / spinning_steps)
                                : "1 << 22";
  out.line(
      "arm({}, 4, [](u32 slot, u32 w) {{ return slot || w > 3 ? 0 : std::vector<u32>{{epoch, {}, {}, "
      "{}}}[w]; "
      "}});",
      name_on_gpu("control", gpu), api.traits().ticks_per_us, api.traits().may_be_software ? "patience_us" : "1000000",
      spins);
}

// The frame has taken image_N, for the cells that the outcome names.
std::string image_name(std::uint32_t gpu) { return gpu == 0 ? "image" : name_on_gpu("image_of_gpu", gpu); }

Block block_on_gpu(std::string_view name, std::uint32_t gpu, std::uint64_t stride) {
  return {name_on_gpu(name, gpu), {MemoryKind::device, gpu}, stride};
}

class QueueRounds final : public Rounds {
 public:
  QueueRounds(const WidenedPlan& widened, const Settings& settings, const ApiWriter& api, const AgentWriter& agents)
      : plan_(widened.plan), holds_(widened.holds), tuning_(settings.tuning), api_(api), agents_(agents) {
    for (const Kernel& kernel : plan_.kernels) {
      const KernelInterface interface = interface_of(plan_, kernel);
      uses_control_ |= interface.uses_control;
      uses_entries_ |= interface.uses_entries;
      spinning_steps_ = std::max(spinning_steps_, interface.spinning_steps);
    }
  }

  [[nodiscard]] std::vector<Block> own_memory() const override {
    std::vector<Block> blocks;
    const std::uint64_t entry_lines = (plan_.entries.size() * entry::words * 4 + 255) / 256;
    for (const std::uint32_t gpu : gpus_) {
      if (uses_control_) blocks.push_back(block_on_gpu("control", gpu, std::uint64_t{control::words} * 4));
      if (uses_entries_) blocks.push_back(block_on_gpu("entries", gpu, entry_lines * 256));
    }
    return blocks;
  }

  void arm(SourceWriter& out) const override {
    for (const std::uint32_t gpu : gpus_) {
      if (uses_control_) arm_control(out, api_, spinning_steps_, gpu);
      if (uses_entries_) out.line("arm({}, 0, [](u32, u32) {{ return 0; }});", name_on_gpu("entries", gpu));
    }
  }

  // A host that starts by writing holds back, so that its reader is already waiting.
  [[nodiscard]] std::string before_host_round(std::size_t host) const override {
    const bool lags = leads_the_round(plan_.phases.front().agents[host]) && tuning_.host_lag_ns > 0;
    return lags ? spin_statement(tuning_.host_lag_ns) + " " : "";
  }

  void submit(SourceWriter& out) const override {
    const bool has_gate = std::ranges::any_of(holds_, &Hold::is_gate);
    if (has_gate) out.add("close_gate();");
    for (const Hold& hold : holds_) {
      if (!agents_.is_node(hold)) out.add(agents_.submission(hold));
    }
    submit_opening(out);
    out.add("submitted = epoch;");
    if (has_gate) out.add(spin_statement(tuning_.widening.lag_ns) + "\nopen_gate();");
  }

  void fetch(SourceWriter& out) const override {
    if (!uses_entries_) return;
    for (const std::uint32_t gpu : gpus_) {
      out.line("static std::vector<char> {0};\nconst Memory {1} = fetched({2}, {0});", image_name(gpu),
               name_on_gpu("left", gpu), name_on_gpu("entries", gpu));
    }
  }

  void collect(SourceWriter& out) const override {
    const std::string statements = in_each_phase(plan_, [&](const Phase& phase) {
      std::vector<std::string> lines;
      for (const PlannedAgent& agent : phase.agents) {
        for (const PlannedStep& step : agent.steps) {
          if (step.kernel != no_index) collect_kernel(plan_.kernels[step.kernel], lines);
        }
      }
      return fmt::format("{}", fmt::join(lines, "\n"));
    });
    if (!statements.empty()) out.add(statements);
  }

 private:
  // Round by round, as a queue may wait for another.
  void submit_opening(SourceWriter& out) const {
    const auto is_graph = [&](const Submission& steps) {
      return plan_.phases.front().agents[steps.agent].graph != no_index;
    };
    const bool only_graphs = std::ranges::all_of(plan_.opening, is_graph);
    if (!only_graphs) out.open("for (u32 slot = 0; slot < depth; ++slot)");
    for (const Submission& steps : plan_.opening) {
      const bool once = is_graph(steps) && !only_graphs;
      if (once) out.open("if (slot == 0)");
      out.add(agents_.submission(steps));
      if (once) out.close();
    }
    if (!only_graphs) out.close();
  }

  void collect_kernel(const Kernel& kernel, std::vector<std::string>& lines) const {
    const auto word = [&](std::size_t index, std::uint32_t nth) {
      return fmt::format("at({}, slot)[{}]", name_on_gpu("left", gpu_of_agent(plan_, kernel.agent)),
                         index * entry::words + nth);
    };
    for (const PlannedStep& step : kernel.steps) {
      if (step.op == Op::check)
        lines.push_back(fmt::format("round.stale |= {} != 0;", word(step.entry, entry::failures)));
      if (ends_a_spin(step.op)) {
        const std::string fate = word(step.entry, entry::fate);
        lines.push_back(fmt::format(R"(if (!{} || {}) fail("a kernel's wait expired in batch", epoch);)", fate,
                                    word(step.entry, entry::gave_up)));
        if (step.op != Op::mbarrier_wait)
          lines.push_back(fmt::format("round.live |= {} == {};", fate, entry::met_after_polling));
      }
      if (step.into == no_index) continue;
      const std::size_t index = plan_.phases.front().agents[kernel.agent].register_entries[step.into];
      lines.push_back(fmt::format("round.{} = {} | u64({}) << 32;", register_member(kernel.agent, step.into),
                                  word(index, 0), word(index, 1)));
    }
  }

  const Plan& plan_;
  const std::vector<Hold>& holds_;
  const Tuning& tuning_;
  const ApiWriter& api_;
  const AgentWriter& agents_;
  const std::set<std::uint32_t> gpus_ = gpus_with(plan_, AgentKind::queue);
  bool uses_control_ = false;
  bool uses_entries_ = false;
  std::uint64_t spinning_steps_ = 0;  // the most of any kernel
};

class Instances final : public Rounds {
 public:
  Instances(const Plan& plan, const Settings& settings, const ApiWriter& api)
      : plan_(plan), api_(api), shape_(plan), tuning_(settings.instances), arrangement_(tuning_.arrangement) {
    arrangement_.period_ticks = arrangement_.period_ticks * api.traits().ticks_per_us / 1000;
  }

  [[nodiscard]] std::vector<Block> own_memory() const override {
    std::vector<Block> blocks;
    for (const std::uint32_t gpu : gpus_) {
      blocks.push_back(block_on_gpu("results", gpu, std::uint64_t{std::max(shape_.rows, 1U)} * 4));
      if (shape_.spinning_steps > 0)
        blocks.push_back(block_on_gpu("control", gpu, std::max(control::words * 4 / arrangement_.instances, 16U)));
      const std::uint32_t scratch = scratch_words + (1U << arrangement_.disturbances[Arrangement::leading_store_bits]);
      if (uses_scratch()) blocks.push_back(block_on_gpu("scratch", gpu, (scratch / arrangement_.instances + 1) * 4ULL));
    }
    if (shape_.is_resident()) blocks.push_back({"pace", {MemoryKind::host}, 4});
    if (plan_.has_peers) blocks.push_back({"start", {MemoryKind::host}, 4});
    return blocks;
  }

  void arm(SourceWriter& out) const override {
    for (const std::uint32_t gpu : gpus_) {
      if (shape_.spinning_steps > 0) arm_control(out, api_, shape_.spinning_steps, gpu);
      if (uses_scratch())
        out.line("if (epoch == 1) arm({}, 0, [](u32, u32) {{ return 0; }});", name_on_gpu("scratch", gpu));
    }
    if (plan_.has_peers) out.add("*at(start, 0) = 0;  // each GPU waits, briefly, to find the epoch there");
    if (shape_.is_resident())
      out.add("*at(pace, 0) = 0;  // the kernel counts there the groups of instances that it has begun");
  }

  // A host follows the kernel set by set.
  [[nodiscard]] std::string before_host_round(std::size_t host) const override {
    const auto nth = static_cast<std::size_t>(std::ranges::find(shape_.hosts, host) - shape_.hosts.begin());
    const std::uint32_t lag_ns = tuning_.lag_ns.at(nth % Arrangement::tuned_agents);
    const std::string ahead =
        tuning_.ahead == 0 ? "" : fmt::format(" + std::min(slot / {}, {}u)", arrangement_.per_set, tuning_.ahead);
    const std::string follow = fmt::format(
        "if (slot % {0} == 0) polled([&] {{ return __atomic_load_n(at(pace, 0), __ATOMIC_RELAXED){1} > slot / {0}; "
        "}}); ",
        arrangement_.per_set, ahead);
    return lag_ns == 0 ? follow
                       : fmt::format("{}if (slot % {} == 0) {} ", follow, arrangement_.per_set, spin_statement(lag_ns));
  }

  void submit(SourceWriter& out) const override {
    for (const std::uint32_t gpu : gpus_) {
      if (plan_.has_peers) {
        out.add(api_.launch_on(gpu, 1, arguments_of(start_launch(0, 0, api_.traits().ticks_per_us), {"start.device"})));
      }
      InstanceAddresses addresses{.locations = std::vector<std::uint64_t>(plan_.memory.size())};
      if (plan_.has_peers) addresses.gpu = gpu;
      out.add(
          api_.launch_on(gpu, 0, arguments_of(instances_launch(shape_, arrangement_, addresses, 0), pointers(gpu))));
    }
    if (plan_.has_peers) out.add("__atomic_store_n(at(start, 0), epoch, __ATOMIC_RELAXED);");
    if (const std::string flush = api_.flush(0); !flush.empty()) out.add(flush);
    out.add("submitted = epoch;");
  }

  void fetch(SourceWriter& out) const override {
    if (shape_.rows == 0) return;
    for (const std::uint32_t gpu : gpus_) {
      out.line("static std::vector<char> {0};\nconst u32* {1} = at(fetched({2}, {0}), 0);", image_name(gpu),
               name_on_gpu("left", gpu), name_on_gpu("results", gpu));
    }
  }

  void collect(SourceWriter& out) const override {
    for (const ResultRow& result : shape_.results) {
      const auto word = [&](std::uint32_t row) {
        return fmt::format("({}[{} * depth + slot] ^ epoch * {:#x}u)",
                           name_on_gpu("left", gpu_of_agent(plan_, result.agent)), row, result_key_step);
      };
      if (result.reg != no_index) {
        out.line("round.{} = {}{};", register_member(result.agent, result.reg), word(result.row),
                 result.wide ? fmt::format(" | u64{} << 32", word(result.row + 1)) : "");
        continue;
      }
      out.line(
          "if ({0} & {1}) fail(\"a thread's wait expired in batch\", epoch);\nround.stale |= {0} & {2}, round.live |= "
          "{0} & {3};",
          word(result.row), status::expired, status::failed, status::polled);
    }
  }

 private:
  [[nodiscard]] std::vector<std::string> pointers(std::uint32_t gpu) const {
    std::vector<std::string> all;
    all.reserve(shape_.touched.size() + 4);
    for (const std::size_t location : shape_.touched) all.push_back(address_expression(plan_, location, "0"));
    const auto own = [&](const char* name) { return name_on_gpu(name, gpu) + ".device"; };
    all.insert(all.end(), {own("results"), uses_scratch() ? own("scratch") : "0"});
    if (shape_.spinning_steps > 0) all.push_back(own("control"));
    if (shape_.is_resident()) all.emplace_back("pace.device");
    return all;
  }

  // The runner's launch, with these pointers, and with the epoch for its first number.
  static std::string arguments_of(const LaunchParameters& launch, const std::vector<std::string>& pointers) {
    std::vector<std::uint32_t> numbers(launch.arguments.size() / 4);
    std::memcpy(numbers.data(), launch.arguments.data(), launch.arguments.size());
    numbers.erase(numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(pointers.size() * 2 + 1));
    return fmt::format("{}, {}, {{{{{}}}, {{epoch, {}}}}}", launch.blocks, launch.threads, fmt::join(pointers, ", "),
                       fmt::join(numbers, ", "));
  }

  [[nodiscard]] bool uses_scratch() const {
    return packed_disturbances(arrangement_) != 0 || packed(arrangement_.stress) != 0;
  }

  const Plan& plan_;
  const ApiWriter& api_;
  InstanceShape shape_;
  const std::set<std::uint32_t> gpus_ = gpus_with(plan_, AgentKind::thread);
  const InstanceTuning& tuning_;
  Arrangement arrangement_;
};

}  // namespace

std::unique_ptr<Rounds> make_queue_rounds(const WidenedPlan& widened, const Settings& settings, const ApiWriter& api,
                                          const AgentWriter& agents) {
  return std::make_unique<QueueRounds>(widened, settings, api, agents);
}

std::unique_ptr<Rounds> make_instances(const Plan& plan, const Settings& settings, const ApiWriter& api) {
  return std::make_unique<Instances>(plan, settings, api);
}

}  // namespace fenceline::reproducers
