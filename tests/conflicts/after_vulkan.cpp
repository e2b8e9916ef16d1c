// The library in a program that links the Vulkan loader and calls it.
#include <vulkan/vulkan.h>

#include <wavefold/vulkan.hpp>

#include "use_library.hpp"

bool works_after_vulkan() {
  uint32_t version = 0;
  return vkEnumerateInstanceVersion(&version) == VK_SUCCESS && reduces_on("vulkan");
}
