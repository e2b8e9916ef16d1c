// Walks a layout in row-major order, in evenly stepped runs.
#pragma once

#include <algorithm>
#include <utility>

#include "wavefold/core/layout.hpp"

namespace wavefold::detail::host {

class run_finder {
 public:
  struct run {
    u64 place;
    u64 step;
    std::size_t count;
  };

  explicit run_finder(const layout& where) {
    merged_.offset = where.offset;
    for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
      const u64 extent = where.extents[axis];
      if (extent == 1) continue;
      if (step_ == static_cast<u64>(where.steps[axis]) * extent || length_ == 1) {
        length_ *= extent;
      } else {
        merged_.extents.push_back(length_);
        merged_.steps.push_back(static_cast<i64>(step_));
        length_ = extent;
      }
      step_ = static_cast<u64>(where.steps[axis]);
    }
  }

  /// The longest run, of up to `most` elements, that begins with element `index`.
  run at(u64 index, std::size_t most) const {
    if (merged_.extents.rank() == 0) return {merged_.offset + index * step_, step_, most};
    const u64 within = index % length_;
    return {merged_.place_of(index / length_) + within * step_, step_,
            static_cast<std::size_t>(std::min<u64>(most, length_ - within))};
  }
  /// Gives `use` each run of `count` elements from `first` on, and how many of them came before it.
  template <std::invocable<run, std::size_t> Use>
  void for_each(u64 first, std::size_t count, const Use& use) const {
    if (count == 0) return;
    if (merged_.extents.rank() == 0) return use(at(first, count), 0);
    const std::size_t last = merged_.extents.rank() - 1;
    const u64 step = step_, length = length_, side = merged_.extents[last],
              apart = static_cast<u64>(merged_.steps[last]);
    u64 index = first / length, within = first % length;
    for (std::size_t done = 0; done < count;) {
      // Only the first of the runs that lie side by side takes divisions.
      u64 start = merged_.place_of(index);
      for (const u64 end = index + side - index % side; index < end && done < count; ++index, start += apart) {
        const auto some = static_cast<std::size_t>(std::min<u64>(count - done, length - within));
        use(run{start + std::exchange(within, 0) * step, step, some}, done);
        done += some;
      }
    }
  }
  u64 step() const { return step_; }
  u64 length() const { return length_; }

 private:
  layout merged_;  ///< Of the runs' first elements.
  u64 length_ = 1;
  u64 step_ = 0;
};

}  // namespace wavefold::detail::host
