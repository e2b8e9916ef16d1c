// How an application describes a Vulkan image, since no call tells what a view was made of.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

namespace wavefold::vulkan {

/// Fields are only ever appended.
struct sampled_image {
  /// Of type 2D, with one aspect, on an image with one sample and the sampled usage. Its first level is read.
  VkImageView view = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;  ///< That it is in whenever a call runs.
  VkFormat format = VK_FORMAT_UNDEFINED;                            ///< The view's.
  std::uint32_t width = 0;                                          ///< Both of that level.
  std::uint32_t height = 0;
};

}  // namespace wavefold::vulkan
