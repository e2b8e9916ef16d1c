// Adds a piece of the input to the table, with only 32-bit integer atomics. Each workgroup accumulates in its own table
// in shared memory, and at its end flushes that table to scratch.
#pragma once

#include "wavefold/algorithms/by_key/atomic/sample_pass.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/tiles.hpp"

namespace wavefold::detail::kernels {

class atomic_kernel : atomic_context {
 public:
  explicit atomic_kernel(const atomic_spec& what)
      : atomic_context(what),
        sample_(*this),
        slots_(laid_out([](const shared_table& as) { return as.slots; })),
        row_words_(slots_ * table.copies),
        slices_(select(sample_.is_sliced, ir::divide_up(a.cells, own.slice.value_or(table).slots), 1)),
        first_cell_(own.slice ? group_id() % slices_ * slots_ : b.word(0)) {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      rows_.push_back(laid_out([&](const shared_table& as) { return as.rows(totals[i]); }));
      first_words_.push_back(laid_out([&](const shared_table& as) { return as.words_of(std::span(totals).first(i)); }));
    }
  }

  generated_kernel generate() {
    clear();
    const team all{lane, b.word(static_cast<u32>(std::countr_zero(lanes)))};
    with_whole_input(*this, all, [&](const auto& input) {
      const share mine = tiles_among(input.counted_tiles());
      ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
        const auto add_all = [&](const std::vector<batch>& batches) { add(locate(batches[0])); };
        // A second copy of the code, for tiles that need no masks, pays only on a GPU that is bound by instructions.
        const bool is_one_copy = table.is_cache || (own.form->has_reals() && lanes < 128);
        is_one_copy ? add_all(input.read(tile, true)) : read_tile(input, reconverged(tile), add_all);
      });
    });
    workgroup_barrier(*this);
    for (std::size_t i = 0; i < totals.size(); ++i)
      ir::when(is_of_this_pass(i), [&] { totals[i].is_real() ? flush_real(i) : flush(i); });
    return finish(0, std::max(table.words, own.slice.value_or(table).words));
  }

 private:
  /// The initial value of a window's digits, so that a digit can change sign without a carry.
  static constexpr u32 bias = 1U << 31;

  value is_of_this_pass(std::size_t total) {
    return own.form->passes() == 1 ? b.truth(true) : a.pass == (totals[total].paired_maximum ? 1 : 0);
  }

  /// `measure` of the layout that the sample pass chose: the whole table or a slice.
  template <std::invocable<const shared_table&> Measure>
  value laid_out(const Measure& measure) {
    return select(sample_.is_sliced, b.word(measure(own.slice.value_or(table))), measure(table));
  }

  /// The workgroups of each slice together read all tiles. Neighbouring workgroups read the same tiles, from the cache.
  share tiles_among(value tiles) {
    const share usual = share_of(a.tiles, group_id(), tiles);
    if (!own.slice) return usual;
    const value sliced = sample_.is_sliced, sharers = group_count() / slices_, sharer = group_id() / slices_;
    return {select(sliced, sharer, usual.first), select(sliced, select(sharer < sharers, tiles, 0), usual.end),
            select(sliced, sharers, usual.step)};
  }

  /// Returns `word` once the whole subgroup has arrived. NVIDIA's OpenCL compiler leaves lanes diverged after a loop
  /// that holds an atomic, which made floats of every exponent 3 times slower.
  value reconverged(value word) {
    return spec.tuning.strategy == strategy::hybrid ? shuffle_xor(word, b.word(0)) : word;
  }

  /// A slot's word within a row. Cells of one column lie a fixed stride apart, so an XOR swizzle spreads them over
  /// banks.
  value word_of(value slot, value copy) const {
    const value word = slot * table.copies + copy;
    const bool spreads = !spec.dense_positions && !table.is_cache && table.copies < shared_table::banks;
    return spreads ? word ^ (word / shared_table::banks % shared_table::banks) : word;
  }

  void clear() {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const value words = laid_out([&](const shared_table& as) { return as.words_of({&totals[i], 1}); });
      ir::loop(lane, words, lanes,
               [&](value at) { shared_store(at + first_words_[i], b.word(totals[i].is_real() ? bias : 0)); });
    }
    workgroup_barrier(*this);
    if (own.form->passes() > 1 && !table.is_cache) recall_maxima();
  }

  /// For the second pass, the maxima that the first has left in scratch.
  void recall_maxima() {
    ir::loop(lane, select(a.pass == 1, slots_, 0), lanes, [&](value slot) {
      with_cell(slot, [&](value cell, const auto& word) {
        for (const total& t : totals) {
          if (!t.paired_maximum) continue;
          const value maximum = scratch.word(totals[*t.paired_maximum].first_word, cell);
          for (u32 copy = 0; copy < table.copies; ++copy)
            shared_store(word(copy) + first_words_[*t.paired_maximum], maximum);
        }
      });
    });
    workgroup_barrier(*this);
  }

  /// For each item of a batch: whether it counts and has a slot in shared memory, and its word within a row.
  struct route {
    values in_shared, words;
  };

  void add(std::vector<keyed_item> items) {
    route to;
    for (keyed_item& p : items) {
      const value slot = table.is_cache ? hashed_slot(p.cell) : p.cell - first_cell_;
      if (own.slice) p.counts = p.counts && slot < slots_;
      to.in_shared.push_back(table.is_cache ? p.counts && shared_load(slot, tags_at()) == p.cell : p.counts);
      to.words.push_back(word_of(slot, lane % table.copies));
    }
    for (std::size_t i = 0; i < totals.size(); ++i) {
      ir::when(is_of_this_pass(i), [&] {
        if (totals[i].paired_maximum) return add_paired(i, items, to);
        if (!totals[i].is_real()) return add_integer(i, items, to);
        for (u32 fragment = 0; fragment < totals[i].fragments(); ++fragment) add_fragment(i, fragment, items, to);
      });
    }
  }

  /// Adds the indices, or lower words, of the items that equal their cell's maximum.
  void add_paired(std::size_t index, std::vector<keyed_item> items, route to) {
    const std::size_t paired_maximum = *totals[index].paired_maximum;
    for (std::size_t i = 0; i < items.size(); ++i) {
      keyed_item& p = items[i];
      const value maximum = table.is_cache
                                ? scratch.word(totals[paired_maximum].first_word, select(p.counts, p.cell, 0))
                                : shared_load(select(p.counts, to.words[i], 0) + first_words_[paired_maximum]);
      p.counts = p.counts && p.terms[paired_maximum] == maximum;
      to.in_shared[i] = to.in_shared[i] && p.counts;
    }
    add_integer(index, items, to);
  }

  /// Combines each run of neighbouring items that share a word into the run's last item. Returns which items to add.
  values merge_runs(const total& t, values& amounts, const route& to) {
    values commits = to.in_shared;
    for (std::size_t i = 1; i < amounts.size() && own.merges_runs(); ++i) {
      const value joins = to.in_shared[i - 1] && to.in_shared[i] && to.words[i - 1] == to.words[i];
      amounts[i] = t.combine(amounts[i], select(joins, amounts[i - 1], 0));
      commits[i - 1] = commits[i - 1] && !joins;
    }
    return commits;
  }

  void add_integer(std::size_t index, const std::vector<keyed_item>& items, const route& to) {
    const total& t = totals[index];
    values amounts;
    for (const keyed_item& p : items)
      amounts.push_back(t.kind == total_kind::count ? low(p.terms[index]) : p.terms[index]);
    const values commits = merge_runs(t, amounts, to);
    for (std::size_t i = 0; i < items.size(); ++i) {
      const value at = to.words[i] + first_words_[index], amount = amounts[i];
      ir::when(commits[i], [&] {
        if (t.kind == total_kind::maximum) return shared_max(at, amount);
        if (table.is_packed(t)) return add_to_half(index, to.words[i], items[i].cell, amount);
        if (amount.type() == ir::type::int32) return void(shared_fetch_add(*this, at, amount));
        const value upper = high(zero_extend(shared_fetch_add(*this, at, low(amount))) + amount);
        ir::when(upper != 0, [&] { shared_fetch_add(*this, at + row_words_, upper); });
      });
      if (table.is_cache)
        ir::when(items[i].counts && !to.in_shared[i], [&] { scratch.add_integer(t, items[i].cell, amount); });
    }
  }

  /// Adds to a 16-bit count, whose carry goes to scratch. A lower half also carries into the upper half, so the
  /// neighbouring cell is corrected in scratch.
  void add_to_half(std::size_t index, value half, value cell, value amount) {
    const value shift = half % 2 * 16;
    const value old = shared_fetch_add(*this, half / 2 + first_words_[index], amount << shift);
    ir::when((old >> shift & 0xffffU) + amount > 0xffffU, [&] {
      scratch.add_integer(totals[index], cell, b.word(0x10000));
      ir::when(shift == 0 && (cell ^ 1) < a.cells, [&] {
        scratch.add_integer(totals[index], cell ^ 1, sign_extend(select((old >> 16) == 0xffffU, b.word(0xffff), ~0U)));
      });
    });
  }

  /// A normal float's fragment that lies within the window is added to two neighbouring digits. Any other fragment goes
  /// to scratch, as does the upper digit's carry.
  void add_fragment(std::size_t index, u32 fragment, const std::vector<keyed_item>& items, route to) {
    const total& t = totals[index];
    const value base = sample_.windows[index].base;
    const value first = ir::greater(base, t.position(1U, fragment));
    const u32 infinite = t.position(2 * ir::exponent_bias(t.type) + 1, fragment);
    const value end = ir::greater(ir::lesser(base + 32 * (rows_[index] - 1), infinite), first);
    values amounts;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const real_fragment p = t.fragments_of(items[i].terms[index], true)[fragment];
      to.in_shared[i] = to.in_shared[i] && p.position - first < end - first;
      if (rows_[index].known() != 2) to.words[i] = to.words[i] + (p.position - base) / 32 * row_words_;
      amounts.push_back(p.shifted(p.position - base));
    }
    const values commits = merge_runs(t, amounts, to);
    for (std::size_t i = 0; i < items.size(); ++i) {
      const value at = (table.is_cache ? reconverged(to.words[i]) : to.words[i]) + first_words_[index];
      const ir::variable carry(b.word(0));
      ir::when(commits[i], [&] {
        const value upper = high(zero_extend(shared_fetch_add(*this, at, low(amounts[i]))) + amounts[i]);
        carry.set(high(zero_extend(shared_fetch_add(*this, at + row_words_, upper)) + sign_extend(upper)));
      });
      ir::when((items[i].counts && !to.in_shared[i]) || carry.get() != 0, [&] {
        const value x = items[i].terms[index];
        const real_fragment p = t.fragments_of(x, false)[fragment];
        const value position = select(to.in_shared[i], p.position - (p.position - base) % 32 + 64, p.position);
        if (fragment == 0) ir::when(!is_finite(x), [&] { scratch.note_infinity(t, items[i].cell, x); });
        scratch.add_real(t, items[i].cell, position + sample_.windows[index].offset,
                         select(to.in_shared[i], carry.get(), 0 - p.negated_digits));
      });
    }
  }

  /// Calls `use(cell, word)` for a slot in use, where `word(copy)` is each copy's place in a row.
  template <class Use>
  void with_cell(value slot, const Use& use) {
    const value cell = table.is_cache ? shared_load(slot, tags_at()) : first_cell_ + slot;
    ir::when(cell < a.cells, [&] { use(cell, [&](u32 copy) { return word_of(slot, (lane + copy) % table.copies); }); });
  }

  value integer_at(std::size_t index, value word) const {
    const total& t = totals[index];
    if (table.is_packed(t)) return shared_load(word / 2 + first_words_[index]) >> word % 2 * 16 & 0xffffU;
    const value lower = shared_load(word + first_words_[index]);
    return table.rows(t) == 1 ? lower : join(lower, shared_load(word + first_words_[index] + row_words_));
  }

  void flush(std::size_t index) {
    const total& t = totals[index];
    ir::loop(lane, slots_, lanes, [&](value slot) {
      with_cell(slot, [&](value cell, const auto& word) {
        values copies;
        for (u32 copy = 0; copy < table.copies; ++copy) copies.push_back(integer_at(index, word(copy)));
        const value amount = fold_pairwise(copies, [&](value x, value y) { return t.combine(x, y); });
        ir::when(amount != 0, [&] { scratch.add_integer(t, cell, amount); });
      });
    });
  }

  void flush_real(std::size_t index) {
    const total& t = totals[index];
    ir::loop(lane, rows_[index] * slots_, lanes, [&](value task) {
      const value row = task / slots_;
      with_cell(task - row * slots_, [&](value cell, const auto& word) {
        value sum = b.constant(ir::type::int64, 0);
        for (u32 copy = 0; copy < table.copies; ++copy)
          sum = sum + sign_extend(shared_load(row * row_words_ + word(copy) + first_words_[index]) ^ bias);
        const value position = sample_.windows[index].base + sample_.windows[index].offset + 32 * row;
        scratch.add_real(t, cell, position, low(sum));
        if (table.copies > 1) scratch.add_real(t, cell, position + 32, high(sum + bias));
      });
    });
  }

  const sample_pass sample_;
  const value slots_, row_words_;
  const value slices_, first_cell_;  ///< The number of slices, and the first cell of this workgroup's slice.
  values rows_, first_words_;        ///< For each total.
};

}  // namespace wavefold::detail::kernels
