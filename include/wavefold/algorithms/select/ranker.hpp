// The order in which a selection ranks elements, and the quantile that lies between two of them.
#pragma once

#include "wavefold/api/call.hpp"
#include "wavefold/ir/wide_real.hpp"
#include "wavefold/ops/extremum.hpp"

namespace wavefold::detail {

/// The type of a selection's values.
constexpr scalar ranked_type(const rank_rule& rule) {
  if (rule.picks) return rule.type == scalar::boolean ? scalar::uint8 : rule.type;
  return rule.in_doubles ? scalar::float64 : scalar::float32;
}

/// A selection's operator, by which a workgroup finds its best key.
struct best_key_reducer final : extremum_reducer {
  explicit best_key_reducer(const rank_rule& rule) : extremum_reducer(rule.type, rule.greatest) {
    describe(!rule.picks     ? "quantile"
             : rule.greatest ? "top_k"
                             : "bottom_k",
             {ranked_type(rule)}, rule.type, rule.in_doubles, rule.method);
    if (rule.picks) results.push_back(scalar::uint64);
  }
};

/// The order of `argmax` or `argmin` as unsigned keys. The best element has the least key, and all NaNs tie for best.
class ranker : public rank_rule {
 public:
  explicit ranker(const rank_rule& rule) : rank_rule(rule) {}

  u32 key_words() const { return bytes_of(type) == 8 ? 2 : 1; }
  /// The bits at the top of a key that can be other than 0.
  u32 key_bits() const { return type == scalar::half ? 19 : 8 * bytes_of(type); }
  ir::value zero_key(ir::builder& b) const { return extremum().identity(b)[0]; }

  ir::value key_for(ir::value x) const {
    const ir::value rank = extremum().key_of(x);
    return key_of_rank(is_floating(type) ? lesser(rank, extremum().nan_key()) : rank);
  }
  ir::value element_for(ir::value key) const {
    const ir::value rank = ~key >> spare_bits();
    if (!is_short_float()) return extremum().finish({rank})[0];
    const u64 zero = ir::infinity_bits(ir::type::float32) >> spare_bits();
    const ir::value last = as_word(rank > zero) + as_word(rank > 2 * zero + 1);
    return extremum().finish({((rank - last) << spare_bits()) + last})[0];
  }
  ir::value nan_key(ir::builder& b) const { return key_of_rank(b.constant(zero_key(b).type(), extremum().nan_key())); }
  u32 spare_bits() const { return 32 * key_words() - key_bits(); }
  ir::value is_nan_key(ir::value key) const {
    return is_floating(type) ? key == nan_key(*key.owner) : key.owner->truth(false);
  }

  /// Whether a quantile that falls on an element is that element, in the type that holds it.
  bool keeps_elements() const { return is_floating(type) && in_doubles == (type == scalar::float64); }

  /// The bits of the quantile `part` of the way between two keys' elements. An infinity outweighs any finite number.
  ir::value interpolate(ir::value lower_key, ir::value upper_key, const ir::wide_real& part) const {
    using ir::wide_real;
    const ir::type real = ir::type_of(ranked_type(*this));
    const ir::value lower = element_for(lower_key);
    const ir::value upper = element_for(select(part.digits == 0, lower_key, upper_key));
    const wide_real a = wide_real::of(lower, type), b = wide_real::of(upper, type);
    // Starting from the nearer end keeps a small result accurate beside a large neighbour.
    const ir::value is_late = part.exponent == 0U - 64;
    const wide_real one = wide_real::of_unsigned(lower.owner->constant(ir::type::int64, 1));
    const wide_real between = select(is_late, b, a) + (b - a) * select(is_late, part - one, part);
    const wide_real exact = select(part.digits == 0 || lower_key == upper_key, a, between);
    ir::value bits = rounded_bits(exact, real);
    if (!is_floating(type)) return bits;
    const auto infinity = [&](ir::value negative) {
      const u64 positive = ir::infinity_bits(real);
      return select(negative, lower.owner->constant(bits.type(), positive | ir::sign_bit(real)), positive);
    };
    // With 64 digits, an exponent of 65 is 2^128.
    if (type == scalar::float64 && !in_doubles)
      bits = select(less_signed(exact.exponent, 65), bits, infinity(exact.negative));
    const ir::value is_undefined =
        is_nan(lower) || (is_infinite(lower) && is_infinite(upper) && to_bits(lower) != to_bits(upper));
    return select(is_undefined, ir::nan_bits(real),
                  select(is_infinite(lower) || is_infinite(upper),
                         infinity(select(is_infinite(lower), a.negative, b.negative)), bits));
  }

 private:
  extremum_reducer extremum() const { return {type, greatest}; }
  bool is_short_float() const { return is_floating(type) && bytes_of(type) == 2; }

