// The terms of an exact sum as integers. Every float is a whole multiple of half the least subnormal; so is any sum.
#pragma once

#include <vector>

#include "wavefold/ops/fixed_point.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// `words` times 2^(32 `place`) units. It is meaningless if a factor is not finite.
struct exact_term {
  ir::values words;  ///< Two's complement. The top two together are below 2^55 in magnitude.
  ir::value place;
  ir::value nonzero;
};

/// A term is the product of one or two floats. A state is `total_words()` of fixed point, then a word of flags.
struct exact_form {
  /// Both together stand for NaN, which is also what the two infinities add up to.
  static constexpr u32 plus_infinity = 1, minus_infinity = 2;

  std::vector<ir::type> factors;

  /// The base-2 logarithm of the fixed point's unit.
  i32 unit() const {
    return -static_cast<i32>(over_factors([](ir::type t) { return exponent_bias(t) + fraction_bits(t); }));
  }
  u32 highest_place() const { return highest_shift() / 32; }
  u32 term_words() const { return over_factors(ir::words_of) + 1; }
  /// Room for 2^64 of the largest term, and a sign.
  u32 total_words() const {
    const u32 digits = over_factors([](ir::type t) { return fraction_bits(t) + 1; });
    return static_cast<u32>(divide_up(highest_shift() + digits + 64 + 1, 32));
  }

  /// An item that is not valid gives zero.
  exact_term term(const item& i) const {
    factor product = split(i, i.parts[0]);
    const ir::value sign = shift_signed(product.sign_word, 31);
    if (product.digits.size() == 1 && factors.size() == 1) {
      // Multiplying by -2^k, unlike 2^k, fits an int32 for every k. It shifts and extends the sign in one instruction,
      // and not on the integer units, which are what bounds the float sum.
      const ir::value scale = sign.owner->word(~0U) << (product.shift & 31);
      const ir::value shifted = multiply_wide(sign - (product.digits[0] ^ sign), scale);
      return {{low(shifted), high(shifted)}, product.shift >> 5, product.nonzero};
    }
    ir::values words = fixed_point::negate_if(sign, product.digits);
    if (factors.size() == 2) {
      const factor other = split(i, i.parts[1]);
      const ir::value signs = shift_signed(product.sign_word ^ other.sign_word, 31);
      if (product.digits.size() + other.digits.size() == 2) {
        const ir::value wide = multiply_wide(product.digits[0] * (signs | 1), other.digits[0]);
        words = {low(wide), high(wide)};
      } else {
        words = fixed_point::negate_if(signs, fixed_point::multiply(product.digits, other.digits));
      }
      product.shift = product.shift + other.shift;
      product.nonzero = product.nonzero && other.nonzero;
    }
    return {fixed_point::shift_bits(words, product.shift & 31), product.shift >> 5, product.nonzero};
  }

  /// Whether any flag is set. It is far cheaper than finding which.
  ir::value has_flags(const batch& items) const {
    ir::value any = items[0].valid.owner->truth(false);
    for (std::size_t k = 0; k < factors.size(); ++k) {
      const auto top_word = [&](const item& i) { return words_of(i, i.parts[k]).back() << 1; };
      const u64 infinity = infinity_bits(factors[k]) >> (width_of(factors[k]) - 32) << 1;
      any = any || fold_items(items, ir::greater, 0, top_word) >= infinity;
    }
    return any;
  }

  /// The finite sum, unless the flags show an infinity or a NaN among its terms.
  static ir::value unless_flagged(ir::value flags, ir::value sum) {
    sum = replace_if(flags == plus_infinity, infinity_bits(sum.type()), sum);
    sum = replace_if(flags == minus_infinity, sign_bit(sum.type()) | infinity_bits(sum.type()), sum);
    return replace_if(flags == (plus_infinity | minus_infinity), nan_bits(sum.type()), sum);
  }

  static ir::value flags(const batch& items) {
    return fold_items(items, ir::operator|, 0, [](const item& i) {
      ir::value finite = i.valid.owner->truth(true), negative = !finite, undefined = !finite;
      for (const ir::value x : i.parts) {
        finite = finite && is_finite(x);
        negative = negative ^ is_negative(x);
        undefined = undefined || is_nan(x) || !is_nonzero(x);
      }
      return select(finite, 0, select(undefined, plus_infinity | minus_infinity, plus_infinity + as_word(negative)));
    });
  }

 private:
  /// A float's magnitude is `digits` times 2^`shift` units.
  struct factor {
    ir::values digits;
    ir::value shift, sign_word, nonzero;
  };

  static factor split(const item& i, ir::value x) {
    const ir::values words = words_of(i, x);
    const ir::value doubled = words.back() << 1;
    if (words.size() == 1) {
      // A subnormal's digits, doubled, are below what the hidden bit would make them, and a normal number's are not.
      const ir::value digits = lesser(doubled, (words[0] & 0x7fffffU) | 0x800000U);
      return {{digits}, doubled >> 24, words[0], digits != 0};
    }
    // Taking all but 1 from the exponent field leaves the hidden bit there, and leaves a subnormal as it is.
    const ir::value shift = greater(doubled >> 21, 1);
    const ir::values digits{words[0], (doubled >> 1) - ((shift - 1) << 20)};
    return {digits, shift, words[1], fixed_point::is_nonzero(digits)};
  }

  u32 over_factors(u32 (*each)(ir::type)) const {
    u32 total = 0;
    for (const ir::type t : factors) total += each(t);
    return total;
  }

  /// That of infinities and NaN, so that they need no care.
  u32 highest_shift() const {
    return over_factors([](ir::type t) { return 2 * exponent_bias(t) + 1; });
  }

  static ir::values words_of(const item& i, ir::value x) {
    ir::values words = ir::to_words({&x, 1});
    for (ir::value& word : words) word = select(i.valid, word, 0);
    return words;
  }
};

}  // namespace wavefold::detail
