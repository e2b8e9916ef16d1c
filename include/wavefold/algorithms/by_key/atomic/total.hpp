// What a tally keeps for each cell, and how a float becomes the integers that a real total adds.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/kernels/spec.hpp"
#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail::kernels {

enum class total_kind : std::uint8_t {
  count,  ///< Of 64 bits, whose terms are 0 or 1.
  sum,    ///< Of 32 or 64 bits. It wraps.
  maximum,
  real,
};

/// A term is one or two of these: minus a signed int32, times 2^`position` units of a real total. The digits are
/// negated because -2^k, unlike 2^k, fits an int32 for every k, so that one wide product shifts them.
struct real_piece {
  value negated_digits, position;

  /// The int64 that it adds to a digit which begins `shift` bits below it.
  value shifted(value shift) const { return multiply_wide(negated_digits, shift.owner->word(~0U) << (shift & 31)); }
};

/// A real total is signed digits of 32 bits, low first, and then the flags of an exact sum. Its unit lies one word
/// below that of an exact sum, so that a window on it may begin at any bit.
struct total {
  total_kind kind;
  ir::type type;
  u32 field = 0;           ///< Of the state, whose lift gives its terms.
  bool is_scaled = false;  ///< That lift multiplies them by a power of two, which is put off to the end.
  u32 first_word = 0;      ///< In a cell of the table.
  bool squares = false;    ///< It adds the exact square of each float32.
  /// Another total, a maximum. Only the terms that reach it count for this one, which so takes a second pass.
  std::optional<std::size_t> leader = {};

  bool is_real() const { return kind == total_kind::real; }
  u32 digits() const { return exact_form{std::vector(squares ? 2 : 1, type)}.total_words() + 1; }
  u32 words() const { return is_real() ? digits() + 1 : ir::words_of(type); }
  u32 pieces() const { return squares ? 2 : ir::words_of(type); }

  /// That of a piece's last bit, for a number with this exponent field.
  template <class Word>
  Word position(Word exponent, u32 piece) const {
    return exponent * (squares ? 2U : 1U) + (32 + piece * upper_piece_at);
  }

  /// The last is the highest. If the caller takes `only_normal` numbers, it spares the steps for subnormals.
  std::vector<real_piece> pieces_of(value x, bool only_normal) const {
    const values words = ir::to_words({&x, 1});
    const value sign = squares ? x.owner->word(0) : shift_signed(words.back(), 31), biased = exponent_of(x);
    const value exponent = only_normal ? biased : greater(biased, 1);
    const value hidden = x.owner->word(1U << ir::fraction_bits(type) % 32);
    const value top = (words.back() & (hidden - 1)) | (only_normal ? hidden : select(biased == 0, 0, hidden));
    if (pieces() == 1) return {{sign - (top ^ sign), position(exponent, 0)}};
    const value lower = squares ? top * top : words[0], upper = squares ? multiply_high(top, top) : top;
    return {{sign - ((lower & ((1U << upper_piece_at) - 1)) ^ sign), position(exponent, 0)},
            {sign - ((upper << (32 - upper_piece_at) | lower >> upper_piece_at) ^ sign), position(exponent, 1)}};
  }

  static constexpr u32 upper_piece_at = 26;
};

}  // namespace wavefold::detail::kernels
