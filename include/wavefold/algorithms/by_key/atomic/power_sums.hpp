// The mean and the sum of squared deviations, from the exact sums of floats and of their squares. The subtraction count
// * sum(x^2) - sum(x)^2, which would cancel in floating point, is done in integers.
#pragma once

#include "wavefold/ir/wide_real.hpp"
#include "wavefold/kernels/spec.hpp"
#include "wavefold/ops/exact_form.hpp"
#include "wavefold/ops/precision.hpp"

namespace wavefold::detail::kernels {

/// Converts a signed fixed-point number whose unit is 2^`unit`.
inline ir::wide_real as_wide_real(const values& words, i32 unit) {
  const value sign = fixed_point::sign_of(words);
  const auto [digits, top] = fixed_point::find_leading_bits(fixed_point::negate_if(sign, words));
  return ir::wide_real::normalised(sign != 0, digits, top + static_cast<u32>(unit - 61));
}

/// `sum` and `squares` are the fixed-point words of exact sums. `not_finite` is the sum's infinity or NaN, or else 0.
inline spread spread_of(value count, const values& sum, const values& squares, value not_finite) {
  using ir::wide_real;
  constexpr ir::type real = ir::type::float32;
  const i32 unit = exact_form{{real}}.unit();
  const u32 bias = ir::exponent_bias(real);

  const values size = fixed_point::negate_if(fixed_point::sign_of(sum), sum);
  values minuend = fixed_point::multiply(squares, {low(count), high(count)});
  values subtrahend = fixed_point::multiply(size, size);
  const std::size_t words = std::max(minuend.size(), subtrahend.size());
  minuend.resize(words, count.owner->word(0));
  subtrahend.resize(words, count.owner->word(0));
  const values times_count = fixed_point::add(minuend, fixed_point::negate_if(count.owner->word(~0U), subtrahend));

  // sqrt(sum(x^2)) bounds every element, so its exponent gives the unit.
  const value wanted = shift_signed(as_wide_real(squares, 2 * unit).exponent + 64, 1) + bias;
  const value exponent = select(less_signed(wanted, 1), 1, lesser(wanted, 2 * bias - 1));
  const auto in_units = [&](wide_real x, u32 power) {
    x.exponent = x.exponent - (exponent - bias) * power;
    return x;
  };
  const value divisor = ir::cast(greater(count, 1), scalar::uint64, scalar::float32);
  const auto per_element = [&](const wide_real& x) { return from_bits(rounded_bits(x, real)) / divisor; };

  const wide_real total = in_units(as_wide_real(sum, unit), 1);
  const value head = per_element(total);
  const value tail = per_element(total - wide_real::of_bits(to_bits(head)) * wide_real::of_unsigned(count));
  const value deviations = per_element(in_units(as_wide_real(times_count, 2 * unit), 2));
  const value has_infinity = is_nonzero(not_finite);
  return {count, select(has_infinity, not_finite, head), tail, nan_if(has_infinity, deviations), exponent};
}

}  // namespace wavefold::detail::kernels
