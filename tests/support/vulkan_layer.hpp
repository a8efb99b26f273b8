// What the tests' Vulkan layers share.
#pragma once

#include <vulkan/vk_layer.h>

namespace fenceline {

// The loader puts a list of links to the next layers among the structures of a create call. Each layer takes the first
// link off that list before it passes the call on.
template <typename Info>
auto* take_link(const void* structures, VkStructureType type) {
  auto* info = const_cast<Info*>(static_cast<const Info*>(structures));
  while (info->sType != type || info->function != VK_LAYER_LINK_INFO) {
    info = const_cast<Info*>(static_cast<const Info*>(info->pNext));
  }
  auto* link = info->u.pLayerInfo;
  info->u.pLayerInfo = link->pNext;
  return link;
}

}  // namespace fenceline
