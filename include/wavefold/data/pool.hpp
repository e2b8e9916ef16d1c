// Keeps the memory of dropped buffers for the next ones. A device's calls take effect in order, so memory can be given
// out again at once, though calls that use it are still queued.
#pragma once

#include <bit>
#include <concepts>
#include <list>
#include <mutex>

#include "wavefold/backend/device.hpp"

namespace wavefold::detail {

/// Safe to call from several threads.
class memory_pool {
 public:
  using block = std::shared_ptr<backend::memory>;

  memory_pool(backend::device& driver, u64 most_bytes) : driver_(driver), most_bytes_(most_bytes) {}

  /// From `bytes` to `largest` bytes, which hold anything.
  block take(u64 bytes, u64 largest) {
    const u64 size = bytes <= most_bytes_ ? std::min(size_class(bytes), largest) : bytes;
    {
      const std::lock_guard lock(mutex_);
      for (auto at = blocks_.begin(); at != blocks_.end(); ++at) {
        if ((*at)->bytes != size) continue;
        block found = std::move(*at);
        blocks_.erase(at);
        held_bytes_ -= size;
        return found;
      }
    }
    return with_room([&] { return driver_.allocate(size, backend::placement::device); });
  }

  void give_back(block used) {
    if (used->bytes > most_bytes_ || used->is_exposed) return;
    const std::lock_guard lock(mutex_);
    held_bytes_ += used->bytes;
    blocks_.push_front(std::move(used));
    release_down_to(most_bytes_);
  }

  /// Runs something that allocates, and again with the pool empty if the driver runs out.
  template <std::invocable Action>
  std::invoke_result_t<Action> with_room(const Action& action) {
    try {
      return action();
    } catch (const error& failure) {
      if (failure.code() != errc::out_of_memory || held_bytes() == 0) throw;
    }
    trim(0);
    return action();
  }

  u64 held_bytes() const {
    const std::lock_guard lock(mutex_);
    return held_bytes_;
  }

  void trim(u64 kept_bytes) {
    const std::lock_guard lock(mutex_);
    release_down_to(kept_bytes);
  }

 private:
  /// A Vulkan device may allow only 4096 allocations, the application's included.
  static constexpr std::size_t most_blocks = 256;

  /// Eight sizes to each doubling, so that a result which grows a little at each call finds a block.
  static u64 size_class(u64 bytes) { return round_up(bytes, std::max<u64>(std::bit_floor(bytes) / 8, 64)); }

  void release_down_to(u64 bytes) {
    for (; held_bytes_ > bytes || blocks_.size() > most_blocks; blocks_.pop_back())
      held_bytes_ -= blocks_.back()->bytes;
  }

  backend::device& driver_;
  const u64 most_bytes_;
  mutable std::mutex mutex_;
  std::list<block> blocks_;  ///< The latest first: a loop then gets the same ones, and Vulkan reuses its commands.
  u64 held_bytes_ = 0;
};

}  // namespace wavefold::detail
