// The threads of one call. Loops may nest: each borrows whichever threads are idle when it starts.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <vector>

#include "wavefold/core/integer.hpp"

namespace wavefold::detail::host {

class thread_group {
 public:
  explicit thread_group(u32 threads) : idle_(static_cast<i32>(threads) - 1) {}

  /// Calls `body` with every index below `count`. The calls read about `elements` in all.
  void for_each(u64 count, u64 elements, const std::function<void(u64)>& body) {
    std::atomic<u64> next = 0;
    const auto work = [&] {
      for (u64 index = next++; index < count; index = next++) body(index);
      ++idle_;
    };
    std::vector<std::future<void>> helpers;
    for (u64 busy = 1; busy < count && busy < elements / elements_per_thread && borrow(); ++busy) {
      helpers.push_back(std::async(work));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();
    --idle_;
  }

 private:
  /// Enough work to pay for starting a thread.
  static constexpr u64 elements_per_thread = u64{1} << 16;

  bool borrow() {
    if (idle_-- > 0) return true;
    ++idle_;
    return false;
  }

  std::atomic<i32> idle_;
};

}  // namespace wavefold::detail::host
