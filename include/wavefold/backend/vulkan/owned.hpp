// Ownership of an object of a VkDevice.
#pragma once

#include <utility>

#include "wavefold/backend/vulkan/functions.hpp"

namespace wavefold::detail::backend::vulkan {

/// Destroys an object of a device. The device's context must outlive it.
template <class Handle>
class owned {
 public:
  using destroyer = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  owned() = default;
  owned(VkDevice device, Handle handle, destroyer destroy) : device_(device), handle_(handle), destroy_(destroy) {}
  owned(owned&& other) noexcept { *this = std::move(other); }
  owned& operator=(owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~owned() {
    if (destroy_ != nullptr) destroy_(device_, handle_, nullptr);
  }

  const Handle& get() const { return handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  destroyer destroy_ = nullptr;
};

}  // namespace wavefold::detail::backend::vulkan
