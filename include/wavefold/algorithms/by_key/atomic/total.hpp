// The totals that the atomic kernel keeps for each cell, and how a float becomes the integers that a real total adds.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/kernels/spec.hpp"
#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail::kernels {

enum class total_kind : std::uint8_t {
  count,  ///< A 64-bit sum of terms that are 0 or 1.
  sum,    ///< A wrapping sum of 32 or 64 bits.
  maximum,
  real,
};

/// A float is one or two fragments, each worth -`negated_digits` * 2^`position` units of a real total. The digits are
/// negated because -2^k, unlike 2^k, fits an int32 for every k, so one 64-bit product shifts them.
struct real_fragment {
  value negated_digits, position;

  /// The fragment as an int64, relative to a digit that begins `shift` bits below it.
  value shifted(value shift) const { return multiply_wide(negated_digits, shift.owner->word(~0U) << (shift & 31)); }
};

/// A real total is signed 32-bit digits, low first, and then the flags of an exact sum. Its unit is 2^-32 of an exact
/// sum's unit, so that a window may begin at any bit.
struct total {
  total_kind kind;
  ir::type type;
  u32 field = 0;           ///< The field of the lifted state that gives the terms.
  bool is_scaled = false;  ///< The lift scales terms by a power of two, which is deferred to the end.
  u32 first_word = 0;      ///< Within a cell of the table.
  bool squares = false;    ///< The total adds the exact square of each float32.
  bool is_half = false;    ///< It is one of the two words of a 64-bit maximum. The upper comes first.
  /// For an index or a lower word, the total that holds its maximum. Only items that equal the maximum count, which
  /// takes a second pass.
  std::optional<std::size_t> paired_maximum = {};

  bool is_real() const { return kind == total_kind::real; }
  u32 digits() const { return exact_form{std::vector(squares ? 2 : 1, type)}.total_words() + 1; }
  u32 words() const { return is_real() ? digits() + 1 : ir::words_of(type); }
  u32 fragments() const { return squares ? 2 : ir::words_of(type); }

  /// Merges two terms or partial totals.
  value combine(value x, value y) const { return kind == total_kind::maximum ? greater(x, y) : x + y; }

  /// The position of a fragment's lowest bit, for a float with this exponent field.
  template <class Word>
  Word position(Word exponent, u32 fragment) const {
    return exponent * (squares ? 2U : 1U) + (32 + fragment * upper_fragment_at);
  }

  /// Low fragment first. `only_normal` leaves out the steps for subnormals, whose fragments are then wrong.
  std::vector<real_fragment> fragments_of(value x, bool only_normal) const {
    const values words = ir::to_words({&x, 1});
    const value sign = squares ? x.owner->word(0) : shift_signed(words.back(), 31), biased = exponent_of(x);
    const value exponent = only_normal ? biased : greater(biased, 1);
    const value hidden = x.owner->word(1U << ir::fraction_bits(type) % 32);
    const value top = (words.back() & (hidden - 1)) | (only_normal ? hidden : select(biased == 0, 0, hidden));
    if (fragments() == 1) return {{sign - (top ^ sign), position(exponent, 0)}};
    const value lower = squares ? top * top : words[0], upper = squares ? multiply_high(top, top) : top;
    return {{sign - ((lower & ((1U << upper_fragment_at) - 1)) ^ sign), position(exponent, 0)},
            {sign - ((upper << (32 - upper_fragment_at) | lower >> upper_fragment_at) ^ sign), position(exponent, 1)}};
  }

  static constexpr u32 upper_fragment_at = 26;
};

}  // namespace wavefold::detail::kernels
