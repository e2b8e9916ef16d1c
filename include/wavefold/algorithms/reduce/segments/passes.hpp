// The passes of the segments kernel for a space: their teams and workgroups, and how they divide the scratch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "wavefold/algorithms/reduce/segments/kernel.hpp"

namespace wavefold::detail {

class segment_passes {
 public:
  struct pass {
    kernels::segment_pass which;
    u64 lanes, groups;
  };

  /// The passes may use `room_words` of scratch from word `first` on.
  segment_passes(const team_sizes& sizes, u64 first, u64 room_words, bool has_first_pass)
      : sizes_(sizes),
        items_(u64{sizes.spec.loads} * sizes.spec.width),
        length_(sizes.space.length()),
        outputs_(sizes.space.outputs()),
        columns_(outputs_ / sizes.space.extents[sizes.space.rank - 1]),
        spacing_(spacing_for(sizes, columns_)),
        widest_team_(sizes.workgroup() / spacing_) {
    const u64 size = widest_team_, state_words = sizes.spec.state_words;
    // The blocks' states get half of the room.
    const u64 most_blocks =
        std::min({max_blocks, size * kernels::max_tiles_per_lane, room_words / 2 / (columns_ * state_words + 1)});
    parts = parts_for(most_blocks);
    if (parts.any()) return;

    const u64 block =
        std::bit_ceil(std::max(size * items_ * least_block_tiles, divide_up(length_, std::max<u64>(most_blocks, 1))));
    // A large mean length may come from one giant segment among tiny ones, so the first pass never has wide teams.
    const u64 mean_tiles = length_ / (outputs_ / columns_) / items_;
    const std::optional<u64> only_team = team_for_one_pass();
    const u64 small_lanes =
        only_team.value_or(sizes.allowed(mean_tiles < 8 ? std::bit_floor(std::max<u64>(mean_tiles / 2, 1)) : 1));
    const u64 medium_lanes = std::min(sizes.allowed(narrow_team), size);
    const u64 lane_limit = items_ * std::min<u64>(4 * sizes.policy.tiles_per_lane, kernels::cascade_run);
    starts_per_lane = has_first_pass && small_lanes == 1;
    lists_for_teams_ = starts_per_lane && kernels::per_lane_pass::has_teams(sizes.spec);
    // The long segments may all fall to a few workgroups. Only a device that is full anyway hides that imbalance.
    const bool fills_teams = lists_for_teams_ && outputs_ >= sizes.resident_lanes();
    const u64 small_limit = only_team ? length_ : lane_limit * (fills_teams ? first_pass_team : small_lanes);
    const u64 medium_limit = std::max(medium_lanes * items_ * medium_tiles, small_limit);
    const u64 blocks = length_ / block;
    const u64 states_at = counter_words + blocks;
    const u64 lists_at = states_at + blocks * columns_ * state_words;
    const auto word = [](u64 number) { return static_cast<u32>(number); };
    arguments = {.segments = {},
                 .pass = 0,
                 .lane_bits = 0,
                 .spacing_bits = static_cast<u32>(std::countr_zero(spacing_)),
                 .per_lane_limit = word(lane_limit / 2),
                 .small_limit = word(small_limit),
                 .medium_limit = word(medium_limit),
                 .block_bits = static_cast<u32>(std::countr_zero(block)),
                 .blocks = word(blocks),
                 .list_capacity = word((room_words - lists_at) / 2),
                 .counters_at = word(first),
                 .marks_at = word(first + counter_words),
                 .lists_at = word(first + lists_at),
                 .states_at = word(first + states_at),
                 .carry = {}};

    using kernels::segment_pass;
    add(segment_pass::all, small_lanes, outputs_, small_limit);
    // A medium task may instead mark a large segment's blocks. A large one has a head, a tail and the blocks' states.
    if (length_ > small_limit)
      add(segment_pass::medium, medium_lanes, listed(small_limit), medium_limit + blocks * items_);
    if (length_ > medium_limit && blocks != 0) add(segment_pass::blocks, size, blocks * columns_, block);
    if (length_ > medium_limit) add(segment_pass::large, size, listed(medium_limit), 2 * block + blocks * items_);
  }

  std::span<const pass> launches() const { return std::span(passes_).first(pass_count_); }
  /// The lists' counters and the blocks' marks must start at 0.
  u64 words_to_clear() const { return pass_count_ > 1 ? arguments.states_at - arguments.counters_at : 0; }

  parts_needed parts;
  bool starts_per_lane = false;
  kernels::segment_arguments<u32> arguments{};  ///< The caller sets `segments`, `pass`, `lane_bits` and `carry`.

