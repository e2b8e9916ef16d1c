// A view of a VkImage that kernels fetch from: an application's, or one of ours.
#pragma once

#include <algorithm>
#include <optional>

#include "wavefold/backend/vulkan/context.hpp"
#include "wavefold/backend/vulkan/formats.hpp"

namespace wavefold::detail::backend::vulkan {

class image final : public backend::memory {
 public:
  static constexpr VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

  /// The application keeps the view alive.
  image(shared_context owner, const sampled_image& given)
      : backend::memory(u64{given.width} * given.height * texel_bytes, nullptr),
        serial(owner->next_serial()),
        extent{given.width, given.height, 1},
        context_(std::move(owner)),
        descriptor_{VK_NULL_HANDLE, given.view, given.layout} {
    pitch = pitch_for(given.width);
  }

  /// It is of no use until `encoder::fill` has run.
  image(shared_context owner, scalar channel, u32 width, u32 height)
      : image(std::move(owner), {.width = width, .height = height}) {
    const context& c = *context_;
    if (std::max(width, height) > c.physical.core.limits.maxImageDimension2D)
      fail(errc::out_of_memory, c.physical.core.deviceName, " has no images as large as ", width, " x ", height);
    auto info = tagged<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
    info.imageType = VK_IMAGE_TYPE_2D;
    info.format = format_for(channel);
    info.extent = extent;
    info.mipLevels = info.arrayLayers = 1;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    image_ = c.create(c.vk.vkCreateImage, c.vk.vkDestroyImage, info, "vkCreateImage");
    place();

    auto view = tagged<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
    view.image = image_.get();
    view.viewType = VK_IMAGE_VIEW_TYPE_2D;
    view.format = info.format;
    view.subresourceRange = whole;
    view_ = c.create(c.vk.vkCreateImageView, c.vk.vkDestroyImageView, view, "vkCreateImageView");
    descriptor_.imageView = view_.get();
  }

  const VkDescriptorImageInfo& descriptor() const { return descriptor_; }
  VkImage own_handle() const { return image_.get(); }

  const u64 serial;
  const VkExtent3D extent;

 private:
  /// Every device can sample these.
  static VkFormat format_for(scalar channel) {
    switch (channel) {
      case scalar::uint8: return VK_FORMAT_R8G8B8A8_UNORM;
      case scalar::half: return VK_FORMAT_R16G16B16A16_SFLOAT;
      case scalar::int32: return VK_FORMAT_R32G32B32A32_SINT;
      case scalar::uint32: return VK_FORMAT_R32G32B32A32_UINT;
      default: return VK_FORMAT_R32G32B32A32_SFLOAT;
    }
  }

  void place() {
    const context& c = *context_;
    VkMemoryRequirements needs{};
    c.vk.vkGetImageMemoryRequirements(c.handles.device, image_.get(), &needs);
    // It may share an allocation with buffers, but not a page.
    needs.alignment = std::max(needs.alignment, c.physical.core.limits.bufferImageGranularity);
    needs.size = round_up(needs.size, needs.alignment);
    const auto bind_to = [&](const auto& place) {
      check(c.vk.vkBindImageMemory(c.handles.device, image_.get(), place.memory(), place.offset()),
            "vkBindImageMemory");
    };
    constexpr VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    if (c.application_memory().is_given()) {
      const wavefold::vulkan::memory_request request{.requirements = needs, .preferred = local, .image = image_.get()};
      return bind_to(loan_.emplace(c.application_memory(), request));
    }
    const u32 type = c.physical.memory_type(local, needs.memoryTypeBits)
                         .value_or(c.physical.memory_type(0, needs.memoryTypeBits).value());
    bind_to(place_.emplace(c.allocations(), type, needs));
  }

  shared_context context_;
  std::optional<allocator::piece> place_;
  std::optional<lender::loan> loan_;  ///< In place of that, if the application has an allocator.
  owned<VkImage> image_;
  owned<VkImageView> view_;
  VkDescriptorImageInfo descriptor_;
};

inline const image& native_image(const backend::memory& ours) { return static_cast<const image&>(ours); }

}  // namespace wavefold::detail::backend::vulkan
