// A VkDevice with its functions and limits, which every object made on it shares.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "wavefold/backend/vulkan/allocator.hpp"
#include "wavefold/backend/vulkan/lent_memory.hpp"
#include "wavefold/backend/vulkan/profile.hpp"
#include "wavefold/core/environment.hpp"

namespace wavefold::detail::backend::vulkan {

class context {
 public:
  /// `keeper` destroys the device and its instance when dropped. It is null if they are an application's.
  context(const device_handles& given, const instance_functions& instance, std::shared_ptr<void> keeper)
      : handles(given),
        vk(instance.vkGetDeviceProcAddr, given.device),
        debug(instance),
        physical(instance, given.physical_device, given.api_version),
        capabilities(capabilities_of(physical, given.enabled)),
        target(target_of(physical, given.enabled)),
        keeper_(std::move(keeper)),
        parent_(given.device, given.allocation_callbacks),
        allocator_(vk, parent_, physical.core.limits.maxMemoryAllocationCount),
        lender_(handles.allocator, parent_) {}

  bool adopted() const { return keeper_ == nullptr; }

  parent& as_parent() const { return parent_; }
  life_cycle& drivers() const { return parent_.drivers; }
  void require_driver() const { drivers().require_driver(outlasts_exit_); }
  allocator& allocations() const { return allocator_; }
  lender& application_memory() const { return lender_; }

  /// Names an object for good. A handle does not: drivers reuse the values of destroyed ones.
  u64 next_serial() const { return serials_.fetch_add(1, std::memory_order_relaxed) + 1; }

  template <class Info, class Handle>
  owned<Handle> create(VkResult(VKAPI_PTR* make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       typename owned<Handle>::destroyer destroy, const Info& info, std::string_view call) const {
    Handle made = VK_NULL_HANDLE;
    check(make(handles.device, &info, parent_.callbacks(), &made), call);
    return {parent_, made, destroy};
  }

  const device_handles handles;
  const device_functions vk;
  const instance_functions debug;  ///< Those of VK_EXT_debug_utils are null unless the instance has enabled it.
  const properties physical;
  const device_capabilities capabilities;
  const emit::spirv_target target;

 private:
  const bool outlasts_exit_ = physical.driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
                              !environment_variable("VK_INSTANCE_LAYERS") &&
                              !environment_variable("VK_LOADER_LAYERS_ENABLE");
  std::shared_ptr<void> keeper_;
  mutable parent parent_;
  mutable allocator allocator_;
  mutable lender lender_;
  mutable std::atomic<u64> serials_{0};
};

using shared_context = std::shared_ptr<const context>;

}  // namespace wavefold::detail::backend::vulkan
