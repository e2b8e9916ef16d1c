// Asks a physical device what it is, and works out what kernels may use, given the features that are enabled.
#pragma once

#include <algorithm>
#include <optional>
#include <thread>

#include "wavefold/api/vulkan_handles.hpp"
#include "wavefold/backend/device.hpp"
#include "wavefold/backend/vendor.hpp"
#include "wavefold/backend/vulkan/functions.hpp"
#include "wavefold/emit/spirv_interface.hpp"

namespace wavefold::detail::backend::vulkan {

using wavefold::vulkan::device_handles;
using wavefold::vulkan::features;

/// Every device with push descriptors takes this many: a kernel's buffers, and one block of arguments.
inline constexpr u32 max_descriptors = 32;

/// Its name is in the beta header only.
inline constexpr const char* portability_subset = "VK_KHR_portability_subset";

/// The answers of a physical device of Vulkan 1.1 or later. What it cannot be asked stays zero.
struct properties {
  properties() = default;
  properties(const instance_functions& vk, VkPhysicalDevice physical, u32 instance_version)
      : handle(physical), ask_format(vk.vkGetPhysicalDeviceFormatProperties) {
    vk.vkGetPhysicalDeviceProperties(physical, &core);
    vk.vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    version = std::min(instance_version, core.apiVersion);
    extensions = enumerate<VkExtensionProperties>(
        "vkEnumerateDeviceExtensionProperties", [&](u32* count, VkExtensionProperties* items) {
          return vk.vkEnumerateDeviceExtensionProperties(physical, nullptr, count, items);
        });
    families = enumerate<VkQueueFamilyProperties>("vkGetPhysicalDeviceQueueFamilyProperties",
                                                  [&](u32* count, VkQueueFamilyProperties* items) {
                                                    vk.vkGetPhysicalDeviceQueueFamilyProperties(physical, count, items);
                                                    return VK_SUCCESS;
                                                  });

    auto all = tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
    const auto ask = [&](auto& part, VkStructureType tag, bool known) {
      part.sType = tag;
      if (known) chain(all, part);
    };
    ask(subgroup, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, true);
    ask(allocation, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, true);
    ask(buffer, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
        has(VK_KHR_MAINTENANCE_4_EXTENSION_NAME, VK_API_VERSION_1_3));
    ask(size_control, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
        has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, VK_API_VERSION_1_3));
    ask(floats, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
        has(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME, VK_API_VERSION_1_2));
    ask(driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
        has(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, VK_API_VERSION_1_2));
    ask(nvidia, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
        has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME));
    ask(amd, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD,
        has(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME));
    vk.vkGetPhysicalDeviceProperties2(physical, &all);
  }

  bool has(std::string_view extension, u32 core_since = ~u32{0}) const {
    return version >= core_since || lists(extensions, extension);
  }

  /// The first memory type among `allowed` that has `flags`. Vulkan lists the plainest and fastest first.
  std::optional<u32> memory_type(VkMemoryPropertyFlags flags, u32 allowed = ~u32{0}) const {
    for (u32 i = 0; i < memory.memoryTypeCount; ++i) {
      if ((allowed >> i & 1U) != 0 && (memory.memoryTypes[i].propertyFlags & flags) == flags) return i;
    }
    return std::nullopt;
  }
  u64 heap_bytes(u32 type) const { return memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size; }

  /// An integrated GPU reads all memory about equally fast, and an AMD APU calls only 256 MB of it local.
  bool holds_buffers(u32 type) const {
    return core.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ||
           (memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
  }

  u64 largest_heap_bytes() const {
    u64 largest = 0;
    for (u32 i = 0; i < memory.memoryTypeCount; ++i) {
      if (holds_buffers(i)) largest = std::max(largest, heap_bytes(i));
    }
    return largest;
  }

  /// An image's tiling is not known, so either will do.
  bool samples(VkFormat format) const {
    VkFormatProperties uses{};
    ask_format(handle, format, &uses);
    return ((uses.optimalTilingFeatures | uses.linearTilingFeatures) & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0;
  }

  /// That one kernel may read. Vulkan guarantees 16.
  u32 most_images() const { return std::clamp(core.limits.maxPerStageDescriptorSampledImages, 16U, max_descriptors); }

  std::string_view pipeline_cache_id() const {
    return {reinterpret_cast<const char*>(&core.pipelineCacheUUID), VK_UUID_SIZE};
  }

  /// Metal is underneath.
  bool is_portability_driver() const { return has(portability_subset); }

  VkPhysicalDevice handle = VK_NULL_HANDLE;
  PFN_vkGetPhysicalDeviceFormatProperties ask_format = nullptr;
  u32 version = 0;  ///< The newest Vulkan that both the instance and the device have.
  std::vector<VkExtensionProperties> extensions;
  std::vector<VkQueueFamilyProperties> families;
  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceSubgroupProperties subgroup{};
  VkPhysicalDeviceMaintenance3Properties allocation{};
  VkPhysicalDeviceMaintenance4Properties buffer{};
  VkPhysicalDeviceSubgroupSizeControlProperties size_control{};
  VkPhysicalDeviceFloatControlsProperties floats{};
  VkPhysicalDeviceDriverProperties driver{};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{};
  VkPhysicalDeviceShaderCorePropertiesAMD amd{};
};

/// Vulkan names no architecture.
inline std::string_view architecture_of(std::string_view vendor, u32 pci_device, u32 least_subgroup_size) {
  if (vendor == "amd" && least_subgroup_size == 32) return "rdna";  // GCN runs 64 lanes only.
  return backend::architecture_of(vendor, pci_device);
}

inline device_info info_of(const properties& p, std::string id) {
  device_info info;
  info.id = std::move(id);
  info.name = p.core.deviceName;
  info.backend = "vulkan";
  info.vendor = vendor_of(p.core.vendorID);
  info.architecture = architecture_of(info.vendor, p.core.deviceID, p.size_control.minSubgroupSize);
  info.driver = p.driver.driverName[0] != 0 ? text(p.driver.driverName, ' ', p.driver.driverInfo)
                                            : text("version ", p.core.driverVersion);
  if (p.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) info.kind = device_kind::discrete_gpu;
  if (p.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) info.kind = device_kind::integrated_gpu;
  if (p.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) info.kind = device_kind::cpu;
  info.memory_bytes = p.largest_heap_bytes();
  return info;
}

/// The widths for which a float mode can be set, where the device ties some widths to one mode.
inline u32 float_widths(VkBool32 has16, VkBool32 has32, VkBool32 has64, VkShaderFloatControlsIndependence freedom) {
  const u32 widths = has16 * 16 + has32 * 32 + has64 * 64;
  if (freedom == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL || widths == 16 + 32 + 64) return widths;
  if (freedom == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) return 0;
  return has16 == has64 ? widths : widths & 32U;
}

inline emit::spirv_target target_of(const properties& p, const features& enabled) {
  emit::spirv_target target;
  target.push_constant_words = p.core.limits.maxPushConstantsSize / 4;
  target.vulkan_memory_model = enabled.vulkan_memory_model && !enabled.vulkan_memory_model_device_scope;
  target.exact_math_is_slow = p.is_portability_driver();
  target.narrow_stores =
      (enabled.storage_buffer_8bit_access ? 1U : 0U) + (enabled.storage_buffer_16bit_access ? 2U : 0U);
  if (p.version < VK_API_VERSION_1_2 && !enabled.shader_float_controls) return target;
  const VkPhysicalDeviceFloatControlsProperties& f = p.floats;
  target.keeps_special_values =
      float_widths(f.shaderSignedZeroInfNanPreserveFloat16, f.shaderSignedZeroInfNanPreserveFloat32,
                   f.shaderSignedZeroInfNanPreserveFloat64, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL);
  target.rounds_to_nearest = float_widths(f.shaderRoundingModeRTEFloat16, f.shaderRoundingModeRTEFloat32,
                                          f.shaderRoundingModeRTEFloat64, f.roundingModeIndependence);
  target.keeps_subnormals = float_widths(f.shaderDenormPreserveFloat16, f.shaderDenormPreserveFloat32,
                                         f.shaderDenormPreserveFloat64, f.denormBehaviorIndependence);
  return target;
}

/// Core Vulkan does not count them. The guesses only seed the search for a launch's size.
inline u32 compute_units_of(const properties& p) {
  if (p.nvidia.shaderSMCount != 0) return p.nvidia.shaderSMCount;
  const u32 amd = p.amd.shaderEngineCount * p.amd.shaderArraysPerEngineCount * p.amd.computeUnitsPerShaderArray;
  if (amd != 0) return amd;
  if (p.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) return std::max(std::thread::hardware_concurrency(), 1U);
  return p.core.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 32 : 8;
}

inline device_capabilities capabilities_of(const properties& p, const features& enabled) {
  const VkPhysicalDeviceLimits& limits = p.core.limits;
  const emit::spirv_target target = target_of(p, enabled);
  device_capabilities c;
  c.compute_units = compute_units_of(p);
  c.max_workgroup_size = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  c.max_groups = limits.maxComputeWorkGroupCount[0];
  c.shared_bytes = limits.maxComputeSharedMemorySize;
  c.max_buffers = std::min(
      {limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers, max_descriptors - 1});
  c.max_binding_bytes = round_down(limits.maxStorageBufferRange, binding_alignment);
  u64 largest = std::min<u64>(p.allocation.maxMemoryAllocationSize, p.largest_heap_bytes());
  if (p.buffer.maxBufferSize != 0) largest = std::min<u64>(largest, p.buffer.maxBufferSize);
  c.max_allocation_bytes = round_down(largest, binding_alignment);
  const device_info info = info_of(p, {});
  bound_work(info, c);
  c.has_few_registers = has_few_registers(info);

  c.cuts_long_loops = cuts_long_loops(p.core.deviceName);
  c.images = true;
  c.int64 = enabled.shader_int64;
  c.float64 = enabled.shader_float64;
  c.converts_half_exactly =
      (target.keeps_subnormals & target.keeps_special_values & target.rounds_to_nearest & 16U) != 0;
  // Vulkan lets Fma round twice, and lavapipe's does.
  c.fuses_multiply_add = c.full_range_exp = info_of(p, {}).vendor == "nvidia";
  // Metal, under the portability drivers, had no coherence across workgroups before version 3.2.
  c.single_launch = !target.vulkan_memory_model && !p.is_portability_driver();

  if ((p.subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return c;
  c.subgroup_size = p.subgroup.subgroupSize;
  c.pins_subgroup_size = enabled.subgroup_size_control && enabled.compute_full_subgroups &&
                         (p.size_control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  c.max_pinned_subgroups = p.size_control.maxComputeWorkgroupSubgroups;
  c.subgroup_shuffle = (p.subgroup.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0;
  c.subgroup_reduce = (p.subgroup.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0;
  c.repeats_float_builtins = true;
  // Metal has no subgroup operations on 64 bits, whatever MoltenVK's feature bit says.
  c.subgroup_reduce_64 =
      c.subgroup_reduce && c.int64 && enabled.shader_subgroup_extended_types && !p.is_portability_driver();
  return c;
}

}  // namespace wavefold::detail::backend::vulkan
