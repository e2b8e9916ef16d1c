// Submits command buffers to one VkQueue, gathering calls into them and reusing them.
#pragma once

#include <bit>
#include <cstring>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/command_buffers.hpp"
#include "wavefold/backend/vulkan/timeline.hpp"

namespace wavefold::detail::backend::vulkan {

/// What a submission does besides its commands. With any of these, the caller will wait for it.
struct purpose {
  static constexpr u32 queued = 0;
  static constexpr u32 readback = 1;  ///< Makes mapped memory readable.
  static constexpr u32 starts_clock = 2;
  static constexpr u32 stops_clock = 4;
  static constexpr u32 timing = starts_clock | stops_clock;
  static constexpr u32 copying = 8;  ///< It has no commands but a copy to or from the host.
};

/// Safe to call from several threads.
class queue final : public stoppable, immovable {
 public:
  explicit queue(shared_context owner) : context_(std::move(owner)), vk_(context_->vk), pool_(context_) {
    auto queries = tagged<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
    queries.queryType = VK_QUERY_TYPE_TIMESTAMP;
    queries.queryCount = 2;
    timestamps_ = context_->create(vk_.vkCreateQueryPool, vk_.vkDestroyQueryPool, queries, "vkCreateQueryPool");
  }

  ~queue() { finish(); }

  /// Its objects are left to the operating system.
  void stop() noexcept override {
    finish();
    context_->as_parent().abandoned = true;
  }

  VkQueryPool timestamps() const { return timestamps_.get(); }

  /// Each submission costs an H200 5 us, and a launch within one 3. So while the device is busy, queued calls gather
  /// into batches that grow fourfold, as far as a watchdog allows. Asking after a call sends it.
  u64 submit(const command_list& list, u32 why) {
    std::unique_lock lock(mutex_);
    const u64 work = work_of(list);
    make_ready_for(list, lock);
    const bool idle = progress_.finished() == progress_.submitted();
    const u64 most_work = context_->capabilities.max_submitted_work;
    // Sending before gathering means that a call which fails leaves nothing of itself behind.
    if (why != purpose::queued || context_->adopted() || (idle && gathered_calls_ == 0) || work > most_work) {
      flush();
      batch_calls_ = 4;
      return work > most_work ? send_in_pieces(list, why) : send(list, why);
    }
    if (idle || gathered_calls_ >= batch_calls_ || gathered_work_ + work > most_work) {
      flush();
      batch_calls_ = std::min(4 * batch_calls_, most_batch_calls);
    }
    gathered_.append(list);
    ++gathered_calls_;
    gathered_work_ += work;
    return progress_.submitted() + 1;
  }

  /// A submission takes as many of the command buffers as the watchdog allows.
  u64 replay(const std::shared_ptr<const recorded_commands>& recorded, u64 times) {
    std::unique_lock lock(mutex_);
    std::array<VkCommandBuffer, most_batch_calls> batch;
    std::size_t count = 0;
    u64 work = 0;
    const auto send_batch = [&] {
      make_ready_for(recorded->list, lock);
      flush();
      start(spare_slot(), std::span(batch).first(std::exchange(count, 0)), [&](slot& s) { s.held = {recorded}; });
      work = 0;
    };
    for (; times != 0; --times) {
      for (const recorded_commands::piece& piece : recorded->pieces()) {
        if (count == batch.size() || (work != 0 && work + piece.work > context_->capabilities.max_submitted_work))
          send_batch();
        batch[count++] = piece.commands;
        work += piece.work;
      }
    }
    send_batch();
    return progress_.submitted();
  }

  /// If there is a `destination`, `to` is mapped, and its bytes are copied there once the submission has finished.
  u64 copy(const std::shared_ptr<backend::memory>& from, const std::shared_ptr<backend::memory>& to,
           const VkBufferCopy& region, std::byte* destination = nullptr) {
    const std::lock_guard lock(mutex_);
    flush();
    key_ = {purpose::copying, serial_of(*from), serial_of(*to), region.srcOffset, region.dstOffset, region.size};
    const auto chosen = recorded_as_key([&](encoder& out, slot&) { out.copy(native(*from), native(*to), region); });
    return start(chosen, [&](slot& s) {
      s.held = {from, to};
      if (destination != nullptr) s.arriving = {native(*to).mapped(), static_cast<std::size_t>(region.size)};
      s.destination = destination;
    });
  }

