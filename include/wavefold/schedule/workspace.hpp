// The memory that a queue's plans share. A queue's calls take effect in order, so one scratch serves them all.
#pragma once

#include <bit>
#include <memory>
#include <mutex>
#include <vector>

#include "wavefold/data/diversion.hpp"
#include "wavefold/data/storage.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail {

class workspace {
 public:
  static constexpr u64 readback_bytes = 16384;

  /// For checks and searches, whose calls are never diverted.
  explicit workspace(backend::device& private_queue) : driver(private_queue), has_queue(true) {}
  /// Without a queue, work can only be recorded, with scratch that the recording brings.
  workspace(device_engine& owner, backend::device& own_driver)
      : driver(own_driver), has_queue(own_driver.private_queue() != nullptr), owner_(&owner) {}

  /// Where this thread's next call goes, or null for the queue. It refuses a call that can go nowhere.
  diversion* destination() const {
    diversion* const diverted = owner_ != nullptr ? diversion::of_calls_on(*owner_) : nullptr;
    if (!has_queue && (diverted == nullptr || !diverted->defers)) {
      fail(errc::unsupported,
           "this device was adopted without a queue; record a plan or a sequence into a command buffer");
    }
    return diverted;
  }

  std::shared_ptr<backend::completion> submit(backend::command_list list) const {
    diversion* const diverted = destination();
    if (owner_ != nullptr) owner_->pool().age();
    if (diverted == nullptr) return driver.submit(list);
    diverted->add({std::move(list)});
    return nullptr;
  }

  void run(backend::command_list list, const std::shared_ptr<backend::memory>& result, std::span<std::byte> to) const {
    if (owner_ != nullptr) owner_->pool().age();
    if (diversion* const diverted = destination()) diverted->add({std::exchange(list, {})});
    driver.run(list, result, to);
  }

  /// Scratch of at least `bytes`, with the tickets at 0. Without a queue it only stands for that of a sequence.
  std::shared_ptr<backend::memory> scratch(u64 bytes) {
    const std::lock_guard lock(scratch_mutex_);
    if (scratch_ && scratch_->bytes >= bytes) return scratch_;
    const std::shared_ptr<backend::memory> larger = has_queue ? driver.allocate(bytes, backend::placement::device)
                                                              : std::make_shared<backend::memory>(bytes, nullptr);
    larger->is_scratch = true;
    backend::command_list list;
    list.add_zeroing({larger, 0, ticket_bytes});
    if (has_queue) driver.submit(list);
    return scratch_ = larger;
  }

  /// Lends one call a place for the results that it waits for.
  class loan : immovable {
   public:
    explicit loan(workspace& lender) : lender_(lender) {
      const std::lock_guard lock(lender.spare_mutex_);
      if (lender.spare_.empty()) {
        place = std::make_shared<storage>(
            storage{nullptr, {lender.driver.allocate(readback_bytes, backend::placement::readback)}, readback_bytes});
        lender.spare_.reserve(++lender.lent_);
      } else {
        place = std::move(lender.spare_.back());
        lender.spare_.pop_back();
      }
    }
    ~loan() {
      const std::lock_guard lock(lender_.spare_mutex_);
      lender_.spare_.push_back(std::move(place));
    }

    std::shared_ptr<storage> place;

   private:
    workspace& lender_;
  };

  /// Lends one transfer at a time the memory that its elements pass through.
  class staging {
   public:
    staging(workspace& lender, u64 bytes) : lock_(lender.staging_mutex_) {
      std::shared_ptr<storage>& kept = lender.staging_;
      if (!kept || kept->parts[0]->bytes < bytes) {
        kept = nullptr;
        kept = allocate_storage(lender.driver, lender.driver.capabilities(), std::bit_ceil(bytes));
      }
      place = kept;
    }

    std::shared_ptr<storage> place;

   private:
    std::lock_guard<std::mutex> lock_;
  };

  backend::device& driver;
  const bool has_queue;

 private:
  device_engine* owner_ = nullptr;
  std::mutex scratch_mutex_, spare_mutex_, staging_mutex_;
  std::shared_ptr<backend::memory> scratch_;
  std::vector<std::shared_ptr<storage>> spare_;
  std::size_t lent_ = 0;
  std::shared_ptr<storage> staging_;
};

}  // namespace wavefold::detail
