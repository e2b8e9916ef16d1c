// Division and the elementary functions, defined on every input. The APIs leave the edges undefined, or trap on them.
#pragma once

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::ir {

/// ln 2 in two parts. The first ends in enough zeros for its product with any exponent to be exact.
inline constexpr double ln2_head = 0x1.62e42fep-1;
inline constexpr double ln2_tail = 0x1.f473de6af278fp-30;

/// Integer division truncates, as in C++; x / 0 is 0.
inline value quotient(value a, value b, bool is_signed) {
  if (is_float(a.type())) return a / b;
  if (!is_signed) return select(b == 0, 0, a / greater(b, 1));
  const value size = quotient(absolute(a), absolute(b), false);
  return select(is_negative(a ^ b), 0 - size, size);
}

/// x % 0 is x.
inline value remainder(value a, value b, bool is_signed) {
  if (!is_signed) return select(b == 0, a, a % greater(b, 1));
  const value size = remainder(absolute(a), absolute(b), false);
  return select(is_negative(a), 0 - size, size);
}

inline value with_sign_of(value size, value sign) {
  return from_bits(magnitude_bits(size) | (to_bits(sign) & sign_bit(sign.type())));
}

inline value floor(value x) { return unary(opcode::floor, x.type(), x); }
WAVEFOLD_OUT_OF_LINE inline value fma(value a, const value_or_literal& b, const value_or_literal& c) {
  return a.owner->emit(opcode::fma, a.type(), a, b.beside(a), c.beside(a));
}

/// The immediate of an `fma` that must be exact even on a device whose own rounds twice.
inline constexpr u64 is_product_error = 1;

/// Exactly what rounding takes from a * b, barring overflow and underflow.
inline value product_error(value a, value b) {
  return a.owner->emit(opcode::fma, a.type(), a, b, a * b * -1.0, is_product_error);
}

/// Halves go away from zero. Every step is exact, which adding 0.5 would not be.
inline value round(value x) {
  const value size = absolute(x);
  const value whole = floor(size);
  return select(is_finite(x), with_sign_of(select(size - whole < 0.5, whole, whole + 1), x), x);
}

/// Halves go to the even neighbour. Adding and subtracting 2^23 would depend on the device's rounding mode.
inline value rint(value x) {
  const value size = absolute(x);
  const value whole = floor(size), rest = size - whole;
  const value is_odd = floor(whole * 0.5) < whole * 0.5;
  return select(is_finite(x), with_sign_of(select(select(is_odd, rest < 0.5, rest <= 0.5), whole, whole + 1), x), x);
}

/// Whether x is NaN or below -0: outside the domain of roots and logarithms.
inline value is_outside_domain(value x) {
  return to_bits(x) > infinity_bits(x.type()) && to_bits(x) != sign_bit(x.type());
}

inline value sqrt(value x) {
  const value root = select(is_nonzero(x) && is_finite(x), unary(opcode::sqrt, x.type(), x), x);
  return replace_if(is_outside_domain(x), nan_bits(x.type()), root);
}

/// `base` is `opcode::exp` or `opcode::exp2`.
inline value exponential(opcode base, value x) { return unary(base, x.type(), x); }

/// The immediate of an `exp2` whose result is known to be a normal number, which saves a device its guards.
inline constexpr u64 has_normal_result = 1;
inline value normal_exp2(value x) { return x.owner->emit(opcode::exp2, x.type(), x, {}, {}, has_normal_result); }

/// The logarithm of any x, given one that is right where x is positive and finite.
inline value with_logarithm_edges(value x, value logarithm) {
  const type t = x.type();
  const value inside = replace_if(!is_finite(x), infinity_bits(t), logarithm);
  return replace_if(is_outside_domain(x), nan_bits(t),
                    replace_if(!is_nonzero(x), sign_bit(t) | infinity_bits(t), inside));
}

/// `base` is `opcode::log` or `opcode::log2`.
inline value logarithm(opcode base, value x) { return with_logarithm_edges(x, unary(base, x.type(), x)); }

/// An unsigned integer that orders as the float does, with -0 below +0 and NaNs beyond the infinities.
inline value ordered_bits(value x) {
  const value bits = to_bits(x);
  return bits ^ (shift_signed(bits, width_of(x.type()) - 1) | sign_bit(x.type()));
}

inline value from_ordered_bits(value key) {
  return from_bits(key ^ (shift_signed(~key, width_of(key.type()) - 1) | sign_bit(key.type())));
}

/// The lesser or greater of two numbers of a type. NaN propagates, and -0 is below +0.
inline value extreme(value a, value b, scalar s, bool greatest) {
  if (!is_floating(s))
    return select(is_signed_integer(s) ? less_signed(a, b) : a < b, greatest ? b : a, greatest ? a : b);
  if (a.known()) std::swap(a, b);
  // Beside a constant the bits need no reordering: they rise as signed integers up to a positive one, and fall as
  // unsigned ones from a negative one.
  const bool is_below_0 = (b.known().value_or(0) & sign_bit(b.type())) != 0;
  const value found = b.known()
                          ? from_bits(extreme(to_bits(a), to_bits(b), is_below_0 ? scalar::uint64 : scalar::int64,
                                              greatest != is_below_0))
                          : from_ordered_bits(extreme(ordered_bits(a), ordered_bits(b), scalar::uint64, greatest));
  return replace_if(is_nan(a) || is_nan(b), nan_bits(a.type()), found);
}

}  // namespace wavefold::detail::ir
