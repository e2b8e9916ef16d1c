// The vendors' compilers that run without their hardware, and what each says of a kernel.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <optional>
#include <string>

#include "wavefold/backend/opencl/describe.hpp"
#include "wavefold/backend/vulkan/instance.hpp"
#include "wavefold/backend/vulkan/program.hpp"

namespace wavefold::test {

using detail::text;
using detail::u32;
using detail::u64;
namespace ir = detail::ir;

/// A GPU as the library would see it.
struct compile_target {
  device_info info;
  detail::device_capabilities capabilities;
  /// Gives the bytes of scratch memory that the kernel spills into, if the compiler tells. A refusal is an `error`.
  /// The files that it leaves have names that begin with `stem`.
  std::function<std::optional<u64>(const ir::kernel& kernel, const std::string& stem)> compile;
};

inline std::string text_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Runs in the current folder, where every name is the program's own.
inline void run_tool(const std::string& command) {
  if (std::system(text(command, " >tool.log 2>&1").c_str()) != 0)
    detail::fail(errc::build_failed, command, " failed:\n", text_of_file("tool.log"));
}

/// A report that lacks the label is a refusal, so that a change in its form cannot pass for good news.
inline u64 number_after(const std::string& report, std::string_view label) {
  const std::size_t at = report.find(label);
  if (at == std::string::npos) detail::fail(errc::build_failed, "the compiler's report has no '", label, "'");
  return std::stoull(report.substr(at + label.size(), 40));
}

inline void validate_spirv(const ir::kernel& kernel, const detail::emit::spirv_target& target,
                           const std::string& stem) {
  const std::vector<u32> code = detail::emit::spirv(kernel, target);
  std::ofstream(stem + ".spv", std::ios::binary)
      .write(reinterpret_cast<const char*>(code.data()), static_cast<std::streamsize>(4 * code.size()));
  run_tool(text("spirv-val --target-env vulkan1.1 ", stem, ".spv"));
}

/// The kernel is held to the device's limits and validated. Over Metal it is also translated, as MoltenVK would.
inline compile_target recorded_vulkan(const detail::backend::vulkan::properties& physical,
                                      const vulkan::features& enabled) {
  const detail::device_capabilities capabilities = capabilities_of(physical, enabled);
  return {info_of(physical, {}), capabilities, [=](const ir::kernel& kernel, const std::string& stem) {
            refuse_beyond_limits(kernel, physical, capabilities);
            validate_spirv(kernel, target_of(physical, enabled), stem);
            if (physical.is_portability_driver())
              run_tool(text("spirv-cross --msl --msl-version 20200 ", stem, ".spv --output ", stem, ".metal"));
            return std::nullopt;
          }};
}

/// Mesa's driver for AMD, told to act as a chip that is not there. It answers questions and compiles.
inline compile_target radv(const char* chip) {
  namespace backend = detail::backend::vulkan;
  setenv("RADV_FORCE_FAMILY", chip, 1);
  const auto system = std::make_shared<backend::instance>(backend::system_entry_point());
  for (const VkPhysicalDevice physical : system->physical_devices()) {
    const backend::properties answers(system->functions(), physical, backend::instance::api_version);
    if (answers.driver.driverID != VK_DRIVER_ID_MESA_RADV) continue;
    const auto device =
        std::make_shared<backend::context>(system->create_device(physical), system->functions(), system);
    return {info_of(answers, {}), device->capabilities, [device](const ir::kernel& kernel, const std::string& stem) {
              validate_spirv(kernel, device->target, stem);
              const std::string report = backend::program(device, kernel, {}).artifacts().back().content;
              std::ofstream(stem + ".txt") << report;
              return number_after(report, "Scratch size:");
            }};
  }
  detail::fail(errc::no_device, "RADV is missing, or does not know ", chip);
}

inline void write_opencl_c(const ir::kernel& kernel, const detail::backend::opencl::description& device,
                           const std::string& stem) {
  if (kernel.workgroup_size > device.capabilities.max_workgroup_size ||
      u64{4} * kernel.shared_words > device.capabilities.shared_bytes) {
    detail::fail(errc::unsupported, "the workgroup or its shared memory is too large");
  }
  std::ofstream(stem + ".cl") << detail::emit::opencl_c(kernel, device.dialect);
}

/// The compiler and the device libraries of ROCm's OpenCL, which names a device by its instruction set.
inline compile_target amdgcn(const detail::backend::opencl::description& device) {
  return {device.info, device.capabilities, [device](const ir::kernel& kernel, const std::string& stem) {
            write_opencl_c(kernel, device, stem);
            run_tool(text("clang-15 -target amdgcn-amd-amdhsa -mcpu=", device.info.name, ' ', device.build_options,
                          " --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode -O3 -S ", stem, ".cl"));
            return number_after(text_of_file(stem + ".s"), ".private_segment_fixed_size:");
          }};
}

/// The compiler of Intel's OpenCL driver. Its binary has a section of YAML, which lists scratch only if there is any.
inline compile_target ocloc(const char* chip, const detail::backend::opencl::description& device) {
  return {device.info, device.capabilities, [=](const ir::kernel& kernel, const std::string& stem) {
            write_opencl_c(kernel, device, stem);
            run_tool(text("ocloc compile -device ", chip, " -options '", device.build_options,
                          "' --format zebin -file ", stem, ".cl -output_no_suffix -output ", stem, ".bin"));
            const std::string binary = text_of_file(stem + ".bin");
            const u64 lanes = number_after(binary, " simd_size:");
            if (kernel.subgroup_size != 0 && lanes != kernel.subgroup_size)
              detail::fail(errc::unsupported, "it got subgroups of ", lanes, ", not ", kernel.subgroup_size);
            const std::size_t at = binary.find("per_thread_memory_buffers:");
            return at == std::string::npos ? 0 : number_after(binary.substr(at), " size:");
          }};
}

}  // namespace wavefold::test
