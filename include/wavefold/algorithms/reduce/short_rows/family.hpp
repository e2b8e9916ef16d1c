// The family of many results with a few bytes of elements each.
#pragma once

#include "wavefold/algorithms/reduce/rows/family.hpp"
#include "wavefold/algorithms/reduce/short_rows/kernel.hpp"

namespace wavefold::detail {

class short_rows_family final : public team_family {
 public:
  constexpr short_rows_family() : team_family(kernel_family::short_rows, {.peels = false, .splits = false}) {}

  bool can_take(const iteration_space& space) const override {
    return space.lies_in_rows() && space.length() * space.lead().element_bytes <= most_row_bytes;
  }
  tuning_case case_of(u64 elements) const override { return {{elements / 4, 4}, 0b10}; }

  const reduction_family& fold_family() const override { return the<rows_family>; }

  /// A lane takes `load_bytes` of each row, in several loads if they are narrow, and fills its batch from other rows.
  void shape_batch(reduction_spec& spec, u32 element_bytes) const override {
    const u32 vectors = spec.loads;
    spec.loads = kernels::power_within(spec.tuning.load_bytes / element_bytes / spec.width, 1, std::min(vectors, 4U));
    spec.outputs_in_flight = vectors / spec.loads;
  }

  void write_kernel(kernels::reduction_context& k) const override { kernels::short_rows_kernel(k); }

  void check(reduction_check& checker) const override {
    checker.check_shape(3, 2 * checker.lanes() * checker.spec.outputs_in_flight + 3);
    checker.check_shape(most_row_bytes / 4, checker.lanes() + 3);
  }

 private:
  /// One row of up to this size gives a lane too few loads in flight.
  static constexpr u64 most_row_bytes = 64;
  /// A team must lie within a subgroup, and with more lanes than this it spends more on shuffles than on loads.
  static constexpr u32 most_lanes = 8;

  u64 team_lanes(const team_sizes& sizes, u64 vectors, u64 /*rows*/) const override {
    if (!sizes.has_teams()) return 1;
    // A row that neighbouring outputs share is cached, so instructions are the limit, and a smaller team runs fewer.
    if (sizes.space.lead().steps[sizes.space.reduced_rank] == 0) vectors = divide_up(vectors, 2);
    const u32 subgroup = sizes.spec.tuning.strategy != strategy::shared_memory ? sizes.spec.device.subgroup_size : 0;
    return std::min<u64>(sizes.for_vectors(vectors), subgroup != 0 ? std::min(subgroup, most_lanes) : most_lanes);
  }
};

}  // namespace wavefold::detail
