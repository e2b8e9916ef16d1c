// The order of a sort, as unsigned integers: -0 is before +0, and all NaNs are equal and last.
#pragma once

#include "wavefold/ir/math.hpp"

namespace wavefold::detail {

/// It has the value's width. A narrow integer's is below 2 to the number of its bits.
inline ir::value sort_key(ir::value x, scalar type) {
  if (type == scalar::boolean) return as_word(x);
  return is_floating(type) ? select(is_nan(x), ~u64{0}, ordered_bits(x)) : x - ir::lowest_of(type);
}

}  // namespace wavefold::detail