  void fill(const std::shared_ptr<backend::memory>& from, const std::shared_ptr<image>& to) {
    const std::lock_guard lock(mutex_);
    flush();
    const auto chosen = record([&](encoder& out, slot&) { out.fill(native(*from), *to); });
    start(chosen, [&](slot& s) { s.held = {from, to}; });
  }

  void wait(u64 number) {
    context_->require_driver();
    std::unique_lock lock(mutex_);
    wait(number, lock);
  }

  void drain() {
    std::unique_lock lock(mutex_);
    flush();
    wait(progress_.submitted(), lock);
  }

  bool ready(u64 number) {
    context_->require_driver();
    const std::lock_guard lock(mutex_);
    if (number > progress_.submitted()) flush();
    if (number > progress_.finished()) collect();
    return number <= progress_.finished();
  }

  /// Lets go of what finished calls held, without waiting.
  void tidy() {
    const std::lock_guard lock(mutex_);
    flush();
    collect();
  }

 private:
  /// How many of the latest command buffers are searched for one that holds the same commands.
  static constexpr std::size_t remembered = 32;
  static constexpr u32 most_batch_calls = 64;
  /// A host that is this far ahead of the device is made to wait, or its backlog would take all memory.
  static constexpr u64 longest_backlog = 1024;

  struct slot {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    u64 digest = 0;        ///< Of the key, so that a search seldom reads one.
    std::vector<u64> key;  ///< What is recorded. Empty if it is not for reuse.
    descriptor_arena descriptors;
    resources held;  ///< Only while pending: once one of them is gone, the key can never match again.
    std::span<const std::byte> arriving;
    std::byte* destination = nullptr;
    u64 submission = 0;
    bool recording = false;  ///< Stays set after a failure, when it cannot begin again without a reset.
  };
  using slots = std::list<slot>;

  void finish() noexcept {
    if (!context_->as_parent().destroys_objects()) return;
    try {
      forget_destinations();
      drain();
    } catch (const error&) {
      const std::lock_guard exclusive(context_->handles.lock);
      vk_.vkQueueWaitIdle(context_->handles.queue);
    }
  }

  /// Nothing waits for them any more, so they may have been freed.
  void forget_destinations() {
    const std::lock_guard lock(mutex_);
    for (slot& s : pending_) s.destination = nullptr;
  }

  void make_ready_for(const command_list& list, std::unique_lock<std::mutex>& lock) {
    for (const command& c : list.commands) {
      if (c.kernel) native(*c.kernel).note_launch();
    }
    keep_backlog_bounded(lock);
    context_->adopted() ? progress_.poll_in_fours() : progress_.poll();
    recycle();
  }

  void describe(const command_list& list, u32 why) {
    key_.assign(1, why);
    for (const command& c : list.commands) {
      key_.push_back(c.kernel ? native(*c.kernel).serial : 0);
      key_.push_back(c.groups);
      for (const binding& b : list.bindings_of(c)) {
        for (const u64 part : {serial_of(*b.storage), b.offset, b.bytes}) key_.push_back(part);
      }
      for (const u32 word : list.arguments_of(c)) key_.push_back(word);
    }
  }

  slots::iterator find_recorded(u64 digest) {
    auto at = idle_.end();
    for (std::size_t left = std::min(idle_.size(), remembered); left > 0; --left) {
      if ((--at)->digest == digest && at->key == key_) return at;
    }
    return idle_.end();
  }

  /// The slot that has been idle for longest, or a new one.
  slots::iterator spare_slot() {
    if (idle_.size() <= remembered && (idle_.empty() || !idle_.front().key.empty())) {
      VkCommandBuffer made = pool_.allocate();
      idle_.emplace_front().commands = made;
    }
    idle_.front().key.clear();
    return idle_.begin();
  }

