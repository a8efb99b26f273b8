// Vulkan 1.2. The shaders stay GLSL in the file, and the build line compiles them.
#include <fmt/format.h>

#include <algorithm>

#include "reproducers/api_writer.hpp"
#include "reproducers/texts.hpp"

namespace fenceline::reproducers {
namespace {

class VulkanWriter final : public ApiWriter {
 public:
  explicit VulkanWriter(const Plan& plan) : ApiWriter(plan, glsl_dialect(ShaderClock::realtime)) {}

  [[nodiscard]] std::string extension() const override { return "cpp"; }

  [[nodiscard]] std::string build_line(const std::string& /*architecture*/) const override {
    std::string names;
    for (const KernelSource& kernel : kernels()) names += " " + kernel.name;
    const std::string shaders =
        fmt::format(R"(for k in{}; do sed "1,/^#if 0 .. $k$/d; /^#endif/,\$d" repro.cpp | )"
                    "glslangValidator --target-env vulkan1.2 --stdin -S comp --vn $k -o $k.h; done; ",
                    names);
    return (names.empty() ? "" : shaders) + "c++ -O2 -std=c++17 -pthread repro.cpp -lvulkan -o repro";
  }

  [[nodiscard]] std::string head() const override {
    std::string text =
        "#include <vulkan/vulkan.h>\n#include <deque>\n#include <map>\n#include <mutex>\ntypedef unsigned int "
        "u32;\ntypedef unsigned "
        "long long u64;\n";
    for (const KernelSource& kernel : kernels()) {
      text += fmt::format("\n#if 0 // {}\n{}#endif\n", kernel.name, kernel.text);
    }
    return text;
  }

  [[nodiscard]] std::string helpers(const std::string& /*body*/) const override {
    std::string text;
    for (const KernelSource& kernel : kernels()) text += fmt::format("#include \"{}.h\"\n", kernel.name);
    std::size_t queues = 0;
    for (const Actor& actor : actors()) {
      if (actor.kind == QueueKind::copy) throw Unsupported("a reproducer cannot hold a transfer-only queue");
      queues += actor.on == AgentKind::queue ? 1 : 0;
    }
    text += fmt::format("constexpr u32 queue_count = {};\n", std::max<std::size_t>(queues, 1));
    text += fmt::format("constexpr bool needs_gpu = {}, needs_chains = {};\n", outruns_lavapipe(), relays());
    text += reproducer_text("vulkan");
    if (most_counted_writes() > 0) {
      text += fmt::format("constexpr u32 counters = {}, writes_a_round = {};\n{}", counters(), most_counted_writes(),
                          reproducer_text("vulkan_counters"));
    }
    return text;
  }

  [[nodiscard]] std::string set_up() const override {
    const bool marks = std::ranges::any_of(actors(), [](const Actor& actor) {
      return std::ranges::any_of(actor.actions, [](const Action& action) { return *marker_stage(action) != '\0'; });
    });
    const bool timed = std::ranges::any_of(
        kernels(), [](const KernelSource& kernel) { return kernel.text.find("#define now") != std::string::npos; });
    return fmt::format("open_device({{{}{}}});{}", timed ? R"("VK_KHR_shader_clock", )" : "",
                       marks ? R"("VK_AMD_buffer_marker")" : "", most_counted_writes() > 0 ? "\nmake_counters();" : "");
  }

  [[nodiscard]] std::string allocate(const std::string& memory, MemoryKind kind) const override {
    const char* wish = "COHERENT | CACHED, 0";
    if (kind == MemoryKind::device) wish = "LOCAL, 0";
    if (kind == MemoryKind::host_noncoherent) wish = "VISIBLE, COHERENT";
    if (kind == MemoryKind::host_write_combined) wish = "COHERENT, CACHED";
    return fmt::format("allocate({}, {});", memory, wish);
  }

  [[nodiscard]] std::string before_batch() const override {
    return most_counted_writes() > 0 ? "CHECK(vkResetFences(device, counters, fences));" : "";
  }

