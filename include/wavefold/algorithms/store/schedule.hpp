// From an assignment of any size to launches: its order of axes, its access pattern, and where it is cut.
#pragma once

#include "wavefold/algorithms/store/kernel.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// The shortest axis for which a transpose through shared memory pays.
inline constexpr u64 least_tiled_extent = 16;

inline iteration_space store_space(const call& c) {
  iteration_space space = space_maker::elementwise(c);
  space.pair_transposed_axes(space.rank, least_tiled_extent);
  return space;
}

inline access_pattern store_pattern(const iteration_space& space) {
  access_pattern out = access_pattern::with_ranks(space.rank, 0);
  vector_finder vectors(space, {.peels = space.rank == 1, .reads_whole_tail = false});
  vectors.describe_sinks(out);
  for (u32 i = 0; i < space.operand_count; ++i) {
    out.transposed[i] = space.lies_along(space.accesses[i], 1, least_tiled_extent);
    out.widths[i] = 1;
    if (!out.transposed[i]) vectors.describe_operand(i, out);
  }
  out.tiled = space.crosses_image() && !out.has_transposed();
  return out;
}

/// `specs` are a kernel for the planned layout and, if there is a second, one for any.
struct store_scheduler {
  std::span<const store_spec> specs;
  std::span<const built_kernel> built;
  const launch_target& target;

  /// False if the space must be cut and there is no kernel for any layout.
  bool schedule(const iteration_space& space) const {
    if (space.outputs() == 0) return true;
    const launch_policy& policy = target.policy;
    const auto further_cut = [&](const iteration_space& piece) {
      u64 parts = divide_up(piece.outputs(), policy.max_work);
      for (const store_spec& spec : specs)
        parts = std::max(parts, divide_up(size_for(spec, piece).least_groups, policy.max_groups));
      return cut_evenly(piece, parts, policy);
    };
    return for_each_piece(space, policy, further_cut, [&](const iteration_space& piece) {
      if (specs.size() == 1 && &piece != &space) return false;
      launch(specs.size() > 1 && !serves(specs[0], piece) ? 1 : 0, piece);
      return true;
    });
  }

  void launch(std::size_t kernel, const iteration_space& space) const {
    const launch_size size = size_for(specs[kernel], space);
    const u64 groups = std::max(size.least_groups, std::min(size.useful_groups, target.policy.busy_groups()));
    launch_writer(built[kernel], space, space.sinks(), target)
        .launch(groups, kernels::store_arguments<u32>{target.policy.share(size.tiles, groups)});
  }

 private:
  struct launch_size {
    u64 tiles, least_groups, useful_groups;
  };

  static launch_size size_for(const store_spec& spec, const iteration_space& space) {
    const u64 lanes = spec.tuning.workgroup_size;
    if (spec.tiled) {
      const u64 tiles = kernels::tile_shape(spec).count(space.extents[0], space.extents[1]);
      return {tiles, divide_up(tiles, max_iterations), tiles};
    }
    if (spec.tile_side == 0) {
      const u64 tiles = space.outputs() / spec.tile_elements();
      return {tiles, divide_up(tiles, max_iterations), tiles != 0 ? tiles : divide_up(space.outputs(), lanes)};
    }
    const u64 tiles = divide_up(space.extents[0], spec.tile_side) *
                      divide_up(std::max<u64>(space.extents[1], 1), spec.tile_side) * space.product(2, space.rank);
    return {tiles, divide_up(tiles, max_iterations / (2 * divide_up(spec.tile_elements(), lanes) + 1)), tiles};
  }

  /// Whether a kernel gives the right answer on the space, at any size.
  static bool serves(const store_spec& spec, const iteration_space& space) {
    return space.rank == spec.kept_rank && keeps_vectors(spec, store_pattern(space));
  }
};

}  // namespace wavefold::detail
