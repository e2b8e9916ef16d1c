// From the rows of a `map_along` to launches. A row is never cut between launches.
#pragma once

#include "wavefold/algorithms/map_along/kernel.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// `specs` are a kernel for the planned layout and, if `has_general`, one for any. Each may be followed by its fold.
struct along_scheduler {
  std::span<const along_spec> specs;
  std::span<const built_kernel> built;
  bool has_general;
  const launch_target& target;

  /// False if the space must be cut and there is no kernel for any layout.
  bool schedule(const iteration_space& space) const {
    const auto further_cut = [&](const iteration_space& piece) {
      return cut_evenly(piece, parts_needed{1, shape_of(specs[kernel_for(piece)], piece).parts}, target.policy);
    };
    return for_each_piece(space, target.policy, further_cut, [&](const iteration_space& piece) {
      if (!has_general && &piece != &space) return false;
      launch(kernel_for(piece), piece);
      return true;
    });
  }

  void launch(std::size_t kernel, const iteration_space& space) const {
    const along_spec& spec = specs[kernel];
    const launch_shape shape = shape_of(spec, space);
    const auto run = [&](std::size_t which, u64 groups) {
      launch_writer writer(built[which], space, space.sinks(), target);
      if (spec.splits())
        writer.bind_scratch(
            shape.arguments.splits > 1 ? ticket_bytes + shape.arguments.splits * state_bytes(spec, space) : 0);
      writer.launch(groups, shape.arguments);
    };
    run(kernel, shape.sharers * shape.arguments.splits);
    if (shape.arguments.splits > 1 && !spec.tuning.single_launch) run(kernel + 1, shape.sharers);
  }

 private:
  /// The loop iterations of one exchange of one state, at most.
  static constexpr u64 exchange_iterations = 48;

  struct launch_shape {
    kernels::along_arguments<u32> arguments;
    u64 sharers;  ///< Of the rounds.
    u64 parts;    ///< Into which the rows must first be divided.
  };

  static u64 state_bytes(const along_spec& spec, const iteration_space& space) {
    return 4 * space.outputs() * spec.rows->most_state_words();
  }

  launch_shape shape_of(const along_spec& spec, const iteration_space& space) const {
    const launch_policy& policy = target.policy;
    const u64 rounds = divide_up(space.outputs(), spec.rows_per_group());
    const u64 tiles = divide_up(space.length(), spec.tile_length());
    u64 splits = 1, parts = divide_up(space.outputs(), std::max<u64>(policy.max_work / space.length(), 1));
    if (spec.splits()) {
      const u64 room = (target.scratch_bytes - ticket_bytes) / state_bytes(spec, space);
      const u64 filling = policy.resident_lanes(spec.tuning.workgroup_size) / spec.tuning.workgroup_size / rounds;
      const u64 wanted = rounds > policy.tickets ? 1 : std::min({tiles, filling, room, most_row_splits});
      splits = divide_up(tiles, std::min<u64>(divide_up(tiles, std::max<u64>(wanted, 1)), kernels::max_tiles_per_lane));
      if (splits > 1)
        parts = std::max({parts, divide_up(rounds, policy.tickets), divide_up(splits, std::max<u64>(room, 1))});
    }
    const u64 iterations =
        (spec.rows->stages.size() + 1) * (divide_up(tiles, splits) + exchange_iterations * spec.rows_per_lane());
    const u64 least = divide_up(rounds, std::max<u64>(max_iterations / iterations, 1));
    const u64 sharers = splits > 1 ? rounds : std::max(least, std::min(rounds, policy.busy_groups()));
    return {{policy.share(rounds, sharers), policy.share(tiles, splits), static_cast<u32>(splits), ticket_bytes / 4},
            sharers,
            std::max(parts, divide_up(sharers * splits, policy.max_groups))};
  }

  std::size_t kernel_for(const iteration_space& space) const {
    if (!has_general || serves(specs[0], space)) return 0;
    return specs[1].is_fold ? 2 : 1;
  }

  static bool serves(const along_spec& spec, const iteration_space& space) {
    if (space.kept_rank() != spec.kept_rank || space.reduced_rank != spec.reduced_rank) return false;
    if (space.length() < spec.least_length || space.length() > spec.most_length) return false;
    access_pattern pattern{.lies_in_rows = !spec.in_columns, .is_ragged = spec.is_ragged};
    describe_row_vectors(space, pattern);
    if (spec.is_packed) describe_packing(space, pattern);
    return keeps_vectors(spec, pattern) && pattern.is_packed == spec.is_packed &&
           pattern.transposed == spec.packed_operands;
  }
};

}  // namespace wavefold::detail
