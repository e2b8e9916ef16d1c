// What the drivers of absent GPUs answer, as far as it shapes a kernel. The back ends' own code interprets the answers.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "backend/opencl/imagined_driver.hpp"
#include "platforms/compilers.hpp"

namespace wavefold::test {

struct profile {
  std::string_view name;
  std::string_view source;
  std::function<compile_target()> open;
};

/// All have subgroups with shuffles and arithmetic, and keep the special values of halves and floats.
struct vulkan_report {
  u32 vendor;
  u32 invocations, shared_bytes, push_constant_bytes, storage_buffers, storage_range;
  u32 subgroup_size, least_subgroup_size, most_subgroup_size, most_subgroups;
  bool can_require_size;
  bool has_every_float_mode;
  bool int64 = false;
  bool over_metal = false;
};

inline compile_target target_of(const vulkan_report& report) {
  detail::backend::vulkan::properties p;
  p.version = VK_API_VERSION_1_1;
  p.core.vendorID = report.vendor;
  p.core.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (report.over_metal) p.extensions.push_back({"VK_KHR_portability_subset", 1});

  VkPhysicalDeviceLimits& limits = p.core.limits;
  limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] = report.invocations;
  limits.maxComputeSharedMemorySize = report.shared_bytes;
  limits.maxPushConstantsSize = report.push_constant_bytes;
  limits.maxPerStageDescriptorStorageBuffers = limits.maxDescriptorSetStorageBuffers = report.storage_buffers;
  limits.maxStorageBufferRange = report.storage_range;

  p.subgroup.subgroupSize = report.subgroup_size;
  p.subgroup.supportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
  p.subgroup.supportedOperations = VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  p.size_control.minSubgroupSize = report.least_subgroup_size;
  p.size_control.maxSubgroupSize = report.most_subgroup_size;
  p.size_control.maxComputeWorkgroupSubgroups = report.most_subgroups;
  if (report.can_require_size) p.size_control.requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;

  VkPhysicalDeviceFloatControlsProperties& f = p.floats;
  f.shaderSignedZeroInfNanPreserveFloat16 = f.shaderSignedZeroInfNanPreserveFloat32 = VK_TRUE;
  f.denormBehaviorIndependence = f.roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  f.shaderDenormPreserveFloat16 = f.shaderDenormPreserveFloat32 = f.shaderRoundingModeRTEFloat16 =
      f.shaderRoundingModeRTEFloat32 = report.has_every_float_mode ? VK_TRUE : VK_FALSE;

  return recorded_vulkan(p, {.shader_int64 = report.int64,
                             .shader_subgroup_extended_types = true,
                             .subgroup_size_control = true,
                             .compute_full_subgroups = true,
                             .shader_float_controls = true});
}

inline compile_target apple_m3() {
  return target_of({.vendor = 0x106b,
                    .invocations = 1024,
                    .shared_bytes = 32768,
                    .push_constant_bytes = 4096,
                    .storage_buffers = 31,
                    .storage_range = ~0U,
                    .subgroup_size = 32,
                    .least_subgroup_size = 4,
                    .most_subgroup_size = 32,
                    .most_subgroups = 256,
                    .can_require_size = false,
                    .has_every_float_mode = false,
                    .int64 = true,
                    .over_metal = true});
}

inline compile_target mali_g52() {
  return target_of({.vendor = 0x13b5,
                    .invocations = 384,
                    .shared_bytes = 32768,
                    .push_constant_bytes = 256,
                    .storage_buffers = 35,
                    .storage_range = 1U << 28,
                    .subgroup_size = 8,
                    .least_subgroup_size = 8,
                    .most_subgroup_size = 8,
                    .most_subgroups = 48,
                    .can_require_size = true,
                    .has_every_float_mode = true});
}

inline compile_target adreno_660() {
  return target_of({.vendor = 0x5143,
                    .invocations = 1024,
                    .shared_bytes = 32768,
                    .push_constant_bytes = 128,
                    .storage_buffers = 524288,
                    .storage_range = 1U << 29,
                    .subgroup_size = 64,
                    .least_subgroup_size = 64,
                    .most_subgroup_size = 128,
                    .most_subgroups = 16,
                    .can_require_size = true,
                    .has_every_float_mode = true});
}

