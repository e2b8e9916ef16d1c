// The steps that the elementary functions share.
//
// Those functions keep their accuracy on any conforming device. So `fma` appears only where a product and a sum would
// do, special cases are picked by their bits, and no result depends on a subnormal intermediate.
#pragma once

#include <numbers>
#include <span>

#include "wavefold/ir/coefficients.hpp"
#include "wavefold/ir/math.hpp"

namespace wavefold::detail::ir {

/// One of two constants, by the type of `model`.
inline value constant_for(value model, double for_float, double for_double) {
  return model.owner->real(model.type(), model.type() == type::float32 ? for_float : for_double);
}

/// Whether |x| is below a positive limit. A NaN is not.
inline value is_within(value x, const value_or_literal& limit) { return magnitude_bits(x) < to_bits(limit.beside(x)); }

inline value horner(value x, std::span<const double> coefficients) {
  value sum = x.owner->real(x.type(), coefficients.back());
  for (std::size_t i = coefficients.size() - 1; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

template <std::size_t FloatTerms, std::size_t DoubleTerms>
value horner(value x, const polynomial<FloatTerms, DoubleTerms>& p) {
  return x.type() == type::float32 ? horner(x, p.for_float) : horner(x, p.for_double);
}

/// `ln2_head` and `ln2_tail` for the type of `model`.
inline value ln2_head_for(value model) { return constant_for(model, 0x1.62e4p-1, ln2_head); }
inline value ln2_tail_for(value model) { return constant_for(model, 0x1.7f7d1cp-20, ln2_tail); }

/// The whole number k for which |x - k ln 2| < 0.35.
inline value nearest_power(value x) { return floor(fma(x, std::numbers::log2e, 0.5)); }

/// A small whole float as a signed int32. An exact sum moves it to the last digits, which is quicker than converting.
inline value whole_to_word(value whole) {
  const value shifted = whole + constant_for(whole, 0x1.8p23, 0x1.8p52);
  return whole.type() == type::float32 ? to_bits(shifted) - bits_of(0x1.8p23F) : low(shifted);
}

/// 2^power, for a signed int32 that makes it normal.
inline value power_of_two(value power, type t) { return with_exponent(power + exponent_bias(t), t); }

/// The signed int32 k for which x / 2^k lies between the roots of 1/2 and 2. x is positive and normal.
inline value central_exponent(value x) {
  constexpr double least = std::numbers::sqrt2 / 2;
  return x.type() == type::float32 ? shift_signed(to_bits(x) - bits_of(static_cast<float>(least)), 23)
                                   : shift_signed(high(x) - (bits_of(least) >> 32), 20);
}

/// x / 2^power, where the power is 0 or both numbers are normal.
inline value divide_by_power(value x, value power) {
  return x.type() == type::float32 ? from_bits(to_bits(x) - (power << 23))
                                   : join(low(x), high(x) - (power << 20), type::float64);
}

}  // namespace wavefold::detail::ir
