// Powers of float32 and float64: pow, and the reciprocal of the square root.
#pragma once

#include "wavefold/ir/approximation.hpp"

namespace wavefold::detail::ir {

/// A positive number as `normal` / 2^`subnormal_scale` if it is subnormal, and otherwise as it is.
struct normalized {
  value is_subnormal, normal;
};

/// The least even power of two that makes every subnormal a whole number.
constexpr int subnormal_scale(type t) { return t == type::float32 ? 150 : 1074; }

inline normalized normalize(value size) {
  const value bits = to_bits(size);
  const value is_subnormal = bits < u64{1} << fraction_bits(size.type());
  const value whole = unary(opcode::to_float, size.type(), size.type() == type::float32 ? bits * 2 : bits);
  return {is_subnormal, select(is_subnormal, whole, size)};
}

/// Newton's method is as short as the APIs' root and division together, which promise only 7 ulp between them.
inline value rsqrt(value x) {
  const type t = x.type();
  const auto [is_subnormal, normal] = normalize(x);
  // A float's bits are nearly linear in its logarithm. With this offset the first guess is within 3.5%.
  const auto offset =
      static_cast<u64>((1.5 * exponent_bias(t) - 0.0675) * static_cast<double>(u64{1} << fraction_bits(t)));
  value y = from_bits(offset - (to_bits(normal) >> 1));
  for (int step = t == type::float32 ? 3 : 4; step > 0; --step) y = fma(y * -0.5, fma(normal * y, y, -1), y);
  y = select(is_subnormal, y * power_of_two(x.owner->word(static_cast<u32>(subnormal_scale(t) / 2)), t), y);

  // Flipping the exponent's bits turns a zero into the infinity of its sign, and back.
  const value flipped = from_bits(to_bits(x) ^ infinity_bits(t));
  return replace_if(is_outside_domain(x), nan_bits(t), select(is_nonzero(x) && is_finite(x), y, flipped));
}

/// The sum of two floats, which carries half as many digits again as one.
struct extended {
  value head, tail;
};

/// The leading half of a float's digits. The product of two such numbers is exact with or without a fused `fma`.
inline value upper_digits(value x) {
  return x.type() == type::float32 ? from_bits(to_bits(x) & 0xfffff000U)
                                   : join(low(x) & 0xf8000000U, high(x), type::float64);
}

/// large + small, with a head of `upper_digits`.
inline extended split_sum(value large, value small) {
  const value head = upper_digits(large + small);
  return {head, (large - head) + small};
}

/// The same of large + small.head + small.tail, where `large` is 0 or has few digits.
inline extended split_sum(value large, extended small) {
  const value head = upper_digits(large + (small.head + small.tail));
  return {head, ((large - head) + small.head) + small.tail};
}

/// Of two split numbers. The product's head has all its digits.
inline extended product(extended a, extended b) {
  return {a.head * b.head, fma(a.head, b.tail, a.tail * (b.head + b.tail))};
}

/// The natural logarithm of a positive finite number, split. pow multiplies its error by up to 745.
inline extended extended_logarithm(value size) {
  const type t = size.type();
  const auto [is_subnormal, normal] = normalize(size);
  const value power = central_exponent(normal);
  const value whole = unary(opcode::to_float_signed, t, select(is_subnormal, power - subnormal_scale(t), power));
  const value f = divide_by_power(normal, power) - 1;

  // ln(1 + f) = 2 artanh s, for s = f / (2 + f). An exact remainder makes up for the device's division.
  const value two = size.owner->real(t, 2);
  const extended divisor = split_sum(two, f);
  const value inverse = 1 / (f + 2);
  const value guess = upper_digits(f * inverse);
  const extended s{guess, (f - guess * divisor.head - guess * divisor.tail) * inverse};

  const extended square = product(s, s);
  const value z = square.head + square.tail;
  // 2/3 is 0x1.554p-1 + 0x1p-11 / 3.
  const extended two_thirds_and_more =
      split_sum(size.owner->real(t, 0x1.554p-1), fma(z, horner(z, artanh_series), 0x1p-11 / 3));
  const extended series = split_sum(two, product(split_sum(square.head, square.tail), two_thirds_and_more));
  const extended reduced = product(s, series);
  return split_sum(whole * ln2_head_for(size), {reduced.head, fma(whole, ln2_tail_for(size), reduced.tail)});
}

/// e^x, where that is within a few binades of the type's range. Only the last sum rounds by more than 0.2 ulp.
inline value extended_exponential(extended x) {
  const value whole = nearest_power(x.head + x.tail);
  const value head = fma(whole, negate(ln2_head_for(whole)), x.head);
  const value tail = fma(whole, negate(ln2_tail_for(whole)), x.tail);
  const value r = head + tail;
  const value leading = r + 1;
  const value reduced = leading + fma(r * r, horner(r, expm1_series), (1 - leading) + head + tail);
  // Two factors, since one could overflow or be subnormal.
  const value power = whole_to_word(whole);
  const value first = shift_signed(power, 1);
  return reduced * power_of_two(first, r.type()) * power_of_two(power - first, r.type());
}

inline value pow(value x, value y) {
  const type t = x.type();
  builder& b = *x.owner;
  if (y.id == b.real(t, 2).id) return x * x;
  if (y.id == b.real(t, 3).id) return x * x * x;

  // The limit acts as any greater y does: it is even, and takes every |x| but 1 out of range.
  const value y_size = from_bits(lesser(magnitude_bits(y), to_bits(constant_for(y, 0x1p35, 0x1p64))));
  const value bounded = with_sign_of(y_size, y);
  const value size = absolute(x);
  const extended exponent = product({upper_digits(bounded), bounded - upper_digits(bounded)}, extended_logarithm(size));

  const value is_ordinary = is_nonzero(x) && is_finite(x);
  const value in_range = is_ordinary && is_within(exponent.head, constant_for(x, 110, 760));
  const value vanishes = is_within(x, 1) ^ is_negative(y);
  const value extreme = from_bits(select(vanishes, 0, to_bits(b.constant(t, infinity_bits(t)))));
  const value result = select(in_range, extended_exponential(exponent), extreme);

  const value is_whole = to_bits(floor(y_size)) == to_bits(y_size);
  const value is_odd = is_whole && floor(y_size * 0.5) < y_size * 0.5;
  const value is_undefined = is_nan(x) || is_nan(y) || (is_negative(x) && is_ordinary && !is_whole);
  const value is_one = !is_nonzero(y) || to_bits(x) == to_bits(b.real(t, 1));
  return select(is_one, 1, replace_if(is_undefined, nan_bits(t), select(is_odd, with_sign_of(result, x), result)));
}

}  // namespace wavefold::detail::ir