  template <std::invocable<encoder&, slot&> Body>
  slots::iterator record(const Body& body) {
    slot& s = *spare_slot();
    if (std::exchange(s.recording, true)) check(vk_.vkResetCommandBuffer(s.commands, 0), "vkResetCommandBuffer");
    pool_.record(s.commands, 0, [&](encoder& out) { body(out, s); });
    s.recording = false;
    return idle_.begin();
  }

  /// A slot that holds the commands which `key_` describes. `body` records them if none does yet.
  template <std::invocable<encoder&, slot&> Body>
  slots::iterator recorded_as_key(const Body& body) {
    u64 digest = 0;
    for (const u64 word : key_) digest = std::rotl(digest, 7) + word;
    if (const auto found = find_recorded(digest); found != idle_.end()) return found;
    const auto made = record(body);
    made->key = key_;
    made->digest = digest;
    return made;
  }

  u64 send(const command_list& list, u32 why) {
    describe(list, why);
    const auto chosen = recorded_as_key([&](encoder& out, slot& s) {
      if ((why & purpose::starts_clock) != 0) out.timestamp(timestamps(), 0);
      out.encode(list, s.descriptors, arguments_);
      if ((why & purpose::stops_clock) != 0) out.timestamp(timestamps(), 1);
      if (why == purpose::readback) out.barrier(launches | transfers, host_reads);
    });
    return start(chosen, [&](slot& s) { hold(s.held, list); });
  }

  u64 send_in_pieces(const command_list& list, u32 why) {
    for_each_submission(list, context_->capabilities.max_submitted_work, [&](const command_list& piece, bool is_last) {
      send(piece, is_last ? why : why & purpose::starts_clock);
      why &= ~purpose::starts_clock;
    });
    return progress_.submitted();
  }

  /// After a failure the calls stay gathered, so that none is lost unreported.
  void flush() {
    if (gathered_calls_ == 0) return;
    send(gathered_, purpose::queued);
    gathered_.clear();
    gathered_calls_ = 0;
    gathered_work_ = 0;
  }

  template <std::invocable<slot&> Hold>
  u64 start(slots::iterator chosen, const Hold& hold) {
    return start(chosen, {&chosen->commands, 1}, hold);
  }

  template <std::invocable<slot&> Hold>
  u64 start(slots::iterator chosen, std::span<const VkCommandBuffer> commands, const Hold& hold) {
    chosen->submission = progress_.submit(commands);
    hold(*chosen);
    pending_.splice(pending_.end(), idle_, chosen);
    return progress_.submitted();
  }

  /// Frees the slots of the submissions that are known to have finished.
  void recycle() {
    while (!pending_.empty() && pending_.front().submission <= progress_.finished()) {
      slot& s = pending_.front();
      if (s.destination != nullptr) std::memcpy(std::exchange(s.destination, {}), s.arriving.data(), s.arriving.size());
      s.held.clear();
      idle_.splice(s.key.empty() ? idle_.begin() : idle_.end(), pending_, pending_.begin());
    }
  }

  void collect() {
    progress_.poll();
    recycle();
  }

  void wait(u64 number, std::unique_lock<std::mutex>& lock) {
    if (number > progress_.submitted()) flush();
    progress_.wait(number, lock);
    recycle();
  }

  /// Not on an application's queue, which may be waiting for something that this very thread has yet to do.
  void keep_backlog_bounded(std::unique_lock<std::mutex>& lock) {
    if (progress_.submitted() - progress_.finished() >= longest_backlog && !context_->adopted())
      wait(progress_.finished() + 1, lock);
  }

  shared_context context_;
  const device_functions& vk_;
  command_pool pool_;
  std::mutex mutex_;
  std::unique_ptr<memory> arguments_;
  slots pending_;  ///< In the order of their last submissions.
  slots idle_;     ///< The next to be recorded over comes first.
  owned<VkQueryPool> timestamps_;
  timeline progress_{*context_};
  std::vector<u64> key_;
  command_list gathered_;  ///< Calls that will be the next submission.
  u32 gathered_calls_ = 0;
  u64 gathered_work_ = 0;
  u32 batch_calls_ = 4;
};

}  // namespace wavefold::detail::backend::vulkan
