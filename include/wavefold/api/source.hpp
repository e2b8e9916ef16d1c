// What <wavefold/workgroup_source.hpp> asks of the engine, and what it gets back.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavefold/api/engine.hpp"

namespace wavefold {

/// Fields are only ever appended, here and in `kernel_source`.
struct source_options {
  std::uint32_t workgroup_size = 0;                   ///< A power of two, or 0 for the tuned one.
  wavefold::strategy strategy = strategy::automatic;  ///< `shared_memory` gives code that uses no subgroups at all.
};

struct kernel_source {
  std::string code;                     ///< Goes before the kernel; in GLSL, straight after `#version`.
  std::string attributes;               ///< Goes just before the kernel's entry point.
  std::string build_options;            ///< For clBuildProgram. Empty for GLSL.
  std::vector<std::string> extensions;  ///< Those that `code` enables.
  wavefold::strategy strategy = strategy::shared_memory;
  std::uint32_t workgroup_size = 0;
  std::uint32_t subgroup_size = 0;  ///< Of the runs of lanes that the subgroup functions work on.
  /// If not 0, a Vulkan pipeline must require full subgroups of this size. In OpenCL `attributes` sees to it.
  std::uint32_t required_subgroup_size = 0;
  std::uint32_t scratch_words = 0;  ///< Of shared memory; at least 1. GLSL code declares them itself.
};

namespace detail {

WAVEFOLD_ENGINE_ENTRY kernel_source write_source(const std::shared_ptr<device_engine>& device, const reducer_ptr& op,
                                                 scalar_list components, std::string_view name,
                                                 const source_options& options);

}  // namespace detail
}  // namespace wavefold
