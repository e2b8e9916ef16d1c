// The family of many results whose elements interleave.
#pragma once

#include "wavefold/families/columns/kernel.hpp"
#include "wavefold/families/rows/family.hpp"

namespace wavefold::detail {

class columns_family final : public team_family {
 public:
  constexpr columns_family() : team_family(kernel_family::columns, {.across_outputs = true, .peels = false}) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return can_take(space); }
  bool can_take(const iteration_space& space) const override { return !lies_in_rows(space); }
  tuning_case case_of(u64 elements) const override { return {{elements / 1024, 1024}, 0b01}; }

  const reduction_family& folder() const override { return the<rows_family>; }
  void write_kernel(kernels::reduction_context& k) const override { kernels::columns_kernel(k); }

  /// Teams of one lane, of a few, and of most of the workgroup.
  void check(reduction_check& checker) const override {
    const u64 width = checker.spec.width;
    checker.check_shape(5, (2 * checker.lanes() + 3) * width);
    checker.check_shape(67, 33 * width);
    checker.check_shape(2 * checker.lanes() * checker.spec.loads + 3, 2 * width);
  }

 private:
  /// A lane has a tree to climb for each element of its vector, so it takes this many times a row's share of tiles.
  static constexpr u64 tiles_per_tree = 8;

  /// Neighbouring teams go first, for coalescing; the lanes are what is left of the workgroup.
  u64 team_lanes(const team_sizes& sizes, u64 length, u64 teams) const override {
    if (!sizes.has_teams()) return 1;
    const u64 size = sizes.workgroup();
    const u64 idle = size / std::min(size, std::bit_ceil(teams));
    const u64 across = std::min(size, narrow_team * std::bit_floor(sizes.policy.tiles_per_lane));
    return std::max(idle, std::min(sizes.for_vectors(length / tiles_per_tree), size / across));
  }
};

}  // namespace wavefold::detail
