// Work on a thread of its own, which is waited for as a device's is.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "wavefold/core/shared.hpp"
#include "wavefold/engine/attempts.hpp"

namespace wavefold::detail {

class background_work final : public backend::completion {
 public:
  explicit background_work(std::function<void()> work) {
    try {
      thread_ = std::thread(&background_work::run, this, std::move(work));
    } catch (const std::runtime_error& refusal) {
      fail(errc::out_of_memory, "cannot start a thread (", refusal.what(), "); make the plan on this one");
    }
  }

  ~background_work() override { join(); }

  void wait() override {
    join();
    if (failure_) std::rethrow_exception(failure_);
  }
  bool ready() override { return done_; }

 private:
  /// What `work` holds is let go before it counts as done.
  void run(std::function<void()> work) {
    failure_ = catch_any(std::exchange(work, nullptr)).exception;
    done_ = true;
  }

  void join() {
    const std::lock_guard lock(joining_);
    if (thread_.joinable()) thread_.join();
  }

  std::exception_ptr failure_;
  std::atomic<bool> done_ = false;
  std::mutex joining_;
  std::thread thread_;
};

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> start_in_background(std::function<void()> work) {
  return make_shared_opaque<background_work>(std::move(work));
}

}  // namespace wavefold::detail
