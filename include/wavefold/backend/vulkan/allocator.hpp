// Device memory for buffers. Small ones share an allocation: a device may allow only 4096, the application's included.
#pragma once

#include <algorithm>
#include <bit>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/owned.hpp"

namespace wavefold::detail::backend::vulkan {

/// Safe to call from several threads.
class allocator {
  /// One allocation: 64 pieces of one size, or a single large one.
  struct slab {
    owned<VkDeviceMemory> memory;
    u32 type = 0;
    u64 piece_bytes = 0;
    u64 taken = 0;  ///< A bit for each piece.
    void* mapped = nullptr;
  };
  using slabs = std::list<slab>;

 public:
  allocator(const device_functions& vk, const parent& of) : vk_(vk), parent_(of) {}

  /// It must not outlive its allocator.
  class piece {
   public:
    piece(allocator& from, u32 type, const VkMemoryRequirements& needs) : from_(from) {
      const u64 least = std::max(needs.size, needs.alignment);
      const std::lock_guard lock(from.mutex_);
      slab_ = from.find_room(type, least <= largest_shared ? std::bit_ceil(least) : least);
      index_ = static_cast<u32>(std::countr_one(slab_->taken));
      slab_->taken |= u64{1} << index_;
    }
    piece(const piece&) = delete;
    piece& operator=(const piece&) = delete;
    ~piece() { from_.release(slab_, index_); }

    VkDeviceMemory memory() const { return slab_->memory.get(); }
    u64 offset() const { return index_ * slab_->piece_bytes; }

    /// An allocation can be mapped only once, so it stays mapped for all its pieces.
    std::byte* map() const {
      const std::lock_guard lock(from_.mutex_);
      void* start = slab_->mapped;
      if (start == nullptr)
        check(from_.vk_.vkMapMemory(from_.parent_.device, memory(), 0, VK_WHOLE_SIZE, 0, &start), "vkMapMemory");
      slab_->mapped = start;
      return static_cast<std::byte*>(start) + offset();
    }

   private:
    allocator& from_;
    slabs::iterator slab_;
    u32 index_ = 0;
  };

 private:
  static constexpr u64 largest_shared = 32768;

  static bool has_room(const slab& s, u32 type, u64 piece_bytes) {
    return s.type == type && s.piece_bytes == piece_bytes && piece_bytes <= largest_shared && ~s.taken != 0;
  }

  slabs::iterator find_room(u32 type, u64 piece_bytes) {
    const auto found =
        std::find_if(slabs_.begin(), slabs_.end(), [&](const slab& s) { return has_room(s, type, piece_bytes); });
    if (found != slabs_.end()) return found;
    auto request = tagged<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    request.allocationSize = piece_bytes <= largest_shared ? 64 * piece_bytes : piece_bytes;
    request.memoryTypeIndex = type;
    VkDeviceMemory made = VK_NULL_HANDLE;
    check(vk_.vkAllocateMemory(parent_.device, &request, parent_.callbacks(), &made), "vkAllocateMemory");
    slabs_.push_front({{parent_, made, vk_.vkFreeMemory}, type, piece_bytes});
    return slabs_.begin();
  }

  /// The last slab of a size that has room is kept, so that a loop which makes and drops a result allocates nothing.
  void release(slabs::iterator from, u32 index) {
    const std::lock_guard lock(mutex_);
    from->taken &= ~(u64{1} << index);
    if (from->taken != 0) return;
    const auto alike = [&](const slab& s) { return has_room(s, from->type, from->piece_bytes); };
    if (std::count_if(slabs_.begin(), slabs_.end(), alike) != 1) slabs_.erase(from);
  }

  const device_functions& vk_;
  const parent& parent_;
  std::mutex mutex_;
  slabs slabs_;
};

}  // namespace wavefold::detail::backend::vulkan
