// More digits and more range than a float has: sums and products with their rounding errors, and exact rescaling.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// A number as the sum of two floats. The head is what plain arithmetic gives, so it alone says whether the number is
/// infinite or NaN.
struct twofold {
  ir::value head, tail;
};

inline twofold with_no_tail(ir::value x) { return {x, x.owner->real(x.type(), 0)}; }
inline bool has_tail(const twofold& x) { return x.tail.known() != u64{0}; }
inline ir::value rounded(const twofold& x) { return select(is_finite(x.head), x.head + x.tail, x.head); }

/// Knuth's two-sum of the heads.
inline twofold plus(const twofold& a, const twofold& b) {
  const ir::value sum = a.head + b.head;
  const ir::value from_b = sum - a.head;
  ir::value tail = (a.head - (sum - from_b)) + (b.head - from_b);
  if (has_tail(a)) tail = tail + a.tail;
  if (has_tail(b)) tail = tail + b.tail;
  return {sum, tail};
}

inline twofold times(const twofold& a, const twofold& b) {
  ir::value tail = product_error(a.head, b.head);
  if (has_tail(a)) tail = fma(a.tail, b.head, tail);
  if (has_tail(b)) tail = fma(a.head, b.tail, tail);
  return {a.head * b.head, tail};
}

inline twofold times_exactly(const twofold& x, ir::value power_of_two) {
  return {x.head * power_of_two, has_tail(x) ? x.tail * power_of_two : x.tail};
}

inline ir::value sum_pairwise(ir::values terms) {
  return fold_halves(std::move(terms), [](ir::value a, ir::value b) { return a + b; });
}

/// Runs of four multiply-adds, added pairwise: 5 instructions where separate steps take 8.
inline ir::value sum_of_products(const ir::values& a, const ir::values& b) {
  ir::values runs;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (i % 4 == 0) {
      runs.push_back(a[i] * b[i]);
    } else {
      runs.back() = fma(a[i], b[i], runs.back());
    }
  }
  return sum_pairwise(std::move(runs));
}

/// x 2^power, for a signed int32 power. It works on bits, so a device that flushes subnormals does not lose a result
/// that was rounded to just below the least normal number. A subnormal x counts as 0.
inline ir::value times_power_of_two(ir::value x, ir::value power) {
  const ir::type t = x.type();
  const u64 unit = u64{1} << ir::fraction_bits(t);
  const ir::value exponent = exponent_of(x) + power;
  const ir::value fraction = to_bits(x) & (unit - 1);
  const ir::value subnormal = (((fraction | unit) >> lesser(0 - exponent, ir::width_of(t) - 1)) + 1) >> 1;
  const ir::value in_range =
      select(less_signed(0, exponent), to_bits(with_exponent(exponent, t)) | fraction, subnormal);
  const ir::value size = select(less_signed(exponent, 2 * ir::exponent_bias(t) + 1), in_range, ir::infinity_bits(t));
  const ir::value scaled = select(exponent_of(x) == 0, 0, size) | (to_bits(x) & ir::sign_bit(t));
  return from_bits(select(is_finite(x), scaled, to_bits(x)));
}

/// The same for a result that is no larger than some finite input, so that only rounding could make it overflow.
inline ir::value times_power_of_two_saturating(ir::value x, ir::value power) {
  const ir::value scaled = times_power_of_two(x, power);
  return from_bits(select(is_finite(x) && !is_finite(scaled), to_bits(scaled) - 1, to_bits(scaled)));
}

/// What statistics of `from` are worked out in, for a result of type `to`: the wider float of the two.
constexpr scalar working_type(scalar from, scalar to) {
  return part_of(from) == scalar::float64 || part_of(to) == scalar::float64 ? scalar::float64 : scalar::float32;
}

/// Whether sums or squares of such numbers can leave the working type's normal range.
constexpr bool spans_range_of(scalar from, scalar working) {
  return part_of(from) == working || (from == scalar::bfloat16 && working == scalar::float32);
}

inline ir::value nan_if(ir::value condition, ir::value x) { return replace_if(condition, ir::nan_bits(x.type()), x); }

}  // namespace wavefold::detail
