// What Vulkan lacks or leaves loose among the built-in functions, in plain arithmetic.
//
// The exponentials and logarithms of float64 are within 2 ulp, need no fused multiply-add, and read and make subnormals
// through their bits.
#pragma once

#include <numbers>

#include "wavefold/ir/math.hpp"

namespace wavefold::detail::ir {

/// Takes a float64 quotient or root from a float32's precision to within 3 ulp, by two of Newton's steps. An estimate
/// that misses by no more than rounding explains is kept, so that a good driver's results stay correctly rounded.
/// `op` is `opcode::divide` or `opcode::sqrt`, which ignores `b`.
WAVEFOLD_OUT_OF_LINE inline value refine(opcode op, value a, value b) {
  const bool divides = op == opcode::divide;
  const value estimate = divides ? a / b : unary(op, type::float64, a);
  const value step = divides ? -1 / b : -0.5 / estimate;
  const auto excess = [&](value guess) { return fma(guess, divides ? b : guess, negate(a)); };
  const value closer = fma(excess(estimate), step, estimate);
  const value closest = fma(excess(closer), step, closer);
  const value misses = absolute(excess(estimate)) * (divides ? 0x1p52 : 0x1p51) > absolute(a);
  return select(misses && is_finite(closest) && exponent_of(estimate) != 0, closest, estimate);
}

/// Vulkan's allowance for a float32 exponential grows with the argument, until it promises nothing.
inline value guard_exponential(opcode base, value x) {
  constexpr double beyond_range = 160;
  return select(x < -beyond_range, 0, select(x < beyond_range, exponential(base, x), x * 0x1p127));
}

/// x 2^power, for a positive normal x and a signed int32 power.
inline value scale_by_power(value x, value power) {
  const value exponent = exponent_of(x) + power;
  const value digits = join(low(x), (high(x) & 0xfffff) | 0x100000);
  const value dropped = lesser(0 - exponent, 60);
  const value subnormal = (digits + (x.owner->constant(type::int64, 1) << dropped) - 1) >> (dropped + 1);
  const value bits = select(less_signed(0, exponent), join(low(x), high(x) + (power << 20)), subnormal);
  return from_bits(select(less_signed(exponent, 2047), bits, infinity_bits(type::float64)));
}

/// `base` is `opcode::exp` or `opcode::exp2`.
inline value expand_exponential(opcode base, value x) {
  constexpr double beyond_range = 1100;
  const value limit = x.owner->real(type::float64, beyond_range);
  const value bounded = with_sign_of(from_bits(lesser(magnitude_bits(x), to_bits(limit))), x);
  const value whole = floor((base == opcode::exp ? bounded * std::numbers::log2e : bounded) + 0.5);
  const value rest =
      base == opcode::exp ? bounded - whole * ln2_head - whole * ln2_tail : (bounded - whole) * std::numbers::ln2;

  // |rest| < 0.35, where Taylor's series is good to 2^-57 after 13 terms.
  double factorial = 6227020800;
  value series = x.owner->real(type::float64, 1 / factorial);
  for (int term = 13; term > 2; --term) series = series * rest + 1 / (factorial /= term);
  const value power = unary(opcode::to_integer, type::int32, whole + 2048) - 2048;
  return replace_if(is_nan(x), nan_bits(type::float64), scale_by_power(rest * rest * series + rest + 1, power));
}

/// `base` is `opcode::log` or `opcode::log2`.
inline value expand_logarithm(opcode base, value x, bool divides_well) {
  const value subnormal = exponent_of(x) == 0;
  const value normal = select(subnormal, unary(opcode::to_float, type::float64, to_bits(x)), x);
  // x = 2^whole (1 + f), with 1 + f between the roots of 1/2 and 2.
  const value power = shift_signed(high(normal) - (bits_of(std::numbers::sqrt2 / 2) >> 32), 20);
  const value whole = unary(opcode::to_float_signed, type::float64, select(subnormal, power - 1074, power));
  const value f = join(low(normal), high(normal) - (power << 20), type::float64) - 1;

  // ln(1 + f) = 2 artanh s = f - shortfall. The leading term is exact, and |s| < 0.18.
  const value s = divides_well ? f / (f + 2) : refine(opcode::divide, f, f + 2);
  value series = s * s * (2.0 / 21);
  for (int odd = 19; odd > 1; odd -= 2) series = (series + 2.0 / odd) * (s * s);
  const value shortfall = s * (f - series);

  constexpr double log2e_less_1 = 0x1.c551d94ae0bf8p-2;
  return with_logarithm_edges(x, base == opcode::log
                                     ? whole * ln2_head + (f - (shortfall - whole * ln2_tail))
                                     : whole + (f + (f * log2e_less_1 - shortfall * std::numbers::log2e)));
}

}  // namespace wavefold::detail::ir
