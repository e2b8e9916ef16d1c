// Device memory for buffers. Those of one size share allocations: a device may allow only 4096, the application's
// included.
#pragma once

#include <algorithm>
#include <bit>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/owned.hpp"
#include "wavefold/core/immovable.hpp"

namespace wavefold::detail::backend::vulkan {

/// Safe to call from several threads.
class allocator {
  /// One allocation, of 1 to 64 pieces of one size.
  struct slab {
    owned<VkDeviceMemory> memory;
    u32 type = 0;
    u64 piece_bytes = 0, pieces = 0;
    u64 taken = 0;  ///< A bit for each piece.
    void* mapped = nullptr;

    bool holds(u32 wanted_type, u64 wanted_bytes) const { return type == wanted_type && piece_bytes == wanted_bytes; }
    bool has_room() const { return static_cast<u64>(std::popcount(taken)) < pieces; }
  };
  using slabs = std::list<slab>;

 public:
  allocator(const device_functions& vk, const parent& of, u32 most_allocations)
      : vk_(vk), parent_(of), most_allocations_(most_allocations) {}

  /// It must not outlive its allocator.
  class piece : immovable {
   public:
    piece(allocator& from, u32 type, const VkMemoryRequirements& needs) : from_(from) {
      const std::lock_guard lock(from.mutex_);
      slab_ = from.find_room(type, size_class(needs));
      index_ = static_cast<u32>(std::countr_one(slab_->taken));
      slab_->taken |= u64{1} << index_;
    }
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
  static constexpr u64 most_pieces = 64;
  /// Up to this size, pieces are powers of two and a slab always has 64.
  static constexpr u64 largest_small_piece = 32768;
  /// The most memory that one live piece can keep from the driver.
  static constexpr u64 largest_shared_slab = u64{64} << 20;

  /// A multiple of the alignment. Larger pieces that may be shared have eight sizes to each doubling.
  static u64 size_class(const VkMemoryRequirements& needs) {
    const u64 least = std::max(needs.size, needs.alignment);
    if (least <= largest_small_piece) return std::bit_ceil(least);
    return least > largest_shared_slab / 2 ? least
                                           : round_up(least, std::max(std::bit_floor(least) / 8, needs.alignment));
  }

  /// A new slab of large pieces adds half as many as there are, so the first few buffers of a size share nothing.
  slabs::iterator find_room(u32 type, u64 piece_bytes) {
    u64 existing = 0;
    for (auto at = slabs_.begin(); at != slabs_.end(); ++at) {
      if (!at->holds(type, piece_bytes)) continue;
      if (at->has_room()) return at;
      existing += at->pieces;
    }
    if (slabs_.size() >= most_allocations_)
      fail(errc::out_of_memory, "the device allows only ", most_allocations_,
           " allocations; use fewer, larger buffers");
    u64 pieces = piece_bytes <= largest_small_piece
                     ? most_pieces
                     : std::max<u64>(std::min({existing / 2, most_pieces, largest_shared_slab / piece_bytes}), 1);
    VkDeviceMemory made = VK_NULL_HANDLE;
    VkResult result = allocate(type, pieces * piece_bytes, made);
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY && pieces > 1 && piece_bytes > largest_small_piece) {
      pieces = 1;
      result = allocate(type, piece_bytes, made);
    }
    check(result, "vkAllocateMemory");
    slabs_.push_front({{parent_, made, vk_.vkFreeMemory}, type, piece_bytes, pieces});
    return slabs_.begin();
  }

  VkResult allocate(u32 type, u64 bytes, VkDeviceMemory& made) const {
    auto request = tagged<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    request.allocationSize = bytes;
    request.memoryTypeIndex = type;
    return vk_.vkAllocateMemory(parent_.device, &request, parent_.callbacks(), &made);
  }

  /// The last slab of a small size that has room is kept, so that a loop which makes and drops a result allocates
  /// nothing.
  void release(slabs::iterator from, u32 index) {
    const std::lock_guard lock(mutex_);
    from->taken &= ~(u64{1} << index);
    if (from->taken != 0) return;
    const auto alike = [&](const slab& s) { return s.holds(from->type, from->piece_bytes) && s.has_room(); };
    if (from->piece_bytes > largest_small_piece || std::count_if(slabs_.begin(), slabs_.end(), alike) != 1)
      slabs_.erase(from);
  }

  const device_functions& vk_;
  const parent& parent_;
  const u32 most_allocations_;
  std::mutex mutex_;
  slabs slabs_;
};

}  // namespace wavefold::detail::backend::vulkan
