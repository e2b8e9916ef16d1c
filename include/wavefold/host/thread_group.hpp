// The threads of one call. Loops may nest: each is joined by whichever threads of the pool fall idle while it runs.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>

#include "wavefold/host/thread_pool.hpp"

namespace wavefold::detail::host {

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

}  // namespace wavefold::detail::host
