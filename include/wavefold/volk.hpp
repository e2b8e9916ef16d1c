// <wavefold/vulkan.hpp> for an application that loads Vulkan with volk. Include it, or volk.h, before any other Vulkan
// or Wavefold header: volk.h refuses to follow Vulkan's prototypes.
#pragma once

#include <volk.h>

#include "wavefold/vulkan.hpp"

namespace wavefold::detail {

inline expected<wavefold::vulkan::device_handles> with_volk(wavefold::vulkan::device_handles handles) {
  if (vkGetInstanceProcAddr == nullptr)
    return error(errc::invalid_argument, "volk is not loaded; call volkInitialize first");
  handles.get_instance_proc_addr = vkGetInstanceProcAddr;
  if (handles.instance == VK_NULL_HANDLE) handles.instance = volkGetLoadedInstance();
  return handles;
}

}  // namespace wavefold::detail

namespace wavefold::volk {

/// As `vulkan::adopt`, with volk's entry point, and its instance if `handles` names none. It changes nothing of volk's.
inline device adopt(vulkan::device_handles handles, const device_options& options = {}) {
  return vulkan::adopt(*detail::with_volk(std::move(handles)), options);
}

/// The same, as `vulkan::try_adopt`.
inline expected<device> try_adopt(const vulkan::device_handles& handles, const device_options& options = {}) {
  const expected<vulkan::device_handles> complete = detail::with_volk(handles);
  return complete ? vulkan::try_adopt(*complete, options) : complete.error();
}

}  // namespace wavefold::volk
