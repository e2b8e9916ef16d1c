// Adds a piece of the input into the table, with 32-bit integer atomics alone. Each workgroup has a table of its own in
// shared memory, which it empties into the one in scratch at its end. A sample of the input decides which digits of a
// real total are kept there, and which cells if not all fit. The rest go straight to scratch, so a sample that misleads
// costs time and changes no result.
#pragma once

#include "wavefold/families/keyed/key_finder.hpp"
#include "wavefold/families/tally/scratch_table.hpp"
#include "wavefold/families/tally/spec.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/tiles.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct tally_arguments {
  key_arguments<Word> keys;
  Word cells, columns;
  sharing<Word> tiles;
  Word is_first;  ///< Of the launches since the table was cleared.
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
        bases_(totals_.size()),
        offsets_(totals_.size(), b.word(0)) {
    for (u32 word = 0; const total& t : totals_) {
      first_words_.push_back(word);
      word += table_.rows(t) * table_.row_words();
      if (t.kind == total_kind::real) reals_.push_back(static_cast<u32>(&t - totals_.data()));
    }
  }

  generated_kernel generate() {
    if (!reals_.empty()) place_windows();
    if (table_.is_cache) choose_cells();
    clear();
    const team all{lane_, b.word(static_cast<u32>(std::countr_zero(lanes_)))};
    with_whole_input(*this, all, [&](const auto& input) {
      const share mine = share_of(a_.tiles, group_id(), input.counted_tiles());
      ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
        const auto add_all = [&](const std::vector<batch>& batches) { add(place(batches[0])); };
        // A second copy of the code, for tiles that need no masks, pays only where a GPU's instructions set the pace.
        const bool is_one_copy = table_.is_cache || (!reals_.empty() && lanes_ < 128);
        is_one_copy ? add_all(input.read(tile, true)) : read_tile(input, rejoined(tile), add_all);
      });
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
  /// The same in scratch, when most of the input goes there. A piece then seldom needs a second atomic.
  static constexpr u32 scratch_top_shift = 5;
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

  /// The same word, once the whole subgroup has come this far. NVIDIA's OpenCL compiler lets lanes drift apart for good
  /// after a loop that holds an atomic, which cost values of every exponent a factor of 3.
  value rejoined(value word) { return spec.tuning.strategy == strategy::hybrid ? shuffle_xor(word, b.word(0)) : word; }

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

  /// Calls `use(ticket, item)` on a few items of each of `count` vectors from all over the piece. No two have the same
  /// ticket, and none has 0.
  template <std::invocable<value, const placed&> Use>
  void for_each_sample(u32 count, value seed, const Use& use) {
    ir::loop(lane_, count, lanes_, [&](value index) {
      const team alone{multiply_high((index + seed * count) * 0x9e3779b9U, g.length / spec.width), b.word(0)};
      batch items = row_source(*this, alone, {}, b.word(0), g.length).read(b.word(0), true)[0];
      items.resize(std::min(spec.width, 4U));
      u32 ticket = 0;
      for (const placed& p : place(items)) ir::when(p.counts, [&] { use(4 * index + ++ticket, p); });
    });
  }

  /// Every workgroup takes the same sample, and so finds the same highest position for each real total.
  void place_windows() {
    ir::loop(lane_, totals_.size(), lanes_, [&](value at) { shared_store(at, b.word(0)); });
    workgroup_barrier(*this);
    for_each_sample(std::max(window_samples, lanes_), b.word(0), [&](value /*ticket*/, const placed& p) {
      for (const u32 i : reals_) {
        const value x = p.terms[i];
        raise(b.word(i), select(is_finite(x) && is_nonzero(x), pieces_of(x, false).back().position, 0));
      }
    });
    workgroup_barrier(*this);
    for (const u32 i : reals_) {
      const value seen = shared_load(b.word(i));
      const value top = select(seen == 0, ir::exponent_bias(totals_[i].type) + least_position, seen);
      bases_[i] = window_base(totals_[i], top);
      if (table_.is_cache) offsets_[i] = 32 - agree_on_lowering(i, (top - scratch_top_shift) % 32);
    }
    workgroup_barrier(*this);
  }

  value agree_on_lowering(u32 total, value wanted) {
    const ir::variable bits(wanted);
    ir::when(a_.is_first == 0, [&] { bits.set(scratch_.lowering(*tally_.form, total)); });
    ir::when(a_.is_first != 0 && group_id() + lane_ == 0, [&] { scratch_.set_lowering(*tally_.form, total, wanted); });
    return bits.get();
  }

  /// The last sample to meet a slot takes it, so a cell wins as often as it is common. The first row holds tickets.
  void choose_cells() {
    ir::loop(lane_, table_.slots, lanes_, [&](value slot) {
      shared_store(slot, b.word(0));
      shared_store(slot, b.word(no_key), tags_at());
    });
    workgroup_barrier(*this);
    for_each_sample(tag_samples, group_id(), [&](value ticket, const placed& p) { raise(slot_of(p.cell), ticket); });
    workgroup_barrier(*this);
    for_each_sample(tag_samples, group_id(), [&](value ticket, const placed& p) {
      const value slot = slot_of(p.cell);
      ir::when(shared_load(slot) == ticket, [&] { shared_store(slot, p.cell, tags_at()); });
    });
    workgroup_barrier(*this);
  }

  u32 tags_at() const { return table_.words - table_.row_words(); }

  /// The position of a window's lowest bit.
  value window_base(const total& t, value top) const {
    const u32 rows = table_.rows(t);
    const bool spans_all = t.type == ir::type::float32 && rows == shared_table::full_window;
    const u32 below = rows - 2 - (spans_all ? 0 : (rows - shared_table::least_window(t)) / 3);
    const value start = top - top_shift;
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

  /// Leaves the total of each run of neighbours with one word in its last item, and says which items those are.
  template <class Merge>
  values merge_runs(values& amounts, const route& to, const Merge& merge) {
    values commits = to.is_near;
    for (std::size_t i = 1; i < amounts.size() && tally_.merges_runs(); ++i) {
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
    for (u32 piece = 0; piece < ir::words_of(totals_[index].type); ++piece) add_piece(index, piece, items, to);
  }

  /// A piece of a normal number adds to two neighbouring digits of the window, if it lies within. Otherwise it goes to
  /// scratch, as does what the upper digit carries.
  void add_piece(std::size_t index, u32 piece, const std::vector<placed>& items, route to) {
    const total& t = totals_[index];
    const value base = bases_[index];
    const u32 subnormal = least_position + piece * piece_bits, infinite = subnormal + 2 * ir::exponent_bias(t.type) + 1;
    const value first = ir::greater(base, subnormal + 1);
    const value end = ir::greater(ir::lesser(base + 32 * (table_.rows(t) - 1), infinite), first);
    values amounts;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const real_piece p = pieces_of(items[i].terms[index], true)[piece];
      to.is_near[i] = to.is_near[i] && p.position - first < end - first;
      if (table_.rows(t) > 2) to.words[i] = to.words[i] + (p.position - base) / 32 * table_.row_words();
      amounts.push_back(p.shifted(p.position - base));
    }
    const values commits = merge_runs(amounts, to, [](value x, value y) { return x + y; });
    for (std::size_t i = 0; i < items.size(); ++i) {
      const value at = (table_.is_cache ? rejoined(to.words[i]) : to.words[i]) + first_words_[index];
      const ir::variable carry(b.word(0));
      ir::when(commits[i], [&] {
        const value upper = high(zero_extend(shared_fetch_add(*this, at, low(amounts[i]))) + amounts[i]);
        carry.set(high(zero_extend(shared_fetch_add(*this, at + table_.row_words(), upper)) + sign_extend(upper)));
      });
      ir::when((items[i].counts && !to.is_near[i]) || carry.get() != 0, [&] {
        const value x = items[i].terms[index];
        const real_piece p = pieces_of(x, false)[piece];
        const value position = select(to.is_near[i], p.position - (p.position - base) % 32 + 64, p.position);
        if (piece == 0) ir::when(!is_finite(x), [&] { scratch_.note_infinity(t, items[i].cell, x); });
        scratch_.add_real(t, items[i].cell, position + offsets_[index],
                          select(to.is_near[i], carry.get(), 0 - p.negated_digits));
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
        const value position = bases_[index] + offsets_[index] + 32 * row;
        scratch_.add_real(t, cell, position, low(sum));
        if (table_.copies > 1) scratch_.add_real(t, cell, position + 32, high(sum + bias));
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
  values offsets_;                ///< From a position to its place in scratch.
  std::vector<u32> first_words_;  ///< Of each total's rows.
  std::vector<u32> reals_;
};

}  // namespace wavefold::detail::kernels
