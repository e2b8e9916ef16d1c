// The bits of a C++ number: counting them, and reading them as another type.
#pragma once

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::ir {

/// Adds neighbouring fields of 1, 2 and 4 bits, and then the four bytes with one product.
inline value popcount(value x, scalar s) {
  value total = x.owner->word(0);
  for (const value word : encode({&x, 1}, s)) {
    const value pairs = word - (word >> 1 & 0x55555555);
    const value nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
    total = total + ((nibbles + (nibbles >> 4)) & 0x0f0f0f0f);
  }
  return total * 0x01010101 >> 24;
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
