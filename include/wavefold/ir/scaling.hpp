// Moves floats by powers of two, so that a formula can work near 1 whatever the size of its arguments.
#pragma once

#include "wavefold/ir/power.hpp"

namespace wavefold::detail::ir {

/// `fraction` 2^`exponent`, with a fraction from 1 up to 2 and a signed int32 exponent.
struct split_float {
  value fraction, exponent;
};

/// Of a positive finite number. It reads a subnormal by its bits.
inline split_float split_exponent(value size) {
  const type t = size.type();
  const auto [is_subnormal, normal] = normalize(size);
  const value power = exponent_of(normal) - exponent_bias(t);
  return {divide_by_power(normal, power), select(is_subnormal, power - subnormal_scale(t), power)};
}

/// x 2^power, for any signed int32. Three normal factors take every finite number out of range.
inline value times_power(value x, value power) {
  const u32 most = exponent_bias(x.type()) - 1;
  const value is_down = is_negative(power);
  value left = absolute(power);
  for (int factor = 0; factor < 3; ++factor) {
    const value step = lesser(left, most);
    x = x * power_of_two(select(is_down, 0 - step, step), x.type());
    left = left - step;
  }
  return x;
}

/// The greater and the lesser of |a| and |b|. A NaN is greater than any number.
inline value greater_size(value a, value b) { return from_bits(greater(magnitude_bits(a), magnitude_bits(b))); }
inline value lesser_size(value a, value b) { return from_bits(lesser(magnitude_bits(a), magnitude_bits(b))); }

}  // namespace wavefold::detail::ir
