// How far a queue has got, told by a fence for each submission.
#pragma once

#include <chrono>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/context.hpp"

namespace wavefold::detail::backend::vulkan {

/// Submissions are numbered from 1, and finish in that order. Its caller holds a lock.
class timeline {
 public:
  explicit timeline(const context& owner) : context_(owner), vk_(owner.vk), device_(owner.handles.device) {}

  u64 submitted() const { return finished_ + fences_.size(); }
  /// As last seen.
  u64 finished() const { return finished_; }

  /// Gives the number of the submission.
  u64 submit(std::span<const VkCommandBuffer> commands) {
    auto info = tagged<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = static_cast<u32>(commands.size());
    info.pCommandBuffers = commands.data();
    const VkFence signal = spare_fence();
    {
      const std::lock_guard exclusive(context_.handles.lock);
      check(vk_.vkQueueSubmit(context_.handles.queue, 1, &info, signal), "vkQueueSubmit");
    }
    fences_.splice(fences_.end(), spare_, spare_.begin());
    return submitted();
  }

  void poll() {
    while (!fences_.empty() && signalled(fences_.front())) retire(finished_ + 1);
  }

  /// For when nothing hangs on the answer. Asking a fence costs 0.4 us, and it answers for all before it.
  void poll_in_fours() {
    while (fences_.size() >= 8 && signalled(*std::next(fences_.begin(), 3))) retire(finished_ + 4);
  }

  /// Unlocks meanwhile, so that other threads can go on submitting.
  void wait(u64 number, std::unique_lock<std::mutex>& lock) {
    if (number <= finished_) return;
    fence& f = *std::next(fences_.begin(), static_cast<std::ptrdiff_t>(number - finished_ - 1));
    ++f.waiters;
    lock.unlock();
    const VkResult result = await(f.handle.get());
    lock.lock();
    --f.waiters;
    check(result, "waiting for a fence");
    retire(number);
  }

 private:
  /// Waking from a fence has been seen to take from 35 to 180 us. After a wait of this length, that is under half a
  /// percent.
  static constexpr std::chrono::milliseconds polling_time{50};

  struct fence {
    owned<VkFence> handle;
    u32 waiters = 0;  ///< It must not be reset under them.
  };

  /// Makes the first spare fence ready for a submission.
  VkFence spare_fence() {
    if (spare_.empty() || spare_.front().waiters != 0) {
      const auto info = tagged<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
      spare_.push_front({context_.create(vk_.vkCreateFence, vk_.vkDestroyFence, info, "vkCreateFence")});
    } else {
      check(vk_.vkResetFences(device_, 1, &spare_.front().handle.get()), "vkResetFences");
    }
    return spare_.front().handle.get();
  }

  bool signalled(const fence& f) const {
    return check(vk_.vkGetFenceStatus(device_, f.handle.get()), "vkGetFenceStatus") == VK_SUCCESS;
  }

  void retire(u64 number) {
    for (; finished_ < number; ++finished_) spare_.splice(spare_.end(), fences_, fences_.begin());
  }

  VkResult await(VkFence signal) const {
    // On a CPU device, polling would take a core from the work that it waits for.
    if (context_.physical.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
      const auto end = std::chrono::steady_clock::now() + polling_time;
      do {
        if (const VkResult status = vk_.vkGetFenceStatus(device_, signal); status != VK_NOT_READY) return status;
      } while (std::chrono::steady_clock::now() < end);
    }
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT) result = vk_.vkWaitForFences(device_, 1, &signal, VK_TRUE, ~u64{0});
    return result;
  }

  const context& context_;
  const device_functions& vk_;
  VkDevice device_;
  std::list<fence> fences_;  ///< Of the submissions after `finished_`, in order.
  std::list<fence> spare_;
  u64 finished_ = 0;
};

}  // namespace wavefold::detail::backend::vulkan
