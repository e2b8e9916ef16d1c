// The memory that a queue's plans share. A queue's calls take effect in order, so one scratch serves them all.
#pragma once

#include <bit>
#include <memory>
#include <mutex>
#include <vector>

#include "wavefold/data/storage.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail {

class workspace {
 public:
  static constexpr u64 readback_bytes = 16384;

  /// Without a queue, work can only be recorded, with scratch that the recording brings.
  workspace(backend::device& queue, bool can_submit) : driver(queue), has_queue(can_submit) {}

  backend::device& queue() const {
    if (!has_queue)
      fail(errc::unsupported, "this device was adopted without a queue; record a plan into a command buffer");
    return driver;
  }

  /// Scratch of at least `bytes`, with the ticket at 0. Null without a queue.
  std::shared_ptr<backend::memory> scratch(u64 bytes) {
    const std::lock_guard lock(scratch_mutex_);
    if (has_queue && (!scratch_ || scratch_->bytes < bytes)) {
      std::shared_ptr<backend::memory> larger = driver.allocate(bytes, backend::placement::device);
      backend::command_list list;
      list.add_zeroing({larger, 0, ticket_bytes});
      driver.submit(list);
      scratch_ = std::move(larger);
    }
    return scratch_;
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
  std::mutex scratch_mutex_, spare_mutex_, staging_mutex_;
  std::shared_ptr<backend::memory> scratch_;
  std::vector<std::shared_ptr<storage>> spare_;
  std::size_t lent_ = 0;
  std::shared_ptr<storage> staging_;
};

}  // namespace wavefold::detail
