// Moves elements, in host memory, between two layouts of one shape.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "wavefold/core/layout.hpp"

namespace wavefold::detail {

struct permutation {
  layout to, from;

  /// Of the axes before `end`, brings last the one on which `side` has its finest step.
  void finest_last(const layout& side, std::size_t end) {
    const auto stride = [&](std::size_t axis) {
      return side.extents[axis] > 1 ? magnitude(side.steps[axis]) : ~u64{0};
    };
    for (std::size_t axis = 0; axis + 1 < end; ++axis) {
      if (stride(axis) >= stride(end - 1)) continue;
      for (layout* each : {&to, &from}) {
        std::swap(each->extents[axis], each->extents[end - 1]);
        std::swap(each->steps[axis], each->steps[end - 1]);
      }
    }
  }
};

/// Steps are in bytes.
template <std::size_t Size>
void copy_elements(std::byte* to, i64 to_step, const std::byte* from, i64 from_step, i64 count) {
  const auto copy = [&](auto... i) { (std::memcpy(to + i * to_step, from + i * from_step, Size), ...); };
  i64 i = 0;
  for (; i + 8 <= count; i += 8) copy(i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7);
  for (; i < count; ++i) copy(i);
}

/// Stores run along the last axis. Where loads would rather not, it goes in tiles, so that both use whole cache lines.
template <std::size_t Size>
void permute_elements(const permutation& p, std::byte* to, const std::byte* from) {
  // Steps of a power of two share a cache set, which holds 8 lines.
  constexpr u64 tile_rows = 256, tile_columns = 8;
  // An axis of one entry may have any step, even one whose bytes overflow.
  const auto bytes_along = [](const layout& side, std::size_t axis) {
    return side.extents[axis] > 1 ? side.steps[axis] * static_cast<i64>(Size) : 0;
  };
  const std::size_t last = p.to.extents.rank() - 1, second = last > 0 ? last - 1 : 0;
  const u64 columns = p.to.extents[last], rows = last > 0 ? p.to.extents[second] : 1;
  const i64 to_across = bytes_along(p.to, last), from_across = bytes_along(p.from, last);
  const i64 to_down = bytes_along(p.to, second), from_down = bytes_along(p.from, second);
  const u64 width = rows > 1 && magnitude(from_down) < magnitude(from_across) ? tile_columns : columns;
  for (u64 plane = 0, count = p.to.size(); plane < count; plane += rows * columns) {
    for (u64 top = 0; top < rows; top += tile_rows) {
      for (u64 left = 0; left < columns; left += width) {
        std::byte* out = to + p.to.place_of(plane + top * columns + left) * Size;
        const std::byte* in = from + p.from.place_of(plane + top * columns + left) * Size;
        const auto height = static_cast<i64>(std::min(tile_rows, rows - top));
        const auto length = static_cast<i64>(std::min(width, columns - left));
        for (i64 row = 0; row < height; ++row)
          copy_elements<Size>(out + row * to_down, to_across, in + row * from_down, from_across, length);
      }
    }
  }
}

inline void permute(permutation p, u32 element_bytes, std::byte* to, const std::byte* from) {
  p.finest_last(p.to, p.to.extents.rank());
  p.finest_last(p.from, p.to.extents.rank() - 1);
  switch (element_bytes) {
    case 1: return permute_elements<1>(p, to, from);
    case 2: return permute_elements<2>(p, to, from);
    case 4: return permute_elements<4>(p, to, from);
    case 8: return permute_elements<8>(p, to, from);
    default: return permute_elements<16>(p, to, from);
  }
}

}  // namespace wavefold::detail
