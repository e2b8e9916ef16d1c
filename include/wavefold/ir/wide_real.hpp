// Finite numbers with 64 digits, in integer arithmetic. They hold any element exactly, and give the same bits on every
// device, whatever it does with subnormals and whether or not it has doubles.
#pragma once

#include "wavefold/ir/bits.hpp"

namespace wavefold::detail::ir {

/// digits * 2^exponent. An operation that loses digits sets the lowest, so that a later rounding is right.
struct wide_real {
  value negative;
  value digits;    ///< An int64 whose top bit is set, or 0.
  value exponent;  ///< A signed int32. That of 0 is below all others.

  static wide_real normalised(value negative, value digits, const value_or_literal& exponent) {
    constexpr u32 exponent_of_zero = 0U - (1U << 20);
    const value spare = countl_zero(digits, scalar::uint64) & 63;
    return {negative, digits << spare, select(digits == 0, exponent_of_zero, exponent - spare)};
  }

  static wide_real of_unsigned(value whole) { return normalised(whole.owner->truth(false), whole, 0); }

  /// From a float's bits.
  static wide_real of_bits(value bits) {
    const type real = bits.type() == type::int32 ? type::float32 : type::float64;
    const value wide = real == type::float32 ? zero_extend(bits) : bits;
    const u64 hidden = u64{1} << fraction_bits(real);
    const value biased = low((wide & (sign_bit(real) - 1)) >> fraction_bits(real)), fraction = wide & (hidden - 1);
    return normalised(is_negative(bits), select(biased == 0, fraction, fraction | hidden),
                      greater(biased, 1) - (exponent_bias(real) + fraction_bits(real)));
  }

  /// From the value that holds a real scalar.
  static wide_real of(value x, scalar from) {
    if (is_floating(from)) return of_bits(to_bits(x));
    const value whole = cast(x, from, scalar::int64);
    return is_signed_integer(from) ? normalised(is_negative(whole), absolute(whole), 0) : of_unsigned(whole);
  }
};

inline wide_real select(value condition, const wide_real& a, const wide_real& b) {
  return {select(condition, a.negative, b.negative), select(condition, a.digits, b.digits),
          select(condition, a.exponent, b.exponent)};
}

/// Shifts right by any count, and sets the lowest bit if any that was set is lost.
inline value shift_sticky(value digits, value count) {
  const value within = lesser(count, 63), kept = digits >> within;
  return kept | zero_extend(as_word((kept << within) != digits));
}

inline wide_real operator-(const wide_real& a) { return {!a.negative, a.digits, a.exponent}; }

inline wide_real operator+(const wide_real& a, const wide_real& b) {
  const value swaps = select(a.exponent == b.exponent, a.digits < b.digits, less_signed(a.exponent, b.exponent));
  const wide_real larger = select(swaps, b, a), smaller = select(swaps, a, b);
  const value aligned = shift_sticky(smaller.digits, larger.exponent - smaller.exponent);
  const value subtracts = a.negative ^ b.negative;
  const value sum = select(subtracts, larger.digits - aligned, larger.digits + aligned);
  const value carries = !subtracts && sum < aligned;
  const value digits = select(carries, sum >> 1 | (sum & 1) | sign_bit(type::int64), sum);
  return wide_real::normalised(larger.negative && digits != 0, digits, larger.exponent + as_word(carries));
}

inline wide_real operator-(const wide_real& a, const wide_real& b) { return a + -b; }

/// The 128 bits of the product of two int64.
struct full_product {
  full_product(value a, value b) {
    const auto times = [](value x, value y) { return join(x * y, multiply_high(x, y)); };
    const value lowest = times(low(a), low(b)), one_side = times(high(a), low(b)) + zero_extend(high(lowest));
    const value middle = times(low(a), high(b)) + zero_extend(low(one_side));
    upper = times(high(a), high(b)) + zero_extend(high(one_side)) + zero_extend(high(middle));
    lower = join(low(lowest), low(middle));
  }

  value upper, lower;
};

inline wide_real operator*(const wide_real& a, const wide_real& b) {
  const auto [upper, lower] = full_product(a.digits, b.digits);
  const value spare = as_word(!is_negative(upper));  // The product has 127 digits or 128.
  const value next = high(lower) >> 31 & spare, lost = (high(lower) << spare | low(lower)) != 0;
  return wide_real::normalised(a.negative ^ b.negative, upper << spare | zero_extend(next | as_word(lost)),
                               a.exponent + b.exponent + 64 - spare);
}

/// The whole part of a magnitude below 2^63, as an int64.
inline value truncated(const wide_real& a) {
  const value fraction_digits = 0 - a.exponent;
  return select(fraction_digits < 64, a.digits >> (fraction_digits & 63), 0);
}

/// The bits of the nearest float, with ties to even. It must be in range.
inline value rounded_bits(const wide_real& a, type real) {
  const value biased = a.exponent + (63 + exponent_bias(real));
  const value lowest_normal = select(less_signed(biased, 1), 1, biased);
  const value guarded = shift_sticky(a.digits, lowest_normal - biased + (61 - fraction_bits(real)));
  const value digits = (guarded + 1 + (guarded >> 2 & 1)) >> 2;
  const value size = (zero_extend(lowest_normal - 1) << fraction_bits(real)) + digits;
  const value bits = select(a.negative, size | sign_bit(real), size);
  return real == type::float32 ? low(bits) : bits;
}

}  // namespace wavefold::detail::ir
