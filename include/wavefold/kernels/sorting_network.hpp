// Sorts a few unsigned keys in registers.
#pragma once

#include <bit>

#include "wavefold/ir/arithmetic.hpp"

namespace wavefold::detail::kernels {

/// Intel's CPU compiler crashes on a network of minima and maxima. On a GPU, the sum costs as much as a maximum.
inline void put_in_order(ir::value& a, ir::value& b) {
  const ir::value least = ir::lesser(a, b);
  b = a + b - least;
  a = least;
}

/// Keys of several words, the least significant first.
inline ir::value is_less(const ir::values& a, const ir::values& b) {
  ir::value less = a.size() == 1 ? a[0] < b[0] : join(a[0], a[1]) < join(b[0], b[1]);
  for (std::size_t i = 2; i < a.size(); ++i) less = a[i] < b[i] || (a[i] == b[i] && less);
  return less;
}

inline void put_in_order(ir::values& a, ir::values& b) {
  if (a.size() == 1) return put_in_order(a[0], b[0]);
  const ir::value swaps = is_less(b, a);
  ir::values least = select(swaps, b, a);
  b = select(swaps, a, b);
  a = std::move(least);
}

/// Batcher's merge exchange (Knuth, Algorithm 5.2.2M), which takes 191 comparisons for 32 keys.
template <class Key>
void sort_by_network(std::vector<Key>& keys) {
  const std::size_t count = keys.size(), top = std::bit_ceil(count) / 2;
  for (std::size_t bit = top; bit != 0; bit /= 2) {
    for (std::size_t limit = top, wanted = 0, apart = bit; limit >= bit;
         apart = limit - bit, limit /= 2, wanted = bit) {
      for (std::size_t i = 0; i + apart < count; ++i) {
        if ((i & bit) == wanted) put_in_order(keys[i], keys[i + apart]);
      }
    }
  }
}

}  // namespace wavefold::detail::kernels
