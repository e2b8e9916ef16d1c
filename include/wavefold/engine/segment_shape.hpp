// The passes of `kernels/segments.hpp` for a box: their teams and workgroups, and how they divide the scratch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "wavefold/engine/launch_shape.hpp"

namespace wavefold::detail {

/// Places in scratch are in words from the counters of the two lists, which come first.
struct segment_shape {
  struct pass {
    kernels::segment_pass which;
    u32 lanes;
    u32 groups;
  };

  std::array<pass, 4> passes{};
  u32 pass_count = 0;
  u32 small_limit = 0, medium_limit = 0, block_bits = 0, blocks = 0, list_capacity = 0;
  u64 reduced_parts = 1;
  u64 kept_parts = 1;

  static constexpr u32 marks_at = 4;
  u32 states_at = 0, lists_at = 0;
};

inline segment_shape shape_segments(const kernels::kernel_spec& spec, const iteration_space& b, u32 state_words,
                                    u64 room_words) {
  const launch_shaper shaper(spec);
  const u64 size = spec.tuning.workgroup_size;
  const u64 items = u64{spec.loads} * spec.width;
  const u64 length = b.length();
  const u64 segments = b.extents[b.rank - 1];
  const u64 columns = b.outputs() / segments;

  // Blocks are few enough for one team to mark and one workgroup to fold, and their states get half of the room.
  const u64 most_blocks =
      std::min({u64{8192}, size * kernels::max_tiles_per_lane, room_words / 2 / (columns * state_words + 1)});
  const u64 longest_block = size * items * kernels::max_tiles_per_lane / 4;
  segment_shape out;
  if (most_blocks < 16 && columns > 1) {
    out.kept_parts = 2;
    return out;
  }
  out.reduced_parts = divide_up(
      length, std::min(std::max<u64>(most_blocks, 1) * longest_block, std::max<u64>(max_launch_elements / columns, 1)));
  out.kept_parts = divide_up(b.outputs(), std::min(max_launch_elements, u64{spec.device.max_groups} * 256));
  if (out.reduced_parts > 1 || out.kept_parts > 1) return out;

  const u64 block = std::bit_ceil(std::max(size * items * 4, divide_up(length, std::max<u64>(most_blocks, 1))));

  // A large mean may come from one giant among tiny ones, so the first pass never has wide teams.
  const u64 mean_tiles = length / segments / items;
  const u64 small_lanes = shaper.allowed(mean_tiles < 8 ? std::bit_floor(std::max<u64>(mean_tiles / 2, 1)) : 1);
  const u64 medium_lanes = shaper.allowed(narrow_team / 2);
  const u64 small_limit = small_lanes * items * std::min<u64>(u64{4} * spec.tuning.tiles_per_lane, 32);
  const u64 medium_limit = std::max(medium_lanes * items * 16, small_limit);
  out.small_limit = static_cast<u32>(small_limit);
  out.medium_limit = static_cast<u32>(medium_limit);
  out.block_bits = static_cast<u32>(std::countr_zero(block));
  out.blocks = static_cast<u32>(length / block);
  out.states_at = segment_shape::marks_at + out.blocks;
  out.lists_at = out.states_at + static_cast<u32>(out.blocks * columns * state_words);
  out.list_capacity = static_cast<u32>((room_words - out.lists_at) / 2);

  // A pass is launched for the most that it could have to do; with less, its workgroups leave at once.
  const auto add = [&](kernels::segment_pass which, u64 lanes, u64 tasks) {
    const u64 work = length * columns / (size * items) + tasks * 16 / (size / lanes);
    const u64 groups =
        std::min(divide_up(tasks, size / lanes), std::max(shaper.busy_groups(), work * 8 / max_iterations));
    out.passes[out.pass_count++] = {which, static_cast<u32>(lanes),
                                    static_cast<u32>(std::min<u64>(groups, spec.device.max_groups))};
  };
  add(kernels::segment_pass::all, small_lanes, b.outputs());
  const auto listed = [&](u64 limit) {
    const u64 most = length / limit * columns;
    return most <= out.list_capacity ? std::min(most, b.outputs()) : b.outputs();
  };
  if (length > small_limit) add(kernels::segment_pass::medium, medium_lanes, listed(small_limit));
  if (length > medium_limit && out.blocks != 0) add(kernels::segment_pass::blocks, size, out.blocks * columns);
  if (length > medium_limit) add(kernels::segment_pass::large, size, listed(medium_limit));
  return out;
}

}  // namespace wavefold::detail
