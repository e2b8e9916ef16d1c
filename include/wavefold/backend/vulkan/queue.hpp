// Submits command buffers to one VkQueue, reuses them, and knows how far the device has got.
#pragma once

#include <bit>
#include <chrono>
#include <list>
#include <mutex>

#include "wavefold/backend/vulkan/encoder.hpp"

namespace wavefold::detail::backend::vulkan {

enum class purpose {
  queued,
  readback,  ///< The caller will wait, and read mapped memory.
  timing,    ///< The caller will wait, and read a timestamp from before the commands and one from after.
};

/// Submissions are numbered from 1, and finish in that order. Safe to call from several threads.
class queue {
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

  queue(const queue&) = delete;
  queue& operator=(const queue&) = delete;

  ~queue() { finish(); }

  void abandon() {
    finish();
    context_->as_parent().abandoned = true;
  }

  VkQueryPool timestamps() const { return timestamps_.get(); }

  /// Each submission costs an H200 5 us, and a launch within one 3. So while the device is busy, queued calls gather
  /// into batches that grow fourfold. Asking after a call sends it.
  u64 submit(const command_list& list, purpose why) {
    std::unique_lock lock(mutex_);
    keep_backlog_bounded(lock);
    context_->adopted() ? collect_in_fours() : collect();
    const bool idle = finished_ == submitted_;
    // Sending before gathering means that a call which fails leaves nothing of itself behind.
    if (why != purpose::queued || context_->adopted() || (idle && gathered_calls_ == 0)) {
      flush();
      batch_calls_ = 4;
      return send(list, why);
    }
    if (idle || gathered_calls_ >= batch_calls_) {
      flush();
      batch_calls_ = std::min(4 * batch_calls_, most_batch_calls);
    }
    gathered_.append(list);
    ++gathered_calls_;
    return submitted_ + 1;
  }

  u64 copy(const std::shared_ptr<backend::memory>& from, const std::shared_ptr<backend::memory>& to,
           const VkBufferCopy& region) {
    const std::lock_guard lock(mutex_);
    flush();
    const auto chosen = record([&](encoder& out, slot&) { out.copy(native(*from), native(*to), region); });
    return start(chosen, [&](resources& held) { held = {from, to}; });
  }

  void wait(u64 number) {
    std::unique_lock lock(mutex_);
    wait(number, lock);
  }

  void drain() {
    std::unique_lock lock(mutex_);
    flush();
    wait(submitted_, lock);
  }

