// The family of many results whose elements interleave.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/reduce/columns/kernel.hpp"
#include "wavefold/algorithms/reduce/columns/widening.hpp"
#include "wavefold/algorithms/reduce/rows/family.hpp"

namespace wavefold::detail {

/// Whether the lead repeats along the first kept axis, and all the other operands repeat or lie along it.
inline bool is_outer_product(const iteration_space& space) {
  constexpr u64 least_neighbours = 16;
  const u32 axis = space.reduced_rank;
  if (space.kept_rank() < 2 || space.extents[axis] < least_neighbours || space.lead().steps[axis] != 0) return false;
  const auto stored = std::span(space.accesses).first(space.operand_count);
  return std::ranges::any_of(stored, [&](const strided_access& o) { return o.is_stored && o.steps[axis] == 1; }) &&
         std::ranges::none_of(stored, [&](const strided_access& o) { return o.is_stored && o.steps[axis] >> 1 != 0; });
}

class columns_family final : public team_family {
 public:
  constexpr columns_family()
      : team_family(kernel_family::columns, {.across_outputs = true, .peels = false, .takes_tickets = true}) {}

  bool can_take(const iteration_space& space) const override {
    if (is_outer_product(space)) return true;
    return space.lies_in_rows() ? widening::of(space).has_value() : !has_crossed_operands(space);
  }
  access_pattern pattern_of(const iteration_space& space) const override {
    const std::optional<widening> wider = widening::of(space);
    if (wider) return team_family::pattern_of(wider->widened(space));
    access_pattern out = team_family::pattern_of(space);
    if (const u64 length = std::max<u64>(space.length(), 2); length <= short_length) {
      out.most_loads = static_cast<std::uint8_t>(divide_up(length, divide_up(length, short_loads)));
    } else if (space.product(0, space.rank) <= few_elements) {
      out.most_width = small_input_width;
    }
    return out;
  }
  tuning_case case_of(u64 elements) const override { return {{elements / 1024, 1024}, 0b01}; }

  const reduction_family& fold_family() const override { return the<rows_family>; }
  void write_kernel(kernels::reduction_context& k) const override { kernels::columns_kernel(k); }

  void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const override {
    const std::optional<widening> wider = widening::of(piece.space);
    if (!wider) return team_family::schedule(scheduler, kernel, piece);
    if (wider->end - wider->begin != piece.space.extents[0]) {
      axis_cut aligned{0, {wider->begin, wider->end, piece.space.extents[0]}};
      std::erase(aligned.ends, 0);
      aligned.ends.erase(std::unique(aligned.ends.begin(), aligned.ends.end()), aligned.ends.end());
      return scheduler.cut(piece, aligned);
    }
    const iteration_space wide = scheduler.into_states(wider->widened(piece.space), 1, 0, piece.free);
    const u64 words = wide.outputs() * scheduler.specs.state_words;
    const u64 cuts = divide_up(words, std::max<u64>(scheduler.room_words(piece.free) / 4 * 3, 1));
    if (cuts > 1 && (wider->interleaved || piece.space.outputs() == 1)) return scheduler.reduce_generally(piece);
    if (cuts > 1) return scheduler.cut(piece, parts_needed{1, cuts});
    team_family::schedule(scheduler, kernel, {wide, false, piece.free + words});
    scheduler.fold(piece, wider->parts, wider->interleaved);
  }

  /// Teams of one lane, teams of a few lanes, then columns that are split between workgroups.
  void check(reduction_check& checker) const override {
    const u64 width = checker.spec.width;
    checker.check_shape(5, (2 * checker.lanes() + 3) * width);
    checker.check_shape(67, 33 * width);
    checker.check_splits(2 * checker.lanes() * checker.spec.loads + 3, 2 * width);
  }

 private:
  /// A lane runs a tree reduction for each element of its vector, so it takes this many times `tiles_per_lane`.
  static constexpr u64 tiles_per_tree = 8;
  /// Up to `few_elements` those trees take most of the time, so vectors have at most `small_input_width` elements.
  static constexpr u64 few_elements = 1 << 21;
  static constexpr std::uint8_t small_input_width = 4;
  /// Columns up to `short_length` are divided into equal batches of at most `short_loads` loads.
  static constexpr u64 short_length = 64, short_loads = 8;
  /// Neighbouring teams must together read whole sectors of memory, unless the input has at most `few_vectors` vectors.
  static constexpr u64 sector_bytes = 32, few_vectors = 1 << 19;
  /// From this many words of state in a lane, registers limit the occupancy. For `moments` on an H200, two outputs a
  /// lane instead of four gain 7% on Vulkan and nothing on OpenCL.
  static constexpr u64 heavy_words = 16;
  /// A compute unit reads about one cache line a clock, and `lines_for_a_launch` in the time of one more launch.
  static constexpr u64 line_bytes = 128, lines_for_a_launch = 12288;
  static constexpr u64 busy_lanes = 256;  ///< The lanes that keep a compute unit busy on a small input.

  /// The workgroup first gets enough teams for coalesced loads. The team size is the workgroup size over that number.
  u64 team_lanes(const team_sizes& sizes, u64 length, u64 teams) const override {
    if (!sizes.has_teams()) return 1;
    const u64 size = sizes.workgroup();
    const u64 idle = size / std::min(size, std::bit_ceil(teams));
    const u64 across = std::min(size, narrow_team * std::bit_floor(sizes.policy.tiles_per_lane));
    const u64 usual = std::max(idle, std::min(sizes.for_vectors(length / tiles_per_tree), size / across));
    return without_a_fold(sizes, length, teams, usual).value_or(usual);
  }

  /// Every split repeats the tree reductions, so a large state or a small input gets few splits.
  u64 worthwhile_splits(const team_sizes& sizes, u64 tiles, u64 filling) const override {
    const bool is_heavy = sizes.spec.state_words * sizes.spec.width >= heavy_words;
    return std::max(divide_up(filling, is_heavy ? 4 : 2), tiles / (2 * tiles_per_tree));
  }

  /// A small input is bound by latency. Returns a team size, from `lanes` up, that spreads it over the device in one
  /// launch, if there is one. Wider teams use less of each cache line.
  static std::optional<u64> without_a_fold(const team_sizes& sizes, u64 length, u64 teams, u64 lanes) {
    const u64 size = sizes.workgroup(), loads = sizes.spec.loads;
    const u64 vector_bytes = u64{sizes.spec.width} * sizes.space.lead().element_bytes;
    const u64 row_bytes = magnitude(sizes.space.lead().steps[0]) * sizes.space.lead().element_bytes;
    if (length * std::min(row_bytes, line_bytes) > lines_for_a_launch * line_bytes) return std::nullopt;
    const u64 least_teams = teams * length <= few_vectors ? 1 : divide_up(sector_bytes, vector_bytes);
    while (2 * lanes * least_teams <= size && lanes * loads < length &&
           teams * lanes < sizes.policy.compute_units * busy_lanes)
      lanes *= 2;
    if (divide_up(length + 1, lanes * loads) > sizes.policy.tiles_for_a_launch) return std::nullopt;
    return lanes;
  }
};

}  // namespace wavefold::detail
