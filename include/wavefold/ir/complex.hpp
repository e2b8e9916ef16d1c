// The modulus and the quotient of complex numbers. Both scale their arguments, so that no square leaves the range.
#pragma once

#include "wavefold/ir/scaling.hpp"

namespace wavefold::detail::ir {

/// (re + im i) 2^`exponent`.
struct scaled_complex {
  value re, im, exponent;
};

/// The same number, with a greater part from 2^`target` up to twice that.
inline scaled_complex scaled_to(value re, value im, u32 target) {
  const value exponent = split_exponent(greater_size(re, im)).exponent - target;
  return {times_power(re, 0 - exponent), times_power(im, 0 - exponent), exponent};
}

/// As C's `hypot`: an infinite part outweighs a NaN.
inline value modulus(value re, value im) {
  const scaled_complex z = scaled_to(re, im, 0);
  const value size = times_power(sqrt(z.re * z.re + z.im * z.im), z.exponent);
  return replace_if(is_infinite(re) || is_infinite(im), infinity_bits(re.type()), size);
}

/// The parts of (a + b i) / (c + d i). As in C, a divisor of 0 gives infinities, and an infinite one zeros.
inline values complex_quotient(value a, value b, value c, value d) {
  const type t = a.type();
  // At the top of the range, the dividend keeps a part that is far smaller than the other.
  const scaled_complex top = scaled_to(a, b, exponent_bias(t) - 4), bottom = scaled_to(c, d, 0);
  const value is_endless = is_infinite(c) || is_infinite(d);
  const auto direction = [&](value part, value scaled) {
    return select(is_endless, with_sign_of(select(is_infinite(part), a.owner->real(t, 1), 0), part), scaled);
  };
  const value x = direction(c, bottom.re), y = direction(d, bottom.im);
  const value square = x * x + y * y;
  const value power = select(is_endless, 0 - 4 * exponent_bias(t), top.exponent - bottom.exponent);

  const value is_zero = !is_nonzero(c) && !is_nonzero(d);
  const auto part = [&](value product, value own) {
    const value sign = (to_bits(own) ^ to_bits(c)) & sign_bit(t);
    const value by_zero = replace_if(is_nan(own) || !is_nonzero(own), nan_bits(t), from_bits(sign | infinity_bits(t)));
    return select(is_zero, by_zero, times_power(product / square, power));
  };
  return {part(top.re * x + top.im * y, a), part(top.im * x - top.re * y, b)};
}

}  // namespace wavefold::detail::ir
