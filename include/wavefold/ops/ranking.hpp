// The order in which a selection ranks elements, and the quantile that lies between two of them.
#pragma once

#include "wavefold/ir/wide_real.hpp"
#include "wavefold/ops/extremum.hpp"

namespace wavefold::detail {

/// The order of `argmax` or `argmin` as unsigned keys: the best element has the least, and all NaNs are best alike.
class ranker final : public extremum_reducer {
 public:
  /// The quantiles that one pass over the input serves.
  static constexpr u32 most_brackets = 4;

  /// For the best `count` elements, with their indices.
  ranker(scalar type, bool greatest, u64 count)
      : extremum_reducer(type, greatest), picks(true), count_bits(static_cast<u32>(std::bit_width(count))) {
    describe("best", {type == scalar::boolean ? scalar::uint8 : type, scalar::uint64}, type, greatest, count_bits);
  }
  /// For so many quantiles.
  ranker(scalar type, u64 count)
      : extremum_reducer(type, false), brackets(static_cast<u32>(std::clamp<u64>(count, 1, most_brackets))) {
    describe("quantiles", {type == scalar::float64 ? type : scalar::float32}, type, brackets);
  }

  scalar element_type() const { return type_; }
  u32 key_words() const { return bytes_of(type_) == 8 ? 2 : 1; }
  /// Those at the top of a key. The others are 0.
  u32 key_bits() const { return is_floating(type_) ? 32 * key_words() : 8 * bytes_of(type_); }

  ir::value key_for(ir::value x) const {
    return ~(is_floating(type_) ? lesser(key_of(x), nan_key()) : key_of(x)) << (32 * key_words() - key_bits());
  }
  ir::value element_for(ir::value rank) const { return finish({~rank >> (32 * key_words() - key_bits())})[0]; }
  ir::value nan_rank(ir::builder& b) const { return b.constant(identity(b)[0].type(), ~nan_key()); }
  ir::value is_nan_key(ir::value rank) const {
    return is_floating(type_) ? rank == nan_rank(*rank.owner) : rank.owner->truth(false);
  }

  /// The bits of the quantile that lies so far between the elements of two keys. An infinity outweighs any number.
  ir::value interpolate(ir::value lower_key, ir::value upper_key, const ir::wide_real& part) const {
    using ir::wide_real;
    const ir::type real = ir::type_of(results[0]);
    const ir::value lower = element_for(lower_key);
    const ir::value upper = element_for(select(part.digits == 0, lower_key, upper_key));
    const wide_real a = wide_real::of(lower, type_), b = wide_real::of(upper, type_);
    // Starting from the nearer end keeps a small result accurate beside a large neighbour.
    const ir::value is_late = part.exponent == 0U - 64;
    const wide_real one = wide_real::of_unsigned(lower.owner->constant(ir::type::int64, 1));
    const wide_real between = select(is_late, b, a) + (b - a) * select(is_late, part - one, part);
    const ir::value bits = rounded_bits(select(part.digits == 0 || lower_key == upper_key, a, between), real);
    if (!is_floating(type_)) return bits;
    const ir::value is_undefined =
        is_nan(lower) || (is_infinite(lower) && is_infinite(upper) && to_bits(lower) != to_bits(upper));
    return select(is_undefined, ir::nan_bits(real),
                  select(is_infinite(lower), to_bits(lower), select(is_infinite(upper), to_bits(upper), bits)));
  }

  const bool picks = false;
  const u32 count_bits = 0;  ///< Of the number of picks, which sizes scratch.
  const u32 brackets = 1;
};

/// Where a quantile lies among `count` sorted elements. As in NumPy, that is q (count - 1), rounded to a double.
struct quantile_place {
  /// Both are int64: the bits of the double q, and a count.
  quantile_place(ir::value fraction, ir::value count) {
    using ir::wide_real;
    const ir::value last = greater(count, 1) - 1;
    const wide_real product = wide_real::of_bits(fraction) * wide_real::of_unsigned(last);
    const wide_real place = wide_real::of_bits(rounded_bits(product, ir::type::float64));
    rank = lesser(truncated(place), last);
    part = place - wide_real::of_unsigned(truncated(place));
  }

  ir::value rank;      ///< Of the element at or before it.
  ir::wide_real part;  ///< Of the way to the next.
};

/// The words of a quantile of `count` elements, from the key at its rank and the next. A NaN's key may replace the
/// first.
inline ir::values quantile_words(const ranker& order, ir::value lower_key, ir::value upper_key, ir::value fraction,
                                 ir::value count) {
  const ir::value found = order.interpolate(lower_key, upper_key, quantile_place(fraction, count).part);
  return ir::to_words(ir::values{select(count == 0, ir::nan_bits(ir::type_of(order.results[0])), found)});
}

}  // namespace wavefold::detail