  /// A 16-bit float is ranked as a float, whose spare bits are then 0 up to one zero, 1 from the other on, and 2 in a
  /// NaN.
  ir::value key_of_rank(ir::value rank) const {
    return ~(is_short_float() ? (rank >> spare_bits()) + (rank & 3) : rank) << spare_bits();
  }
};

/// The bits of a quantile by a shorter way than `ranker::interpolate`, and whether that way holds.
struct quick_quantile {
  ir::value holds, bits;
};

/// For two doubles and a `part` of one half, as in a median. Their sum is rounded once, and halving it is exact if they
/// and it lie well within the normal numbers.
inline quick_quantile halfway(ir::value lower, ir::value upper, const ir::wide_real& part) {
  const ir::value sum = lower + upper;
  const auto is_ordinary = [](ir::value x) { return exponent_of(x) - 2 < 2044; };
  const ir::wide_real half = ir::wide_real::of_bits(sum.owner->word(std::bit_cast<u32>(0.5F)));
  return {part.digits == half.digits && part.exponent == half.exponent && is_ordinary(lower) && is_ordinary(upper) &&
              is_ordinary(sum),
          to_bits(sum * 0.5)};
}

/// `ranker::interpolate` for two floats in fixed point, at a third of the instructions. It holds if their digits fit 62
/// bits together, and the result is normal and has lost under 26 bits to cancellation. Both are then correctly rounded.
inline quick_quantile in_fixed_point(ir::value lower, ir::value upper, const ir::wide_real& part) {
  constexpr u32 spare_bits = 38;
  const ir::value exponent = greater(exponent_of(lower), exponent_of(upper));
  const ir::value zeros = 0U - 64 - part.exponent, share = part.digits >> (zeros & 63);
  ir::value holds = zeros < 64 && (share << (zeros & 63)) == part.digits;
  const auto fixed = [&](ir::value x) {
    const ir::value gap = exponent - exponent_of(x), is_zero = magnitude_bits(x) == 0;
    holds = holds && (is_zero || (gap <= spare_bits && exponent_of(x) != 0));
    const ir::value digits = select(is_zero, 0, (to_bits(x) & 0x7fffff) | 0x800000);
    return sign_extend(select(is_negative(x), 0 - digits, digits)) << ((spare_bits - gap) & 63);
  };
  const ir::value from = fixed(lower);
  const ir::full_product step(fixed(upper) - from, share);
  const ir::value sum = (from + step.upper) | zero_extend(as_word(step.lower != 0)), size = absolute(sum);
  const ir::value shift = leading_zeros(high(size)) - 1, aligned = size << (shift & 63);
  const ir::value top = high(aligned) | as_word(low(aligned) != 0);
  const ir::value rounded = ((exponent - shift) << 23) + ((top + 0x3f + (top >> 7 & 1)) >> 7);
  const ir::value are_equal = to_bits(lower) == to_bits(upper);
  holds = exponent < 255 && (are_equal || (holds && high(size) >= 16 && shift <= exponent));
  return {holds, select(are_equal, to_bits(lower), rounded | (high(sum) & 0x80000000U))};
}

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

  ir::value rank;      ///< The rank of the element at or before the quantile.
  ir::wide_real part;  ///< The fraction of the way from that element to the next.
};

/// The bits of a quantile of `count` elements, from the keys at its rank and the next. `lower_key` may be a NaN's.
inline ir::value quantile_bits(const ranker& order, ir::value lower_key, ir::value upper_key, ir::value fraction,
                               ir::value count) {
  ir::builder& b = *count.owner;
  const quantile_place place(fraction, count);
  const ir::wide_real zero = ir::wide_real::of_unsigned(b.constant(ir::type::int64, 0));
  const ir::wide_real half = ir::wide_real::of_bits(b.word(std::bit_cast<u32>(0.5F)));
  const ir::value is_between = place.part.digits != 0;
  ir::wide_real part = order.method == interpolation::linear ? place.part : zero;
  ir::value takes_upper = b.truth(false);
  if (order.method == interpolation::midpoint) part = select(is_between, half, zero);
  if (order.method == interpolation::higher) takes_upper = is_between;
  // A tie goes to the even rank.
  if (order.method == interpolation::nearest)
    takes_upper =
        place.part.exponent == half.exponent && (place.part.digits != half.digits || (low(place.rank) & 1) != 0);
  const ir::value from = select(takes_upper && !order.is_nan_key(lower_key), upper_key, lower_key);
  return select(count == 0, ir::nan_bits(ir::type_of(ranked_type(order))), order.interpolate(from, upper_key, part));
}

inline ir::values quantile_words(const ranker& order, ir::value lower_key, ir::value upper_key, ir::value fraction,
                                 ir::value count) {
  return ir::to_words(ir::values{quantile_bits(order, lower_key, upper_key, fraction, count)});
}

}  // namespace wavefold::detail
