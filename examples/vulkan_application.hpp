// The plumbing that any Vulkan application has already: a device, buffers and command buffers, loaded with volk.
#pragma once

#include <volk.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
#include <wavefold/volk.hpp>

namespace app {

inline void must(VkResult result) {
  if (result < 0) throw std::runtime_error("a Vulkan call of the application gave " + std::to_string(result));
}

template <class Structure>
Structure tagged(VkStructureType tag) {
  Structure made{};
  made.sType = tag;
  return made;
}

struct pinned {
  pinned() = default;
  pinned(const pinned&) = delete;
  pinned& operator=(const pinned&) = delete;
};

struct options {
  std::string name = {};  ///< Part of the device's name. The first device that has it is taken.
  std::uint32_t api_version = VK_API_VERSION_1_3;
  bool fast_features = true;  ///< Push descriptors, 64-bit integers and subgroup size control, where they are offered.
  void* more_features = nullptr;
};

class gpu : pinned {
 public:
  explicit gpu(const options& wanted = {}) : api_version(wanted.api_version) {
    must(volkInitialize());
    auto application = tagged<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.apiVersion = api_version;
    auto info = tagged<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    must(vkCreateInstance(&info, nullptr, &instance));
    volkLoadInstance(instance);
    choose(wanted.name);
    create_device(wanted);
    vkGetDeviceQueue(device, queue_family, 0, &queue);
  }

  ~gpu() {
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  wavefold::vulkan::device_handles handles() const {
    return {.get_instance_proc_addr = vkGetInstanceProcAddr,
            .instance = instance,
            .api_version = api_version,
            .physical_device = physical_device,
            .device = device,
            .enabled = enabled,
            .queue = queue,
            .queue_family = queue_family};
  }

  std::uint32_t api_version;
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkDevice device = VK_NULL_HANDLE;
  wavefold::vulkan::features enabled;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;

 private:
  void choose(std::string_view name) {
    std::uint32_t count = 16;
    std::vector<VkPhysicalDevice> all(count);
    must(vkEnumeratePhysicalDevices(instance, &count, all.data()));
    for (std::uint32_t i = 0; i < count && physical_device == VK_NULL_HANDLE; ++i) {
      vkGetPhysicalDeviceProperties(all[i], &properties);
      if (std::string_view(properties.deviceName).find(name) != std::string_view::npos) physical_device = all[i];
    }
    if (physical_device == VK_NULL_HANDLE) throw std::runtime_error("no Vulkan device is called " + std::string(name));
    std::vector<VkQueueFamilyProperties> families(count = 16);
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, families.data());
    while ((families.at(queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++queue_family;
  }

  bool offers(std::string_view extension) const {
    std::uint32_t count = 0;
    must(vkEnumerateDeviceExtensionProperties(physical_device, nullptr, &count, nullptr));
    std::vector<VkExtensionProperties> all(count);
    must(vkEnumerateDeviceExtensionProperties(physical_device, nullptr, &count, all.data()));
    for (const VkExtensionProperties& offered : all) {
      if (extension == offered.extensionName) return true;
    }
    return false;
  }

  void create_device(const options& wanted) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_family, 1, &priority};
    auto create_info = tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    create_info.pNext = wanted.more_features;
    create_info.queueCreateInfoCount = 1;
    create_info.pQueueCreateInfos = &queues;

    const char* const push_descriptor = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
    VkPhysicalDeviceFeatures offered{};
    VkPhysicalDeviceFeatures core{};
    auto newer = tagged<VkPhysicalDeviceVulkan13Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    if (wanted.fast_features) {
      vkGetPhysicalDeviceFeatures(physical_device, &offered);
      core.shaderInt64 = offered.shaderInt64;
      create_info.pEnabledFeatures = &core;
      create_info.enabledExtensionCount = offers(push_descriptor) ? 1 : 0;
      create_info.ppEnabledExtensionNames = &push_descriptor;
      newer.pNext = wanted.more_features;
      newer.subgroupSizeControl = newer.computeFullSubgroups = VK_TRUE;
      if (api_version >= VK_API_VERSION_1_3 && properties.apiVersion >= VK_API_VERSION_1_3) create_info.pNext = &newer;
    }
    must(vkCreateDevice(physical_device, &create_info, nullptr, &device));
    enabled = wavefold::vulkan::features_of(create_info);
  }
};

class buffer : pinned {
 public:
  enum class place { device, host };

