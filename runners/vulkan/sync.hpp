// Timeline semaphores, fences and pipeline barriers.
#pragma once

#include <cstdint>
#include <mutex>

#include "runners/harness/resources.hpp"
#include "runners/vulkan/loader.hpp"

namespace fenceline::vulkan {

// A semaphore cannot go back, so each batch counts from a new base. Write k signals base + 2k, and a wait for it asks
// for one less. That leaves the host a value with which to release the waiter while the write is still queued.
class Timeline final : public Signal {
 public:
  Timeline(const DeviceTable& vk, std::uint32_t writes);

  // Past the release of a wait that no write satisfies, too.
  void rearm() override { base_ += 2 * (std::uint64_t{writes_} + 1); }
  std::uint32_t count(Order order) override;
  void raise(std::uint32_t count, Order /*order*/) override { signal(signal_value(count)); }
  void release(std::uint32_t count) override { signal(wait_value(count)); }

  [[nodiscard]] VkSemaphore handle() const { return *semaphore_; }
  [[nodiscard]] std::uint64_t signal_value(std::uint32_t count) const { return base_ + 2 * std::uint64_t{count}; }
  [[nodiscard]] std::uint64_t wait_value(std::uint32_t count) const { return count == 0 ? 0 : signal_value(count) - 1; }

 private:
  [[nodiscard]] std::uint64_t value() const;
  void signal(std::uint64_t target);

  const DeviceTable& vk_;
  Object<VkSemaphore> semaphore_;
  std::uint32_t writes_;
  std::uint64_t base_ = 0;
  std::mutex signalling_;
};

class Fence {
 public:
  explicit Fence(const DeviceTable& vk);

  [[nodiscard]] VkFence handle() const { return *fence_; }
  void wait() const;
  void reset() const;

 private:
  const DeviceTable& vk_;
  Object<VkFence> fence_;
};

// What a queue's commands do. A barrier below `system` names no more, as an application's would not: a driver may take
// "all memory accesses" to include the host's, and so hide the fault that the barrier leaves open.
struct QueueUse {
  bool shaders = false;
  bool transfers = false;
  VkPipelineStageFlags marker_stages = 0;  // markers are transfers too
};

// None unless the step is a buffer marker.
inline VkPipelineStageFlagBits marker_stage(const Action& action) {
  if (action.vulkan_via == VulkanVia::marker) return VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
  return action.vulkan_via == VulkanVia::top_marker ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT : VkPipelineStageFlagBits{};
}

// Between all earlier and all later commands of the queue. `none` orders execution only; `device` adds a memory
// barrier; `system` extends that to all accesses, with the host's reads and writes.
void record_barrier(const DeviceTable& vk, VkCommandBuffer commands, Scope scope, QueueUse use = {});

}  // namespace fenceline::vulkan
