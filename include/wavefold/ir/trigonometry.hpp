// Sine, cosine and arctangent of float32 and float64, over their whole range.
#pragma once

#include "wavefold/ir/scaling.hpp"

namespace wavefold::detail::ir {

/// `count` words of a table of bits, least significant first, that begin `offset` bits into it. The language has no
/// arrays, so each bit of the offset picks between two runs of words.
inline values window_of(std::span<const u32> table, value offset, std::size_t count) {
  values words;
  for (const u32 word : table) words.push_back(offset.owner->word(word));
  for (auto stride = static_cast<u32>(table.size() - count) / 2; stride > 0; stride /= 2) {
    const value skips = (offset & 32 * stride) != 0;
    for (std::size_t i = 0; i < count + stride; ++i) words[i] = select(skips, words[i + stride], words[i]);
  }
  values window;
  for (std::size_t i = count; i-- > 0;) window.push_back(high(join(words[i + 1], words[i]) << (offset & 31)));
  return window;
}

/// The product of two numbers whose words come least significant first, cut to the length of the first.
inline values wrapped_product(const values& a, const values& b) {
  const value zero = a[0].owner->word(0);
  values product(a.size(), zero);
  for (std::size_t j = 0; j < b.size(); ++j) {
    value carry = zero;
    for (std::size_t i = 0; i + j < a.size(); ++i) {
      const value sum = zero_extend(a[i]) * zero_extend(b[j]) + zero_extend(product[i + j]) + zero_extend(carry);
      product[i + j] = low(sum);
      carry = high(sum);
    }
  }
  return product;
}

/// The angle `quadrant` pi / 2 + `rest`, or - `rest`, for a rest from 0 to 1. Only the quadrant's last two bits count.
struct reduced_angle {
  value quadrant, rest, is_backward;
};

/// Payne and Hanek's reduction: multiplies a float of at least 1 by just those bits of 2 / pi that matter. A float32
/// comes within 2^-30 of a multiple of pi / 2 and a float64 within 2^-62, which sets the number of words.
inline reduced_angle reduce_angle(value size) {
  const type t = size.type();
  const bool single = t == type::float32;
  const value offset = exponent_of(size) - exponent_bias(t);
  const values turns =
      single
          ? wrapped_product(window_of(float_two_over_pi, offset, 3), {(to_bits(size) & 0x7fffff) | 0x800000})
          : wrapped_product(window_of(double_two_over_pi, offset, 6), {low(size), (high(size) & 0xfffff) | 0x100000});

  // The top two bits count quarter turns. Past the middle of one, the complement is the way back from the next.
  const value backward = shift_signed(turns.back() << 2, 31);
  const value top = (turns.back() ^ backward) & 0x3fffffff;
  value fraction = unary(opcode::to_float, t, single ? join(turns[1] ^ backward, top) : turns[2] ^ backward);
  if (!single) {
    for (const value word : {turns[3] ^ backward, turns[4] ^ backward, top})
      fraction = fma(fraction, 0x1p-32, unary(opcode::to_float, t, word));
  }
  const value head = constant_for(size, 0x1.921fb6p-62, 0x1.921fb54442d18p-30);  // pi / 2, in the fraction's unit.
  const value tail = constant_for(size, -0x1.777a5cp-87, 0x1.1a62633145c07p-84);
  return {(turns.back() >> 30) - backward, fma(fraction, head, fraction * tail), backward != 0};
}

/// sin(|x| + quarter_turns pi / 2), negated if `negated` holds.
inline value shifted_sine(value x, u32 quarter_turns, value negated) {
  const value size = absolute(x);
  const value is_small = is_within(x, 1);
  const reduced_angle large = reduce_angle(size);
  const value quadrant = select(is_small, 0, large.quadrant) + quarter_turns;
  const value r = select(is_small, size, large.rest);

  const value square = r * r;
  const value takes_sine = (quadrant & 1) == 0;
  const value result = select(takes_sine, fma(r * square, horner(square, sine_series), r),
                              fma(square, horner(square, cosine_series), 1));
  const value flips = negated ^ ((quadrant & 2) != 0) ^ (takes_sine && large.is_backward && !is_small);
  return replace_if(!is_finite(x), nan_bits(x.type()), select(flips, negate(result), result));
}

inline value sin(value x) { return shifted_sine(x, 0, is_negative(x)); }
inline value cos(value x) { return shifted_sine(x, 1, x.owner->truth(false)); }

/// a / b for positive finite numbers, within little more than one rounding. An exact remainder makes up for the
/// device's division, which sees only their fractions.
inline value accurate_ratio(value a, value b) {
  const split_float top = split_exponent(a), bottom = split_exponent(b);
  const value inverse = 1 / bottom.fraction;
  const value guess = upper_digits(top.fraction * inverse), head = upper_digits(bottom.fraction);
  const value rest = top.fraction - guess * head - guess * (bottom.fraction - head);
  return times_power(fma(rest, inverse, guess), top.exponent - bottom.exponent);
}

inline value atan2(value y, value x) {
  const value least = lesser_size(x, y), most = greater_size(x, y);
  const value t = select(is_nonzero(least) && is_finite(most), accurate_ratio(least, most), 0);
  const value head = constant_for(x, 0x1.921fb6p0, 0x1.921fb54442d18p0);  // pi / 2
  const value tail = constant_for(x, -0x1.777a5cp-25, 0x1.1a62633145c07p-54);
  const value is_diagonal = is_nonzero(least) && to_bits(least) == to_bits(most);
  const value from_axis = select(is_diagonal, head * 0.5, fma(t * (t * t), horner(t * t, arctangent_series), t));

  // The angle is measured from the nearest axis, which lies 0, 1 or 2 quarter turns on.
  const value is_steep = magnitude_bits(y) > magnitude_bits(x);
  const value turns = select(is_steep, 1, select(is_negative(x), x.owner->real(x.type(), 2), 0));
  const value angle = turns * head + (turns * tail + select(is_steep ^ is_negative(x), negate(from_axis), from_axis));
  return replace_if(is_nan(most), nan_bits(x.type()), with_sign_of(angle, y));
}

}  // namespace wavefold::detail::ir
