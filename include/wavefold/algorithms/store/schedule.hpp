// From an assignment of any size to launches: its order of axes, its access pattern, and where it is cut.
#pragma once

#include "wavefold/algorithms/store/kernel.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// Shorter axes do not pay for tiles.
inline constexpr u64 least_tiled_extent = 16;

inline iteration_space store_space(const call& c) {
  iteration_space space = space_maker::elementwise(c);
  space.pair_transposed_axes(space.rank, least_tiled_extent);
  return space;
}

inline access_pattern store_pattern(const iteration_space& space) {
  access_pattern out = access_pattern::with_ranks(space.rank, 0);
  vector_finder vectors(space, {.peels = space.rank == 1, .reads_whole_tail = false});
  for (std::size_t i = 0; space.first_sink() + i < space.accesses.size() && i < out.sink_widths.size(); ++i) {
    const strided_access& sink = space.accesses[space.first_sink() + i];
    out.sink_widths[i] = sink.steps[0] == 1 ? vectors.widest(sink).width : 1;
  }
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
    if (target.out.commands.size() > max_commands) refuse_to_cut(policy);
    if (const strided_access* access = misfit(space, policy.max_binding_bytes))
      return specs.size() > 1 && schedule_parts(space, cut_to_fit(space, *access, policy));

    const std::size_t kernel = specs.size() > 1 && !serves(specs[0], space) ? 1 : 0;
    const launch_size size = size_for(specs[kernel], space);
    const u64 parts =
        std::max(divide_up(space.outputs(), policy.max_work), divide_up(size.least_groups, policy.max_groups));
    if (parts > 1) return specs.size() > 1 && schedule_parts(space, cut_evenly(space, 0, space.rank, parts, policy));
    launch(kernel, space, size);
    return true;
  }

  /// For a check, whose spaces are small and made for the kernel.
  void launch(std::size_t kernel, const iteration_space& space) const {
    launch(kernel, space, size_for(specs[kernel], space));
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
    const u64 tiles = divide_up(space.extents[0], spec.tile_side) * divide_up(space.extents[1], spec.tile_side) *
                      space.product(2, space.rank);
    return {tiles, divide_up(tiles, max_iterations / (2 * divide_up(spec.tile_elements(), lanes) + 1)), tiles};
  }

  void launch(std::size_t kernel, const iteration_space& space, const launch_size& size) const {
    const u64 groups = std::max(size.least_groups, std::min(size.useful_groups, target.policy.busy_groups()));
    launch_writer(built[kernel], space, std::span(space.accesses).subspan(space.first_sink()), target)
        .launch(groups, kernels::store_arguments<u32>{target.policy.share(size.tiles, groups)});
  }

  bool schedule_parts(const iteration_space& space, const axis_cut& parts) const {
    for (std::size_t i = 0; i < parts.ends.size(); ++i) schedule(parts.part(space, i));
    return true;
  }

  /// Whether a kernel gives the right answer on the space, at any size.
  static bool serves(const store_spec& spec, const iteration_space& space) {
    const access_pattern layout = store_pattern(space);
    bool right = space.rank == spec.kept_rank;
    for (std::size_t i = 0; i < spec.operands.size(); ++i)
      right = right && loads_rightly(spec.operands[i], i, layout, spec.width);
    for (std::size_t i = 0; i < spec.results.size(); ++i)
      right = right && (!spec.wide_sinks[i] || layout.sink_widths[i] >= spec.width);
    return right;
  }
};

}  // namespace wavefold::detail
