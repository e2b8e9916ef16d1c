// How many lanes, runs and workgroups an in-order pass gets. All of that is launch arguments, so none of it compiles
// anything.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/kernels/in_order.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// What a family's use of an in-order pass costs.
struct in_order_costs {
  u64 state_room;  ///< The totals of runs that fit in scratch.
  /// A row is split between teams only if that brings this many times as many into play.
  u64 least_gain = 1;
  u64 iterations_per_tile = 0;  ///< Of the family's own loops.
  u64 head = 0;                 ///< The most elements that are loaded before a row's first.
};

/// Whether lanes on neighbouring columns use memory sectors well: with 8 columns, or 3 or more that span 16 bytes.
constexpr bool fills_sectors(u64 columns, u64 element_bytes) {
  return columns >= 8 || (columns > 2 && columns * element_bytes >= 16);
}

class in_order_shape {
 public:
  in_order_shape(const kernels::kernel_spec& spec, const launch_policy& policy, const iteration_space& space,
                 const in_order_costs& costs)
      : policy_(policy), size_(spec.tuning.workgroup_size), rows_(space.outputs()) {
    const u64 length = space.length();
    const u64 strip_tiles = divide_up(length + (length == 0 ? 0 : costs.head), u64{spec.width} * spec.loads);
    const u64 resident = policy.resident_lanes(size_);
    lanes_ = spec.kept_rank == 0 ? size_ : team_lanes(spec, space, strip_tiles, resident);
    const u64 all_tiles = divide_up(strip_tiles, lanes_);

    const u64 tile_iterations =
        2 + static_cast<u32>(std::bit_width(lanes_)) + lanes_ / least_subgroup + costs.iterations_per_tile;
    const u64 most_tiles = std::min<u64>(kernels::max_tiles_per_lane, max_iterations / tile_iterations);
    const u64 most_runs = std::max<u64>(std::min(lanes_ * kernels::max_tiles_per_lane, costs.state_room / rows_), 1);
    u64 useful = 1;
    if (all_tiles > least_tiles_to_split && rows_ * lanes_ * costs.least_gain <= resident) {
      // Each team reads the totals of the runs before its own, which should be fewer than its elements.
      const u64 cheap = u64{1} << std::bit_width(length) / 2;
      useful = std::min({policy.busy_groups() * size_ / lanes_ / rows_, all_tiles / policy.tiles_per_lane, cheap});
    }
    const u64 needed = std::max<u64>(divide_up(all_tiles, most_tiles), 1);
    tiles_ = divide_up(all_tiles, std::max(needed, std::min(useful, most_runs)));
    runs = tiles_ == 0 ? 1 : divide_up(all_tiles, tiles_);
    most_rounds_ = std::max<u64>(max_iterations / ((tiles_ + 2) * tile_iterations + runs / lanes_), 1);

    const u64 too_many_groups = divide_up(groups_for(runs), policy.max_groups);
    parts.reduced =
        std::max({divide_up(length, policy.max_work), divide_up(needed, most_runs), rows_ == 1 ? too_many_groups : 1});
    if (parts.reduced == 1)
      parts.kept = std::max(divide_up(rows_, policy.max_work / std::max<u64>(length, 1)), too_many_groups);
  }

  /// For a launch over the first `count` runs of every row.
  u64 groups_for(u64 count) const {
    return std::min(rounds(count), std::max(policy_.busy_groups(), divide_up(rounds(count), most_rounds_)));
  }
  kernels::in_order_arguments<u32> arguments_for(u64 count) const {
    return {static_cast<u32>(std::countr_zero(lanes_)), static_cast<u32>(rows_ * count), static_cast<u32>(tiles_),
            policy_.share(rounds(count), groups_for(count))};
  }

  u64 runs = 1;  ///< In a row.
  parts_needed parts;

 private:
  static constexpr u64 least_subgroup = 4;
  /// A team up to this size costs no barrier on most GPUs.
  static constexpr u64 narrow_lanes = 32;
  /// One more launch takes as long as a few tiles do.
  static constexpr u64 least_tiles_to_split = 2;

  u64 rounds(u64 count) const { return divide_up(rows_ * count, size_ / lanes_); }

  u64 team_lanes(const kernels::kernel_spec& spec, const iteration_space& space, u64 strip_tiles, u64 resident) const {
    const strided_access& lead = space.yields == yield::total ? space.lead() : space.accesses.back();
    u32 end = space.reduced_rank;
    while (end < space.rank && magnitude(lead.steps[end]) - 1 < magnitude(lead.steps[0]) - 1) ++end;
    if (fills_sectors(space.product(space.reduced_rank, end), lead.element_bytes)) return 1;
    const u64 to_fill_device = std::bit_ceil(divide_up(2 * resident, rows_));
    const u64 to_bound_work = std::bit_ceil(divide_up(strip_tiles, kernels::cascade_run));
    const u64 lanes =
        std::min({size_, std::bit_ceil(strip_tiles), std::max({narrow_lanes, to_fill_device, to_bound_work})});
    return kernels::allowed_team(spec, lanes);
  }

  const launch_policy& policy_;
  u64 size_, rows_;
  u64 lanes_ = 1, tiles_ = 0, most_rounds_ = 1;
};

}  // namespace wavefold::detail
