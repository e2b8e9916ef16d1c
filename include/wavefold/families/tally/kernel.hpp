// Adds a piece of the input into the table, with 32-bit integer atomics alone. Each workgroup has a table of its own in
// shared memory, which it empties into the one in scratch at its end. A sample of the input decides which digits of a
// real total are kept there, and which cells if not all fit. The rest go straight to scratch, so a sample that misleads
// costs time and changes no result.
#pragma once

#include "wavefold/families/keyed/key_finder.hpp"
#include "wavefold/families/tally/spec.hpp"
#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct tally_arguments {
  key_arguments<Word> keys;
  Word cells, columns;
  sharing<Word> tiles;
};

/// A float as pieces: a signed int32 times 2^`position` units of a real total.
struct real_piece {
  value digits, position;
};

/// The last is the highest. What an infinity or a NaN gives is of no account.
inline std::vector<real_piece> pieces_of(value x) {
  const values words = ir::to_words({&x, 1});
  const value sign = shift_signed(words.back(), 31), exponent = exponent_of(x);
  const value position = greater(exponent, 1) + 32;
  const u32 hidden = 1U << ir::fraction_bits(x.type()) % 32;
  const value top = (words.back() & (hidden - 1)) | select(exponent == 0, x.owner->word(0), hidden);
  if (words.size() == 1) return {{(top ^ sign) - sign, position}};
  return {{((words[0] & 0x3ffffffU) ^ sign) - sign, position},
          {((top << 6 | words[0] >> 26) ^ sign) - sign, position + 26}};
}

/// The table in scratch: a row of cells for each word, so that neighbouring cells' atomics share a sector.
class scratch_table {
 public:
  scratch_table(ir::buffer scratch, value cells) : scratch_(scratch), cells_(cells) {}

  static values load(ir::buffer scratch, value cell, value cells, u32 words) {
    values out;
    for (u32 word = 0; word < words; ++word) out.push_back(scratch.load(table_at + word * cells + cell));
    return out;
  }

  void add_integer(const total& t, value cell, value amount) const {
    const value at = address(t.first_word, cell);
    if (t.kind == total_kind::maximum) return void(scratch_.atomic_max(at, amount));
    if (t.type == ir::type::int32) return void(scratch_.atomic_add(at, amount));
    if (amount.type() == ir::type::int32) amount = zero_extend(amount);
    const value upper = high(zero_extend(scratch_.atomic_add(at, low(amount))) + amount);
    ir::when(upper != 0, [&] { scratch_.atomic_add(at + cells_, upper); });
  }

  /// Adds an int64 times 2^`position` units. The digits are signed, so a carry is rare whatever the sum's sign does.
  void add_real(const total& t, value cell, value position, value amount) const {
    const ir::variable rest(amount << (position & 31));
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

class tally_kernel : context {
 public:
  explicit tally_kernel(const tally_spec& what)
      : context(what, 0),
        tally_(what),
        table_(what.table),
        totals_(what.form->totals),
        lanes_(what.tuning.workgroup_size),
        a_(declare_arguments<tally_arguments>()),
        scratch_(declare_scratch(*this), a_.cells),
        finder_(*this, what.rule, a_.keys),
        lane_(lane_of(*this)),
        bases_(totals_.size()) {
    for (u32 word = 0; const total& t : totals_) {
      first_words_.push_back(word);
      word += table_.rows(t) * table_.row_words();
      has_reals_ = has_reals_ || t.kind == total_kind::real;
    }
  }

  generated_kernel generate() {
    if (has_reals_ || table_.is_cache) sample();
    clear();
    const team all{lane_, b.word(static_cast<u32>(std::countr_zero(lanes_)))};
    const row_source input(*this, all, {}, b.word(0), g.length);
    const share mine = share_of(a_.tiles, group_id(), input.tiles());
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      const auto add_all = [&](const std::vector<batch>& batches) { add(place(batches[0])); };
      // Beside a real total the masks cost little, and a second copy of its code costs a long build.
      has_reals_ ? add_all(input.read(tile, true)) : read_tile(input, tile, add_all);
    });
    workgroup_barrier(*this);
    for (std::size_t i = 0; i < totals_.size(); ++i) totals_[i].kind == total_kind::real ? empty_real(i) : empty(i);
    return finish(0, table_.words);
  }

