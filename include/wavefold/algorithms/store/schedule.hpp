// From an assignment of any size to launches.
#pragma once

#include "wavefold/algorithms/store/axes.hpp"
#include "wavefold/algorithms/store/kernel.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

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
    const u64 plane_tiles = space.product(0, axes_to_fill_a_side(space, 0)) / specs[kernel].tile_elements();
    launch_writer(built[kernel], space, space.sinks(), target)
        .launch(groups, kernels::store_arguments<u32>{target.policy.share(size.tiles, groups),
                                                      static_cast<u32>(plane_tiles > 1 ? interleaved_planes(space) : 1),
                                                      static_cast<u32>(plane_tiles)});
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
    const u32 across = std::min(spec.row_rank, space.rank), end = std::min(across + spec.tile_rank, space.rank);
    const u64 tiles = divide_up(space.product(0, across), spec.tile_side) *
                      divide_up(space.product(across, end), spec.tile_side) * space.product(end, space.rank);
    return {tiles, divide_up(tiles, max_iterations / (2 * divide_up(spec.tile_elements(), lanes) + 1)), tiles};
  }

  /// Whether a kernel gives the right answer on the space, at any size.
  static bool serves(const store_spec& spec, const iteration_space& space) {
    if (space.rank != spec.kept_rank) return false;
    access_pattern pattern{.row_rank = static_cast<std::uint8_t>(spec.row_rank)};
    pattern.transposed = spec.transposed;
    describe_vectors(space, pattern);
    return keeps_vectors(spec, pattern);
  }
};

}  // namespace wavefold::detail
