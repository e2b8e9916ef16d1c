// The atomic kernel's table in scratch. Each word has a row of cells, so that neighbouring cells share a sector.
#pragma once

#include "wavefold/algorithms/by_key/atomic/form.hpp"
#include "wavefold/algorithms/by_key/table.hpp"

namespace wavefold::detail::kernels {

class scratch_table {
 public:
  scratch_table(ir::buffer scratch, value cells) : scratch_(scratch), cells_(cells) {}

  value word(u32 which, value cell) const { return scratch_.load(address(which, cell)); }

  void clear(value word) const { scratch_.store(table_at + word, word.owner->word(0)); }

  values load(value cell, u32 words) const {
    values out;
    for (u32 which = 0; which < words; ++which) out.push_back(word(which, cell));
    return out;
  }

  /// After the cells comes a word for each total. With a cache, a real total is stored 32 - that word bits higher.
  value down_shift(const atomic_form& form, u32 total) const { return word(form.words(), cells_.owner->word(total)); }
  void set_down_shift(const atomic_form& form, u32 total, value bits) const {
    scratch_.store(address(form.words(), cells_.owner->word(total)), bits);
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
  value address(u32 which, value cell) const { return table_at + which * cells_ + cell; }

  ir::buffer scratch_;
  value cells_;
};

}  // namespace wavefold::detail::kernels