  [[nodiscard]] std::string launch(const Action& /*action*/, std::size_t queue, const std::string& kernel,
                                   const std::string& arguments) const override {
    return fmt::format("launch({0}, {1}, sizeof({1}), {2});", lane(queue), kernel, arguments);
  }

  [[nodiscard]] std::string enqueue(const Action& action, std::size_t queue,
                                    const std::string& /*callback*/) const override {
    if (action.op == Op::barrier) return barrier(action.scope, queue);
    if (action.op == Op::wait_value && action.signal_count == 0)
      cannot_say(action, "a wait that is met from the start");
    if (action.op == Op::wait || action.op == Op::wait_value) {
      return fmt::format("wait({}, {}, count(slot, {}));", lane(queue), counter_of(action),
                         action.op == Op::wait ? 1 : action.signal_count);
    }
    if (action.op == Op::record) return record(action, queue);
    if (action.vulkan_via == VulkanVia::timeline) {
      return fmt::format("notify({}, {}, count(slot, {}));", lane(queue), counter_of(action), nth_write(action));
    }
    return transfer(action, fmt::format("commands({})", lane(queue)));
  }

  [[nodiscard]] std::string flush(std::size_t queue) const override { return fmt::format("submit({});", lane(queue)); }

  // The batch is recorded anew each time, and submitted in one piece.
  [[nodiscard]] std::string launch_graph(std::size_t graph, const std::string& steps) const override {
    return steps + "\n" + flush(plan().graphs[graph].order.front().agent);
  }

  [[nodiscard]] std::string call(const Action& action) const override {
    if (action.op == Op::store) {
      return fmt::format("raise({}, count(slot, {}));", counter_of(action), nth_write(action));
    }
    if (action.op != Op::sync) {
      if (action.bytes != plan().memory[action.location].bytes) cannot_say(action, "a flush or invalidate of a part");
      return fmt::format("hand_over({}, slot, 1, vk{}MappedMemoryRanges);", name_of_location(action.location),
                         action.op == Op::flush ? "Flush" : "Invalidate");
    }
    if (action.event == no_index) return fmt::format("CHECK(vkQueueWaitIdle({}.handle));", lane(action.queue));
    return fmt::format("CHECK(vkWaitForFences(device, 1, &fences[{}], VK_TRUE, 5000000000));", counter_of(action));
  }

  [[nodiscard]] std::string has_counted(const Action& await, std::size_t writes) const override {
    return fmt::format("counted({}) >= count(slot, {})", counter_of(await), writes);
  }

 private:
  // An event is a semaphore if a queue waits for it, and a fence if a host does.
  [[nodiscard]] std::string record(const Action& action, std::size_t queue) const {
    const auto is_awaited_by = [&](Op op) {
      return has([&](const Actor&, const Action& other) { return other.op == op && other.event == action.event; });
    };
    std::string text;
    if (is_awaited_by(Op::wait))
      text = fmt::format("notify({}, {}, count(slot, 1)); ", lane(queue), counter_of(action));
    if (is_awaited_by(Op::sync))
      text += fmt::format("part({}, FENCE).fence = fences[{}];", lane(queue), counter_of(action));
    return text;
  }

  // It silently ends long loops, and loops that hold a fence.
  [[nodiscard]] bool outruns_lavapipe() const {
    constexpr std::uint64_t most_iterations = 15000;
    constexpr std::uint32_t default_threads = 256;
    return std::ranges::any_of(actors(), [&](const Actor& actor) {
      return std::ranges::any_of(actor.actions, [&](const Action& action) {
        if (actor.on == AgentKind::thread) {
          const bool iterates_in_kernel = std::ranges::count(actors(), AgentKind::host, &Actor::on) > 0;
          return action.op == Op::await || action.op == Op::delay || action.repeat > 1 || action.bytes > 256 ||
                 (iterates_in_kernel && action.order > Order::relaxed);
        }
        if (action.kernel == no_index) return false;
        const Kernel& kernel = plan().kernels[action.kernel];
        const KernelInterface interface = interface_of(plan(), kernel);
        const std::uint32_t threads = action.threads != 0 ? action.threads : default_threads;
        const std::uint32_t blocks =
            action.blocks != 0 ? action.blocks : std::min(interface.grid_words / threads + 1, 65535U);
        return interface.spinning_steps > 0 || loop_iterations(plan(), kernel, blocks, threads) > most_iterations;
      });
    });
  }

