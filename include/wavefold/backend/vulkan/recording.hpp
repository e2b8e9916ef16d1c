// One call or sequence in an application's command buffer, and what it needs until the application says that it has
// run.
#pragma once

#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/encoder.hpp"

namespace wavefold::detail::backend::vulkan {

class recording final : public resource {
  struct supplies {
    std::shared_ptr<backend::memory> scratch;
    std::shared_ptr<memory> unprepared;  ///< A mapped word, which the commands that prepare the scratch set to 0.
    std::unique_ptr<memory> arguments;
    descriptor_arena descriptors;
    command_list list;  ///< It keeps the call's programs and buffers alive.
  };

 public:
  /// What finished recordings left behind. It grows to the most that were ever alive at once.
  class pool {
    friend recording;
    std::mutex mutex_;
    std::list<supplies> spare_;
  };

  recording(shared_context owner, std::shared_ptr<pool> from) : context_(std::move(owner)), pool_(std::move(from)) {
    const std::lock_guard lock(pool_->mutex_);
    if (pool_->spare_.empty()) pool_->spare_.emplace_back();
    mine_.splice(mine_.end(), pool_->spare_, pool_->spare_.begin());
  }

  ~recording() override {
    mine_.front().list.clear();
    const std::lock_guard lock(pool_->mutex_);
    pool_->spare_.splice(pool_->spare_.begin(), mine_);
  }

  /// `schedule` is given the scratch, and a list to fill. Launches leave the first `zero_bytes` of scratch at 0, as
  /// they must find them. A recording may never be submitted, so each clears them until the device says that one has.
  template <class Schedule>
  void record(VkCommandBuffer commands, u64 scratch_bytes, u64 zero_bytes, const Schedule& schedule) {
    context_->require_driver();
    supplies& s = mine_.front();
    if (!s.unprepared) s.unprepared = std::make_shared<memory>(context_, 64, placement::readback, sharing::any_family);
    std::byte& unprepared = *s.unprepared->mapped();
    if (!s.scratch || s.scratch->bytes < scratch_bytes) {
      s.scratch = std::make_shared<memory>(context_, scratch_bytes, placement::device, sharing::any_family);
      unprepared = std::byte{1};
    }
    if (unprepared != std::byte{0}) {
      s.list.add_zeroing({s.scratch, 0, zero_bytes});
      s.list.add_zeroing({s.unprepared, 0, 4});
    }
    schedule(s.scratch, s.list);
    encoder(context_, commands).encode(s.list, s.descriptors, s.arguments);
  }

  /// Commands that bring their own scratch.
  void record(VkCommandBuffer commands, const command_list& list) {
    context_->require_driver();
    supplies& s = mine_.front();
    s.list = list;
    encoder(context_, commands).encode(s.list, s.descriptors, s.arguments);
  }

 private:
  shared_context context_;
  std::shared_ptr<pool> pool_;
  std::list<supplies> mine_;  ///< One, in a node that moves to and from the pool without allocating.
};

}  // namespace wavefold::detail::backend::vulkan
