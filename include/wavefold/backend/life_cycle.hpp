// Tells when a driver may no longer be called: in a forked child, and once the process has begun to exit.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "wavefold/core/error.hpp"
#include "wavefold/core/integer.hpp"

namespace wavefold::detail::backend {

/// Has work that must be over before the drivers destroy their own globals.
class stoppable {
 public:
  virtual void stop() noexcept = 0;

 protected:
  ~stoppable() = default;
};

/// What has become of the drivers of one API. It is never destroyed, so it can be asked at any time.
class life_cycle {
 public:
  static life_cycle opencl, vulkan;

  /// A child has none of the threads of the drivers that its parent was using, and may find their locks taken. It must
  /// not call them, not even to release an object.
  bool inherited() const { return inherited_.load(std::memory_order_relaxed); }

  /// Intel's CPU runtime, SwiftShader and the validation layer crash if they are called after their own exit handlers.
  /// A driver that `outlasts_exit` is known not to.
  bool is_callable(bool outlasts_exit = false) const {
    return !inherited() && (outlasts_exit || !closed_.load(std::memory_order_relaxed));
  }

  void require_driver(bool outlasts_exit) const {
    if (is_callable(outlasts_exit)) return;
    if (inherited()) {
      fail(errc::device_lost, "this process was forked while its parent was using ", api_,
           ", whose drivers do not survive a fork; fork before the first call, exec, or use the host device");
    }
    fail(errc::device_lost, "the program is exiting, and the ", api_,
         " driver may have shut down; make this call before exit, or use the host device");
  }

  /// Drivers keep their compilers in globals that are made at any time, and so may be the first to go.
  void require_compiler() const {
    require_driver(true);
    if (!exiting_) return;
    fail(errc::device_lost, "the program is exiting, and ", api_,
         " can no longer open a device or compile a kernel; make this call once before exit, or use the host device");
  }

  /// Brackets a use of the drivers, which a fork would cut in two.
  void enter() {
#ifndef _WIN32
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, mark_inherited);
#endif
    ++users_;
    watch_for_exit();
  }
  void leave() { --users_; }

  /// Exit handlers run newest first, and drivers add theirs at any time, so this is called after each build. On a
  /// thread that has called it ours is certain to be first: exit destroys its thread's variables before any handler.
  static void watch_for_exit() {
    struct trigger {
      ~trigger() { std::atexit(begin_exit); }
    };
    thread_local const trigger of_this_thread;
    std::atexit(begin_exit);
  }

  /// Exit handlers that are added from here on run while the device's driver is whole, and older ones do not.
  static void note_open_device() {
    std::atexit([] {
      begin_exit();
      closed_ = true;
    });
    watch_for_exit();
  }

  /// For a driver whose own exit handler can crash or hang in a forked child, as NVIDIA's for Vulkan and Intel's for
  /// CPUs can. Such a child's `exit` ends here, before that handler and any older ones. Only glibc tells a handler the
  /// status.
  void end_children_early() {
#ifdef __GLIBC__
    const auto end = [](int status, void* drivers) {
      if (!static_cast<life_cycle*>(drivers)->inherited()) return;
      std::fflush(nullptr);
      std::_Exit(status);
    };
    on_exit(end, this);
#endif
  }

  void stop_at_exit(std::weak_ptr<stoppable> queue) {
    watched& all = watched_queues();
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.open, [](const entry& e) { return e.queue.expired(); });
    all.open.push_back({this, std::move(queue), nullptr});
  }

 private:
  struct entry {
    const life_cycle* drivers;
    std::weak_ptr<stoppable> queue;
    std::shared_ptr<stoppable> kept;  ///< Once it is stopped, so that its objects are left to the operating system.
  };
  struct watched {
    std::mutex mutex;
    std::vector<entry> open;
  };

  explicit constexpr life_cycle(const char* api) : api_(api) {}

  static watched& watched_queues() {
    static auto* const all = new watched;
    return *all;
  }

  static void mark_inherited() {
    for (life_cycle* drivers : {&opencl, &vulkan}) {
      if (drivers->users_ != 0) drivers->inherited_ = true;
    }
  }

  static void begin_exit() {
    if (exiting_.exchange(true)) return;
    watched& all = watched_queues();
    const std::lock_guard lock(all.mutex);
    for (entry& e : all.open) {
      if (!e.drivers->inherited()) e.kept = e.queue.lock();
      if (e.kept) e.kept->stop();
    }
  }

  const char* api_;
  std::atomic<u32> users_ = 0;
  std::atomic<bool> inherited_ = false;
  static inline std::atomic<bool> exiting_ = false;
  static inline std::atomic<bool> closed_ = false;
};

inline constinit life_cycle life_cycle::opencl{"OpenCL"};
inline constinit life_cycle life_cycle::vulkan{"Vulkan"};

}  // namespace wavefold::detail::backend
