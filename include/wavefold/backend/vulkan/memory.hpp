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
  /// Readback memory and tables are coherent and stay mapped. A table may be read on any queue family.
  memory(shared_context owner, u64 size, placement where, sharing among = sharing::one_family)
      : backend::memory(size, nullptr), serial(owner->next_serial()), context_(std::move(owner)) {
    const context& c = *context_;
    refuse_beyond(c.capabilities.max_allocation_bytes);
    auto info = tagged<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    info.size = size;
    info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    std::vector<u32> families(among == sharing::any_family || where == placement::table ? c.physical.families.size()
                                                                                        : 1);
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
    if (c.application_memory().is_given()) {
      bind_to(loan_.emplace(c.application_memory(), request_for(needs, where)), where);
    } else {
      where == placement::device ? place_on_device(needs) : place_for_host(request_for(needs, where));
      bind_to(*place_, where);
    }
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
  static constexpr VkMemoryPropertyFlags coherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

  /// A handle is a pointer on 64-bit machines and an integer on others.
  static const void* identity_of(VkBuffer handle) { return reinterpret_cast<const void*>(handle); }

  void refuse_beyond(u64 limit) const {
    if (bytes <= limit) return;
    fail(errc::out_of_memory, "cannot allocate ", bytes, " bytes on ", context_->physical.core.deviceName,
         ", which takes at most ", limit, " at once; use a smaller buffer");
  }

  void bind_to(const auto& place, placement where) {
    const context& c = *context_;
    check(c.vk.vkBindBufferMemory(c.handles.device, handle_, place.memory(), place.offset()), "vkBindBufferMemory");
    if (where != placement::device) mapped_ = place.map();
  }

  /// The host reads cached memory far faster, and kernels local memory.
  wavefold::vulkan::memory_request request_for(const VkMemoryRequirements& needs, placement where) const {
    if (where == placement::readback) return {handle_, needs, coherent, VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
    return {handle_, needs, where == placement::table ? coherent : 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  }

  /// Why the memory type has no room, if it has none.
  std::optional<error> try_to_place(u32 type, const VkMemoryRequirements& needs) {
    try {
      refuse_beyond(context_->physical.heap_bytes(type));
      place_.emplace(context_->allocations(), type, needs);
      return std::nullopt;
    } catch (const error& failure) {
      if (failure.code() != errc::out_of_memory) throw;
      return failure;
    }
  }

  /// Vulkan guarantees each buffer a coherent type. The local memory that the host can map may be only 256 MB.
  void place_for_host(const wavefold::vulkan::memory_request& request) {
    const properties& p = context_->physical;
    const VkMemoryRequirements& needs = request.requirements;
    const std::optional<u32> best = p.memory_type(coherent | request.preferred, needs.memoryTypeBits);
    if (best && !try_to_place(*best, needs)) return;
    if (const auto failure = try_to_place(p.memory_type(coherent, needs.memoryTypeBits).value(), needs))
      throw error(*failure);
  }

  /// Takes the first heap that has room, the device's own before the host's. Of each heap it tries the first type,
  /// which is the plainest.
  void place_on_device(const VkMemoryRequirements& needs) {
    const properties& p = context_->physical;
    u32 untried = 0;
    for (u32 i = 0; i < p.memory.memoryTypeCount; ++i) {
      if (p.holds_buffers(i) && p.heap_bytes(i) >= needs.size) untried |= needs.memoryTypeBits & 1U << i;
    }
    std::string cause = "free some buffers or plans";
    while (untried != 0) {
      const u32 type = p.memory_type(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, untried).value_or(*p.memory_type(0, untried));
      const std::optional<error> failure = try_to_place(type, needs);
      if (!failure) return;
      is_spilled = true;
      cause = failure->what();
      for (u32 i = 0; i < p.memory.memoryTypeCount; ++i) {
        if (p.memory.memoryTypes[i].heapIndex == p.memory.memoryTypes[type].heapIndex) untried &= ~(1U << i);
      }
    }
    fail(errc::out_of_memory, p.core.deviceName, " has no room for ", bytes, " bytes: ", cause);
  }

  shared_context context_;
  std::optional<allocator::piece> place_;
  std::optional<lender::loan> loan_;  ///< In place of that, if the application has an allocator.
  owned<VkBuffer> buffer_;
  VkBuffer handle_ = VK_NULL_HANDLE;
  std::byte* mapped_ = nullptr;
};

inline const memory& native(const backend::memory& ours) { return static_cast<const memory&>(ours); }

}  // namespace wavefold::detail::backend::vulkan
