// Raw AQL packets. The file is compiled twice: its kernels to a code object, and the rest for the host.
#include <fmt/format.h>

#include <algorithm>

#include "apis/hip/amd_compiler.hpp"
#include "apis/hip/dialect.hpp"
#include "apis/hsa/calls.hpp"
#include "apis/hsa/parts.hpp"
#include "reproducers/api_writer.hpp"
#include "reproducers/settings.hpp"
#include "support/embedded.hpp"

namespace fenceline::hsa {
namespace {

using reproducers::ApiWriter;

std::string header_of(const PlannedStep& step) {
  const auto scope = [](Scope fence) {
    return fence == Scope::system ? "SYSTEM" : (fence == Scope::none ? "NONE" : "AGENT");
  };
  return fmt::format("{{HSA_FENCE_SCOPE_{}, HSA_FENCE_SCOPE_{}, {}}}", scope(step.header.acquire),
                     scope(step.header.release), step.header.barrier);
}

class HsaWriter final : public ApiWriter {
 public:
  explicit HsaWriter(const Plan& plan)
      : ApiWriter(plan, {.dialect = hip_dialect(), .ticks_per_us = amd_ticks_per_us, .checks_link_atomics = true}) {}

  [[nodiscard]] std::string build_line(const std::string& architecture) const override {
    return amd_build_line(architecture, "repro.cpp", "repro.cpp", "hsa-runtime64");
  }

  [[nodiscard]] std::string head() const override {
    return two_passes("__HIP__", "#include <hsa/hsa.h>\n#include <hsa/hsa_ext_amd.h>\n");
  }
  [[nodiscard]] std::string foot() const override { return "#endif\n"; }

  [[nodiscard]] std::string helpers(const std::string& /*body*/) const override {
    std::string text =
        fmt::format("constexpr u32 agents = {}, counters = {}, writes_a_round = {};\n{}", agents().size(), counters(),
                    most_counted_writes(), embedded_file("apis/hsa/hsa.inc"));
    if (off_queue_steps() == 0) return text;
    return fmt::format("{}constexpr u32 off_queue_steps_a_round = {};\n{}", text, off_queue_steps(),
                       embedded_file("apis/hsa/hsa_off_queue.inc"));
  }

  [[nodiscard]] std::string set_up() const override {
    std::string text = "open_device();";
    for (std::size_t agent = 0; agent < agents().size(); ++agent) {
      if (agents()[agent].on == AgentKind::queue || (plan().has_threads && agent == 0)) {
        text += fmt::format(
            "\nCHECK(hsa_queue_create(gpu, std::min(most_packets, 16384u), HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, "
            "~0u, ~0u, &queues[{}]));",
            agent);
      }
    }
    return text;
  }

  [[nodiscard]] std::string allocate(const std::string& memory, MemoryKind kind) const override {
    if (kind == MemoryKind::registered) {
      return fmt::format(
          "{0}.host = (char*)std::aligned_alloc(4096, ({0}.bytes() + 4095) / 4096 * 4096);\n"
          "CHECK(hsa_amd_memory_lock_to_pool({0}.host, {0}.bytes(), &gpu, 1, pool_of(cpu, "
          "HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED), 0, (void**)&{0}.device));",
          memory);
    }
    return fmt::format("allocate({}, {}, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_{}_GRAINED);", memory,
                       kind == MemoryKind::device ? "gpu" : "cpu", kind == MemoryKind::host ? "FINE" : "COARSE");
  }

  [[nodiscard]] std::string before_batch() const override {
    const std::string rearm =
        most_counted_writes() > 0 ? "for (hsa_signal_t each : signals) hsa_signal_store_screlease(each, 1);" : "";
    return off_queue_steps() == 0 ? rearm : rearm + (rearm.empty() ? "" : "\n") + "off_queue_steps_used = 0;";
  }

  [[nodiscard]] std::string launch(const PlannedStep& step, std::size_t queue, const std::string& kernel,
                                   const std::string& arguments) const override {
    return fmt::format("launch(queues[{}], {}, \"{}.kd\", {});", queue, header_of(step), kernel, arguments) +
           ring_if_eager(queue);
  }

  [[nodiscard]] std::string enqueue(const PlannedStep& step, std::size_t queue,
                                    const std::string& callback) const override {
    if (call_of(step) == Call::handler)
      return fmt::format("call_back(queues[{}], {}, {}, slot);{}", queue, header_of(step), callback,
                         ring_if_eager(queue));
    return (call_of(step) == Call::dma_copy ? dma_copy(step, queue) : barrier_packets(step, queue)) +
           ring_if_eager(queue);
  }