inline void set_limits(imagined_driver& driver, std::size_t workgroup_size, cl_ulong shared_bytes) {
  driver.set(CL_DEVICE_MAX_WORK_GROUP_SIZE, workgroup_size);
  driver.set(CL_DEVICE_MAX_WORK_ITEM_SIZES, workgroup_size);
  driver.set(CL_DEVICE_LOCAL_MEM_SIZE, shared_bytes);
}

inline compile_target amd_opencl(const char* name, cl_uint wavefront) {
  constexpr cl_device_info wavefront_width = 0x4043;
  imagined_driver driver("AMD Accelerated Parallel Processing", 0x1002, name, "OpenCL 2.0", "OpenCL C 2.0",
                         "cl_khr_fp64 cl_amd_device_attribute_query cl_khr_subgroups");
  set_limits(driver, 256, 65536);
  driver.set(wavefront_width, wavefront);
  driver.set(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT});
  return amdgcn(driver.described());
}

/// The features of the language are those whose macros ocloc defines for both chips.
inline compile_target intel_opencl(const char* chip, const char* name, std::size_t workgroup_size, bool has_double) {
  constexpr cl_device_info language_versions = 0x1066, language_features = 0x106f, subgroup_sizes = 0x4108;
  struct name_version {
    cl_uint version = 3 << 22;
    char name[64] = {};
  };
  const std::string extensions = text("cl_intel_subgroups cl_intel_required_subgroup_size cl_khr_subgroup_shuffle",
                                      has_double ? " cl_khr_fp64" : "");
  imagined_driver driver("Intel(R) OpenCL HD Graphics", 0x8086, name, "OpenCL 3.0 NEO", "OpenCL C 1.2",
                         extensions.c_str());
  set_limits(driver, workgroup_size, 65536);
  driver.set(subgroup_sizes, std::array<std::size_t, 3>{8, 16, 32});
  driver.set(language_versions, name_version{.name = "OpenCL C"});
  driver.set(language_features, std::array{name_version{.name = "__opencl_c_subgroups"},
                                           name_version{.name = "__opencl_c_work_group_collective_functions"},
                                           name_version{.name = "__opencl_c_atomic_order_acq_rel"},
                                           name_version{.name = "__opencl_c_atomic_scope_device"}});
  return ocloc(chip, driver.described());
}

inline std::vector<profile> profiles() {
  constexpr std::string_view mesa = "the answers of Mesa's RADV under RADV_FORCE_FAMILY";
  return {
      {"gcn2-vulkan", mesa, [] { return radv("hawaii"); }},
      {"gcn3-vulkan", mesa, [] { return radv("fiji"); }},
      {"gcn5-vulkan", mesa, [] { return radv("vega10"); }},
      {"rdna-vulkan", mesa, [] { return radv("navi21"); }},
      {"gcn5-opencl", "clinfo for a Radeon VII with driver 2841.4, in github.com/kulvait/KCT_doc",
       [] { return amd_opencl("gfx906", 64); }},
      {"rdna-opencl", "a published clinfo for a Radeon RX 6800 XT with ROCm's driver 3452.0",
       [] { return amd_opencl("gfx1030", 32); }},
      {"gen9-opencl", "info/x390_IntelGPU.md in github.com/nohzen/opencl",
       [] { return intel_opencl("cml", "Intel(R) UHD Graphics [0x9b41]", 256, true); }},
      {"arc-opencl", "hw_info_dg2.cpp in github.com/intel/compute-runtime; its workgroups are held to Gen9's size",
       [] { return intel_opencl("acm-g10", "Intel(R) Arc(TM) A770 Graphics", 256, false); }},
      {"apple-vulkan",
       "vulkan.gpuinfo.org on an M3 Max with MoltenVK 1.2.7, in github.com/KhronosGroup/Vulkan-Profiles", apple_m3},
      {"mali-vulkan", "vulkan.gpuinfo.org on a Mali-G52 with driver r34p0, in github.com/azhirnov/as-en", mali_g52},
      {"adreno-vulkan", "vulkan.gpuinfo.org on an Adreno 660 with driver 512.525, in github.com/azhirnov/as-en",
       adreno_660},
  };
}

}  // namespace wavefold::test
