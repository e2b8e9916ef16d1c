// Moves elements, in host memory, between their places in a layout and row-major order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "wavefold/core/layout.hpp"

namespace wavefold::detail {

/// Where the last axis is not the finest, it goes in tiles, so that both sides use whole cache lines.
template <std::size_t Size, class Byte>
void permute_elements(const layout& where, std::byte* spread, Byte* dense) {
  // Steps of a power of two share a cache set, which holds 8 lines. On an EPYC this takes a third of the time of 16
  // x 16.
  constexpr u64 tile_rows = 256, tile_columns = 8;
  const std::size_t last = where.extents.rank() - 1;
  const u64 columns = where.extents[last], rows = last > 0 ? where.extents[last - 1] : 1;
  const i64 across = where.steps[last], down = last > 0 ? where.steps[last - 1] : 0;
  const u64 width = rows > 1 && magnitude(down) < magnitude(across) ? tile_columns : columns;
  for (u64 plane = 0, size = where.size(); plane < size; plane += rows * columns) {
    const u64 corner = where.place_of(plane);
    for (u64 top = 0; top < rows; top += tile_rows) {
      for (u64 left = 0; left < columns; left += width) {
        for (u64 row = top; row < std::min(top + tile_rows, rows); ++row) {
          u64 place = corner + row * static_cast<u64>(down) + left * static_cast<u64>(across);
          Byte* at = dense + (plane + row * columns + left) * Size;
          for (u64 count = std::min(width, columns - left); count > 0;
               --count, at += Size, place += static_cast<u64>(across)) {
            if constexpr (std::is_const_v<Byte>) {
              std::memcpy(spread + place * Size, at, Size);
            } else {
              std::memcpy(at, spread + place * Size, Size);
            }
          }
        }
      }
    }
  }
}

/// From `dense` if that is const, and otherwise into it.
template <class Byte>
void permute(const layout& where, u32 element_bytes, std::byte* spread, Byte* dense) {
  switch (element_bytes) {
    case 1: return permute_elements<1>(where, spread, dense);
    case 2: return permute_elements<2>(where, spread, dense);
    case 4: return permute_elements<4>(where, spread, dense);
    case 8: return permute_elements<8>(where, spread, dense);
    default: return permute_elements<16>(where, spread, dense);
  }
}

}  // namespace wavefold::detail