  [[nodiscard]] std::string gate() const override {
    return "static hsa_signal_t gate;\nstatic void make_gate() { CHECK(hsa_signal_create(1, 0, nullptr, &gate)); }\n"
           "static void set_gate(bool open) { hsa_signal_store_screlease(gate, open ? 0 : 1); }\n";
  }

  [[nodiscard]] std::string wait_at_gate(const Hold& hold) const override {
    return fmt::format("barrier_and(queues[{}], {}, gate, {{}}); {}", hold.queue, header_of(hold.step),
                       ring(hold.queue));
  }

  [[nodiscard]] std::string flush(std::size_t /*queue*/) const override { return {}; }

  [[nodiscard]] std::string launch_graph(std::size_t graph, const std::string& steps) const override {
    return steps + "\n" + ring(plan().graphs[graph].order.front().agent);
  }

  [[nodiscard]] std::string call(const PlannedStep& step) const override {
    if (call_of(step) == Call::signal_wait) return fmt::format("finish({});", signal(step));
    if (call_of(step) == Call::signal_store) {
      return fmt::format("hsa_signal_store_{}({}, 0);", step.releases() ? "screlease" : "relaxed", signal(step));
    }
    if (call_of(step) != Call::memory_copy) return {};
    return fmt::format("CHECK(hsa_memory_copy((void*)({}), (void*)({}), {}));", host_pointer(step, step.location),
                       host_pointer(step, step.source), step.bytes);
  }

  [[nodiscard]] std::string has_counted(const PlannedStep& await, std::size_t writes) const override {
    return fmt::format("hsa_signal_load_{}(signal_of({}, slot, {})) < 1", await.acquires() ? "scacquire" : "relaxed",
                       counter_of(await), writes);
  }

 private:
  static std::string ring(std::size_t queue) { return fmt::format("ring(queues[{}]);", queue); }

  // As in a run, the doorbell rings after each step of an eager queue, and once for a whole graph.
  [[nodiscard]] std::string ring_if_eager(std::size_t queue) const {
    return agents()[queue].graph == no_index ? " " + ring(queue) : "";
  }

  [[nodiscard]] std::uint64_t off_queue_steps() const {
    std::uint64_t steps = 0;
    for (const Phase& phase : plan().phases) {
      for (const PlannedAgent& agent : phase.agents) {
        for (const PlannedStep& step : agent.steps) steps += leaves_the_queue(call_of(step)) ? step.repeat : 0;
      }
    }
    return steps;
  }

  // Locked memory has another address on the host than on the GPU.
  [[nodiscard]] std::string host_pointer(const PlannedStep& step, std::size_t location) const {
    if (plan().memory[location].kind != MemoryKind::registered) return address_of(step, location);
    return fmt::format("at<char>({}, slot) + {}", name_of_location(location),
                       reproducers::offset_in_holder(plan(), location) + step.offset_in(location));
  }

  // The agents choose the engine. With the CPU at both ends the runtime would copy on a thread, so the GPU takes one.
  [[nodiscard]] std::string dma_copy(const PlannedStep& step, std::size_t queue) const {
    const bool to_host = plan().memory[step.location].kind != MemoryKind::device;
    const bool from_host = plan().memory[step.source].kind != MemoryKind::device;
    return fmt::format("dma_copy(queues[{}], {}, {}, {}, {}, {}, {});", queue, header_of(step),
                       address_of(step, step.location), to_host ? "cpu" : "gpu", address_of(step, step.source),
                       from_host && !to_host ? "cpu" : "gpu", step.bytes);
  }

  [[nodiscard]] std::string barrier_packets(const PlannedStep& step, std::size_t queue) const {
    if (call_of(step) == Call::packet_run) {
      std::string text;
      for (const PlannedStep& member : step.steps) {
        text += fmt::format("{}for (u32 again = 0; again < {}; ++again) {}", text.empty() ? "" : "\n", member.repeat,
                            barrier_packets(member, queue));
      }
      return text;
    }
    const bool waits = call_of(step) == Call::waiting_barrier && (step.event != no_index || step.signal_count > 0);
    const bool signals = call_of(step) == Call::signalling_barrier;
    return fmt::format("barrier_and(queues[{}], {}, {}, {});", queue, header_of(step), waits ? signal(step) : "{}",
                       signals ? signal(step) : "{}");
  }

  [[nodiscard]] std::string signal(const PlannedStep& step) const {
    const bool counts_on = step.repeat > 1 && (step.op == Op::write_value || step.op == Op::store);
    return fmt::format("signal_of({}, slot, {}{})", counter_of(step), step.event == no_index ? step.signal_count : 1,
                       counts_on ? " + again" : "");
  }
};

}  // namespace

std::unique_ptr<ApiWriter> make_writer(const Plan& plan, const Tuning& /*tuning*/) {
  return std::make_unique<HsaWriter>(plan);
}

}  // namespace fenceline::hsa