  // Whether one thread may have to pass on what another made available.
  [[nodiscard]] bool relays() const {
    return std::ranges::count(actors(), AgentKind::thread, &Actor::on) > 2 ||
           std::ranges::any_of(kernels(), [](const KernelSource& kernel) {
             return kernel.text.find("controlBarrier") != std::string::npos;
           });
  }

  static std::string nth_write(const Action& action) {
    return fmt::format("{}{}", action.signal_count, action.repeat > 1 ? " + again" : "");
  }

  static const char* marker_stage(const Action& action) {
    if (action.vulkan_via == VulkanVia::marker) return "VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT";
    return action.vulkan_via == VulkanVia::top_marker ? "VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT" : "";
  }

  [[nodiscard]] std::string lane(std::size_t queue) const {
    const auto before = actors().begin() + static_cast<std::ptrdiff_t>(queue);
    return fmt::format("queues[{}]", std::ranges::count(actors().begin(), before, AgentKind::queue, &Actor::on));
  }

  [[nodiscard]] std::string place(const Action& action, std::size_t location) const {
    return fmt::format("{} - {}.device", address_of(action, location), name_of_location(location));
  }

  [[nodiscard]] std::string transfer(const Action& action, const std::string& commands) const {
    const std::string to = name_of_location(action.location) + ".buffer";
    const std::string at = place(action, action.location);
    if (action.op == Op::copy) {
      return fmt::format("copy({}, {}.buffer, {}, {{{}, {}, {}}});", commands, name_of_location(action.source), to,
                         place(action, action.source), at, action.bytes);
    }
    if (action.op == Op::fill) {
      return fmt::format("vkCmdFillBuffer({}, {}, {}, {}, (u32){});", commands, to, at, action.bytes, constant(action));
    }
    if (action.vulkan_via == VulkanVia::update) {
      return fmt::format("{{ const u64 value = {}; vkCmdUpdateBuffer({}, {}, {}, {}, &value); }}", constant(action),
                         commands, to, at, action.bytes);
    }
    return fmt::format(R"(((PFN_vkCmdWriteBufferMarkerAMD)vkGetDeviceProcAddr(device, "vkCmdWriteBufferMarkerAMD"))()"
                       "\n    {}, {}, {}, {}, {});",
                       commands, marker_stage(action), to, at, constant(action));
  }

  // As narrow as the runner's: a driver may answer a broad barrier with a flush that hides the fault.
  [[nodiscard]] std::string barrier(Scope scope, std::size_t queue) const {
    if (scope == Scope::system) return fmt::format("host_barrier({});", lane(queue));
    std::string stages = "0";
    std::string writes = "0";
    std::string reads = "0";
    const auto cover = [&](bool used, const char* stage, const char* access) {
      if (!used) return;
      stages += fmt::format(" | VK_PIPELINE_STAGE_{}_BIT", stage);
      if (scope == Scope::none) return;
      writes += fmt::format(" | VK_ACCESS_{}_WRITE_BIT", access);
      reads += fmt::format(" | VK_ACCESS_{}_READ_BIT", access);
    };
    bool shaders = false;
    bool transfers = false;
    for (const Action& action : actors()[queue].actions) {
      shaders |= action.kernel != no_index;
      transfers |=
          action.kernel == no_index && action.location != no_index && !plan().memory[action.location].is_counted();
      if (*marker_stage(action) != '\0') stages += fmt::format(" | {}", marker_stage(action));
    }
    cover(shaders, "COMPUTE_SHADER", "SHADER");
    cover(transfers, "TRANSFER", "TRANSFER");
    cover(!shaders && !transfers, "ALL_COMMANDS", "MEMORY");
    return fmt::format("barrier({}, {}, {}, {});", lane(queue), stages, writes, reads);
  }
};

}  // namespace

std::unique_ptr<ApiWriter> make_vulkan_writer(const Plan& plan) { return std::make_unique<VulkanWriter>(plan); }

}  // namespace fenceline::reproducers
