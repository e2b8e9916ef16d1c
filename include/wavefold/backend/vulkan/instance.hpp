// Finds the system's Vulkan devices, and creates a VkDevice with everything enabled that kernels can use.
#pragma once

#include "wavefold/backend/vulkan/context.hpp"

namespace wavefold::detail::backend::vulkan {

inline std::span<const char* const> loader_names(operating_system on) {
  static constexpr const char* windows[] = {"vulkan-1.dll"};
  // macOS searches neither of the folders that the SDK and Homebrew install to, and iOS allows only frameworks.
  static constexpr const char* apple[] = {"libvulkan.1.dylib",
                                          "libvulkan.dylib",
                                          "/usr/local/lib/libvulkan.1.dylib",
                                          "/opt/homebrew/lib/libvulkan.1.dylib",
                                          "libMoltenVK.dylib",
                                          "/usr/local/lib/libMoltenVK.dylib",
                                          "/opt/homebrew/lib/libMoltenVK.dylib",
                                          "vulkan.framework/vulkan",
                                          "MoltenVK.framework/MoltenVK"};
  static constexpr const char* other[] = {"libvulkan.so.1", "libvulkan.so"};
  if (on == operating_system::windows) return windows;
  if (on == operating_system::apple) return apple;
  return other;
}

/// Null if there is no loader.
inline PFN_vkGetInstanceProcAddr system_entry_point() {
  const library loader(loader_names(this_system));
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(loader.symbol("vkGetInstanceProcAddr"));
}

/// An instance of the library's own, and at most one device on it.
class instance : immovable {
 public:
  static constexpr u32 api_version = VK_API_VERSION_1_3;

  /// Without a loader of Vulkan 1.1, or without a driver, it has no devices.
  explicit instance(PFN_vkGetInstanceProcAddr entry) {
    handles_.get_instance_proc_addr = entry;
    handles_.api_version = api_version;
    if (entry == nullptr) return;
    life_cycle::vulkan.require_compiler();
    if (entry(VK_NULL_HANDLE, "vkEnumerateInstanceVersion") == nullptr) return;
    create_instance();
    if (handles_.instance == VK_NULL_HANDLE) return;
    vk_.emplace(entry, handles_.instance);
    life_cycle::watch_for_exit();
  }

  ~instance() {
    if (life_cycle::vulkan.inherited()) return;
    if (handles_.device != VK_NULL_HANDLE) vk_->vkDestroyDevice(handles_.device, nullptr);
    if (vk_) vk_->vkDestroyInstance(handles_.instance, nullptr);
  }

  const instance_functions& functions() const { return *vk_; }

  /// Those of Vulkan 1.1 or later.
  std::vector<VkPhysicalDevice> physical_devices() const {
    if (!vk_) return {};
    std::vector<VkPhysicalDevice> all =
        enumerate<VkPhysicalDevice>("vkEnumeratePhysicalDevices", [&](u32* count, VkPhysicalDevice* items) {
          // This is how the loader says that its drivers found no hardware.
          const VkResult result = vk_->vkEnumeratePhysicalDevices(handles_.instance, count, items);
          if (result != VK_ERROR_INITIALIZATION_FAILED) return result;
          *count = 0;
          return VK_SUCCESS;
        });
    std::erase_if(all, [&](VkPhysicalDevice physical) {
      VkPhysicalDeviceProperties core{};
      vk_->vkGetPhysicalDeviceProperties(physical, &core);
      return core.apiVersion < VK_API_VERSION_1_1;
    });
    return all;
  }

