// Raw AQL packets. The file is compiled twice: its kernels to a code object, and the rest for the host.
#include <fmt/format.h>

#include <algorithm>

#include "reproducers/api_writer.hpp"
#include "reproducers/texts.hpp"

namespace fenceline::reproducers {
namespace {

std::string header_of(const Action& action) {
  const auto scope = [](Scope fence) {
    return fence == Scope::system ? "SYSTEM" : (fence == Scope::none ? "NONE" : "AGENT");
  };
  return fmt::format("{{HSA_FENCE_SCOPE_{}, HSA_FENCE_SCOPE_{}, {}}}", scope(action.header.acquire),
                     scope(action.header.release), action.header.barrier);
}

class HsaWriter final : public ApiWriter {
 public:
  explicit HsaWriter(const Plan& plan) : ApiWriter(plan, hip_dialect()) {}

  [[nodiscard]] std::string extension() const override { return "cpp"; }

  [[nodiscard]] std::string build_line(const std::string& architecture) const override {
    return amd_build_line(architecture, "repro.cpp", "repro.cpp -lhsa-runtime64");
  }

  [[nodiscard]] std::string head() const override {
    return two_passes("__HIP__", "#include <hsa/hsa.h>\n#include <hsa/hsa_ext_amd.h>\n");
  }
  [[nodiscard]] std::string foot() const override { return "#endif\n"; }

  [[nodiscard]] std::string helpers(const std::string& /*body*/) const override {
    return fmt::format("constexpr u32 agents = {}, counters = {}, writes_a_round = {};\n{}", actors().size(),
                       counters(), most_counted_writes(), reproducer_text("hsa"));
  }

  [[nodiscard]] std::string set_up() const override {
    std::string text = "open_device();";
    for (std::size_t agent = 0; agent < actors().size(); ++agent) {
      if (actors()[agent].on == AgentKind::queue || (plan().has_threads && agent == 0)) {
        text += fmt::format(
            "\nCHECK(hsa_queue_create(gpu, std::min(most_packets, 16384u), HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, "
            "~0u, ~0u, &queues[{}]));",
            agent);
      }
    }
    return text;
  }

  [[nodiscard]] std::string allocate(const std::string& memory, MemoryKind kind) const override {
    if (kind == MemoryKind::registered) throw Unsupported("a reproducer cannot hold HSA's locked memory");
    return fmt::format("allocate({}, {}, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_{}_GRAINED);", memory,
                       kind == MemoryKind::device ? "gpu" : "cpu", kind == MemoryKind::host ? "FINE" : "COARSE");
  }

  [[nodiscard]] std::string before_batch() const override {
    return most_counted_writes() > 0 ? "for (hsa_signal_t each : signals) hsa_signal_store_screlease(each, 1);" : "";
  }

  [[nodiscard]] std::string launch(const Action& action, std::size_t queue, const std::string& kernel,
                                   const std::string& arguments) const override {
    return fmt::format("launch(queues[{}], {}, \"{}.kd\", {});", queue, header_of(action), kernel, arguments) +
           ring_if_eager(queue);
  }

  [[nodiscard]] std::string enqueue(const Action& action, std::size_t queue,
                                    const std::string& /*callback*/) const override {
    return barrier_packets(action, queue) + ring_if_eager(queue);
  }

  [[nodiscard]] std::string flush(std::size_t /*queue*/) const override { return {}; }

  [[nodiscard]] std::string launch_graph(std::size_t graph, const std::string& steps) const override {
    return steps + "\n" + ring(plan().graphs[graph].order.front().agent);
  }

  [[nodiscard]] std::string call(const Action& action) const override {
    if (action.op == Op::sync) return fmt::format("finish({});", signal(action));
    if (action.op == Op::store) {
      return fmt::format("hsa_signal_store_{}({}, 0);", action.releases() ? "screlease" : "relaxed", signal(action));
    }
    if (action.op != Op::copy) return {};
    return fmt::format("CHECK(hsa_memory_copy((void*)({}), (void*)({}), {}));", address_of(action, action.location),
                       address_of(action, action.source), action.bytes);
  }

  [[nodiscard]] std::string has_counted(const Action& await, std::size_t writes) const override {
    return fmt::format("hsa_signal_load_{}(signal_of({}, slot, {})) < 1", await.acquires() ? "scacquire" : "relaxed",
                       counter_of(await), writes);
  }

 private:
  static std::string ring(std::size_t queue) { return fmt::format("ring(queues[{}]);", queue); }

  // As in a run, the doorbell rings after each step of an eager queue, and once for a whole graph.
  [[nodiscard]] std::string ring_if_eager(std::size_t queue) const {
    return actors()[queue].graph == no_index ? " " + ring(queue) : "";
  }

  [[nodiscard]] std::string barrier_packets(const Action& action, std::size_t queue) const {
    if (action.op == Op::callback || action.op == Op::copy) cannot_say(action, "HSA's callbacks and DMA copies");
    if (action.op == Op::batch) {
      std::string text;
      for (const Action& member : action.actions) {
        text += fmt::format("{}for (u32 again = 0; again < {}; ++again) {}", text.empty() ? "" : "\n", member.repeat,
                            barrier_packets(member, queue));
      }
      return text;
    }
    const bool waits = action.op == Op::wait || (action.op == Op::wait_value && action.signal_count > 0);
    const bool signals = action.op == Op::record || action.op == Op::write_value;
    return fmt::format("barrier_and(queues[{}], {}, {}, {});", queue, header_of(action), waits ? signal(action) : "{}",
                       signals ? signal(action) : "{}");
  }

  [[nodiscard]] std::string signal(const Action& action) const {
    const bool counts_on = action.repeat > 1 && (action.op == Op::write_value || action.op == Op::store);
    return fmt::format("signal_of({}, slot, {}{})", counter_of(action),
                       action.event == no_index ? action.signal_count : 1, counts_on ? " + again" : "");
  }
};

}  // namespace

std::unique_ptr<ApiWriter> make_hsa_writer(const Plan& plan) { return std::make_unique<HsaWriter>(plan); }

}  // namespace fenceline::reproducers
