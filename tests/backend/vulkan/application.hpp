// A Vulkan device as an application would create it, for the library to adopt.
#pragma once

#include <volk.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "wavefold/backend/vulkan/handles.hpp"

namespace wavefold::test {

inline void must(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("the test's own Vulkan call gave " + std::to_string(result));
}

class vulkan_application {
 public:
  enum class style {
    bare,          ///< Vulkan 1.1 with no feature or extension.
    memory_model,  ///< Vulkan 1.2 with vulkanMemoryModel, but not its device scope.
  };

  /// On the physical device called `name`.
  vulkan_application(const std::string& name, style kind) {
    must(volkInitialize());
    VkApplicationInfo application{};
    application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
    application.apiVersion = handles.api_version = kind == style::bare ? VK_API_VERSION_1_1 : VK_API_VERSION_1_2;
    VkInstanceCreateInfo info{};
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
    must(vkCreateInstance(&info, nullptr, &handles.instance));
    volkLoadInstance(handles.instance);
    handles.get_instance_proc_addr = vkGetInstanceProcAddr;
    choose(name);
    create_device(kind);
  }

  vulkan_application(const vulkan_application&) = delete;
  vulkan_application& operator=(const vulkan_application&) = delete;

  ~vulkan_application() {
    vkDestroyDevice(handles.device, nullptr);
    vkDestroyInstance(handles.instance, nullptr);
  }

  vulkan::device_handles handles;

 private:
  void choose(const std::string& name) {
    std::uint32_t count = 16;
    std::vector<VkPhysicalDevice> all(count);
    must(vkEnumeratePhysicalDevices(handles.instance, &count, all.data()));
    for (std::uint32_t i = 0; i < count; ++i) {
      VkPhysicalDeviceProperties properties{};
      vkGetPhysicalDeviceProperties(all[i], &properties);
      if (name == properties.deviceName) handles.physical_device = all[i];
    }
    std::vector<VkQueueFamilyProperties> families(count = 16);
    vkGetPhysicalDeviceQueueFamilyProperties(handles.physical_device, &count, families.data());
    while ((families.at(handles.queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++handles.queue_family;
  }

  void create_device(style kind) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, handles.queue_family, 1, &priority};
    VkPhysicalDeviceVulkan12Features features{};
    features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    features.vulkanMemoryModel = features.timelineSemaphore = VK_TRUE;
    VkDeviceCreateInfo info{};
    info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    info.pNext = kind == style::memory_model ? &features : nullptr;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    must(vkCreateDevice(handles.physical_device, &info, nullptr, &handles.device));
    handles.enabled = vulkan::features_of(info);
    vkGetDeviceQueue(handles.device, handles.queue_family, 0, &handles.queue);
  }
};

}  // namespace wavefold::test
