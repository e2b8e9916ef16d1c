// The bits of a C++ number: counting them, and reading them as another type.
#pragma once

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::ir {

inline value popcount(value x, scalar s) {
  value total = x.owner->word(0);
  for (const value word : encode({&x, 1}, s)) total = total + unary(opcode::popcount, type::int32, word);
  return total;
}

inline value countl_zero(value x, scalar s) {
  const values words = encode({&x, 1}, s);
  if (words.size() == 1) return leading_zeros(words[0]) - (32 - 8 * bytes_of(s));
  return select(words[1] == 0, leading_zeros(words[0]) + 32, leading_zeros(words[1]));
}

/// Between scalars of one size.
inline value bit_cast(value x, scalar from, scalar to) {
  values words = encode({&x, 1}, from);
  // Encoding rounds, and so changes a NaN's payload. These floats need no rounding.
  if (from == scalar::bfloat16) words[0] = to_bits(x) >> 16;
  if (from == scalar::half) words[0] = select(is_nan(x), (words[0] & 0xfc00) | (to_bits(x) >> 13 & 0x3ff), words[0]);
  return decode(words, to)[0];
}

}  // namespace wavefold::detail::ir
