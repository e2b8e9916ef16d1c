// Captured calls as one list of commands on one scratch, ready to be replayed.
#pragma once

#include <atomic>
#include <mutex>

#include "wavefold/api/sequences.hpp"
#include "wavefold/engine/device.hpp"
#include "wavefold/schedule/stages.hpp"

namespace wavefold::detail {

/// The bytes that a call's commands use, from the start of scratch.
inline u64 scratch_used(const backend::command_list& list) {
  u64 end = 0;
  for (const backend::binding& b : list.bindings) end = std::max(end, b.storage->is_scratch ? b.offset + b.bytes : 0);
  return end;
}

/// The commands with other scratch, which begins at `offset` and has its tickets at 0.
inline backend::command_list with_scratch(backend::command_list list, const std::shared_ptr<backend::memory>& scratch,
                                          u64 offset) {
  for (backend::binding& b : list.bindings) {
    if (b.storage->is_scratch) b = {scratch, offset + b.offset, b.bytes, b.idle};
  }
  return list;
}

class sequence_engine : immovable {
 public:
  sequence_engine(std::shared_ptr<device_engine> on, std::vector<ready_call> calls, u64 temporary_bytes)
      : device(std::move(on)), calls_(std::move(calls)) {
    report.temporary_bytes = temporary_bytes;
    for (const ready_call& c : calls_) {
      report.launches += c.host_work ? 1 : 0;
      for (const backend::command& command : c.list.commands) report.launches += command.kernel ? 1 : 0;
    }
    if (engine::of(*device).is_host()) return;
    join_calls();
    sort_into_stages(joined_);
    if (!engine::of(*device).space().has_queue) return;
    prepared_ = device->driver().prepare(joined_);
    device->driver().submit(clearing_);
  }

  std::shared_ptr<backend::completion> enqueue(u64 times) const {
    diversion* const diverted = engine::of(*device).space().destination();
    if (times == 0 || calls_.empty()) return nullptr;
    const std::lock_guard lock(replaying_);
    if (diverted == nullptr && prepared_) {
      // Another queue family may have used the scratch, whose contents are then undefined here.
      if (was_recorded_) device->driver().submit(clearing_);
      return device->driver().replay(prepared_, times);
    }
    for (; times != 0; --times) {
      for (const ready_call& c : calls_) diverted != nullptr ? diverted->add(c) : run_on_host(c);
    }
    return nullptr;
  }

  /// The commands for an application's command buffer.
  backend::command_list to_record() const {
    was_recorded_ = true;
    backend::command_list all = clearing_;
    all.append(joined_);
    return all;
  }

  const std::shared_ptr<device_engine> device;  ///< First, so that it outlives the commands.
  sequence_report report;

 private:
  /// Calls that use little scratch take these slices of it in turn, so that they can run side by side.
  static constexpr u64 slices = 32, slice_bytes = 8192;

  void join_calls() {
    u64 most_used = 0;
    bool uses_slices = false;
    for (const ready_call& c : calls_) {
      const u64 used = scratch_used(c.list);
      most_used = std::max(most_used, used);
      uses_slices = uses_slices || (used != 0 && used <= slice_bytes);
    }
    const auto small = uses_slices ? allocate_scratch(slices * slice_bytes, slices * slice_bytes) : nullptr;
    const auto large = most_used > slice_bytes ? allocate_scratch(round_up(most_used, 64), ticket_bytes) : nullptr;
    u64 turn = 0;
    for (const ready_call& c : calls_) {
      const u64 used = scratch_used(c.list);
      joined_.append(used > slice_bytes ? with_scratch(c.list, large, 0)
                                        : with_scratch(c.list, small, used != 0 ? turn++ % slices * slice_bytes : 0));
    }
  }

  std::shared_ptr<backend::memory> allocate_scratch(u64 bytes, u64 zeros) {
    std::shared_ptr<backend::memory> made =
        device->pool().with_room([&] { return device->driver().allocate(bytes, backend::placement::device); });
    clearing_.add_zeroing({made, 0, zeros});
    report.scratch_bytes += bytes;
    return made;
  }

  void run_on_host(const ready_call& c) const {
    c.host_work ? c.host_work() : static_cast<void>(device->driver().submit(c.list));
  }

  const std::vector<ready_call> calls_;  ///< As they were captured, for another capture or a profile.
  backend::command_list joined_;
  backend::command_list clearing_;  ///< Sets the scratch's tickets to 0. Launches leave them so.
  std::shared_ptr<const backend::prepared_commands> prepared_;
  mutable std::mutex replaying_;
  mutable std::atomic<bool> was_recorded_ = false;
};

inline const sequence_engine& engine_of(const sequence_ptr& captured) {
  if (!captured) fail(errc::invalid_argument, "this sequence is empty: it was default-constructed or moved from");
  return *captured;
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> replay(const sequence_ptr& captured, u64 times) {
  return engine_of(captured).enqueue(times);
}

WAVEFOLD_ENGINE_ENTRY const sequence_report& report_of(const sequence_ptr& captured) {
  return engine_of(captured).report;
}

}  // namespace wavefold::detail
