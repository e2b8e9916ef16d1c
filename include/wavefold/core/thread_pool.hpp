// The threads that help the host's calls and long copies. They are started when first needed, and end after ten idle
// seconds.
#pragma once

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "wavefold/core/integer.hpp"

namespace wavefold::detail {

/// A caller waits only for helpers that have joined it, so no call depends on there being any.
class thread_pool {
 public:
  /// It is never destroyed, so it serves at exit too. A forked child has none of its threads, and makes its own.
  static thread_pool& of_this_process() {
    static std::atomic<thread_pool*> current = nullptr;
#ifndef _WIN32
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
#endif
    thread_pool* known = current;
    if (known != nullptr) return *known;
    auto made = std::make_unique<thread_pool>();
    return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  /// Calls `work` on this thread and on up to the given number of others, under this one's floating-point environment.
  /// The pool grows to that many. Once any call returns, there must be nothing left for another to start.
  void share(u32 helpers, const std::function<void()>& work) {
    offer mine{work, helpers};
    std::fegetenv(&mine.environment);
    std::unique_lock lock(mutex_);
    offers_.push_back(&mine);
    while (threads_ < helpers && start_thread()) ++threads_;
    for (u32 i = 0; i < helpers; ++i) offered_.notify_one();
    take_part(mine, lock);
    left_.wait(lock, [&] { return mine.working == 0; });
    if (mine.failure) std::rethrow_exception(mine.failure);
  }

 private:
  struct offer {
    const std::function<void()>& work;
    u32 wanted;
    u32 working = 0;
    std::fenv_t environment = {};
    std::exception_ptr failure = {};
  };

  bool start_thread() noexcept {
    try {
      std::thread([this] { serve(); }).detach();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (offered_.wait_for(lock, std::chrono::seconds(10), [&] { return !offers_.empty(); })) {
      offer& oldest = *offers_.front();
      if (--oldest.wanted == 0) std::erase(offers_, &oldest);
      std::fesetenv(&oldest.environment);
      take_part(oldest, lock);
      if (oldest.working == 0) left_.notify_all();
    }
    --threads_;
  }

  void take_part(offer& o, std::unique_lock<std::mutex>& lock) {
    ++o.working;
    lock.unlock();
    std::exception_ptr failure;
    try {
      o.work();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --o.working;
    if (failure) o.failure = std::move(failure);
    std::erase(offers_, &o);
  }

  std::mutex mutex_;
  std::condition_variable offered_, left_;
  std::vector<offer*> offers_;
  u32 threads_ = 0;
};

}  // namespace wavefold::detail