  const device_handles& create_device(VkPhysicalDevice physical) {
    const properties p(*vk_, physical, api_version);
    std::vector<const char*> extensions;
    for (const char* name :
         {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME,
          VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME,
          VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, VK_KHR_8BIT_STORAGE_EXTENSION_NAME,
          portability_subset}) {
      if (p.has(name)) extensions.push_back(name);
    }

    // The chain that asks what is offered goes on to enable it.
    auto wanted = tagged<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    auto size_control = tagged<VkPhysicalDeviceSubgroupSizeControlFeatures>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
    auto extended_types = tagged<VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES);
    auto statistics = tagged<VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    if (p.has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, VK_API_VERSION_1_3)) chain(wanted, size_control);
    if (p.has(VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME, VK_API_VERSION_1_2)) chain(wanted, extended_types);
    if (p.has(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) chain(wanted, statistics);
    auto storage_16bit =
        tagged<VkPhysicalDevice16BitStorageFeatures>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES);
    auto storage_8bit =
        tagged<VkPhysicalDevice8BitStorageFeatures>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES);
    chain(wanted, storage_16bit);
    if (p.has(VK_KHR_8BIT_STORAGE_EXTENSION_NAME, VK_API_VERSION_1_2)) chain(wanted, storage_8bit);
    vk_->vkGetPhysicalDeviceFeatures2(physical, &wanted);
    // Of the core features only two: robustBufferAccess, for one, would slow every load.
    const VkPhysicalDeviceFeatures offered = std::exchange(wanted.features, {});
    wanted.features.shaderInt64 = offered.shaderInt64;
    wanted.features.shaderFloat64 = offered.shaderFloat64;

    const float priority = 1;
    auto queue = tagged<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue.queueFamilyIndex = compute_family(p);
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    auto info = tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    info.pNext = &wanted;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &queue;
    info.enabledExtensionCount = static_cast<u32>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    VkDevice made = VK_NULL_HANDLE;
    check(vk_->vkCreateDevice(physical, &info, nullptr, &made), "vkCreateDevice");

    handles_.physical_device = physical;
    handles_.device = made;
    handles_.enabled = wavefold::vulkan::features_of(info);
    handles_.queue_family = queue.queueFamilyIndex;
    device_functions(vk_->vkGetDeviceProcAddr, made).vkGetDeviceQueue(made, handles_.queue_family, 0, &handles_.queue);
    return handles_;
  }

 private:
  void create_instance() {
    const PFN_vkGetInstanceProcAddr entry = handles_.get_instance_proc_addr;
    const auto list_extensions = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
        entry(VK_NULL_HANDLE, "vkEnumerateInstanceExtensionProperties"));
    const auto offered = enumerate<VkExtensionProperties>(
        "vkEnumerateInstanceExtensionProperties",
        [&](u32* count, VkExtensionProperties* items) { return list_extensions(nullptr, count, items); });

    auto application = tagged<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.pEngineName = "Wavefold";
    application.apiVersion = api_version;
    auto info = tagged<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    info.pApplicationInfo = &application;
    // Without this the loader hides MoltenVK. Headers before 1.3.208 have no names for it.
    const char* const portability = "VK_KHR_portability_enumeration";
    constexpr VkInstanceCreateFlags enumerate_portability = 1;
    if (lists(offered, portability)) info.flags = enumerate_portability;
    std::vector<const char*> extensions{portability, VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
    std::erase_if(extensions, [&](const char* name) { return !lists(offered, name); });
    info.enabledExtensionCount = static_cast<u32>(extensions.size());
    info.ppEnabledExtensionNames = extensions.data();
    VkInstance made = VK_NULL_HANDLE;
    const VkResult result =
        reinterpret_cast<PFN_vkCreateInstance>(entry(VK_NULL_HANDLE, "vkCreateInstance"))(&info, nullptr, &made);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER || result == VK_ERROR_INITIALIZATION_FAILED) return;
    check(result, "vkCreateInstance");
    handles_.instance = made;
  }

  /// One without graphics if there is one: on an H200 a submission to that takes 8 us, against 14.
  static u32 compute_family(const properties& p) {
    for (const VkQueueFlags unwanted : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{0}}) {
      for (u32 i = 0; i < p.families.size(); ++i) {
        if ((p.families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | unwanted)) == VK_QUEUE_COMPUTE_BIT) return i;
      }
    }
    fail(errc::unsupported, p.core.deviceName, " has no queue that can compute; choose another device");
  }

  device_handles handles_;
  std::optional<instance_functions> vk_;
};

}  // namespace wavefold::detail::backend::vulkan
