// The functions that are steep or small near 0: log1p, expm1, tanh and erf, for float32 and float64.
#pragma once

#include "wavefold/ir/approximation.hpp"

namespace wavefold::detail::ir {

/// Whether x is NaN, or so small that x + x^2 / 2 rounds to x. Returning x then keeps -0 and subnormals on any device.
inline value is_tiny_or_nan(value x) {
  const u64 tiny = x.type() == type::float32 ? bits_of(0x1p-25F) : bits_of(0x1p-54);
  return magnitude_bits(x) - tiny > infinity_bits(x.type()) - tiny;
}

inline value log1p(value x) {
  const type t = x.type();
  // 1 + x = 2^power (1 + f). Taking f from x, not from the rounded sum, keeps the last digits of x.
  const value power = central_exponent(x + 1);
  const value four_over_power = power_of_two(2 - power, t);  // Without the factor it could be subnormal.
  const value f = divide_by_power(x, power) + fma(four_over_power, 0.25, -1);
  const value whole = unary(opcode::to_float_signed, t, power);
  const value rest = fma(f * f, horner(f, log1p_series), whole * ln2_tail_for(x));
  const value logarithm = fma(whole, ln2_head_for(x), f + rest);

  const value bits = to_bits(x);
  const value minus_one = to_bits(x.owner->real(t, -1));
  const value inside = replace_if(bits == minus_one, sign_bit(t) | infinity_bits(t), logarithm);
  return select(is_tiny_or_nan(x) || bits == infinity_bits(t), x, replace_if(bits > minus_one, nan_bits(t), inside));
}

inline value expm1(value x) {
  const type t = x.type();
  const value bounded = greater(x, -40);  // From here down the result is -1.
  const value whole = nearest_power(bounded);
  const value r = fma(whole, negate(ln2_tail_for(x)), fma(whole, negate(ln2_head_for(x)), bounded));
  const value reduced = fma(r * r, horner(r, expm1_series), r);
  // e^x - 1 = 2^whole reduced + (2^whole - 1). It is halved on the way, since 2^whole alone may overflow.
  const value half_scale = power_of_two(whole_to_word(whole) - 1, t);
  const value result = fma(half_scale, reduced, half_scale - 0.5) * 2;

  const value overflows = less_signed(to_bits(constant_for(x, 0x1.62e42ep6, 0x1.62e42fefa39efp9)), to_bits(x));
  return select(is_tiny_or_nan(x), x, replace_if(overflows, infinity_bits(t), result));
}

inline value tanh(value x) {
  const value size = absolute(x);
  const value square = x * x;
  // The device's exponential loses accuracy as its argument grows, but its share of the result falls faster.
  const value decay = exponential(opcode::exp, size * -2);
  const value from_one = select(is_within(x, constant_for(x, 9.125, 19.125)), fma(decay / (decay + 1), -2, 1), 1);
  const value below_one = fma(size * square, horner(square, tanh_series), size);
  return select(is_nan(x), x, with_sign_of(select(is_within(x, 1), below_one, from_one), x));
}

inline value erf(value x) {
  // From this size on the result rounds to 1.
  const value size = from_bits(lesser(magnitude_bits(x), to_bits(constant_for(x, 4, 6))));
  const value from_one = with_sign_of(1 - normal_exp2(horner(size - 1, erfc_series)), x);
  const value below_one = x * (horner(x * x, erf_series) + 1);
  return select(is_nan(x), x, select(is_within(x, 1), below_one, from_one));
}

}  // namespace wavefold::detail::ir