 private:
  /// A window's digits start here, so that their sign can change without a carry.
  static constexpr u32 bias = 1U << 31;
  /// The highest piece sampled lies this far up its word. That leaves room for one 32 times as large, and a digit then
  /// overflows only once in thousands of additions.
  static constexpr u32 top_shift = 26;
  /// Enough vectors to meet every cell that has more than a thousandth of the input; and, for windows alone, its scale.
  static constexpr u32 tag_samples = 2048, window_samples = 256;

  /// An item's cell, and its terms.
  struct placed {
    value counts, cell;
    values terms;
  };

  std::vector<placed> place(const batch& items) {
    const std::vector<found_key> keys = finder_.find(items);
    std::vector<placed> out;
    for (std::size_t i = 0; i < items.size(); ++i) {
      value cell = keys[i].key;
      if (!spec.dense_positions) cell = cell * a_.columns + g.positions.base_low + items[i].position;
      out.push_back({items[i].valid && keys[i].counts, cell, tally_.form->terms(items[i])});
    }
    return out;
  }

  /// Each workgroup hashes in its own way, so two common cells share a slot in few of them.
  value slot_of(value cell) {
    return table_.is_cache ? multiply_high(cell * ((2 * group_id() + 1) * 0x9e3779b1U), table_.slots) : cell;
  }

  /// The lanes of a row have cells that lie a fixed distance from those of other rows, so those are spread over banks.
  value word_of(value slot, value copy) const {
    const value word = slot * table_.copies + copy;
    const bool spreads = !spec.dense_positions && !table_.is_cache && table_.copies < shared_table::banks;
    return spreads ? word ^ (word / shared_table::banks % shared_table::banks) : word;
  }

  /// Calls `use(ticket, item)` on a few items from all over the piece. No two have the same ticket, and none has 0.
  template <std::invocable<value, const placed&> Use>
  void for_each_sample(const Use& use) {
    const u32 count = std::max(table_.is_cache ? tag_samples : window_samples, lanes_);
    ir::loop(lane_, count, lanes_, [&](value index) {
      const value number = table_.is_cache ? index + group_id() * count : index;
      const team alone{multiply_high(number * 0x9e3779b9U, g.length / spec.width), b.word(0)};
      batch items = row_source(*this, alone, {}, b.word(0), g.length).read(b.word(0), true)[0];
      items.resize(std::min(spec.width, 4U));
      u32 ticket = 0;
      for (const placed& p : place(items)) ir::when(p.counts, [&] { use(4 * index + ++ticket, p); });
    });
  }

  /// The last sample to meet a slot takes it, so a cell wins as often as it is common. Meanwhile the first row holds
  /// tickets, and the second the highest position of each real total.
  void sample() {
    const u32 tops_at = table_.row_words();
    const auto real_totals = [&](const auto& visit) {
      for (u32 i = 0, top = tops_at; i < totals_.size(); ++i) {
        if (totals_[i].kind == total_kind::real) visit(i, b.word(top++));
      }
    };
    ir::when(lane_ == 0, [&] { real_totals([&](u32 /*total*/, value top) { shared_store(top, b.word(0)); }); });
    ir::loop(lane_, table_.is_cache ? table_.slots : 0, lanes_, [&](value slot) {
      shared_store(slot, b.word(0));
      shared_store(slot, b.word(no_key), tags_at());
    });
    workgroup_barrier(*this);
    for_each_sample([&](value ticket, const placed& p) {
      if (table_.is_cache) raise(slot_of(p.cell), ticket);
      real_totals([&](u32 i, value top) {
        const value x = p.terms[i], position = pieces_of(x).back().position;
        raise(top, select(is_finite(x) && is_nonzero(x), position, 0));
      });
    });
    workgroup_barrier(*this);
    real_totals([&](u32 i, value top) { bases_[i] = window_base(totals_[i], shared_load(top)); });
    if (table_.is_cache) {
      for_each_sample([&](value ticket, const placed& p) {
        const value slot = slot_of(p.cell);
        ir::when(shared_load(slot) == ticket, [&] { shared_store(slot, p.cell, tags_at()); });
      });
    }
    workgroup_barrier(*this);
  }

