// A VkDevice with its functions and limits, which every object made on it shares, and the ownership of such objects.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "wavefold/backend/vulkan/profile.hpp"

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

class context {
 public:
  /// `keeper` destroys the device and its instance when dropped. It is null if they are an application's.
  context(const device_handles& given, const instance_functions& instance, std::shared_ptr<void> keeper)
      : handles(given),
        vk(instance.vkGetDeviceProcAddr, given.device),
        physical(instance, given.physical_device, given.api_version),
        offers(capabilities_of(physical, given.enabled)),
        target(target_of(physical, given.enabled)),
        keeper_(std::move(keeper)) {}

  bool adopted() const { return keeper_ == nullptr; }

  /// Names an object for good. A handle does not: drivers reuse the values of destroyed ones.
  u64 next_serial() const { return serials_.fetch_add(1, std::memory_order_relaxed) + 1; }

  template <class Info, class Handle>
  owned<Handle> create(VkResult(VKAPI_PTR* make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       typename owned<Handle>::destroyer destroy, const Info& info, std::string_view call) const {
    Handle made = VK_NULL_HANDLE;
    check(make(handles.device, &info, nullptr, &made), call);
    return {handles.device, made, destroy};
  }

  const device_handles handles;
  const device_functions vk;
  const properties physical;
  const capabilities offers;
  const emit::spirv_target target;

 private:
  std::shared_ptr<void> keeper_;
  mutable std::atomic<u64> serials_{0};
};

using shared_context = std::shared_ptr<const context>;

}  // namespace wavefold::detail::backend::vulkan
