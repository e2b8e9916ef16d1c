// Lets a program exit with a device in a global. By the time that its destructor ran, drivers and layers would have
// destroyed their own globals, and crash or hang when called. So as exit begins, the work of each device that the
// library opened is waited for, and its objects are left to the operating system.
#pragma once

#include <cstdlib>
#include <mutex>
#include <vector>

#include "wavefold/backend/vulkan/queue.hpp"

namespace wavefold::detail::backend::vulkan {

class exit_watch {
 public:
  static void add(const std::shared_ptr<queue>& opened) {
    thread_local const trigger of_this_thread;
    exit_watch& all = only();
    const std::lock_guard lock(all.mutex_);
    std::erase_if(all.open_, [](const std::weak_ptr<queue>& q) { return q.expired(); });
    all.open_.push_back(opened);
  }

 private:
  /// Exit handlers run newest first, and drivers add theirs at any time. But exit destroys its thread's variables
  /// before it runs any, so a handler added then comes first. The earlier one serves if another thread exits.
  struct trigger {
    trigger() { std::atexit(abandon_all); }
    ~trigger() { std::atexit(abandon_all); }
  };

  /// Never destroyed, nor is what it keeps.
  static exit_watch& only() {
    static auto* const watch = new exit_watch;
    return *watch;
  }

  static void abandon_all() {
    exit_watch& all = only();
    const std::lock_guard lock(all.mutex_);
    for (const std::weak_ptr<queue>& opened : std::exchange(all.open_, {})) {
      if (const std::shared_ptr<queue> alive = opened.lock()) all.abandoned_.emplace_back(alive)->abandon();
    }
  }

  std::mutex mutex_;
  std::vector<std::weak_ptr<queue>> open_;
  std::vector<std::shared_ptr<queue>> abandoned_;
};

}  // namespace wavefold::detail::backend::vulkan
