// Collects a thread's calls for a sequence, and gives memory to the buffers that are made meanwhile.
#pragma once

#include <map>

#include "wavefold/engine/sequence.hpp"

namespace wavefold::detail {

class capturer final : public diversion {
 public:
  explicit capturer(device_engine& on) : diversion(on, true) {}

  /// A replay may come at any time, so the memory that it uses never goes back to the pool.
  void add(ready_call next) override {
    if (next.list.commands.empty() && !next.host_work) return;
    commands_ += std::max<std::size_t>(next.list.commands.size(), 1);
    if (commands_ > max_commands) {
      fail(errc::too_large, "a sequence may have ", max_commands,
           " launches; capture fewer calls, and replay them with enqueue(times)");
    }
    for (const backend::binding& b : next.list.bindings) b.storage->is_exposed = true;
    calls.push_back(std::move(next));
  }

  /// A block that was made and dropped inside the capture serves later buffers of at least half its size.
  memory_pool::block take(u64 bytes, u64 largest) override {
    const auto spare = spare_.lower_bound(bytes);
    const bool suits = spare != spare_.end() && spare->first <= 2 * bytes;
    const memory_pool::block taken = suits ? spare_.extract(spare).mapped() : cleared(diversion::take(bytes, largest));
    return own_[taken.get()] = taken;
  }

  /// The buffers that are alive now will never share their memory.
  void keep_live_buffers() { own_.clear(); }

  void note_dropped(const memory_pool::block& block) override {
    if (own_.contains(block.get())) spare_.emplace(block->bytes, block);
  }

  std::vector<ready_call> calls;
  u64 temporary_bytes = 0;

 private:
  /// A buffer must show no older data, even before the first replay.
  memory_pool::block cleared(memory_pool::block fresh) {
    fresh->is_exposed = true;
    backend::command_list clearing;
    clearing.add_zeroing({fresh, 0, fresh->bytes});
    if (engine::of(device).space().has_queue) device.driver().submit(clearing);
    temporary_bytes += fresh->bytes;
    return fresh;
  }

  std::map<const backend::memory*, memory_pool::block> own_;
  std::multimap<u64, memory_pool::block> spare_;
  std::size_t commands_ = 0;
};

WAVEFOLD_ENGINE_ENTRY sequence_ptr capture_calls(const std::shared_ptr<device_engine>& device,
                                                 const std::function<void()>& calls) {
  // The new sequence may use an outer capture's buffers after that has dropped them.
  if (diversion* const outer = diversion::capturing()) static_cast<capturer*>(outer)->keep_live_buffers();
  capturer captured(*device);
  calls();
  return std::make_shared<sequence_engine>(device, std::move(captured.calls), captured.temporary_bytes);
}

}  // namespace wavefold::detail