  buffer(const gpu& on, VkDeviceSize size, place where) : bytes(size), device_(on.device) {
    auto info = tagged<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    must(vkCreateBuffer(device_, &info, nullptr, &handle));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, handle, &needs);
    VkPhysicalDeviceMemoryProperties types{};
    vkGetPhysicalDeviceMemoryProperties(on.physical_device, &types);
    const VkMemoryPropertyFlags flags =
        where == place::device ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    std::uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1U) == 0 || (types.memoryTypes[type].propertyFlags & flags) == 0) ++type;
    const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    must(vkAllocateMemory(device_, &request, nullptr, &memory_));
    must(vkBindBufferMemory(device_, handle, memory_, 0));
    if (where == place::host) must(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, &mapped_));
  }

  ~buffer() {
    vkDestroyBuffer(device_, handle, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  template <class T>
  T* data() const {
    return static_cast<T*>(mapped_);
  }

  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize bytes;

 private:
  VkDevice device_;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  void* mapped_ = nullptr;
};

/// With a pool, a fence and two timestamps of its own.
class command_buffer : pinned {
 public:
  explicit command_buffer(const gpu& on) : gpu_(on) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, on.queue_family};
    must(vkCreateCommandPool(on.device, &pool, nullptr, &pool_));
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    must(vkAllocateCommandBuffers(on.device, &one, &handle_));
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT};
    must(vkCreateFence(on.device, &fence, nullptr, &fence_));
    const VkQueryPoolCreateInfo clock{
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2, 0};
    must(vkCreateQueryPool(on.device, &clock, nullptr, &clock_));
  }

  ~command_buffer() {
    vkWaitForFences(gpu_.device, 1, &fence_, VK_TRUE, UINT64_MAX);
    vkDestroyQueryPool(gpu_.device, clock_, nullptr);
    vkDestroyFence(gpu_.device, fence_, nullptr);
    vkDestroyCommandPool(gpu_.device, pool_, nullptr);
  }

  VkCommandBuffer begin() const {
    const auto info = tagged<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    must(vkBeginCommandBuffer(handle_, &info));
    return handle_;
  }
  void end() const { must(vkEndCommandBuffer(handle_)); }

  void submit() const {
    auto info = tagged<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &handle_;
    must(vkResetFences(gpu_.device, 1, &fence_));
    must(vkQueueSubmit(gpu_.queue, 1, &info, fence_));
  }
  void wait() const { must(vkWaitForFences(gpu_.device, 1, &fence_, VK_TRUE, UINT64_MAX)); }

  void start_clock() const {
    vkCmdResetQueryPool(handle_, clock_, 0, 2);
    vkCmdWriteTimestamp(handle_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock_, 0);
  }
  void stop_clock() const { vkCmdWriteTimestamp(handle_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock_, 1); }
  double microseconds() const {
    std::uint64_t ticks[2] = {};
    must(vkGetQueryPoolResults(gpu_.device, clock_, 0, 2, sizeof ticks, ticks, 8,
                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    return static_cast<double>(ticks[1] - ticks[0]) * gpu_.properties.limits.timestampPeriod / 1000;
  }

 private:
  const gpu& gpu_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer handle_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  VkQueryPool clock_ = VK_NULL_HANDLE;
};

inline void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkAccessFlags written, VkPipelineStageFlags to,
                    VkAccessFlags used) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, used};
  vkCmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

}  // namespace app
