// Reductions in which a team of lanes takes each output, and the choice of team size and workgroup count. Both are
// launch arguments, so changing them compiles nothing.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/algorithms/reduce/shared.hpp"

namespace wavefold::detail {

/// A team up to this size costs no barrier on most GPUs, and its loads are still coalesced.
inline constexpr u64 narrow_team = 32;

template <class Word>
struct team_arguments {
  Word lane_bits;  ///< A team of 2^lane_bits invocations shares an output.
  Word splits;     ///< The teams, each in its own workgroup, that share an output and write a partial state each.
  kernels::sharing<Word> tiles;
  kernels::sharing<Word> rounds;  ///< A round is the outputs that a workgroup reduces at once.
  Word free_at;                   ///< The first word of scratch that the launch may use.
  Word folds_splits;              ///< If not 0, the splits' states are folded in this launch.
};

/// The sizes of team that a kernel and a device allow on a space.
struct team_sizes {
  const reduction_spec& spec;
  const launch_policy& policy;
  const iteration_space& space;

  u64 workgroup() const { return spec.tuning.workgroup_size; }
  bool has_teams() const { return kernels::workgroup::has_teams(spec.tuning, spec.device); }

  u64 resident_lanes() const { return policy.resident_lanes(workgroup()); }

  /// The smallest team that covers `vectors` with at most `policy.tiles_per_lane` tiles for each lane.
  u64 for_vectors(u64 vectors) const {
    return std::min(workgroup(), std::bit_ceil(divide_up(vectors, spec.loads * policy.tiles_per_lane)));
  }

