// More of an application's plumbing: an image with a view of one level and layer.
#pragma once

#include "vulkan_application.hpp"

namespace app {

/// One side of an image's barrier.
struct image_use {
  VkPipelineStageFlags stage;
  VkAccessFlags access;
  VkImageLayout layout;
};

struct image_options {
  VkFormat format;
  std::uint32_t width, height;  ///< Of the level that is viewed, which is the image's last, as the layer is.
  std::uint32_t level = 0, layer = 0;
  VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  VkImageAspectFlags other_aspect = 0;  ///< Of the format, and left out of the view.
};

class image : pinned {
 public:
  image(const gpu& on, const image_options& wanted) : made(wanted), device_(on.device) {
    auto info = tagged<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    info.imageType = VK_IMAGE_TYPE_2D;
    info.format = made.format;
    info.extent = {made.width << made.level, made.height << made.level, 1};
    info.mipLevels = made.level + 1;
    info.arrayLayers = made.layer + 1;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (made.aspect != VK_IMAGE_ASPECT_COLOR_BIT) info.usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    must(vkCreateImage(device_, &info, nullptr, &handle_));
    VkMemoryRequirements needs{};
    vkGetImageMemoryRequirements(device_, handle_, &needs);
    VkPhysicalDeviceMemoryProperties types{};
    vkGetPhysicalDeviceMemoryProperties(on.physical_device, &types);
    std::uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1U) == 0 ||
           (types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0)
      ++type;
    const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    must(vkAllocateMemory(device_, &request, nullptr, &memory_));
    must(vkBindImageMemory(device_, handle_, memory_, 0));

    auto seen = tagged<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
    seen.image = handle_;
    seen.viewType = VK_IMAGE_VIEW_TYPE_2D;
    seen.format = made.format;
    seen.subresourceRange = {made.aspect, made.level, 1, made.layer, 1};
    must(vkCreateImageView(device_, &seen, nullptr, &view));
  }

  ~image() {
    vkDestroyImageView(device_, view, nullptr);
    vkDestroyImage(device_, handle_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  void barrier(VkCommandBuffer commands, const image_use& before, const image_use& after) const {
    const VkImageMemoryBarrier change{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      nullptr,
                                      before.access,
                                      after.access,
                                      before.layout,
                                      after.layout,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      VK_QUEUE_FAMILY_IGNORED,
                                      handle_,
                                      {made.aspect | made.other_aspect, made.level, 1, made.layer, 1}};
    vkCmdPipelineBarrier(commands, before.stage, after.stage, 0, 0, nullptr, 0, nullptr, 1, &change);
  }

  /// Replaces the texels, once compute shaders have read the old ones, and leaves the image as `copied` says.
  void copy_from(VkCommandBuffer commands, const buffer& dense) const {
    barrier(commands, {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, VK_IMAGE_LAYOUT_UNDEFINED}, copied);
    const VkBufferImageCopy all{0, 0, 0, {made.aspect, made.level, made.layer, 1}, {}, {made.width, made.height, 1}};
    vkCmdCopyBufferToImage(commands, dense.handle, handle_, copied.layout, 1, &all);
  }

  static constexpr image_use copied{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};

  const image_options made;
  VkImageView view = VK_NULL_HANDLE;

 private:
  VkDevice device_;
  VkImage handle_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
};

}  // namespace app
