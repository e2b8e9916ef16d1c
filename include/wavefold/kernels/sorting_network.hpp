// Sorts a few unsigned keys in registers.
#pragma once

#include <bit>

#include "wavefold/ir/arithmetic.hpp"

namespace wavefold::detail::kernels {

/// Batcher's merge exchange (Knuth, Algorithm 5.2.2M), which takes 191 comparisons for 32 keys.
inline void sort_by_network(ir::values& keys) {
  const std::size_t count = keys.size(), top = std::bit_ceil(count) / 2;
  for (std::size_t bit = top; bit != 0; bit /= 2) {
    for (std::size_t limit = top, wanted = 0, apart = bit; limit >= bit;
         apart = limit - bit, limit /= 2, wanted = bit) {
      for (std::size_t i = 0; i + apart < count; ++i) {
        if ((i & bit) != wanted) continue;
        const ir::value a = keys[i], b = keys[i + apart];
        keys[i] = ir::lesser(a, b);
        keys[i + apart] = ir::greater(a, b);
      }
    }
  }
}

}  // namespace wavefold::detail::kernels
