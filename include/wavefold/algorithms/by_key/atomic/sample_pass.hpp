// The sample pass decides what the atomic kernel keeps in shared memory: which digits of each real total, and which
// cells if not all fit. The rest go straight to scratch, so a misleading sample costs time and changes no result.
#pragma once

#include "wavefold/algorithms/by_key/atomic/context.hpp"

namespace wavefold::detail::kernels {

/// The digits of a real total that shared memory holds.
struct window {
  value base;    ///< The position of its lowest bit.
  value offset;  ///< Added to a bit position to give the position in scratch.
};

class sample_pass {
 public:
  explicit sample_pass(atomic_context& k) : windows(k.totals.size()), is_sliced(k.b.truth(false)), k_(k) {
    for (u32 i = 0; i < k.totals.size(); ++i) {
      if (k.totals[i].is_real()) reals_.push_back(i);
    }
    if (!reals_.empty()) place_windows();
    if (k.table.is_cache) choose_cells();
  }

  std::vector<window> windows;
  value is_sliced;  ///< The table is laid out as the spec's `slice`.

 private:
  /// The highest fragment sampled starts at this bit of its word. That leaves room for a fragment 32 times as large,
  /// and a digit then overflows only once in thousands of additions.
  static constexpr u32 top_shift = 26;
  /// `top_shift` for scratch, when most of the input goes there. A fragment then seldom needs a second atomic.
  static constexpr u32 scratch_top_shift = 5;
  /// Vectors sampled: enough to meet every cell with over 1/1000 of the input, and enough to find the input's scale.
  static constexpr u32 tag_samples = 2048, window_samples = 256;
  /// Slicing costs about as much as sending one term in 6 to scratch.
  static constexpr u32 one_miss_in = 6;

  u32 items_in_sample() const { return std::min(k_.spec.width, 4U); }

  /// Calls `use(id, item)` on up to 4 items of each of `count` vectors from all over the piece. Ids are unique, from 1.
  template <std::invocable<value, const keyed_item&> Use>
  void for_each_sample(u32 count, value seed, const Use& use) {
    const value zero = k_.b.word(0);
    ir::loop(k_.lane, count, k_.lanes, [&](value index) {
      const team alone{multiply_high((index + seed * count) * 0x9e3779b9U, k_.g.length / k_.spec.width), zero};
      batch items = row_source(k_, alone, {}, zero, k_.g.length).read(zero, true)[0];
      items.resize(items_in_sample());
      u32 id = 0;
      for (const keyed_item& p : k_.locate(items)) ir::when(p.counts, [&] { use(4 * index + ++id, p); });
    });
  }

  /// Calls `use(total, fragments)` on the sample's real terms that are finite and not zero.
  template <std::invocable<u32, const std::vector<real_fragment>&> Use>
  void for_each_real(const Use& use) {
    for_each_sample(window_samples, k_.b.word(0), [&](value /*id*/, const keyed_item& p) {
      for (const u32 i : reals_) {
        const value x = p.terms[i];
        ir::when(is_finite(x) && is_nonzero(x), [&] { use(i, k_.totals[i].fragments_of(x, false)); });
      }
    });
    workgroup_barrier(k_);
  }

  /// Every workgroup takes the same sample, and so comes to the same windows.
  void place_windows() {
    ir::builder& b = k_.b;
    const value misses_at = b.word(static_cast<u32>(k_.totals.size()));
    ir::loop(k_.lane, misses_at + 1, k_.lanes, [&](value at) { shared_store(at, b.word(0)); });
    workgroup_barrier(k_);
    for_each_real([&](u32 i, const std::vector<real_fragment>& fragments) {
      k_.shared_max(b.word(i), fragments.back().position);
    });
    values tops(k_.totals.size());
    for (const u32 i : reals_) {
      const total& t = k_.totals[i];
      const value seen = shared_load(b.word(i));
      tops[i] = select(seen == 0, t.position(ir::exponent_bias(t.type), 0), seen);
      windows[i] = {base_for(k_.table, t, tops[i]),
                    k_.table.is_cache ? 32 - agree_on_down_shift(i, (tops[i] - scratch_top_shift) % 32) : b.word(0)};
    }
    if (k_.own.slice) {
      for_each_real([&](u32 i, const std::vector<real_fragment>& fragments) {
        ir::when(fragments[0].position < windows[i].base, [&] { shared_atomic_add(misses_at, b.word(1)); });
      });
      is_sliced = shared_load(misses_at) > window_samples * items_in_sample() / one_miss_in;
      for (const u32 i : reals_)
        windows[i].base = select(is_sliced, base_for(*k_.own.slice, k_.totals[i], tops[i]), windows[i].base);
    }
    workgroup_barrier(k_);
  }

  static value base_for(const shared_table& table, const total& t, value top) {
    const u32 rows = table.rows(t);
    const bool spans_all = t.fragments() == 1 && rows == shared_table::full_window;
    const u32 below = rows - 2 - (spans_all ? 0 : (rows - shared_table::least_window(t)) / 3);
    const value start = top - top_shift;
    return start - 32 * ir::lesser(start / 32, below);
  }

  value agree_on_down_shift(u32 total, value wanted) {
    const atomic_form& form = *k_.own.form;
    const ir::variable bits(wanted);
    ir::when(k_.a.is_first == 0, [&] { bits.set(k_.scratch.down_shift(form, total)); });
    ir::when(k_.a.is_first != 0 && k_.group_id() + k_.lane == 0,
             [&] { k_.scratch.set_down_shift(form, total, wanted); });
    return bits.get();
  }

  /// The sample with the highest id takes a slot, so a cell's chance is its share of the slot's samples. Row 0 holds
  /// ids.
  void choose_cells() {
    const u32 samples = std::min(tag_samples, k_.table.slots);
    ir::loop(k_.lane, k_.table.slots, k_.lanes, [&](value slot) {
      shared_store(slot, k_.b.word(0));
      shared_store(slot, k_.b.word(no_key), k_.tags_at());
    });
    workgroup_barrier(k_);
    for_each_sample(samples, k_.group_id(),
                    [&](value id, const keyed_item& p) { k_.shared_max(k_.hashed_slot(p.cell), id); });
    workgroup_barrier(k_);
    for_each_sample(samples, k_.group_id(), [&](value id, const keyed_item& p) {
      const value slot = k_.hashed_slot(p.cell);
      ir::when(shared_load(slot) == id, [&] { shared_store(slot, p.cell, k_.tags_at()); });
    });
    workgroup_barrier(k_);
  }

  atomic_context& k_;
  std::vector<u32> reals_;
};

}  // namespace wavefold::detail::kernels
