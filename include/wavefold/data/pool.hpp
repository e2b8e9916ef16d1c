// Keeps the memory of dropped buffers for the next ones. A device's calls take effect in order, so memory can be given
// out again at once, though calls that use it are still queued.
//
// An automatic pool starts with a limit of 256 MiB. When it must allocate a size that it lately freed, it raises the
// limit by that size, so a loop stops allocating after its first rounds and a buffer that is used once is not kept.
#pragma once

#include <atomic>
#include <bit>
#include <chrono>
#include <concepts>
#include <list>
#include <mutex>

#include "wavefold/backend/device.hpp"
#include "wavefold/core/options.hpp"

namespace wavefold::detail {

/// Safe to call from several threads.
class memory_pool {
 public:
  using block = std::shared_ptr<backend::memory>;

  memory_pool(backend::device& driver, u64 most_bytes)
      : driver_(driver),
        least_limit_(most_bytes == automatic_pool_bytes ? u64{256} << 20 : most_bytes),
        greatest_limit_(least_limit_ + (most_bytes == automatic_pool_bytes ? driver.info().memory_bytes / 2 : 0)) {}

  /// From `bytes` to `largest` bytes, which hold anything.
  block take(u64 bytes, u64 largest) {
    const u64 size = bytes <= greatest_limit_ ? std::min(size_class(bytes), largest) : bytes;
    {
      const std::lock_guard lock(mutex_);
      for (auto at = blocks_.begin(); at != blocks_.end(); ++at) {
        if (at->memory->bytes != size) continue;
        block found = std::move(at->memory);
        blocks_.erase(at);
        held_bytes_ -= size;
        return found;
      }
      grow_if_lately_freed(size);
    }
    return with_room([&] {
      block made = driver_.allocate(size, backend::placement::device);
      if (made->is_spilled && held_bytes() != 0) fail(errc::out_of_memory, "the pool holds the device's own memory");
      return made;
    });
  }

  void give_back(block used) {
    if (used->is_exposed || used->is_spilled) return;
    const std::lock_guard lock(mutex_);
    if (used->bytes > limit_) return remember({used->bytes, false});
    held_bytes_ += used->bytes;
    blocks_.push_front({std::move(used)});
    while (held_bytes_ > limit_) remember({free_oldest(), false});
    if (blocks_.size() > most_blocks) free_oldest();
  }

  /// Counts one call on the device, and frees what the pool grew by if that has long gone unused.
  void age() {
    if (held_bytes_ <= least_limit_) return;
    const std::lock_guard lock(mutex_);
    const clock::time_point now = clock::now();
    ++calls_;
    for (auto at = blocks_.begin(); at != blocks_.end() && at->idle_since_call == 0; ++at) {
      at->idle_since_call = calls_;
      at->idle_since = now;
    }
    while (held_bytes_ > least_limit_ && (calls_ - blocks_.back().idle_since_call > patience_ * idle_calls ||
                                          now - blocks_.back().idle_since > patience_ * idle_time)) {
      const u64 bytes = free_oldest();
      limit_ -= std::min(bytes, limit_ - least_limit_);
      remember({bytes, true});
    }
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

  u64 held_bytes() const { return held_bytes_; }

  void trim(u64 kept_bytes) {
    const std::lock_guard lock(mutex_);
    while (held_bytes_ > kept_bytes) free_oldest();
  }

 private:
  using clock = std::chrono::steady_clock;

  /// A Vulkan device may allow only 4096 allocations, the application's included.
  static constexpr std::size_t most_blocks = 256;
  /// A block counts as unused after this many calls or this much time, each multiplied by `patience_`.
  static constexpr u32 idle_calls = 64;
  static constexpr std::chrono::seconds idle_time{2};
  static constexpr u32 most_patience = 1024;

  struct held_block {
    block memory;
    u64 idle_since_call = 0;  ///< 0 until `age` has seen it.
    clock::time_point idle_since = {};
  };
  struct freed_block {
    u64 bytes;
    bool was_idle;  ///< Otherwise it passed the limit.
  };

  /// Eight sizes to each doubling, so that a result which grows a little at each call finds a block. Past 256 MiB there
  /// are 64, since the waste may then decide what fits the device.
  static u64 size_class(u64 bytes) {
    return round_up(bytes, std::max<u64>(std::bit_floor(bytes) / (bytes >> 28 == 0 ? 8 : 64), 64));
  }

  u64 free_oldest() {
    const u64 bytes = blocks_.back().memory->bytes;
    held_bytes_ -= bytes;
    blocks_.pop_back();
    return bytes;
  }

  void remember(freed_block freed) {
    freed_.push_front(freed);
    if (freed_.size() > most_blocks) freed_.pop_back();
  }

  void grow_if_lately_freed(u64 bytes) {
    const auto found = std::ranges::find(freed_, bytes, &freed_block::bytes);
    if (found == freed_.end()) return;
    limit_ += std::min(bytes, greatest_limit_ - limit_);
    if (found->was_idle) patience_ = std::min(4 * patience_, most_patience);
    freed_.erase(found);
  }

  backend::device& driver_;
  const u64 least_limit_, greatest_limit_;
  std::mutex mutex_;
  u64 limit_ = least_limit_;
  std::list<held_block> blocks_;  ///< The latest first: a loop then gets the same ones, and Vulkan reuses its commands.
  std::list<freed_block> freed_;
  std::atomic<u64> held_bytes_ = 0;
  u64 calls_ = 0;
  u32 patience_ = 1;
};

}  // namespace wavefold::detail