  u64 allowed(u64 lanes) const { return kernels::allowed_team(spec, lanes); }
};

class team_family : public basic_reduction {
 public:
  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return can_take(space); }
  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = basic_reduction::pattern_of(space);
    if (!traits.takes_tickets || traits.one_result) return out;
    const u64 bytes = space.lead().element_bytes;
    const bool is_long =
        traits.across_outputs ? space.length() >= long_column : space.length() * bytes >= long_row_bytes;
    out.is_small_and_long = is_long && space.product(0, space.rank) <= small_input_bytes / bytes;
    return out;
  }

  void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const override {
    const reduction_spec& spec = scheduler.specs.all[kernel];
    launch_shape shape = shape_of({spec, scheduler.target.policy, piece.space}, scheduler.room_states(piece.free));
    if (shape.parts.any()) return scheduler.cut(piece, shape.parts);
    shape.arguments.free_at = static_cast<u32>(piece.free);
    const u64 folded_bytes =
        traits.one_result ? 4 * (piece.free + shape.groups * spec.state_words) : scheduler.target.scratch_bytes;
    const auto launch = [&](const iteration_space& space, bool finishes) {
      launch_writer writer = scheduler.writer(kernel, space, finishes);
      if (spec.folds_splits) writer.bind_scratch(shape.arguments.folds_splits != 0 ? folded_bytes : 0);
      writer.launch(shape.groups, shape.arguments);
    };
    const u32 splits = shape.arguments.splits;
    const bool must_fold = piece.finishes && spec.field_count == 0;
    if (!must_fold && (splits == 1 || shape.arguments.folds_splits != 0)) return launch(piece.space, piece.finishes);
    launch(scheduler.into_states(piece.space, splits, 0, piece.free), false);
    scheduler.fold(piece, splits);
  }

 protected:
  using basic_reduction::basic_reduction;
  ~team_family() = default;

  /// The team size for `tasks` tasks of `vectors` vectors each. A task is the outputs that a team reduces at once.
  virtual u64 team_lanes(const team_sizes& sizes, u64 vectors, u64 tasks) const = 0;
  /// The most workgroups worth giving an output of `tiles` tiles, where `filling` for each output fill the device.
  virtual u64 worthwhile_splits(const team_sizes& /*sizes*/, u64 tiles, u64 /*filling*/) const { return tiles; }

 private:
  /// Shorter outputs are seldom split, and a larger input hides the time that the host takes to launch a fold.
  static constexpr u64 long_column = 1024, long_row_bytes = 32 << 10, small_input_bytes = 64 << 20;
  /// Up to this many partial states cost under 5 µs to store and fold.
  static constexpr u64 cheap_states = 96 * 1024;
  /// A blocked (transposing) walk gets this many times the workgroups, which makes it about 15% faster on an H100.
  static constexpr u64 blocked_waves = 16;
  /// One workgroup folds an output's splits. The bound on the splits assumes that it uses at most this many lanes.
  static constexpr u64 folding_lanes = 8;
  /// The last team to arrive folds alone, so it gets at most this many tiles of states. The splits are reduced to meet
  /// that bound, unless each would then have more than 2 × `folding_tiles` tiles of input.
  static constexpr u64 folding_tiles = 4;
  /// The loop iterations that one output's tree reduction and store take.
  static constexpr u64 iterations_per_output = 12;

  struct launch_shape {
    team_arguments<u32> arguments;
    u64 groups;
    parts_needed parts = {};
  };

  /// The vectors of one output, including those that pad blocks and tiles.
  u64 vectors_of(const reduction_spec& spec, const iteration_space& space) const {
    if (traits.across_outputs) return space.length();
    if (spec.blocked)
      return kernels::blocks::vector_count(space.length(), space.extents[0], space.extents[1], spec.width);
    if (!spec.tiled) return divide_up(space.length(), spec.width);
    return kernels::tile_shape(spec).count(space.extents[0], space.product(1, space.rank)) *
           spec.tuning.workgroup_size * spec.loads;
  }

  /// `state_room` is how many states fit in scratch.
  launch_shape shape_of(const team_sizes& sizes, u64 state_room) const {
    const auto& [spec, policy, space] = sizes;
    const u64 outputs = space.outputs();
    const u64 outputs_per_team = traits.across_outputs ? spec.width : spec.outputs_in_flight;
    const u64 vectors = vectors_of(spec, space);
    const u64 tasks = divide_up(outputs, outputs_per_team);
    const u64 lanes = team_lanes(sizes, vectors, tasks);
    const u64 rounds = divide_up(tasks, sizes.workgroup() / lanes);
    const u64 tiles = divide_up(vectors + 1, lanes * spec.loads);  // A misaligned head may add a vector.

    const bool may_split = traits.splits && !spec.reads_states;
    const u64 most_splits =
        may_split
            ? std::min(kernels::max_tiles_per_lane * std::min(sizes.workgroup(), folding_lanes), policy.max_groups)
            : 1;
    const u64 least_splits = may_split ? divide_up(tiles, kernels::max_tiles_per_lane) : 1;
    const u64 room = std::max<u64>(state_room / outputs, 1);
    const bool may_fold = spec.folds_splits && (traits.one_result || rounds <= policy.tickets);
    // A fold in the same launch costs about half as much as another launch, and less where there is one result.
    const bool is_brief = tiles <= (!may_fold           ? policy.tiles_for_a_launch
                                    : traits.one_result ? 0
                                                        : policy.tiles_for_a_launch / 2);
    const u64 useful = is_brief ? 1
                                : std::min(policy.busy_groups() * (spec.blocked ? blocked_waves : 1) / rounds,
                                           divide_up(vectors, lanes * spec.loads * policy.tiles_per_lane));
    // Once the device is full, further splits cost more to write and fold than their better balance gains.
    const u64 filling = sizes.resident_lanes() / sizes.workgroup() / rounds;
    const u64 cheap = std::min(std::max(filling, cheap_states / outputs), worthwhile_splits(sizes, tiles, filling));
    u64 splits = std::max(least_splits, std::min({useful, cheap, most_splits, room}));
    const u64 foldable = traits.one_result ? splits : lanes * spec.splits_in_flight * folding_tiles;
    if (may_fold && tiles <= foldable * 2 * folding_tiles) splits = std::min(splits, foldable);
    const bool folds = may_fold && splits > 1 && splits <= foldable;

    const u64 per_output = iterations_per_output * (folds ? 3 : 1);
    const u64 most_rounds = max_iterations / (divide_up(tiles, splits) + per_output * outputs_per_team);
    const u64 sharers =
        std::min(rounds, std::max(policy.busy_groups() / splits, divide_up(rounds, std::max<u64>(most_rounds, 1))));

    launch_shape out{{static_cast<u32>(std::countr_zero(lanes)), static_cast<u32>(splits), policy.share(tiles, splits),
                      policy.share(rounds, sharers), 0, folds ? 1U : 0U},
                     sharers * splits};
    if (spec.reads_states) return out;  // A fold's input fits in scratch, so it needs no cut.
    out.parts.reduced = std::max(divide_up(space.length(), policy.max_work),
                                 divide_up(splits, outputs == 1 ? std::min(most_splits, room) : most_splits));
    if (out.parts.reduced <= 1 && outputs > 1) {
      out.parts.kept = std::max({divide_up(splits, room), divide_up(out.groups, policy.max_groups),
                                 divide_up(outputs, policy.max_work / std::max<u64>(space.length(), 1))});
    }
    return out;
  }
};

}  // namespace wavefold::detail
