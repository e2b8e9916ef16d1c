// The terms of an exact sum as integers. Every float is a whole multiple of the least subnormal, and so is any sum.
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
    return -static_cast<i32>(over_factors([](ir::type t) { return exponent_bias(t) + fraction_bits(t) - 1; }));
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
    ir::values digits;
    ir::value shift = i.valid.owner->word(0), signs = shift, nonzero = i.valid;
    for (const ir::value factor : i.parts) {
      ir::values words = words_of(i, factor);
      const u32 fraction = fraction_bits(factor.type()) % 32;
      signs = signs ^ words.back();
      words.back() = words.back() & 0x7fffffffU;
      nonzero = nonzero && fixed_point::is_nonzero(words);
      // Taking all but 1 from the exponent field leaves the hidden bit there, and leaves a subnormal as it is.
      const ir::value steps = (greater(words.back(), 1U << fraction) >> fraction) - 1;
      words.back() = words.back() - (steps << fraction);
      shift = shift + steps;
      digits = digits.empty() ? words : fixed_point::multiply(digits, words);
    }
    return {fixed_point::shift_bits(fixed_point::negate_if(shift_signed(signs, 31), digits), shift & 31), shift >> 5,
            nonzero};
  }

  /// Whether any flag is set. It is far cheaper than finding which.
  ir::value has_flags(const batch& items) const {
    ir::value any = items[0].valid.owner->truth(false);
    for (std::size_t k = 0; k < factors.size(); ++k) {
      const auto top_word = [&](const item& i) { return words_of(i, i.parts[k]).back() & 0x7fffffffU; };
      const u64 infinity = infinity_bits(factors[k]) >> (width_of(factors[k]) - 32);
      any = any || fold_items(items, ir::greater, 0, top_word) >= infinity;
    }
    return any;
  }

  static ir::value flags(const batch& items) {
    return fold_items(items, ir::operator|, 0, [](const item& i) {
      ir::value finite = i.valid.owner->truth(true), negative = !finite, undefined = !finite;
      for (const ir::value factor : i.parts) {
        finite = finite && is_finite(factor);
        negative = negative ^ is_negative(factor);
        undefined = undefined || is_nan(factor) || !is_nonzero(factor);
      }
      return select(finite, 0, select(undefined, plus_infinity | minus_infinity, plus_infinity + as_word(negative)));
    });
  }

 private:
  u32 over_factors(u32 (*each)(ir::type)) const {
    u32 total = 0;
    for (const ir::type t : factors) total += each(t);
    return total;
  }

  /// That of infinities and NaN, so that they need no care.
  u32 highest_shift() const {
    return over_factors([](ir::type t) { return 2 * exponent_bias(t); });
  }

  static ir::values words_of(const item& i, ir::value factor) {
    ir::values words = ir::to_words({&factor, 1});
    for (ir::value& word : words) word = select(i.valid, word, 0);
    return words;
  }
};

}  // namespace wavefold::detail
