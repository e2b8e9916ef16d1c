// A device's options: completed from the environment, and applied to what its driver offers.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "wavefold/core/capabilities.hpp"
#include "wavefold/core/environment.hpp"
#include "wavefold/core/options.hpp"

namespace wavefold::detail {

/// Afterwards only `cache_dir` may be unset, which stands for the platform's cache folder.
inline device_options with_environment(device_options options) {
  if (!options.cache_dir) options.cache_dir = environment_variable("WAVEFOLD_CACHE_DIR");
  if (!options.dump_dir) options.dump_dir = environment_variable("WAVEFOLD_DUMP").value_or("");
  if (!options.disable) options.disable = environment_variable("WAVEFOLD_DISABLE").value_or("");
  if (!options.log) options.log = environment_variable("WAVEFOLD_LOG").value_or(options.on_log ? "1" : "0") != "0";
  if (!options.tune) {
    const std::string mode = environment_variable("WAVEFOLD_TUNE").value_or("auto");
    if (mode != "auto" && mode != "off" && mode != "force") {
      fail(errc::invalid_argument, "WAVEFOLD_TUNE is \"", mode, "\"; write auto, off or force");
    }
    options.tune = mode == "auto" ? tune_mode::automatic : mode == "off" ? tune_mode::off : tune_mode::force;
  }
  return options;
}

inline void disable_feature(device_capabilities& device, std::string_view name) {
  const std::pair<std::string_view, bool*> features[] = {{"shuffles", &device.subgroup_shuffle},
                                                         {"subgroup_reduce", &device.subgroup_reduce},
                                                         {"subgroup_size_control", &device.pins_subgroup_size},
                                                         {"workgroup_reduce", &device.workgroup_reduce},
                                                         {"int64", &device.int64},
                                                         {"float64", &device.float64},
                                                         {"single_launch", &device.single_launch},
                                                         {"half_conversion", &device.converts_half_exactly}};
  std::string known = "subgroups";
  if (name == known) {
    device.subgroup_shuffle = device.subgroup_reduce = false;
    return;
  }
  for (const auto& [feature, offered] : features) {
    if (feature == name) {
      *offered = false;
      return;
    }
    known += text(", ", feature);
  }
  fail(errc::invalid_argument, "cannot disable \"", name,
       "\" (WAVEFOLD_DISABLE or device_options::disable); the features are ", known);
}

inline device_capabilities restricted(device_capabilities device, const device_options& options) {
  const std::string list = options.disable.value_or("");
  for (std::size_t begin = 0, end = 0; (begin = list.find_first_not_of(", ", end)) != std::string::npos;) {
    end = list.find_first_of(", ", begin);
    disable_feature(device, std::string_view(list).substr(begin, end - begin));
  }
  const auto lower = [](auto& offered, auto limit, u32 least, std::string_view name) {
    if (limit != 0 && limit < least)
      fail(errc::invalid_argument, "the limit ", name, " is ", limit, "; the least is ", least);
    if (limit != 0) offered = std::min(offered, limit);
  };
  lower(device.max_workgroup_size, options.limits.workgroup_size, 1, "workgroup_size");
  lower(device.shared_bytes, options.limits.shared_bytes, 1024, "shared_bytes");
  lower(device.max_buffers, options.limits.buffers, 4, "buffers");
  lower(device.max_binding_bytes, options.limits.binding_bytes, 512, "binding_bytes");
  lower(device.max_allocation_bytes, options.limits.allocation_bytes, 256, "allocation_bytes");
  if (device.max_workgroup_size < device.subgroup_size) disable_feature(device, "subgroups");
  return device;
}

}  // namespace wavefold::detail
