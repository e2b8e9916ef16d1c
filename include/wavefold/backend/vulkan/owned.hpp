// Ownership of an object of a VkDevice.
#pragma once

#include <atomic>
#include <optional>
#include <utility>

#include "wavefold/backend/life_cycle.hpp"
#include "wavefold/backend/vulkan/functions.hpp"

namespace wavefold::detail::backend::vulkan {

struct parent {
  parent(VkDevice handle, const VkAllocationCallbacks* host_memory) : device(handle) {
    if (host_memory != nullptr) callbacks_ = *host_memory;
    drivers.enter();
  }
  ~parent() { drivers.leave(); }

  bool destroys_objects() const { return !abandoned && !drivers.inherited(); }
  /// For every call that creates or destroys an object.
  const VkAllocationCallbacks* callbacks() const { return callbacks_ ? &*callbacks_ : nullptr; }

  VkDevice device;
  life_cycle& drivers = life_cycle::vulkan;  ///< As the module that opened it sees them.
  std::atomic<bool> abandoned = false;       ///< The process is exiting, and drivers and layers crash if called.

 private:
  std::optional<VkAllocationCallbacks> callbacks_;
};

/// Destroys an object of a device. Its parent must outlive it.
template <class Handle>
class owned {
 public:
  using destroyer = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  owned() = default;
  owned(const parent& of, Handle handle, destroyer destroy) : parent_(&of), handle_(handle), destroy_(destroy) {}
  owned(owned&& other) noexcept { *this = std::move(other); }
  owned& operator=(owned&& other) noexcept {
    std::swap(parent_, other.parent_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~owned() {
    if (parent_ != nullptr && parent_->destroys_objects()) destroy_(parent_->device, handle_, parent_->callbacks());
  }

  const Handle& get() const { return handle_; }

 private:
  const parent* parent_ = nullptr;
  Handle handle_ = VK_NULL_HANDLE;
  destroyer destroy_ = nullptr;
};

}  // namespace wavefold::detail::backend::vulkan
