// The Vulkan functions that the back end calls, as tables filled from one entry point, and the checking of their
// results.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>
#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/core/integer.hpp"

// clang-format off
#define WAVEFOLD_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(vkCreateDevice) X(vkDestroyDevice) X(vkDestroyInstance) X(vkEnumerateDeviceExtensionProperties) \
  X(vkEnumeratePhysicalDevices) X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceFeatures2) \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) \
  X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkGetPhysicalDeviceFormatProperties) \
  X(vkCmdBeginDebugUtilsLabelEXT) X(vkCmdEndDebugUtilsLabelEXT) X(vkSetDebugUtilsObjectNameEXT)

#define WAVEFOLD_VULKAN_DEVICE_FUNCTIONS(X) \
  X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkAllocateMemory) X(vkBeginCommandBuffer) \
  X(vkBindBufferMemory) X(vkCmdBindDescriptorSets) X(vkCmdBindPipeline) X(vkCmdCopyBuffer) X(vkCmdDispatch) \
  X(vkCmdFillBuffer) X(vkCmdPipelineBarrier) X(vkCmdPushConstants) X(vkCmdPushDescriptorSetKHR) \
  X(vkCmdResetQueryPool) X(vkCmdUpdateBuffer) X(vkCmdWriteTimestamp) X(vkCreateBuffer) X(vkCreateCommandPool) \
  X(vkCreateComputePipelines) X(vkCreateDescriptorPool) X(vkCreateDescriptorSetLayout) X(vkCreateFence) \
  X(vkCreatePipelineCache) X(vkCreatePipelineLayout) X(vkCreateQueryPool) X(vkCreateShaderModule) X(vkDestroyBuffer) \
  X(vkDestroyCommandPool) X(vkDestroyDescriptorPool) X(vkDestroyDescriptorSetLayout) X(vkDestroyFence) \
  X(vkDestroyPipeline) X(vkDestroyPipelineCache) X(vkDestroyPipelineLayout) X(vkDestroyQueryPool) \
  X(vkDestroyShaderModule) X(vkEndCommandBuffer) X(vkFreeMemory) X(vkGetBufferMemoryRequirements) X(vkGetDeviceQueue) \
  X(vkGetFenceStatus) X(vkGetPipelineCacheData) X(vkGetPipelineExecutableStatisticsKHR) X(vkGetQueryPoolResults) \
  X(vkMapMemory) X(vkQueueSubmit) X(vkQueueWaitIdle) X(vkResetCommandBuffer) X(vkResetDescriptorPool) X(vkResetFences) \
  X(vkUpdateDescriptorSets) X(vkWaitForFences) \
  X(vkBindImageMemory) X(vkCmdCopyBufferToImage) X(vkCreateImage) X(vkCreateImageView) X(vkDestroyImage) \
  X(vkDestroyImageView) X(vkGetImageMemoryRequirements)
// clang-format on

namespace wavefold::detail::backend::vulkan {

#define WAVEFOLD_DECLARE(name) PFN_##name name = nullptr;
#define WAVEFOLD_FIND(name) name = reinterpret_cast<PFN_##name>(find(owner, #name));

/// Whoever supplies the entry point supplies every function, which is how tests make each of them fail.
struct instance_functions {
  instance_functions(PFN_vkGetInstanceProcAddr find, VkInstance owner){
      WAVEFOLD_VULKAN_INSTANCE_FUNCTIONS(WAVEFOLD_FIND)} WAVEFOLD_VULKAN_INSTANCE_FUNCTIONS(WAVEFOLD_DECLARE)
};

/// These go straight to the driver, past the loader's dispatch. Those of a disabled extension are null.
struct device_functions {
  device_functions(PFN_vkGetDeviceProcAddr find, VkDevice owner){
      WAVEFOLD_VULKAN_DEVICE_FUNCTIONS(WAVEFOLD_FIND)} WAVEFOLD_VULKAN_DEVICE_FUNCTIONS(WAVEFOLD_DECLARE)
};

#undef WAVEFOLD_DECLARE
#undef WAVEFOLD_FIND

[[noreturn]] inline void report(VkResult result, std::string_view call, errc otherwise) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS: fail(errc::out_of_memory, call, " ran out of memory; free some buffers or plans");
    case VK_ERROR_DEVICE_LOST: fail(errc::device_lost, call, " found the device lost; open it again");
    default: fail(otherwise, call, " failed with VkResult ", static_cast<int>(result), "; check the Vulkan driver");
  }
}

/// Passes on the results that are no failure, such as VK_NOT_READY.
inline VkResult check(VkResult result, std::string_view call, errc otherwise = errc::driver_failure) {
  if (result < 0) report(result, call, otherwise);
  return result;
}

/// A structure that is zero but for its tag.
template <class Structure>
Structure tagged(VkStructureType tag) {
  Structure made{};
  made.sType = tag;
  return made;
}

/// Puts `link` into the chain of `head`.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(static_cast<const void*>(head.pNext));
  head.pNext = &link;
}

/// The two calls with which Vulkan returns a list. `query` takes a count and an array.
template <class Item, class Query>
std::vector<Item> enumerate(std::string_view call, const Query& query, const Item& blank = {}) {
  u32 count = 0;
  check(query(&count, nullptr), call);
  std::vector<Item> items(count, blank);
  if (count != 0) check(query(&count, items.data()), call);
  items.resize(count);
  return items;
}

inline bool lists(const std::vector<VkExtensionProperties>& extensions, std::string_view name) {
  for (const VkExtensionProperties& extension : extensions) {
    if (name == extension.extensionName) return true;
  }
  return false;
}

}  // namespace wavefold::detail::backend::vulkan
