// How a Vulkan device and its buffers are handed to the back end, whether an application made them or the library did.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>

namespace wavefold::vulkan {

/// What was enabled when the device was created. Vulkan has no call that tells.
struct features {
  bool shader_int64 = false;
  bool shader_float64 = false;
  bool shader_subgroup_extended_types = false;
  bool subgroup_size_control = false;
  bool compute_full_subgroups = false;
  bool vulkan_memory_model = false;  ///< Must be stated if it is enabled, because it forbids some kernels.
  bool vulkan_memory_model_device_scope = false;
  bool pipeline_executable_info = false;
  bool push_descriptor = false;        ///< VK_KHR_push_descriptor
  bool shader_float_controls = false;  ///< VK_KHR_shader_float_controls. Vulkan 1.2 implies it.
  bool storage_buffer_16bit_access = false;
  bool storage_buffer_8bit_access = false;

  friend bool operator==(const features&, const features&) = default;
};

/// Reads them from what was passed to vkCreateDevice.
inline features features_of(const VkDeviceCreateInfo& info) {
  features found;
  const auto core = [&](const VkPhysicalDeviceFeatures& f) {
    found.shader_int64 = f.shaderInt64 != 0;
    found.shader_float64 = f.shaderFloat64 != 0;
  };
  const auto extended_types = [&](const auto* f) {
    found.shader_subgroup_extended_types = f->shaderSubgroupExtendedTypes != 0;
  };
  const auto memory_model = [&](const auto* f) {
    found.vulkan_memory_model = f->vulkanMemoryModel != 0;
    found.vulkan_memory_model_device_scope = f->vulkanMemoryModelDeviceScope != 0;
  };
  const auto size_control = [&](const auto* f) {
    found.subgroup_size_control = f->subgroupSizeControl != 0;
    found.compute_full_subgroups = f->computeFullSubgroups != 0;
  };
  const auto storage_16bit = [&](const auto* f) {
    found.storage_buffer_16bit_access = f->storageBuffer16BitAccess != 0;
  };
  const auto storage_8bit = [&](const auto* f) { found.storage_buffer_8bit_access = f->storageBuffer8BitAccess != 0; };

  if (info.pEnabledFeatures != nullptr) core(*info.pEnabledFeatures);
  for (const void* link = info.pNext; link != nullptr;) {
    VkBaseInStructure header;
    std::memcpy(&header, link, sizeof header);
    switch (header.sType) {
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
        core(static_cast<const VkPhysicalDeviceFeatures2*>(link)->features);
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES:
        storage_16bit(static_cast<const VkPhysicalDeviceVulkan11Features*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES:
        storage_16bit(static_cast<const VkPhysicalDevice16BitStorageFeatures*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES:
        storage_8bit(static_cast<const VkPhysicalDevice8BitStorageFeatures*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
        storage_8bit(static_cast<const VkPhysicalDeviceVulkan12Features*>(link));
        extended_types(static_cast<const VkPhysicalDeviceVulkan12Features*>(link));
        memory_model(static_cast<const VkPhysicalDeviceVulkan12Features*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES:
        size_control(static_cast<const VkPhysicalDeviceVulkan13Features*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES:
        extended_types(static_cast<const VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES:
        memory_model(static_cast<const VkPhysicalDeviceVulkanMemoryModelFeatures*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES:
        size_control(static_cast<const VkPhysicalDeviceSubgroupSizeControlFeatures*>(link));
        break;
      case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR:
        found.pipeline_executable_info =
            static_cast<const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR*>(link)->pipelineExecutableInfo !=
            0;
        break;
      default: break;
    }
    link = header.pNext;
  }
  for (std::uint32_t i = 0; i < info.enabledExtensionCount; ++i) {
    const std::string_view name = info.ppEnabledExtensionNames[i];
    if (name == VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME) found.push_descriptor = true;
    if (name == VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME) found.shader_float_controls = true;
  }
  return found;
}

/// Refers to whatever guards a queue: a `std::mutex`, or anything else with `lock` and `unlock`.
class queue_lock {
 public:
  queue_lock() = default;
  template <class Lockable>
  requires requires(Lockable& l) {
    l.lock();
    l.unlock();
  }
  queue_lock(Lockable* guard) : lock_([guard] { guard->lock(); }), unlock_([guard] { guard->unlock(); }) {}

  void lock() const {
    if (lock_) lock_();
  }
  void unlock() const {
    if (unlock_) unlock_();
  }

 private:
  std::function<void()> lock_;
  std::function<void()> unlock_;
};

/// What one of the library's buffers or images needs. Fields are only ever appended.
struct memory_request {
  VkBuffer buffer = VK_NULL_HANDLE;  ///< For a dedicated allocation, or to name. The library binds it.
  VkMemoryRequirements requirements = {};
  VkMemoryPropertyFlags required = 0;
  VkMemoryPropertyFlags preferred = 0;
  VkImage image = VK_NULL_HANDLE;  ///< In place of `buffer`, for the private image of a check or a search.
};

/// Where the application put it.
struct allocation {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  void* mapped = nullptr;  ///< The address of `offset`, if HOST_VISIBLE was required. It stays mapped until released.
  void* user_data = nullptr;  ///< The application's own, such as a VmaAllocation.
};

/// Both are called by one thread at a time for each device, and must not call the library.
struct memory_allocator {
  std::function<VkResult(const memory_request&, allocation&)> allocate = {};
  /// By then the buffer or image has been destroyed, and the device is done with it.
  std::function<void(const allocation&)> release = {};
};

/// Fields are only ever appended.
struct device_handles {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  std::uint32_t api_version = VK_API_VERSION_1_1;  ///< The instance's, from its VkApplicationInfo. At least 1.1.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  features enabled = {};
  VkQueue queue = VK_NULL_HANDLE;  ///< Without one, plans can only be recorded.
  std::uint32_t queue_family = 0;  ///< Of `queue`. It must support compute.
  queue_lock lock = {};            ///< Held round each use of `queue`.
  /// For every object that the library creates on the device. The structure is copied.
  const VkAllocationCallbacks* allocation_callbacks = nullptr;
  memory_allocator allocator = {};  ///< With one, the library never allocates, maps or frees device memory itself.
};

/// Vulkan has no call that tells a buffer's size.
struct sized_buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize bytes = 0;  ///< As it was created.
};

}  // namespace wavefold::vulkan