  bool ready(u64 number) {
    const std::lock_guard lock(mutex_);
    if (number > submitted_) flush();
    if (number > finished_) collect();
    return number <= finished_;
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
  /// Waking from a fence has been seen to take from 35 to 180 us. After so long, that is under half a percent.
  static constexpr std::chrono::milliseconds polling_time{50};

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

  struct fence {
    owned<VkFence> handle;
    u64 submission = 0;
    u32 waiters = 0;  ///< It must not be reset under them.
  };

  void finish() noexcept {
    try {
      drain();
    } catch (const error&) {
      const std::lock_guard exclusive(context_->handles.lock);
      vk_.vkQueueWaitIdle(context_->handles.queue);
    }
  }

  void describe(const command_list& list, purpose why) {
    key_.assign(1, static_cast<u64>(why));
    for (const command& c : list.commands) {
      key_.push_back(c.kernel ? native(*c.kernel).serial : 0);
      key_.push_back(c.groups);
      for (const binding& b : list.bindings_of(c)) {
        for (const u64 part : {native(*b.storage).serial, b.offset, b.bytes}) key_.push_back(part);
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

  u64 send(const command_list& list, purpose why) {
    describe(list, why);
    u64 digest = 0;
    for (const u64 word : key_) digest = std::rotl(digest, 7) + word;
    auto chosen = find_recorded(digest);
    if (chosen == idle_.end()) {
      chosen = record([&](encoder& out, slot& s) {
        if (why == purpose::timing) out.timestamp(timestamps(), 0);
        out.encode(list, s.descriptors, arguments_);
        if (why == purpose::timing) out.timestamp(timestamps(), 1);
        if (why == purpose::readback) out.barrier(launches | transfers, host_reads);
      });
      chosen->key = key_;
      chosen->digest = digest;
    }
    return start(chosen, [&](resources& held) { hold(held, list); });
  }

  /// After a failure the calls stay gathered, so that none is lost unreported.
  void flush() {
    if (gathered_calls_ == 0) return;
    send(gathered_, purpose::queued);
    gathered_.clear();
    gathered_calls_ = 0;
  }

  template <class Hold>
  u64 start(slots::iterator chosen, const Hold& fill) {
    auto info = tagged<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.commandBufferCount = 1;
    info.pCommandBuffers = &chosen->commands;
    const VkFence signal = spare_fence();
    {
      const std::lock_guard exclusive(context_->handles.lock);
      check(vk_.vkQueueSubmit(context_->handles.queue, 1, &info, signal), "vkQueueSubmit");
    }
    spare_fences_.front().submission = chosen->submission = ++submitted_;
    fences_.splice(fences_.end(), spare_fences_, spare_fences_.begin());
    fill(chosen->held);
    pending_.splice(pending_.end(), idle_, chosen);
    return submitted_;
  }

  /// Makes the first spare fence ready for a submission.
  VkFence spare_fence() {
    if (spare_fences_.empty() || spare_fences_.front().waiters != 0) {
      const auto info = tagged<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
      spare_fences_.push_front({context_->create(vk_.vkCreateFence, vk_.vkDestroyFence, info, "vkCreateFence")});
    } else {
      check(vk_.vkResetFences(device_, 1, &spare_fences_.front().handle.get()), "vkResetFences");
    }
    return spare_fences_.front().handle.get();
  }

  bool signalled(const fence& f) const {
    return check(vk_.vkGetFenceStatus(device_, f.handle.get()), "vkGetFenceStatus") == VK_SUCCESS;
  }

  void collect() {
    while (!fences_.empty() && signalled(fences_.front())) retire(fences_.front().submission);
  }

  /// For when nothing hangs on how far the device has got. Asking a fence costs 0.4 us, and it answers for all before
  /// it.
  void collect_in_fours() {
    while (fences_.size() >= 8 && signalled(*std::next(fences_.begin(), 3))) retire(finished_ + 4);
  }

  void retire(u64 number) {
    finished_ = std::max(finished_, number);
    while (!fences_.empty() && fences_.front().submission <= finished_) {
      spare_fences_.splice(spare_fences_.end(), fences_, fences_.begin());
    }
    while (!pending_.empty() && pending_.front().submission <= finished_) {
      pending_.front().held.clear();
      idle_.splice(pending_.front().key.empty() ? idle_.begin() : idle_.end(), pending_, pending_.begin());
    }
  }

  /// Unlocks meanwhile, so that other threads can go on submitting.
  void wait(u64 number, std::unique_lock<std::mutex>& lock) {
    if (number <= finished_) return;
    if (number > submitted_) flush();
    fence& f = *std::find_if(fences_.begin(), fences_.end(), [&](const fence& x) { return x.submission >= number; });
    const u64 covered = f.submission;
    ++f.waiters;
    lock.unlock();
    const VkResult result = await(f.handle.get());
    lock.lock();
    --f.waiters;
    check(result, "waiting for a fence");
    retire(covered);
  }

  VkResult await(VkFence signal) const {
    // On a CPU device, polling would take a core from the work that it waits for.
    if (context_->physical.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
      const auto end = std::chrono::steady_clock::now() + polling_time;
      do {
        if (const VkResult status = vk_.vkGetFenceStatus(device_, signal); status != VK_NOT_READY) return status;
      } while (std::chrono::steady_clock::now() < end);
    }
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT) result = vk_.vkWaitForFences(device_, 1, &signal, VK_TRUE, ~u64{0});
    return result;
  }

  /// Not on an application's queue, which may be waiting for something that this very thread has yet to do.
  void keep_backlog_bounded(std::unique_lock<std::mutex>& lock) {
    if (submitted_ - finished_ >= longest_backlog && !context_->adopted()) wait(finished_ + 1, lock);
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
  std::list<fence> fences_;
  std::list<fence> spare_fences_;
  std::vector<u64> key_;
  u64 submitted_ = 0;
  u64 finished_ = 0;
  command_list gathered_;  ///< Calls that will be submission `submitted_ + 1`.
  u32 gathered_calls_ = 0;
  u32 batch_calls_ = 4;
};

}  // namespace wavefold::detail::backend::vulkan
