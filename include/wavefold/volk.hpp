// <wavefold/vulkan.hpp> for an application that loads Vulkan with volk. Include it, or volk.h, before any other Vulkan
// or Wavefold header: volk.h refuses to follow Vulkan's prototypes.
#pragma once

#include <volk.h>

#include "wavefold/vulkan.hpp"

namespace wavefold::volk {

/// As `vulkan::adopt`, with volk's entry point, and its instance if `handles` names none. It changes nothing of volk's.
inline device adopt(vulkan::device_handles handles, const device_options& options = {}) {
  if (vkGetInstanceProcAddr == nullptr)
    detail::fail(errc::invalid_argument, "volk is not loaded; call volkInitialize first");
  handles.get_instance_proc_addr = vkGetInstanceProcAddr;
  if (handles.instance == VK_NULL_HANDLE) handles.instance = volkGetLoadedInstance();
  return vulkan::adopt(handles, options);
}

}  // namespace wavefold::volk
