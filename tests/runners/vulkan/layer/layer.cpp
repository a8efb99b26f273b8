// VK_LAYER_FENCELINE_noncoherent: gives any device one more memory type, which is cached and not coherent. The host
// reaches it through a WriteBackCache. With FENCELINE_LAYER_UNCACHED set, the device's own types are called uncached.
#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <string_view>

#include "tests/runners/vulkan/layer/write_back_cache.hpp"
#include "tests/support/vulkan_layer.hpp"

namespace fenceline {
namespace {

// An instance or a device, with the way to the next layer.
struct Chain {
  PFN_vkGetInstanceProcAddr instance_function = nullptr;
  // Looked up as the instance is made. Later the loader answers with the first layer's functions.
  std::map<std::string_view, PFN_vkVoidFunction> below;
  PFN_vkGetDeviceProcAddr device_function = nullptr;
  std::uint32_t added_type = 0;
  std::uint32_t backing_type = 0;  // the device's own, behind the added one
};

struct State {
  std::mutex mutex;
  std::map<const void*, Chain> chains;
  std::map<VkDeviceMemory, WriteBackCache> caches;
};

State& state() {
  static State only;
  return only;
}

// A dispatchable object begins with the loader's table, which an instance shares with its physical devices.
const void* key_of(const void* handle) { return *static_cast<const void* const*>(handle); }

Chain chain_of(const void* handle) {
  const std::scoped_lock lock(state().mutex);
  return state().chains.at(key_of(handle));
}

void remember(const void* handle, const Chain& chain) {
  const std::scoped_lock lock(state().mutex);
  state().chains[key_of(handle)] = chain;
}

template <typename Function>
Function next(VkPhysicalDevice device, const char* name) {
  return reinterpret_cast<Function>(chain_of(device).below.at(name));
}

template <typename Function>
Function next(VkDevice device, const char* name) {
  return reinterpret_cast<Function>(chain_of(device).device_function(device, name));
}

#define NEXT(handle, name) next<PFN_##name>(handle, #name)

std::uint32_t backing_type_of(const VkPhysicalDeviceMemoryProperties& memory) {
  std::uint32_t type = 0;
  while ((memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) ++type;
  return type;
}

void add_type(VkPhysicalDeviceMemoryProperties& memory) {
  if (std::getenv("FENCELINE_LAYER_UNCACHED") != nullptr) {
    for (VkMemoryType& type : memory.memoryTypes)
      type.propertyFlags &= ~VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
  }
  memory.memoryTypes[memory.memoryTypeCount++] = {
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
      memory.memoryTypes[backing_type_of(memory)].heapIndex};
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* made) {
  const auto* link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  const PFN_vkGetInstanceProcAddr function = link->pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(function(nullptr, "vkCreateInstance"))(info, allocator, made);
  if (result != VK_SUCCESS) return result;
  Chain chain{function};
  for (const char* name : {"vkCreateDevice", "vkGetPhysicalDeviceProperties", "vkGetPhysicalDeviceProperties2",
                           "vkGetPhysicalDeviceMemoryProperties", "vkGetPhysicalDeviceMemoryProperties2"})
    chain.below[name] = function(*made, name);
  remember(*made, chain);
  return result;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* made) {
  const auto* link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  VkPhysicalDeviceMemoryProperties memory{};
  NEXT(physical, vkGetPhysicalDeviceMemoryProperties)(physical, &memory);
  const Chain chain{.device_function = link->pfnNextGetDeviceProcAddr,
                    .added_type = memory.memoryTypeCount,
                    .backing_type = backing_type_of(memory)};
  const VkResult result = NEXT(physical, vkCreateDevice)(physical, info, allocator, made);
  if (result == VK_SUCCESS) remember(*made, chain);
  return result;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  NEXT(device, vkGetPhysicalDeviceProperties)(device, properties);
  properties->limits.nonCoherentAtomSize = WriteBackCache::atom_bytes;
}

void get_properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  NEXT(device, vkGetPhysicalDeviceProperties2)(device, properties);
  properties->properties.limits.nonCoherentAtomSize = WriteBackCache::atom_bytes;
}

void get_memory_properties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
  NEXT(device, vkGetPhysicalDeviceMemoryProperties)(device, memory);
  add_type(*memory);
}

void get_memory_properties2(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2* memory) {
  NEXT(device, vkGetPhysicalDeviceMemoryProperties2)(device, memory);
  add_type(memory->memoryProperties);
}

void get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needs) {
  NEXT(device, vkGetBufferMemoryRequirements)(device, buffer, needs);
  const Chain chain = chain_of(device);
  needs->memoryTypeBits |= (needs->memoryTypeBits >> chain.backing_type & 1) << chain.added_type;
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                         VkDeviceMemory* made) {
  const Chain chain = chain_of(device);
  const bool is_added = info->memoryTypeIndex == chain.added_type;
  VkMemoryAllocateInfo real = *info;
  if (is_added) real.memoryTypeIndex = chain.backing_type;
  VkResult result = NEXT(device, vkAllocateMemory)(device, &real, allocator, made);
  if (result != VK_SUCCESS || !is_added) return result;

  void* memory = nullptr;
  result = NEXT(device, vkMapMemory)(device, *made, 0, VK_WHOLE_SIZE, 0, &memory);
  const std::scoped_lock lock(state().mutex);
  if (result == VK_SUCCESS) state().caches.try_emplace(*made, static_cast<std::byte*>(memory), info->allocationSize);
  return result;
}

