// A tally's table in scratch: a row of cells for each word, so that neighbouring cells' atomics share a sector.
#pragma once

#include "wavefold/families/tally/form.hpp"

namespace wavefold::detail::kernels {

/// A float is one or two of these: minus a signed int32, times 2^`position` units of a real total. The digits are
/// negated because -2^k, unlike 2^k, fits an int32 for every k, so that one wide product shifts them.
struct real_piece {
  value negated_digits, position;

  /// The int64 that it adds to a digit which begins `shift` bits below it.
  value shifted(value shift) const { return multiply_wide(negated_digits, shift.owner->word(~0U) << (shift & 31)); }
};

/// The position of the last bit of a float whose exponent field is 0.
inline constexpr u32 least_position = 32;
/// A double's upper piece begins so many bits above its lower.
inline constexpr u32 piece_bits = 26;

/// The last is the highest. If the caller takes `only_normal` numbers, it spares the steps for subnormals.
inline std::vector<real_piece> pieces_of(value x, bool only_normal) {
  const values words = ir::to_words({&x, 1});
  const value sign = shift_signed(words.back(), 31), exponent = exponent_of(x);
  const value position = (only_normal ? exponent : greater(exponent, 1)) + least_position;
  const value hidden = x.owner->word(1U << ir::fraction_bits(x.type()) % 32);
  const value top = (words.back() & (hidden - 1)) | (only_normal ? hidden : select(exponent == 0, 0, hidden));
  if (words.size() == 1) return {{sign - (top ^ sign), position}};
  return {{sign - ((words[0] & ((1U << piece_bits) - 1)) ^ sign), position},
          {sign - ((top << (32 - piece_bits) | words[0] >> piece_bits) ^ sign), position + piece_bits}};
}

class scratch_table {
 public:
  scratch_table(ir::buffer scratch, value cells) : scratch_(scratch), cells_(cells) {}

  values load(value cell, u32 words) const {
    values out;
    for (u32 word = 0; word < words; ++word) out.push_back(scratch_.load(address(word, cell)));
    return out;
  }

  /// After the cells comes a word for each total, which says by how many bits a real one has been lowered.
  value lowering(const tally_form& form, std::size_t total) const {
    return scratch_.load(address(form.words(), cells_.owner->word(static_cast<u32>(total))));
  }
  void set_lowering(const tally_form& form, std::size_t total, value bits) const {
    scratch_.store(address(form.words(), cells_.owner->word(static_cast<u32>(total))), bits);
  }

  void add_integer(const total& t, value cell, value amount) const {
    const value at = address(t.first_word, cell);
    if (t.kind == total_kind::maximum) return void(scratch_.atomic_max(at, amount));
    if (t.type == ir::type::int32) return void(scratch_.atomic_add(at, amount));
    if (amount.type() == ir::type::int32) amount = zero_extend(amount);
    const value upper = high(zero_extend(scratch_.atomic_add(at, low(amount))) + amount);
    ir::when(upper != 0, [&] { scratch_.atomic_add(at + cells_, upper); });
  }

  /// Adds a signed int32 times 2^`position`. The digits are signed, so a carry is rare whatever the sum's sign does.
  void add_real(const total& t, value cell, value position, value amount) const {
    const ir::variable rest(sign_extend(amount) << (position & 31));
    const ir::variable digit(position >> 5);
    ir::loop_while(
        *cell.owner, [&] { return rest.get() != 0 && digit.get() < t.digits(); },
        [&] {
          const value old = scratch_.atomic_add(address(t.first_word, cell) + digit.get() * cells_, low(rest.get()));
          rest.set(sign_extend(high(zero_extend(old ^ 1U << 31) + rest.get())));
          digit.set(digit.get() + 1);
        });
  }

  void note_infinity(const total& t, value cell, value x) const {
    scratch_.atomic_or(address(t.first_word + t.digits(), cell),
                       exact_form::flags({{{x}, x.owner->truth(true), cell}}));
  }

 private:
  value address(u32 word, value cell) const { return table_at + word * cells_ + cell; }

  ir::buffer scratch_;
  value cells_;
};

}  // namespace wavefold::detail::kernels
