// The memory that a queue's plans share. A queue's calls take effect in order, so one scratch serves them all.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "wavefold/engine/scheduler.hpp"
#include "wavefold/engine/specify.hpp"

namespace wavefold::detail {

/// 1 MiB for one result, at any size. Many results get 1/64 of the input on top, up to 16 MiB in all.
inline u64 scratch_bytes_for(const request& work) {
  constexpr u64 mebibyte = u64{1} << 20;
  const bool one_result = work.any_ranks ? (*work.any_ranks)[0] == 0 : work.layout.kept_rank == 0;
  return mebibyte +
         (one_result ? 0 : std::min(round_down(std::bit_floor(work.input_bytes) / 64, mebibyte), 15 * mebibyte));
}

class workspace {
 public:
  static constexpr u64 readback_bytes = 16384;

  /// Without a queue, work can only be recorded, with scratch that the recording brings.
  workspace(backend::device& queue, bool can_submit) : driver(queue), can_submit_(can_submit) {}

  /// At least so many bytes, with the ticket at 0. Null without a queue.
  std::shared_ptr<backend::memory> scratch(u64 bytes) {
    const std::lock_guard lock(mutex_);
    if (can_submit_ && (!scratch_ || scratch_->bytes < bytes)) {
      std::shared_ptr<backend::memory> larger = driver.allocate(bytes, backend::placement::device);
      backend::command_list list;
      list.add_zeroing({larger, 0, ticket_bytes});
      driver.submit(list);
      scratch_ = std::move(larger);
    }
    return scratch_;
  }

  /// Lends one call a place for the results that it waits for.
  class loan {
   public:
    explicit loan(workspace& lender) : lender_(lender) {
      const std::lock_guard lock(lender.mutex_);
      if (lender.spare_.empty()) {
        place = std::make_shared<storage>(
            storage{nullptr, {lender.driver.allocate(readback_bytes, backend::placement::readback)}, readback_bytes});
        lender.spare_.reserve(++lender.lent_);
      } else {
        place = std::move(lender.spare_.back());
        lender.spare_.pop_back();
      }
    }
    loan(const loan&) = delete;
    loan& operator=(const loan&) = delete;
    ~loan() {
      const std::lock_guard lock(lender_.mutex_);
      lender_.spare_.push_back(std::move(place));
    }

    std::shared_ptr<storage> place;

   private:
    workspace& lender_;
  };

  backend::device& driver;

 private:
  bool can_submit_;
  std::mutex mutex_;
  std::shared_ptr<backend::memory> scratch_;
  std::vector<std::shared_ptr<storage>> spare_;
  std::size_t lent_ = 0;
};

}  // namespace wavefold::detail
