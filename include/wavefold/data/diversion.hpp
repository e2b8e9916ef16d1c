// Where a thread's calls go inside `capture` and `profile`, in place of the device's queue.
#pragma once

#include <functional>
#include <string>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/pool.hpp"

namespace wavefold::detail {

/// One call that has been checked, compiled and given its memory.
struct ready_call {
  /// On the host device these only zero memory, and the bindings also list what `host_work` uses.
  backend::command_list list;
  std::function<void()> host_work = {};
  std::string host_name = {};
};

class diversion : immovable {
 public:
  /// Where this thread's calls on a device go, or null for the device's queue.
  static diversion* of_calls_on(const device_engine& called) {
    diversion* found = innermost();
    for (; found != nullptr && &found->device != &called; found = found->outer_) {
      if (found->defers) {
        fail(errc::device_mismatch, "a capture on ", found->device.info().id, " cannot take a call on another device, ",
             called.info().id, "; capture each device's calls apart");
      }
    }
    return found;
  }

  /// The capture that this thread is inside, if any.
  static diversion* capturing() { return innermost() != nullptr && innermost()->defers ? innermost() : nullptr; }

  virtual void add(ready_call next) = 0;
  /// Both stand between new buffers and the pool.
  virtual memory_pool::block take(u64 bytes, u64 largest) { return device.pool().take(bytes, largest); }
  virtual void note_dropped(const memory_pool::block& /*block*/) {}

  device_engine& device;
  const bool defers;  ///< Its calls have not run when `add` returns.

 protected:
  diversion(device_engine& on, bool runs_later)
      : device(on), defers(runs_later), outer_(std::exchange(innermost(), this)) {}
  ~diversion() { innermost() = outer_; }

 private:
  static diversion*& innermost() {
    thread_local diversion* latest = nullptr;
    return latest;
  }

  diversion* const outer_;
};

inline void refuse_fetch_in_capture() {
  refuse_in_capture("a reduction to a value on the host",
                    "give it wf::axes, or use plan::enqueue, to leave the result in a buffer");
}

inline void refuse_write_in_capture() {
  refuse_in_capture("a copy from the host", "fill the buffer outside the capture, or use wf::assign");
}

}  // namespace wavefold::detail
