// A sample of the input decides what a tally keeps in shared memory: which digits of each real total, and which cells
// if not all fit. The rest go straight to scratch, so a sample that misleads costs time and changes no result.
#pragma once

#include "wavefold/algorithms/by_key/atomic/context.hpp"

namespace wavefold::detail::kernels {

/// The digits of a real total that shared memory holds.
struct window {
  value base;    ///< The position of its lowest bit.
  value offset;  ///< From a position to its place in scratch.
};

class tally_survey {
 public:
  explicit tally_survey(tally_context& k) : windows(k.totals.size()), is_sliced(k.b.truth(false)), k_(k) {
    for (u32 i = 0; i < k.totals.size(); ++i) {
      if (k.totals[i].is_real()) reals_.push_back(i);
    }
    if (!reals_.empty()) place_windows();
    if (k.table.is_cache) choose_cells();
  }

  std::vector<window> windows;
  value is_sliced;  ///< The table is laid out as the spec's `slice`.

 private:
  /// The highest piece sampled lies this far up its word. That leaves room for one 32 times as large, and a digit then
  /// overflows only once in thousands of additions.
  static constexpr u32 top_shift = 26;
  /// The same in scratch, when most of the input goes there. A piece then seldom needs a second atomic.
  static constexpr u32 scratch_top_shift = 5;
  /// Enough vectors to meet every cell that has more than a thousandth of the input; and, for windows alone, its scale.
  static constexpr u32 tag_samples = 2048, window_samples = 256;
  /// Slices cost about what sending one term in so many to scratch does.
  static constexpr u32 one_stray_in = 6;

  u32 items_in_sample() const { return std::min(k_.spec.width, 4U); }

  /// Calls `use(ticket, item)` on a few items of each of `count` vectors from all over the piece. No two have the same
  /// ticket, and none has 0.
  template <std::invocable<value, const placed&> Use>
  void for_each_sample(u32 count, value seed, const Use& use) {
    const value zero = k_.b.word(0);
    ir::loop(k_.lane, count, k_.lanes, [&](value index) {
      const team alone{multiply_high((index + seed * count) * 0x9e3779b9U, k_.g.length / k_.spec.width), zero};
      batch items = row_source(k_, alone, {}, zero, k_.g.length).read(zero, true)[0];
      items.resize(items_in_sample());
      u32 ticket = 0;
      for (const placed& p : k_.place(items)) ir::when(p.counts, [&] { use(4 * index + ++ticket, p); });
    });
  }

  /// Calls `use(total, pieces)` on the sample's real terms, other than zeros and infinities.
  template <std::invocable<u32, const std::vector<real_piece>&> Use>
  void for_each_real(const Use& use) {
    for_each_sample(window_samples, k_.b.word(0), [&](value /*ticket*/, const placed& p) {
      for (const u32 i : reals_) {
        const value x = p.terms[i];
        ir::when(is_finite(x) && is_nonzero(x), [&] { use(i, k_.totals[i].pieces_of(x, false)); });
      }
    });
    workgroup_barrier(k_);
  }

  /// Every workgroup takes the same sample, and so comes to the same windows.
  void place_windows() {
    ir::builder& b = k_.b;
    const value strays_at = b.word(static_cast<u32>(k_.totals.size()));
    ir::loop(k_.lane, strays_at + 1, k_.lanes, [&](value at) { shared_store(at, b.word(0)); });
    workgroup_barrier(k_);
    for_each_real([&](u32 i, const std::vector<real_piece>& pieces) { k_.raise(b.word(i), pieces.back().position); });
    values tops(k_.totals.size());
    for (const u32 i : reals_) {
      const total& t = k_.totals[i];
      const value seen = shared_load(b.word(i));
      tops[i] = select(seen == 0, t.position(ir::exponent_bias(t.type), 0), seen);
      windows[i] = {base_for(k_.table, t, tops[i]),
                    k_.table.is_cache ? 32 - agree_on_lowering(i, (tops[i] - scratch_top_shift) % 32) : b.word(0)};
    }
    if (k_.own.slice) {
      for_each_real([&](u32 i, const std::vector<real_piece>& pieces) {
        ir::when(pieces[0].position < windows[i].base, [&] { shared_atomic_add(strays_at, b.word(1)); });
      });
      is_sliced = shared_load(strays_at) > window_samples * items_in_sample() / one_stray_in;
      for (const u32 i : reals_)
        windows[i].base = select(is_sliced, base_for(*k_.own.slice, k_.totals[i], tops[i]), windows[i].base);
    }
    workgroup_barrier(k_);
  }

  static value base_for(const shared_table& table, const total& t, value top) {
    const u32 rows = table.rows(t);
    const bool spans_all = t.pieces() == 1 && rows == shared_table::full_window;
    const u32 below = rows - 2 - (spans_all ? 0 : (rows - shared_table::least_window(t)) / 3);
    const value start = top - top_shift;
    return start - 32 * ir::lesser(start / 32, below);
  }

  value agree_on_lowering(u32 total, value wanted) {
    const tally_form& form = *k_.own.form;
    const ir::variable bits(wanted);
    ir::when(k_.a.is_first == 0, [&] { bits.set(k_.scratch.lowering(form, total)); });
    ir::when(k_.a.is_first != 0 && k_.group_id() + k_.lane == 0, [&] { k_.scratch.set_lowering(form, total, wanted); });
    return bits.get();
  }

  /// The last sample to meet a slot takes it, so a cell wins as often as it is common. The first row holds tickets.
  void choose_cells() {
    ir::loop(k_.lane, k_.table.slots, k_.lanes, [&](value slot) {
      shared_store(slot, k_.b.word(0));
      shared_store(slot, k_.b.word(no_key), k_.tags_at());
    });
    workgroup_barrier(k_);
    for_each_sample(tag_samples, k_.group_id(),
                    [&](value ticket, const placed& p) { k_.raise(k_.hashed_slot(p.cell), ticket); });
    workgroup_barrier(k_);
    for_each_sample(tag_samples, k_.group_id(), [&](value ticket, const placed& p) {
      const value slot = k_.hashed_slot(p.cell);
      ir::when(shared_load(slot) == ticket, [&] { shared_store(slot, p.cell, k_.tags_at()); });
    });
    workgroup_barrier(k_);
  }

  tally_context& k_;
  std::vector<u32> reals_;
};

}  // namespace wavefold::detail::kernels
