// Holds threads until all of them have come.
#pragma once

#include <atomic>
#include <thread>

namespace wavefold::test {

/// It spins, because libstdc++ 12's `std::latch` can miss its wake-up on Windows.
class meeting {
 public:
  explicit meeting(int threads) : awaited_(threads) {}

  void arrive_and_wait() {
    for (--awaited_; awaited_ > 0;) std::this_thread::yield();
  }

 private:
  std::atomic<int> awaited_;
};

}  // namespace wavefold::test