 private:
  /// One team can mark `max_blocks` blocks, and one workgroup can fold them. With room for under `least_blocks`, a
  /// giant segment would leave most of the device idle, so the space is cut along a kept axis instead.
  static constexpr u64 max_blocks = 16384;
  static constexpr u64 least_blocks = 16;
  /// Tiles per lane: the least in a block, which amortises its tree reduction, and the most in a medium segment.
  static constexpr u64 least_block_tiles = 2;
  static constexpr u64 medium_tiles = 16;
  static constexpr u64 first_pass_team = 1 << kernels::per_lane_pass::team_bits;
  /// A pass over a list launches at most this many times the resident workgroups. More gain a full list nothing, lists
  /// are often empty, and an H200 takes 12 µs to start and end 16,000 workgroups.
  static constexpr u64 list_waves = 4;
  static constexpr u64 counter_words = 4;
  /// A task's loop iterations other than over tiles: for its bounds, its runs and its tree reduction.
  static constexpr u64 iterations_per_task = 16;
  /// The most tasks for each workgroup in a launch of `max_groups` workgroups.
  static constexpr u64 most_rounds = 256;
  /// The lanes of a subgroup wait for the longest of their segments, which may take this many times the mean.
  static constexpr u64 imbalance = 8;

  /// Where columns lie side by side, enough teams interleave to read whole sectors of memory.
  static u64 spacing_for(const team_sizes& sizes, u64 columns) {
    constexpr u64 most_bytes = 64;
    if (!sizes.has_teams() || sizes.spec.width > 1 || sizes.space.lies_in_rows()) return 1;
    const u64 fitting = most_bytes / std::clamp(sizes.space.lead().element_bytes, 2U, 16U);
    return std::max<u64>(std::min({std::bit_ceil(columns), fitting, sizes.workgroup() / first_pass_team}), 1);
  }

  /// A team that could take the whole input sooner than the later passes are launched, if every segment can have one.
  std::optional<u64> team_for_one_pass() const {
    constexpr u64 bytes_of_four_tiles = 256;  // For a lane. The later passes and their clearing are four commands.
    const u64 share = std::min(widest_team_, std::bit_floor(sizes_.resident_lanes() / outputs_));
    if (share < first_pass_team || sizes_.allowed(share) != share ||
        length_ * sizes_.space.lead().element_bytes > share * bytes_of_four_tiles * sizes_.policy.tiles_for_a_launch)
      return {};
    return std::min(share, sizes_.allowed(std::bit_ceil(divide_up(length_, items_))));
  }

  parts_needed parts_for(u64 most_blocks) const {
    const launch_policy& policy = sizes_.policy;
    const bool needs_room =
        length_ >= widest_team_ * items_ * least_block_tiles || length_ * columns_ > policy.max_work;
    if (needs_room && most_blocks < least_blocks && columns_ > 1) return {1, 2};
    const u64 longest_block = widest_team_ * items_ * kernels::max_tiles_per_lane / 4;
    const u64 longest =
        std::min(std::max<u64>(most_blocks, 1) * longest_block, std::max<u64>(policy.max_work / columns_, 1));
    return {divide_up(length_, longest),
            divide_up(outputs_, std::min(policy.max_work, policy.max_groups * most_rounds))};
  }

  /// Bounds the tasks longer than `limit`, if no segments overlap. If their list could overflow, returns all tasks.
  u64 listed(u64 limit) const {
    const u64 most = length_ / limit * columns_;
    return most <= arguments.list_capacity ? std::min(most, outputs_) : outputs_;
  }

  /// Sizes a pass for its most work without overlapping segments; surplus workgroups exit at once. With overlaps, every
  /// task may have `longest` elements. That costs only time, except on a driver that cuts long loops short.
  void add(kernels::segment_pass which, u64 lanes, u64 tasks, u64 longest) {
    const launch_policy& policy = sizes_.policy;
    const u64 teams = sizes_.workgroup() / lanes;
    // The lanes may list every segment of a round, which the teams then visit a second time.
    const bool is_twice = which == kernels::segment_pass::all && lists_for_teams_;
    const u64 overhead = iterations_per_task * (is_twice ? 1 + first_pass_team : 1);
    const u64 work = length_ * columns_ / (sizes_.workgroup() * items_) + tasks * overhead / teams;
    const bool is_bounded = sizes_.spec.device.cuts_long_loops || which == kernels::segment_pass::all;
    const u64 least_groups = is_bounded ? work * imbalance / max_iterations : 0;
    const bool reads_list = which == kernels::segment_pass::medium || which == kernels::segment_pass::large;
    const u64 useful = std::min(policy.busy_groups(),
                                reads_list ? list_waves * sizes_.resident_lanes() / sizes_.workgroup() : ~u64{0});
    u64 groups = std::min(divide_up(tasks, teams), std::max(useful, least_groups));
    if (sizes_.spec.device.cuts_long_loops && which != kernels::segment_pass::blocks) {
      const u64 task_iterations =
          divide_up(std::min(longest, 2 * length_), lanes * items_) * (is_twice ? 2 : 1) + overhead;
      const u64 needed = divide_up(divide_up(outputs_, teams), std::max<u64>(max_iterations / task_iterations, 1));
      groups = std::max(groups, needed);
      parts.kept = std::max(parts.kept, divide_up(needed, policy.max_groups));
    }
    passes_[pass_count_++] = {which, lanes, std::min(groups, policy.max_groups)};
  }

  team_sizes sizes_;
  u64 items_, length_, outputs_, columns_, spacing_, widest_team_;
  std::array<pass, 4> passes_{};
  std::size_t pass_count_ = 0;
  bool lists_for_teams_ = false;
};

}  // namespace wavefold::detail
