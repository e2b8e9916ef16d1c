// Two's-complement integers of any number of words, low word first, and their rounding to a float.
#pragma once

#include <algorithm>

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::fixed_point {

using ir::value, ir::values;

/// A word of copies of the sign bit.
inline value sign_of(const values& words) { return shift_signed(words.back(), 31); }

/// Of equal lengths. The sum wraps.
inline values add(values a, const values& b) {
  value carry = a[0].owner->word(0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const value sum = a[i] + b[i] + carry;
    carry = i == 0 ? as_word(sum < a[i]) : select(sum == a[i], carry, as_word(sum < a[i]));
    a[i] = sum;
  }
  return a;
}

/// `sign` is all ones to negate, or else zero.
inline values negate_if(value sign, values words) {
  if (words.size() == 2) {  // Devices have an instruction for this carry.
    const value negated = (join(words[0], words[1]) ^ join(sign, sign)) - join(sign, sign);
    return {low(negated), high(negated)};
  }
  value minus_carry = sign;
  for (value& word : words) {
    const value next = select(word == 0, minus_carry, 0);
    word = (word ^ sign) - std::exchange(minus_carry, next);
  }
  return words;
}

/// Unsigned, and as long as both together.
inline values multiply(const values& a, const values& b) {
  values product(a.size() + b.size(), a[0].owner->word(0));
  for (std::size_t i = 0; i < a.size(); ++i) {
    value& carry = product[i + b.size()];
    for (std::size_t j = 0; j < b.size(); ++j) {
      const value sum = zero_extend(a[i]) * zero_extend(b[j]) + zero_extend(product[i + j]) + zero_extend(carry);
      product[i + j] = low(sum);
      carry = high(sum);
    }
  }
  return product;
}

/// By fewer than 32 bits, into one word more.
inline values shift_bits(const values& words, value count) {
  values out{words[0] << count};
  for (std::size_t i = 0; i < words.size(); ++i) {
    out.push_back(high(join(words[i], i + 1 < words.size() ? words[i + 1] : sign_of(words)) << count));
  }
  return out;
}

/// By `count` words, at most `limit`, into `length` words. Registers cannot be indexed, so each bit of the count is a
/// row of selects; taking the low bits first keeps the early rows short.
inline values shift_words(values words, value count, u32 limit, u32 length) {
  const value sign = sign_of(words);
  for (u32 step = 1; step <= limit; step *= 2) {
    const value stays = (count & step) == 0;
    words.resize(std::min<std::size_t>(words.size() + step, length), sign);
    for (std::size_t i = words.size(); i-- > 0;) {
      words[i] = select(stays, words[i], i < step ? count.owner->word(0) : words[i - step]);
    }
  }
  words.resize(length, sign);
  return words;
}

inline value is_nonzero(std::span<const value> words) {
  value any = words[0];
  for (const value word : words.subspan(1)) any = any | word;
  return any != 0;
}

/// A number's top 62 bits. The last of them is also set if any bit below is, which is all that rounding needs to know.
struct leading_bits {
  value digits;  ///< An int64: 0, or with bit 61 set.
  value top;     ///< Which bit of the number that is.
};

/// Of an unsigned number, by a binary search for its top three words.
inline leading_bits find_leading_bits(values words) {
  ir::builder& b = *words[0].owner;
  words.insert(words.begin(), 2, b.word(0));
  value skipped = b.word(0);
  value inexact = b.truth(false);
  while (words.size() > 3) {
    const std::size_t step = (words.size() - 2) / 2;
    const value up = is_nonzero(std::span(words).last(step));
    inexact = inexact || (up && is_nonzero(std::span(words).first(step)));
    skipped = select(up, skipped + step, skipped);
    for (std::size_t i = 0; i + step < words.size(); ++i) words[i] = select(up, words[i + step], words[i]);
    words.resize(words.size() - step);
  }
  const value zeros = leading_zeros(words[2] | 1);
  words = shift_bits(words, zeros);
  inexact = inexact || (words[0] | (words[1] & 3)) != 0;
  return {join(words[1] | as_word(inexact) << 2, words[2]) >> 2, skipped * 32 + 31 - zeros};
}

/// The float nearest to the number times 2^`unit`, with ties to even. A zero is +0.
inline value round(const values& words, i32 unit, ir::type to) {
  const value sign = sign_of(words);
  const auto [digits, top] = find_leading_bits(negate_if(sign, words));
  // The exponent field less one: adding the digits with their leading bit, and any carry from rounding, completes it.
  const value exponent = top + (unit + static_cast<i32>(exponent_bias(to)) - 1);
  const value subnormal = is_negative(exponent);
  const value dropped = lesser(select(subnormal, 0 - exponent, 0) + (61 - fraction_bits(to)), 63);
  const value halfway = sign.owner->constant(ir::type::int64, 1) << (dropped - 1);
  const value rounded = (digits + (halfway - 1) + (digits >> dropped & 1)) >> dropped;
  const value field = zero_extend(select(subnormal, 0, lesser(exponent, 2 * exponent_bias(to))));
  const value size = lesser((field << fraction_bits(to)) + rounded, infinity_bits(to));
  const value bits = select(rounded == 0, 0, size | (join(sign, sign) & sign_bit(to)));
  return from_bits(to == ir::type::float32 ? low(bits) : bits);
}

}  // namespace wavefold::detail::fixed_point
