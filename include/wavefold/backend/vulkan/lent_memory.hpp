// A buffer's memory from the application's allocator.
#pragma once

#include <mutex>

#include "wavefold/api/vulkan_handles.hpp"
#include "wavefold/backend/vulkan/owned.hpp"
#include "wavefold/core/immovable.hpp"

namespace wavefold::detail::backend::vulkan {

/// Calls the allocator from one thread at a time.
class lender {
 public:
  lender(const wavefold::vulkan::memory_allocator& calls, const parent& of) : calls_(calls), parent_(of) {
    if (static_cast<bool>(calls.allocate) != static_cast<bool>(calls.release))
      fail(errc::invalid_argument, "the allocator has only one of allocate and release; give it both, or neither");
  }

  bool is_given() const { return static_cast<bool>(calls_.allocate); }

  /// It must not outlive its lender.
  class loan : immovable {
   public:
    loan(lender& from, const wavefold::vulkan::memory_request& request) : from_(from) {
      const std::lock_guard lock(from.mutex_);
      check(from.calls_.allocate(request, place_), "the application's allocator");
      if (place_.memory == VK_NULL_HANDLE)
        fail(errc::invalid_argument, "the application's allocator gave no memory, and no negative VkResult");
      if (const char* fault = fault_in(request)) {
        from.calls_.release(place_);
        fail(errc::invalid_argument, "the application's allocator gave memory that ", fault);
      }
    }
    ~loan() {
      if (!from_.parent_.destroys_objects()) return;
      const std::lock_guard lock(from_.mutex_);
      from_.calls_.release(place_);
    }

    VkDeviceMemory memory() const { return place_.memory; }
    u64 offset() const { return place_.offset; }
    std::byte* map() const { return static_cast<std::byte*>(place_.mapped); }

   private:
    const char* fault_in(const wavefold::vulkan::memory_request& request) const {
      if (place_.offset % request.requirements.alignment != 0) return "is not aligned as the request asks";
      if ((request.required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0 && place_.mapped == nullptr)
        return "is not mapped; set `mapped` when the request requires HOST_VISIBLE";
      return nullptr;
    }

    lender& from_;
    wavefold::vulkan::allocation place_;
  };

 private:
  const wavefold::vulkan::memory_allocator& calls_;
  const parent& parent_;
  std::mutex mutex_;
};

}  // namespace wavefold::detail::backend::vulkan
