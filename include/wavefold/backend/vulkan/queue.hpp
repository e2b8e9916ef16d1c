// Submits command buffers to one VkQueue, gathering calls into them and reusing them.
#pragma once

#include <bit>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/encoder.hpp"
#include "wavefold/backend/vulkan/timeline.hpp"

namespace wavefold::detail::backend::vulkan {

/// What a submission does besides its commands. With any of these, the caller will wait for it.
struct purpose {
  static constexpr u32 queued = 0;
  static constexpr u32 readback = 1;  ///< Makes mapped memory readable.
  static constexpr u32 starts_clock = 2;
  static constexpr u32 stops_clock = 4;
  static constexpr u32 timing = starts_clock | stops_clock;
};

/// Safe to call from several threads.
class queue final : public stoppable, immovable {
 public:
  explicit queue(shared_context owner)
      : context_(std::move(owner)), vk_(context_->vk), device_(context_->handles.device) {
    auto info = tagged<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    info.queueFamilyIndex = context_->handles.queue_family;
    pool_ = context_->create(vk_.vkCreateCommandPool, vk_.vkDestroyCommandPool, info, "vkCreateCommandPool");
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
    u64 work = 0;
    for (const command& c : list.commands) {
      work += c.work;
      if (c.kernel) native(*c.kernel).note_launch();
    }
    keep_backlog_bounded(lock);
    context_->adopted() ? progress_.poll_in_fours() : progress_.poll();
    recycle();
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

  u64 copy(const std::shared_ptr<backend::memory>& from, const std::shared_ptr<backend::memory>& to,
           const VkBufferCopy& region) {
    const std::lock_guard lock(mutex_);
    flush();
    const auto chosen = record([&](encoder& out, slot&) { out.copy(native(*from), native(*to), region); });
    return start(chosen, [&](resources& held) { held = {from, to}; });
  }

  void fill(const std::shared_ptr<backend::memory>& from, const std::shared_ptr<image>& to) {
    const std::lock_guard lock(mutex_);
    flush();
    const auto chosen = record([&](encoder& out, slot&) { out.fill(native(*from), *to); });
    start(chosen, [&](resources& held) { held = {from, to}; });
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
    u64 submission = 0;
    bool recording = false;  ///< Stays set after a failure, when it cannot begin again without a reset.
  };
  using slots = std::list<slot>;

  void finish() noexcept {
    if (!context_->as_parent().destroys_objects()) return;
    try {
      drain();
    } catch (const error&) {
      const std::lock_guard exclusive(context_->handles.lock);
      vk_.vkQueueWaitIdle(context_->handles.queue);
    }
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

  /// Records into the slot that has been idle for longest, or into a new one.
  template <class Body>
  slots::iterator record(const Body& body) {
    if (idle_.size() <= remembered && (idle_.empty() || !idle_.front().key.empty())) add_slot();
    slot& s = idle_.front();
    s.key.clear();
    if (std::exchange(s.recording, true)) check(vk_.vkResetCommandBuffer(s.commands, 0), "vkResetCommandBuffer");
    const auto begin = tagged<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    check(vk_.vkBeginCommandBuffer(s.commands, &begin), "vkBeginCommandBuffer");
    encoder out(context_, s.commands);
    // An application's own commands may touch the same buffers from any stage.
    if (context_->adopted()) out.barrier(all_commands, launches | transfers);
    body(out, s);
    if (context_->adopted()) out.barrier(launches | transfers, all_commands | host_reads);
    check(vk_.vkEndCommandBuffer(s.commands), "vkEndCommandBuffer");
    s.recording = false;
    return idle_.begin();
  }

  void add_slot() {
    auto info = tagged<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    info.commandPool = pool_.get();
    info.commandBufferCount = 1;
    VkCommandBuffer made = VK_NULL_HANDLE;
    check(vk_.vkAllocateCommandBuffers(device_, &info, &made), "vkAllocateCommandBuffers");
    idle_.emplace_front().commands = made;
  }

  u64 send(const command_list& list, u32 why) {
    describe(list, why);
    u64 digest = 0;
    for (const u64 word : key_) digest = std::rotl(digest, 7) + word;
    auto chosen = find_recorded(digest);
    if (chosen == idle_.end()) {
      chosen = record([&](encoder& out, slot& s) {
        if ((why & purpose::starts_clock) != 0) out.timestamp(timestamps(), 0);
        out.encode(list, s.descriptors, arguments_);
        if ((why & purpose::stops_clock) != 0) out.timestamp(timestamps(), 1);
        if (why == purpose::readback) out.barrier(launches | transfers, host_reads);
      });
      chosen->key = key_;
      chosen->digest = digest;
    }
    return start(chosen, [&](resources& held) { hold(held, list); });
  }

  /// A barrier reaches back into earlier submissions, so a list can be cut between any two commands.
  u64 send_in_pieces(const command_list& list, u32 why) {
    command_list piece{{}, list.bindings, list.arguments};
    u64 work = 0;
    for (const command& c : list.commands) {
      if (work != 0 && work + c.work > context_->capabilities.max_submitted_work) {
        send(piece, why & purpose::starts_clock);
        why &= ~purpose::starts_clock;
        piece.commands.clear();
        work = 0;
      }
      piece.commands.push_back(c);
      work += c.work;
    }
    return send(piece, why);
  }

  /// After a failure the calls stay gathered, so that none is lost unreported.
  void flush() {
    if (gathered_calls_ == 0) return;
    send(gathered_, purpose::queued);
    gathered_.clear();
    gathered_calls_ = 0;
    gathered_work_ = 0;
  }

  template <class Hold>
  u64 start(slots::iterator chosen, const Hold& fill) {
    chosen->submission = progress_.submit(chosen->commands);
    fill(chosen->held);
    pending_.splice(pending_.end(), idle_, chosen);
    return progress_.submitted();
  }

  /// Frees the slots of the submissions that are known to have finished.
  void recycle() {
    while (!pending_.empty() && pending_.front().submission <= progress_.finished()) {
      pending_.front().held.clear();
      idle_.splice(pending_.front().key.empty() ? idle_.begin() : idle_.end(), pending_, pending_.begin());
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
  VkDevice device_;
  std::mutex mutex_;
  std::unique_ptr<memory> arguments_;
  slots pending_;  ///< In the order of their last submissions.
  slots idle_;     ///< The next to be recorded over comes first.
  owned<VkQueryPool> timestamps_;
  owned<VkCommandPool> pool_;
  timeline progress_{*context_};
  std::vector<u64> key_;
  command_list gathered_;  ///< Calls that will be the next submission.
  u32 gathered_calls_ = 0;
  u64 gathered_work_ = 0;
  u32 batch_calls_ = 4;
};

}  // namespace wavefold::detail::backend::vulkan
