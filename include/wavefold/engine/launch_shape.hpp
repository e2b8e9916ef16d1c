// How many lanes and workgroups a box gets. All of it is launch arguments, so none of it compiles anything.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/kernels/geometry.hpp"
#include "wavefold/kernels/workgroup.hpp"
#include "wavefold/schedule/iteration_space.hpp"

namespace wavefold::detail {

/// Bounds a launch's time, for watchdogs, and keeps its indices within 31 bits.
inline constexpr u64 max_launch_elements = u64{1} << 30;
/// Bounds an invocation's loop iterations, with room below the 65535 at which lavapipe 22 stops.
inline constexpr u64 max_iterations = 16384;
/// A team up to this size costs no barrier on most GPUs, and its loads are still coalesced.
inline constexpr u64 narrow_team = 32;

/// So many states are written and folded in a few microseconds.
inline constexpr u64 cheap_states = 96 * 1024;

struct launch_shape {
  u32 lanes = 1;
  u32 splits = 1;
  u32 groups = 1;
  kernels::sharing<u32> tiles{};
  kernels::sharing<u32> rounds{};
  /// If above 1, the box is too large for one launch, and must first be cut into so many parts.
  u64 reduced_parts = 1;
  u64 kept_parts = 1;
};

class launch_shaper {
 public:
  explicit launch_shaper(const kernels::kernel_spec& spec)
      : spec_(spec),
        size_(spec.tuning.workgroup_size),
        busy_(std::min<u64>(u64{spec.device.compute_units} * spec.tuning.groups_per_unit, spec.device.max_groups)) {}

  /// `state_room` is how many states fit in scratch.
  launch_shape shape(const iteration_space& b, u64 state_room) const {
    const bool columns = spec_.family == kernel_family::columns;
    const u64 outputs = b.outputs();
    const u64 vectors = columns ? b.length() : divide_up(b.length(), spec_.width);
    const u64 team_tasks = columns ? outputs / spec_.width : divide_up(outputs, spec_.rows_in_flight);
    const u64 lanes = spec_.has_one_output() ? size_
                      : columns              ? column_lanes(vectors, team_tasks)
                                             : row_lanes(vectors, team_tasks);
    const u64 rounds = divide_up(team_tasks, size_ / lanes);
    const u64 tiles = divide_up(vectors + 1, lanes * spec_.loads);  // A misaligned head may add a vector.

    // One workgroup must be able to fold the splits.
    const bool may_split = !spec_.reads_states && spec_.family != kernel_family::short_rows;
    const u64 most_splits =
        may_split ? std::min<u64>(kernels::max_tiles_per_lane * std::min<u64>(size_, 8), spec_.device.max_groups) : 1;
    const u64 least_splits = may_split ? divide_up(tiles, kernels::max_tiles_per_lane) : 1;
    const u64 room = std::max<u64>(state_room / outputs, 1);
    const u64 useful = std::min(busy_ / rounds, divide_up(vectors, lanes * spec_.loads * spec_.tuning.tiles_per_lane));
    // Once the device is full, many more states cost more to write and fold than the finer shares gain.
    const u64 cheap = std::max(resident_lanes() / size_ / rounds, cheap_states / outputs);
    const u64 splits = std::max(least_splits, std::min({useful, cheap, most_splits, room}));

    const u64 lane_tiles = divide_up(tiles, splits);
    const u64 most_rounds =
        max_iterations / (lane_tiles + 12 * u64{std::max(spec_.rows_in_flight, columns ? spec_.width : 1)});
    const u64 sharers = std::min(rounds, std::max(busy_ / splits, divide_up(rounds, std::max<u64>(most_rounds, 1))));

    launch_shape out{static_cast<u32>(lanes), static_cast<u32>(splits), static_cast<u32>(sharers * splits),
                     share(tiles, splits), share(rounds, sharers)};
    out.reduced_parts = std::max(divide_up(b.length(), max_launch_elements),
                                 divide_up(splits, outputs == 1 ? std::min(most_splits, room) : most_splits));
    if (out.reduced_parts <= 1 && outputs > 1) {
      out.kept_parts = std::max({divide_up(splits, room), divide_up(sharers * splits, spec_.device.max_groups),
                                 divide_up(outputs, max_launch_elements / std::max<u64>(b.length(), 1))});
    }
    return out;
  }

  /// A team for rows of so many vectors: wider than `narrow_team` only where the rows are too few or too long for that.
  u64 row_lanes(u64 vectors, u64 rows) const {
    if (spec_.family == kernel_family::short_rows) {
      const u32 subgroup = spec_.tuning.strategy != strategy::shared_memory ? spec_.device.subgroup_size : 0;
      return has_teams() ? std::min<u64>(lanes_for(vectors), subgroup != 0 ? std::min(subgroup, 8U) : 8) : 1;
    }
    const u64 enough_work = std::bit_ceil(divide_up(4 * resident_lanes(), std::max<u64>(rows, 1)));
    const u64 bounded_work = std::bit_ceil(divide_up(vectors + 1, u64{spec_.loads} * kernels::cascade_run));
    return allowed(std::max(std::min(lanes_for(vectors), std::max(narrow_team, enough_work)), bounded_work));
  }

  u64 allowed(u64 lanes) const {
    if (has_teams()) return std::min(lanes, size_);
    return lanes > std::max<u64>(size_ / 8, 1) ? size_ : 1;
  }

  u64 busy_groups() const { return busy_; }

 private:
  bool has_teams() const { return kernels::workgroup::has_teams(spec_.tuning, spec_.device); }
  u64 resident_lanes() const { return std::min<u64>(busy_ * size_, u64{spec_.device.compute_units} * 2048); }

  u64 lanes_for(u64 vectors) const {
    return std::min(size_, std::bit_ceil(divide_up(vectors, u64{spec_.loads} * spec_.tuning.tiles_per_lane)));
  }

  /// Neighbouring teams go first, for coalescing; the lanes are what is left of the workgroup.
  u64 column_lanes(u64 length, u64 teams) const {
    if (!has_teams()) return 1;
    const u64 idle = size_ / std::min(size_, std::bit_ceil(teams));
    const u64 across = std::min(size_, narrow_team * std::bit_floor(spec_.tuning.tiles_per_lane));
    return std::max(idle, std::min(lanes_for(length / 8), size_ / across));
  }

  kernels::sharing<u32> share(u64 total, u64 sharers) const {
    const auto each = static_cast<u32>(divide_up(total, sharers));
    if (spec_.tuning.traversal == traversal::contiguous) return {each, 1, each};
    return {1, static_cast<u32>(sharers), static_cast<u32>(total)};
  }

  const kernels::kernel_spec& spec_;
  u64 size_;
  u64 busy_;  ///< Workgroups that keep the device busy.
};

}  // namespace wavefold::detail
