// A VkBuffer: one of ours, or an application's.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "wavefold/backend/vulkan/context.hpp"

namespace wavefold::detail::backend::vulkan {

/// Whether a buffer's contents survive its use on another queue family.
enum class sharing { one_family, any_family };

class memory final : public backend::memory {
 public:
  /// Readback memory is coherent and stays mapped.
  memory(shared_context owner, u64 size, placement where, sharing among = sharing::one_family)
      : backend::memory(size, nullptr), serial(owner->next_serial()), context_(std::move(owner)) {
    const context& c = *context_;
    refuse_beyond(c.capabilities.max_allocation_bytes);
    auto info = tagged<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    std::vector<u32> families(among == sharing::any_family ? c.physical.families.size() : 1);
    std::iota(families.begin(), families.end(), 0U);
    if (families.size() > 1) {
      info.sharingMode = VK_SHARING_MODE_CONCURRENT;
      info.queueFamilyIndexCount = static_cast<u32>(families.size());
      info.pQueueFamilyIndices = families.data();
    }
    buffer_ = c.create(c.vk.vkCreateBuffer, c.vk.vkDestroyBuffer, info, "vkCreateBuffer");
    handle_ = buffer_.get();

    VkMemoryRequirements needs{};
    c.vk.vkGetBufferMemoryRequirements(c.handles.device, handle_, &needs);
    const u32 type = type_for(where, needs.memoryTypeBits);
    refuse_beyond(c.physical.heap_bytes(type));
    const allocator::piece& place = place_.emplace(c.allocations(), type, needs);
    check(c.vk.vkBindBufferMemory(c.handles.device, handle_, place.memory(), place.offset()), "vkBindBufferMemory");
    if (where == placement::readback) mapped_ = place.map();
  }

  /// The application keeps `foreign` alive.
  memory(shared_context owner, u64 size, VkBuffer foreign)
      : backend::memory(size, identity_of(foreign)),
        serial(owner->next_serial()),
        context_(std::move(owner)),
        handle_(foreign) {}

  VkBuffer handle() const { return handle_; }
  std::byte* mapped() const { return mapped_; }

  const u64 serial;

 private:
  /// A handle is a pointer on 64-bit machines and an integer on others.
  static const void* identity_of(VkBuffer handle) { return reinterpret_cast<const void*>(handle); }

  void refuse_beyond(u64 limit) const {
    if (bytes <= limit) return;
    fail(errc::out_of_memory, "cannot allocate ", bytes, " bytes on ", context_->physical.core.deviceName,
         ", which takes at most ", limit, " at once; use a smaller buffer");
  }

  /// Vulkan guarantees each buffer a device-local type and a coherent one. The host reads cached memory far faster.
  u32 type_for(placement where, u32 allowed) const {
    const properties& p = context_->physical;
    if (where == placement::device) return p.memory_type(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, allowed).value();
    constexpr VkMemoryPropertyFlags coherent =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    return p.memory_type(coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, allowed)
        .value_or(p.memory_type(coherent, allowed).value());
  }

  shared_context context_;
  std::optional<allocator::piece> place_;
  owned<VkBuffer> buffer_;
  VkBuffer handle_ = VK_NULL_HANDLE;
  std::byte* mapped_ = nullptr;
};

inline const memory& native(const backend::memory& ours) { return static_cast<const memory&>(ours); }

}  // namespace wavefold::detail::backend::vulkan
