// The family of many results with contiguous elements. It also takes any other layout, and folds many results.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/reduce/rows/kernel.hpp"

namespace wavefold::detail {

/// Whether one operand lies along the first reduced axis and another along the first kept one.
inline bool has_crossed_operands(const iteration_space& space) {
  bool along = false, across = false;
  for (u32 i = 0; i < space.operand_count && space.operand_count > 1 && space.kept_rank() > 0; ++i) {
    const strided_access& operand = space.accesses[i];
    along |= operand.is_stored && magnitude(operand.steps[0]) == 1 && operand.steps[space.reduced_rank] != 0;
    across |= space.lies_along(operand, space.reduced_rank, narrow_team);
  }
  return along && across;
}

class rows_family final : public team_family {
 public:
  constexpr rows_family() : team_family(kernel_family::rows, {.takes_tickets = true}, kernels::cascade_run) {}

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = team_family::pattern_of(space);
    const bool has_vectors = *std::max_element(out.widths.begin(), out.widths.end()) >= 4;
    if (has_vectors && space.length() * space.lead().element_bytes <= short_row_bytes) out.most_loads = 2;
    return out;
  }
  tuning_case case_of(u64 elements) const override { return {{elements / 1024, 1024}, 0b10}; }

  const reduction_family& fold_family() const override { return *this; }
  /// The masks of a large batch can decide the kernel's register count. Taking edge tiles in two halves made the
  /// moments of rows of 768 `half` values 12 to 20% faster on an H200.
  void shape_batch(reduction_spec& spec, u32 /*element_bytes*/) const override {
    spec.halves_edges = spec.op->combines_slowly && spec.loads * spec.width > 16 && spec.loads % 2 == 0;
  }
  void write_kernel(kernels::reduction_context& k) const override { kernels::rows_kernel(k); }

  /// Teams of one lane, narrow teams, then rows that are split between workgroups.
  void check(reduction_check& checker) const override {
    checker.check_shape(7, 2 * checker.lanes() + 3);
    checker.check_shape(std::min(checker.lanes(), narrow_team) * checker.spec.width * checker.spec.loads - 1, 35);
    checker.check_splits(2 * checker.tile() + 5, 2);
  }

 private:
  /// Teams widen until each resident invocation has this many tasks, so that the last wave of workgroups costs little.
  static constexpr u64 waves = 4;
  /// Rows up to this size get two loads in a batch, since most of a larger batch would be masked.
  static constexpr u64 short_row_bytes = 256;
  /// With 32 neighbouring lanes on 8 rows, an operand that lies across the rows is read in whole sectors too.
  static constexpr u64 crossing_team = 4;
  static constexpr u64 tiles_per_split = 16;

  /// One team folds a row's partial states. Once half the device has work, more splits cost more than they gain.
  u64 worthwhile_splits(const team_sizes& /*sizes*/, u64 tiles, u64 filling) const override {
    return std::max(divide_up(filling, 2), tiles / tiles_per_split);
  }

  /// A team is wider than `narrow_team` only if the rows are too few to fill the device or too long for one cascade.
  /// For rows of 49 on an H200, four lanes a row were 10% slower than two.
  u64 team_lanes(const team_sizes& sizes, u64 vectors, u64 rows) const override {
    if (!sizes.spec.reads_states && has_crossed_operands(sizes.space)) return sizes.allowed(crossing_team);
    const u64 enough_work = std::bit_ceil(divide_up(waves * sizes.resident_lanes(), std::max<u64>(rows, 1)));
    const u64 bounded_work = std::bit_ceil(divide_up(vectors + 1, u64{sizes.spec.loads} * kernels::cascade_run));
    return sizes.allowed(
        std::max(std::min(sizes.for_vectors(vectors), std::max(narrow_team, enough_work)), bounded_work));
  }
};

}  // namespace wavefold::detail
