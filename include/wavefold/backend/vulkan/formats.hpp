// Which of an application's image views a kernel can fetch from, and what the fetch gives.
#pragma once

#include <algorithm>
#include <optional>

#include "wavefold/api/vulkan_image.hpp"
#include "wavefold/backend/vulkan/profile.hpp"

namespace wavefold::detail::backend::vulkan {

using wavefold::vulkan::sampled_image;

// The oldest headers that are supported lack these names, and their enumerations have room for the numbers.
inline constexpr auto format_a1b5g5r5_unorm = static_cast<VkFormat>(1000470000);
inline constexpr auto format_a8_unorm = static_cast<VkFormat>(1000470001);
inline constexpr auto feedback_loop_layout = static_cast<VkImageLayout>(1000339000);

constexpr bool is_compressed(VkFormat format) {
  return (format >= VK_FORMAT_BC1_RGB_UNORM_BLOCK && format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK) ||
         (format >= VK_FORMAT_PVRTC1_2BPP_UNORM_BLOCK_IMG && format <= VK_FORMAT_PVRTC2_4BPP_SRGB_BLOCK_IMG) ||
         (format >= VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK_EXT && format <= VK_FORMAT_ASTC_12x12_SFLOAT_BLOCK_EXT);
}

/// Nothing for formats of 64-bit channels, those that need a sampler's Y'CbCr conversion, and numbers that name none.
/// Where depth and stencil share a format, the view has one of them, which only the type that is `wanted` tells.
inline std::optional<scalar> component_of(VkFormat format, scalar wanted) {
  // Each is followed by its signed twin.
  constexpr VkFormat unsigned_formats[] = {VK_FORMAT_R8_UINT,
                                           VK_FORMAT_R8G8_UINT,
                                           VK_FORMAT_R8G8B8_UINT,
                                           VK_FORMAT_B8G8R8_UINT,
                                           VK_FORMAT_R8G8B8A8_UINT,
                                           VK_FORMAT_B8G8R8A8_UINT,
                                           VK_FORMAT_A8B8G8R8_UINT_PACK32,
                                           VK_FORMAT_A2R10G10B10_UINT_PACK32,
                                           VK_FORMAT_A2B10G10R10_UINT_PACK32,
                                           VK_FORMAT_R16_UINT,
                                           VK_FORMAT_R16G16_UINT,
                                           VK_FORMAT_R16G16B16_UINT,
                                           VK_FORMAT_R16G16B16A16_UINT,
                                           VK_FORMAT_R32_UINT,
                                           VK_FORMAT_R32G32_UINT,
                                           VK_FORMAT_R32G32B32_UINT,
                                           VK_FORMAT_R32G32B32A32_UINT};
  for (const VkFormat listed : unsigned_formats) {
    if (format == listed) return scalar::uint32;
    if (format == listed + 1) return scalar::int32;
  }
  const auto is_among = [format](VkFormat first, VkFormat last) { return format >= first && format <= last; };
  if (format == VK_FORMAT_S8_UINT) return scalar::uint32;
  if (is_among(VK_FORMAT_D16_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT_S8_UINT) && wanted == scalar::uint32) return wanted;
  if (is_among(VK_FORMAT_R4G4_UNORM_PACK8, VK_FORMAT_R32G32B32A32_SFLOAT) ||
      is_among(VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_D32_SFLOAT_S8_UINT) || is_compressed(format) ||
      is_among(VK_FORMAT_A4R4G4B4_UNORM_PACK16_EXT, VK_FORMAT_A4B4G4R4_UNORM_PACK16_EXT) ||
      is_among(VK_FORMAT_R10X6_UNORM_PACK16, VK_FORMAT_R10X6G10X6_UNORM_2PACK16) ||
      is_among(VK_FORMAT_R12X4_UNORM_PACK16, VK_FORMAT_R12X4G12X4_UNORM_2PACK16) ||
      is_among(format_a1b5g5r5_unorm, format_a8_unorm))
    return scalar::float32;
  return std::nullopt;
}

inline bool can_be_sampled(VkImageLayout layout) {
  constexpr VkImageLayout readable[] = {VK_IMAGE_LAYOUT_GENERAL,
                                        VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
                                        VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL_KHR,
                                        VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL,
                                        VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL,
                                        VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL,
                                        VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
                                        VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
                                        VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR,
                                        feedback_loop_layout};
  return std::ranges::count(readable, layout) != 0;
}

/// Drivers check none of this. Gives the type of a fetch's channels.
inline scalar require_readable(const sampled_image& given, scalar wanted, const properties& physical) {
  if (given.view == VK_NULL_HANDLE) fail(errc::invalid_argument, "the VkImageView to wrap is null");
  if (given.format == VK_FORMAT_UNDEFINED)
    fail(errc::invalid_argument, "the image's format is VK_FORMAT_UNDEFINED; give that of the view");
  const u32 longest = physical.core.limits.maxImageDimension2D;
  if (std::min(given.width, given.height) == 0 || std::max(given.width, given.height) > longest) {
    fail(errc::invalid_argument, "the image is given as ", given.width, " x ", given.height,
         "; give the extent of the view's first level, which is 1 to ", longest, " each way");
  }
  if (!can_be_sampled(given.layout)) {
    fail(errc::invalid_argument, "a shader cannot read an image in VkImageLayout ", static_cast<int>(given.layout),
         "; move it to a read-only layout or the general one");
  }
  const std::optional<scalar> component = component_of(given.format, wanted);
  if (!component || !physical.samples(given.format)) {
    fail(errc::unsupported, "an image of VkFormat ", static_cast<int>(given.format), " cannot be read on ",
         physical.core.deviceName, "; use a format of one plane, with channels of up to 32 bits, that it can sample");
  }
  // It decodes them only when a draw samples them, and until then a compute shader reads zeros.
  if (physical.driver.driverID == VK_DRIVER_ID_GOOGLE_SWIFTSHADER && is_compressed(given.format))
    fail(errc::unsupported, "SwiftShader does not decode compressed images for compute shaders; use a plain format");
  return *component;
}

}  // namespace wavefold::detail::backend::vulkan
