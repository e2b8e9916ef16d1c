// The threads of one call. Loops may nest: each is joined by whichever threads of the pool fall idle while it runs.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>

#include "wavefold/core/thread_pool.hpp"

namespace wavefold::detail {

/// Asked once, since the answer may be read from a file.
inline u32 hardware_threads() {
  static const u32 count = std::max(1U, std::thread::hardware_concurrency());
  return count;
}

class thread_group {
 public:
  /// Enough work to pay for waking a thread.
  static constexpr u64 elements_per_thread = u64{1} << 16;

  explicit thread_group(u32 threads) : threads_(threads) {}

  /// Calls `body` with every index below `count`. The calls read about `elements` in all.
  void for_each(u64 count, u64 elements, const std::function<void(u64)>& body) const {
    std::atomic<u64> next = 0;
    const auto work = [&] {
      for (u64 index = next++; index < count; index = next++) body(index);
    };
    const u64 busy = std::min({u64{threads_}, count, elements / elements_per_thread});
    if (busy <= 1) return work();
    thread_pool::of_this_process().share(static_cast<u32>(busy - 1), work);
  }

 private:
  u32 threads_;
};

/// One core copies about 8 GB/s, and a GPU's bus carries up to 50.
inline void copy_in_parallel(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t share = 256 << 10;
  constexpr u32 most_threads = 4;
  thread_group(std::min(hardware_threads(), most_threads)).for_each(divide_up(bytes, share), bytes / 8, [&](u64 index) {
    const auto first = static_cast<std::size_t>(index * share);
    std::memcpy(to + first, from + first, std::min(share, bytes - first));
  });
}

}  // namespace wavefold::detail
