// The family of many results whose elements lie together. It also takes any other layout, and folds many results.
#pragma once

#include "wavefold/families/rows/kernel.hpp"

namespace wavefold::detail {

/// Whether the lead operand's elements lie closer along the reduced axes than along the kept ones. A step of 0 is last.
inline bool lies_in_rows(const iteration_space& space) {
  const strided_access& lead = space.lead();
  return space.kept_rank() == 0 || magnitude(lead.steps[0]) - 1 <= magnitude(lead.steps[space.reduced_rank]) - 1;
}

class rows_family final : public team_family {
 public:
  constexpr rows_family() : team_family(kernel_family::rows, {}, kernels::cascade_run) {}

  bool accepts(const iteration_space& /*space*/, const reducer* /*op*/) const override { return true; }
  tuning_case case_of(u64 elements) const override { return {{elements / 1024, 1024}, 0b10}; }

  const reduction_family& folder() const override { return *this; }
  void write_kernel(kernels::reduction_context& k) const override { kernels::rows_kernel(k); }

  /// Teams of one lane, narrow teams, then rows that are split between workgroups.
  void check(reduction_check& checker) const override {
    checker.check_shape(7, 2 * checker.lanes() + 3);
    checker.check_shape(std::min(checker.lanes(), narrow_team) * checker.spec.width * checker.spec.loads - 1, 35);
    checker.set_launch(4);
    checker.check_shape(2 * checker.tile() + 5, 2);
  }

 private:
  /// The rows should give every resident invocation this many tasks, so that the last wave of workgroups is short.
  static constexpr u64 waves = 4;

  /// Wider than `narrow_team` only where the rows are too few or too long for that.
  u64 team_lanes(const team_sizes& sizes, u64 vectors, u64 rows) const override {
    const u64 enough_work = std::bit_ceil(divide_up(waves * sizes.resident_lanes(), std::max<u64>(rows, 1)));
    const u64 bounded_work = std::bit_ceil(divide_up(vectors + 1, u64{sizes.spec.loads} * kernels::cascade_run));
    return sizes.allowed(
        std::max(std::min(sizes.for_vectors(vectors), std::max(narrow_team, enough_work)), bounded_work));
  }
};

}  // namespace wavefold::detail
