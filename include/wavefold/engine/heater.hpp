// Keeps a GPU busy while the host does something slow, so that what is timed next runs at the full clock. Under
// NVIDIA's Vulkan driver a pause to compile drops it from 1980 MHz to as little as 345, and brief launches do not raise
// it.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "wavefold/backend/device.hpp"

namespace wavefold::detail {

class heater : immovable {
 public:
  /// It fills `spare` again and again for as long as it lives, and for at least `least_seconds`. With null it does
  /// nothing.
  heater(backend::device& queue, const std::shared_ptr<backend::memory>& spare, double least_seconds = 0) {
    if (!spare) return;
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(least_seconds);
    for (int fill = 0; fill < fills_for_a_wait; ++fill) load_.add_zeroing({spare, 0, spare->bytes});
    thread_ = std::thread([this, &queue, end] {
      try {
        while (!stops_ || std::chrono::steady_clock::now() < end) queue.submit(load_)->wait();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller's next call meets the same failure.
      }
    });
  }

  ~heater() {
    stops_ = true;
    if (thread_.joinable()) thread_.join();
  }

  /// Null for a device that shares its power and memory with the host's compiler.
  static std::shared_ptr<backend::memory> spare_for(backend::device& queue) {
    return queue.info().kind == device_kind::discrete_gpu ? queue.allocate(32 << 20, backend::placement::device)
                                                          : nullptr;
  }

 private:
  static constexpr int fills_for_a_wait = 32;

  backend::command_list load_;
  std::atomic<bool> stops_ = false;
  std::thread thread_;
};

}  // namespace wavefold::detail
