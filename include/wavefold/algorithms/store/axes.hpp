// How an assignment walks its axes: which are joined into rows for its vectors, and which cross them in an operand.
#pragma once

#include "wavefold/schedule/access_pattern.hpp"

namespace wavefold::detail {

/// The shortest side for which a transpose through shared memory pays.
inline constexpr u64 least_tiled_extent = 16;

/// The fewest axes from `first` on that are that long together, or else all of them.
inline u32 axes_to_fill_a_side(const iteration_space& space, u32 first) {
  u32 end = first + 1;
  while (end < space.rank && space.product(first, end) < least_tiled_extent) ++end;
  return end - first;
}

/// Whether an operand's elements lie closer along an axis than along the rows of the output, by at least a factor.
inline bool crosses_rows(const strided_access& operand, u32 row_rank, u32 axis, u64 factor) {
  return operand.is_stored && operand.image_pitch == 0 && operand.moved == nullptr &&
         magnitude(operand.steps[axis]) - 1 < magnitude(operand.steps[row_rank - 1]) / factor;
}

/// Further axes join a tile's side up to this length, since a shorter one leaves much of the tile empty.
inline constexpr u64 full_tiled_extent = 48;

/// The axes follow the first output. Those along which an operand crosses its rows come next, the finest first.
inline iteration_space store_space(const call& c) {
  iteration_space space = space_maker::elementwise(c);
  const u32 row_rank = axes_to_fill_a_side(space, 0);
  for (u32 i = 0, next = row_rank; i < space.operand_count && next == row_rank; ++i) {
    const strided_access& operand = space.accesses[i];
    for (; next < space.rank && space.product(row_rank, next) < full_tiled_extent; ++next) {
      u32 finest = next;
      for (u32 axis = next; axis < space.rank; ++axis) {
        if (magnitude(operand.steps[axis]) - 1 < magnitude(operand.steps[finest]) - 1) finest = axis;
      }
      if (!crosses_rows(operand, row_rank, finest, 2)) break;
      space.move(finest, next);
    }
  }
  return space;
}

/// The first `count` axes as one. An access that does not step evenly through them gets a step that no vector takes.
inline iteration_space with_joined_rows(iteration_space space, u32 count) {
  constexpr i64 uneven = 3;
  for (; count > 1; --count) {
    for (strided_access& access : space.accesses) {
      if (static_cast<u64>(access.steps[1]) != static_cast<u64>(access.steps[0]) * space.extents[0])
        access.steps[0] = uneven;
    }
    space.extents[0] *= space.extents[1];
    space.remove(1);
  }
  return space;
}

/// Sets the widths of vectors that run along the first `pattern.row_rank` axes.
inline void describe_vectors(const iteration_space& space, access_pattern& pattern) {
  const std::optional<iteration_space> joined =
      pattern.row_rank > 1 ? std::optional(with_joined_rows(space, pattern.row_rank)) : std::nullopt;
  vector_finder vectors(joined ? *joined : space, {.peels = space.rank == pattern.row_rank, .reads_whole_tail = false});
  vectors.describe_sinks(pattern);
  for (u32 i = 0; i < space.operand_count; ++i) {
    pattern.widths[i] = 1;
    if (!pattern.transposed[i]) vectors.describe_operand(i, pattern);
  }
}

inline access_pattern store_pattern(const iteration_space& space) {
  constexpr u32 full_vector_bytes = 16;
  access_pattern out = access_pattern::with_ranks(space.rank, 0);
  const u32 row_rank = axes_to_fill_a_side(space, 0);
  u32 tile_rank = axes_to_fill_a_side(space, row_rank);
  if (row_rank < space.rank && space.product(row_rank, row_rank + tile_rank) >= least_tiled_extent) {
    for (u32 i = 0; i < space.operand_count; ++i)
      out.transposed[i] = crosses_rows(space.accesses[i], row_rank, row_rank + tile_rank - 1, 4);
  }
  if (out.has_transposed()) {
    const strided_access& crossed =
        space.accesses[static_cast<u32>(std::ranges::find(out.transposed, true) - out.transposed.begin())];
    while (row_rank + tile_rank < space.rank && space.product(row_rank, row_rank + tile_rank) < full_tiled_extent &&
           crosses_rows(crossed, row_rank, row_rank + tile_rank, 4))
      ++tile_rank;
    out.row_rank = static_cast<std::uint8_t>(row_rank);
    out.tile_rank = static_cast<std::uint8_t>(tile_rank);
  }
  describe_vectors(space, out);
  out.tiled = space.crosses_image() && !out.has_transposed();
  if (out.tiled || out.has_transposed() || space.rank == 1 ||
      out.sink_widths[0] * space.lead().element_bytes >= full_vector_bytes)
    return out;
  // Rows of odd length allow only short vectors, but a dense output takes long ones that run on into the next row.
  access_pattern flat = out;
  flat.row_rank = flat.kept_rank;
  describe_vectors(space, flat);
  return flat.sink_widths[0] > out.sink_widths[0] ? flat : out;
}

/// How many of the output's long rows, one after another, take their elements from the same stretch of an operand.
inline u64 interleaved_planes(const iteration_space& space) {
  const u32 row_rank = axes_to_fill_a_side(space, 0);
  u32 end = row_rank;
  const auto crosses = [&](const strided_access& operand) { return crosses_rows(operand, row_rank, end, 2); };
  while (end < space.rank && std::ranges::any_of(std::span(space.accesses).first(space.operand_count), crosses)) ++end;
  return space.product(row_rank, end);
}

}  // namespace wavefold::detail
