// From held rows to launches: one for all picks, or for every four quantiles.
#pragma once

#include "wavefold/algorithms/select/held/context.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

inline bool holds_rows_of(const held_rows_spec& spec, const iteration_space& space) {
  access_pattern layout = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
  if (spec.team == 1) return serves_rows(spec, layout) && space.length() == spec.length;
  vector_finder(space, {.peels = space.reduced_rank == 1}).describe_operands(layout);
  return serves_rows(spec, layout) &&
         space.length() + (is_skewed(space, layout, spec.width) ? spec.width - 1 : 0) <= spec.length;
}

/// The kept axis along which an access that does not fit reaches furthest, or else the longest. There are several rows.
inline u32 axis_to_halve(const iteration_space& rows, const strided_access* unfit) {
  const auto rank_of = [&](u32 axis) {
    const u64 further = rows.extents[axis] - 1;
    return std::pair(unfit != nullptr ? further * magnitude(unfit->steps[axis]) : 0, further);
  };
  u32 found = rows.reduced_rank;
  for (u32 axis = found + 1; axis < rows.rank; ++axis) found = rank_of(axis) > rank_of(found) ? axis : found;
  return found;
}

/// It appends nothing and gives false unless the kernel serves the space, and every row lies in one binding.
inline bool schedule_held_rows(const held_rows_spec& spec, const built_kernel& built, iteration_space whole,
                               const launch_target& target) {
  if (whole.segmented || whole.outputs() == 0 || whole.length() == 0 || whole.ranks->count - 1 >= most_held_ranks)
    return false;
  const ranking& ranks = *whole.ranks;
  const launch_policy& policy = target.policy;
  kernels::held_rows_arguments<u32> a{};
  const std::span sinks = std::span(whole.accesses).subspan(whole.first_sink());
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    a.rank_steps[i] = static_cast<u32>(sinks[i].record);
    sinks[i].record *= static_cast<i64>(ranks.count - 1);
  }
  const u64 tiles_each = std::max<u64>(max_iterations / spec.iterations(ranks.count), 1);
  const u64 most_rows = std::min(policy.max_work / whole.length(), policy.max_groups * tiles_each * spec.tile_rows());
  std::vector<iteration_space> pieces;
  const std::function<bool(const iteration_space&)> add = [&](const iteration_space& rows) {
    const strided_access* const unfit = misfit(rows, policy.max_binding_bytes);
    if (unfit == nullptr && rows.outputs() <= most_rows) {
      pieces.push_back(rows);
      return holds_rows_of(spec, rows);
    }
    if (rows.outputs() == 1 || pieces.size() > 64 * max_parts) return false;
    const u32 axis = axis_to_halve(rows, unfit);
    const axis_cut halves = cut_evenly(rows, axis, axis + 1, 2, policy);
    return add(halves.part(rows, 0)) && add(halves.part(rows, 1));
  };
  if (!add(whole)) return false;

  const u64 together = spec.ranks.picks ? ranks.count : spec.ranks.brackets;
  for (const iteration_space& piece : pieces) {
    const u64 tiles = divide_up(piece.outputs(), spec.tile_rows());
    const u64 busy = policy.compute_units * divide_up(spec.resident_lanes, spec.tuning.workgroup_size);
    const u64 groups = std::max(std::min({tiles, busy, policy.max_groups}), divide_up(tiles, tiles_each));
    a.tiles = policy.share(tiles, groups);
    for (u64 first = 0; first < ranks.count; first += together) {
      a.wanted = static_cast<u32>(std::min(together, ranks.count - first));
      for (u32 i = 0; i < a.wanted && !spec.ranks.picks; ++i) {
        const u64 bits = std::bit_cast<u64>(ranks.fractions[static_cast<std::size_t>(first) + i]);
        a.fraction_low[i] = static_cast<u32>(bits);
        a.fraction_high[i] = static_cast<u32>(bits >> 32);
      }
      std::vector<strided_access> places(piece.sinks().begin(), piece.sinks().end());
      for (strided_access& sink : places) {
        const i64 step = sink.record / static_cast<i64>(std::max<u64>(ranks.count - 1, 1));
        sink.first += first * static_cast<u64>(step);
        sink.record = step * (a.wanted - 1);
      }
      launch_writer(built, piece, places, target).launch(groups, a);
    }
  }
  return true;
}

}  // namespace wavefold::detail