void free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  {
    const std::scoped_lock lock(state().mutex);
    state().caches.erase(memory);
  }
  NEXT(device, vkFreeMemory)(device, memory, allocator);
}

VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void** mapped) {
  {
    const std::scoped_lock lock(state().mutex);
    if (const auto cache = state().caches.find(memory); cache != state().caches.end()) {
      *mapped = cache->second.lines() + offset;
      return VK_SUCCESS;
    }
  }
  return NEXT(device, vkMapMemory)(device, memory, offset, size, flags, mapped);
}

// Returns the ranges that are of the device's own types.
std::vector<VkMappedMemoryRange> apply_to_caches(std::span<const VkMappedMemoryRange> ranges,
                                                 void (WriteBackCache::*operation)(std::uint64_t, std::uint64_t)) {
  const std::scoped_lock lock(state().mutex);
  std::vector<VkMappedMemoryRange> others;
  for (const VkMappedMemoryRange& range : ranges) {
    const auto cache = state().caches.find(range.memory);
    if (cache == state().caches.end()) {
      others.push_back(range);
    } else {
      (cache->second.*operation)(range.offset, range.size);
    }
  }
  return others;
}

VkResult flush_ranges(VkDevice device, std::uint32_t count, const VkMappedMemoryRange* ranges) {
  const std::vector<VkMappedMemoryRange> others = apply_to_caches({ranges, count}, &WriteBackCache::flush);
  if (others.empty()) return VK_SUCCESS;
  return NEXT(device, vkFlushMappedMemoryRanges)(device, static_cast<std::uint32_t>(others.size()), others.data());
}

VkResult invalidate_ranges(VkDevice device, std::uint32_t count, const VkMappedMemoryRange* ranges) {
  const std::vector<VkMappedMemoryRange> others = apply_to_caches({ranges, count}, &WriteBackCache::invalidate);
  if (others.empty()) return VK_SUCCESS;
  return NEXT(device, vkInvalidateMappedMemoryRanges)(device, static_cast<std::uint32_t>(others.size()), others.data());
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name);
PFN_vkVoidFunction get_device_function(VkDevice device, const char* name);

template <typename Function>
PFN_vkVoidFunction untyped(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction replacement_for(std::string_view name) {
  static const std::map<std::string_view, PFN_vkVoidFunction> replacements{
      {"vkGetInstanceProcAddr", untyped(get_instance_function)},
      {"vkGetDeviceProcAddr", untyped(get_device_function)},
      {"vkCreateInstance", untyped(create_instance)},
      {"vkCreateDevice", untyped(create_device)},
      {"vkGetPhysicalDeviceProperties", untyped(get_properties)},
      {"vkGetPhysicalDeviceProperties2", untyped(get_properties2)},
      {"vkGetPhysicalDeviceMemoryProperties", untyped(get_memory_properties)},
      {"vkGetPhysicalDeviceMemoryProperties2", untyped(get_memory_properties2)},
      {"vkGetBufferMemoryRequirements", untyped(get_requirements)},
      {"vkAllocateMemory", untyped(allocate_memory)},
      {"vkFreeMemory", untyped(free_memory)},
      {"vkMapMemory", untyped(map_memory)},
      {"vkFlushMappedMemoryRanges", untyped(flush_ranges)},
      {"vkInvalidateMappedMemoryRanges", untyped(invalidate_ranges)},
  };
  const auto found = replacements.find(name);
  return found == replacements.end() ? nullptr : found->second;
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name) {
  if (const PFN_vkVoidFunction replacement = replacement_for(name)) return replacement;
  return instance == VK_NULL_HANDLE ? nullptr : chain_of(instance).instance_function(instance, name);
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
  if (const PFN_vkVoidFunction replacement = replacement_for(name)) return replacement;
  return chain_of(device).device_function(device, name);
}

}  // namespace
}  // namespace fenceline

// The manifest gives the loader this name.
extern "C" VkResult fenceline_negotiate_layer(VkNegotiateLayerInterface* interface) {
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = fenceline::get_instance_function;
  interface->pfnGetDeviceProcAddr = fenceline::get_device_function;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