  u32 tags_at() const { return table_.words - table_.row_words(); }

  /// The position of a window's lowest bit. With nothing sampled, it is placed for numbers near 1.
  value window_base(const total& t, value top) const {
    const u32 rows = table_.rows(t);
    const bool spans_all = t.type == ir::type::float32 && rows == shared_table::full_window;
    const u32 below = rows - 2 - (spans_all ? 0 : (rows - shared_table::least_window(t)) / 3);
    const value start = select(top == 0, ir::exponent_bias(t.type) + 32, top) - top_shift;
    return start - 32 * ir::lesser(start / 32, below);
  }

  void clear() {
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      const value empty = b.word(totals_[i].kind == total_kind::real ? bias : 0);
      ir::loop(lane_, table_.rows(totals_[i]) * table_.row_words(), lanes_,
               [&](value at) { shared_store(at, empty, first_words_[i]); });
    }
    workgroup_barrier(*this);
  }

  void raise(value at, value word) const {
    lanes_ > 1 ? void(shared_atomic_max(at, word)) : shared_store(at, greater(shared_load(at), word));
  }

  /// Where a batch goes in a row of shared memory. `is_near` items count and have a slot.
  struct route {
    values is_near, words;
  };

  void add(const std::vector<placed>& items) {
    route to;
    for (const placed& p : items) {
      const value slot = slot_of(p.cell);
      to.is_near.push_back(table_.is_cache ? p.counts && shared_load(slot, tags_at()) == p.cell : p.counts);
      to.words.push_back(word_of(slot, lane_ % table_.copies));
    }
    for (std::size_t i = 0; i < totals_.size(); ++i)
      totals_[i].kind == total_kind::real ? add_real(i, items, to) : add_integer(i, items, to);
  }

  /// Sorted keys would have a subgroup's lanes queue for one word, so a lane first merges its own neighbours. With a
  /// copy for nearly every lane, or along a row, there is nothing to gain.
  template <class Merge>
  values merge_runs(values& amounts, const route& to, const Merge& merge) {
    values commits = to.is_near;
    const bool merges = spec.dense_positions && 2 * table_.copies < std::min(lanes_, shared_table::banks);
    for (std::size_t i = 1; i < amounts.size() && merges; ++i) {
      const value joins = to.is_near[i - 1] && to.is_near[i] && to.words[i - 1] == to.words[i];
      amounts[i] = merge(amounts[i], select(joins, amounts[i - 1], 0));
      commits[i - 1] = commits[i - 1] && !joins;
    }
    return commits;
  }

  void add_integer(std::size_t index, const std::vector<placed>& items, const route& to) {
    const total& t = totals_[index];
    values amounts;
    for (const placed& p : items) amounts.push_back(t.kind == total_kind::count ? low(p.terms[index]) : p.terms[index]);
    const values commits = merge_runs(
        amounts, to, [&](value x, value y) { return t.kind == total_kind::maximum ? greater(x, y) : x + y; });
    for (std::size_t i = 0; i < items.size(); ++i) {
      const value at = to.words[i] + first_words_[index], amount = amounts[i];
      ir::when(commits[i], [&] {
        if (t.kind == total_kind::maximum) return raise(at, amount);
        if (amount.type() == ir::type::int32) return void(shared_fetch_add(*this, at, amount));
        const value upper = high(zero_extend(shared_fetch_add(*this, at, low(amount))) + amount);
        ir::when(upper != 0, [&] { shared_fetch_add(*this, at + table_.row_words(), upper); });
      });
      if (table_.is_cache)
        ir::when(items[i].counts && !to.is_near[i], [&] { scratch_.add_integer(t, items[i].cell, amount); });
    }
  }

  void add_real(std::size_t index, const std::vector<placed>& items, const route& to) {
    const total& t = totals_[index];
    value all_finite = b.truth(true);
    for (const placed& p : items) all_finite = all_finite && is_finite(p.terms[index]);
    ir::when(!all_finite, [&] {
      for (const placed& p : items) {
        const value x = p.terms[index];
        ir::when(p.counts && !is_finite(x), [&] { scratch_.note_infinity(t, p.cell, x); });
      }
    });
    for (u32 piece = 0; piece < ir::words_of(t.type); ++piece) add_piece(index, piece, items, to);
  }

  /// A piece adds to two neighbouring digits of the window. What the upper one carries goes to scratch.
  void add_piece(std::size_t index, u32 piece, const std::vector<placed>& items, route to) {
    const total& t = totals_[index];
    values amounts, positions;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const auto [digits, position] = pieces_of(items[i].terms[index])[piece];
      const value within = position - bases_[index];
      to.is_near[i] = to.is_near[i] && within < 32 * (table_.rows(t) - 1);
      if (table_.rows(t) > 2) to.words[i] = to.words[i] + within / 32 * table_.row_words();
      const value shift = select(to.is_near[i], within, position) % 32;
      amounts.push_back(sign_extend(select(items[i].counts, digits, 0)) << shift);
      positions.push_back(position - shift);
    }
    const values commits = merge_runs(amounts, to, [](value x, value y) { return x + y; });
    for (std::size_t i = 0; i < items.size(); ++i) {
      const ir::variable rest(select(to.is_near[i], 0, amounts[i]));
      ir::when(commits[i], [&] {
        const value at = to.words[i] + first_words_[index];
        const value upper = high(zero_extend(shared_fetch_add(*this, at, low(amounts[i]))) + amounts[i]);
        const value old = shared_fetch_add(*this, at + table_.row_words(), upper);
        rest.set(sign_extend(high(zero_extend(old) + sign_extend(upper))));
      });
      ir::when(rest.get() != 0, [&] {
        scratch_.add_real(t, items[i].cell, select(to.is_near[i], positions[i] + 64, positions[i]), rest.get());
      });
    }
  }

  /// Calls `use(cell, word)` for a slot in use, where `word(copy)` is each copy's place in a row.
  template <class Use>
  void with_cell(value slot, const Use& use) {
    const value cell = table_.is_cache ? shared_load(slot, tags_at()) : slot;
    ir::when(cell < a_.cells,
             [&] { use(cell, [&](u32 copy) { return word_of(slot, (lane_ + copy) % table_.copies); }); });
  }

  void empty(std::size_t index) {
    const total& t = totals_[index];
    ir::loop(lane_, table_.slots, lanes_, [&](value slot) {
      with_cell(slot, [&](value cell, const auto& word) {
        values copies;
        for (u32 copy = 0; copy < table_.copies; ++copy) {
          const value lower = shared_load(word(copy), first_words_[index]);
          copies.push_back(table_.rows(t) == 1
                               ? lower
                               : join(lower, shared_load(word(copy), first_words_[index] + table_.row_words())));
        }
        const value amount = fold_pairwise(
            copies, [&](value x, value y) { return t.kind == total_kind::maximum ? greater(x, y) : x + y; });
        ir::when(amount != 0, [&] { scratch_.add_integer(t, cell, amount); });
      });
    });
  }

  void empty_real(std::size_t index) {
    const total& t = totals_[index];
    ir::loop(lane_, table_.rows(t) * table_.slots, lanes_, [&](value task) {
      const value row = task / table_.slots;
      with_cell(task - row * table_.slots, [&](value cell, const auto& word) {
        value sum = b.constant(ir::type::int64, 0);
        for (u32 copy = 0; copy < table_.copies; ++copy)
          sum = sum + sign_extend(shared_load(row * table_.row_words() + word(copy), first_words_[index]) ^ bias);
        const value position = bases_[index] + 32 * row;
        scratch_.add_real(t, cell, position, sign_extend(low(sum)));
        if (table_.copies > 1) scratch_.add_real(t, cell, position + 32, sign_extend(high(sum + bias)));
      });
    });
  }

  const tally_spec& tally_;
  const shared_table& table_;
  const std::vector<total>& totals_;
  const u32 lanes_;
  const tally_arguments<value> a_;
  const scratch_table scratch_;
  const key_finder finder_;
  const value lane_;
  values bases_;                  ///< Of the real totals' windows.
  std::vector<u32> first_words_;  ///< Of each total's rows.
  bool has_reals_ = false;
};

}  // namespace wavefold::detail::kernels
