// What the atomic kernel is specialised for: its loads, and the layout of a workgroup's table in shared memory.
#pragma once

#include "wavefold/algorithms/by_key/atomic/form.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/load.hpp"

namespace wavefold::detail::kernels {

/// Each word of each total has a row of `slots * copies` words. A real total keeps only a window of its digits.
class shared_table {
 public:
  /// For up to `cells` cells, a power of two. An input that `is_sparse` gets only a small cache, for its commonest
  /// cells.
  shared_table(const atomic_form& form, u32 cells, u32 lanes, const device_capabilities& device, bool is_sparse)
      : room_(std::min(device.shared_bytes, is_sparse ? small_cache_bytes : most_bytes) / 4) {
    packs_counts = cells > fitting(form);
    is_cache = is_sparse || cells > most_passes * fitting(form) || fitting(form) < least_slots;
    if (is_cache) {
      packs_counts = false;
      extra_window = 1;
      slots = room_ / (half_rows(form) / 2 + 1);
    } else {
      slots = std::min(cells, fitting(form));
      for (extra_window = full_window; words_of(form.totals) > room_;) --extra_window;
      if (!packs_counts)
        copies = power_within(room_ / std::max(words_of(form.totals), slots), 1, std::min(lanes, banks));
    }
    words = half_rows(form) * row_words() / 2 + (is_cache ? row_words() : 0);
  }

  /// The layout of the same memory with full windows, for a slice of the cells. None if that would gain little, or
  /// would take more than `most_passes` slices.
  std::optional<shared_table> slice(const atomic_form& form) const {
    shared_table out = *this;
    out.extra_window = full_window;
    out.slots = out.fitting(form);
    if (is_cache || copies > 1 || extra_window >= 4 || out.slots >= slots || out.slots * most_passes < slots)
      return std::nullopt;
    out.words = out.words_of(form.totals);
    return out;
  }

  /// A window of this many words spans every float.
  static constexpr u32 full_window = 10;
  static constexpr u32 banks = 32;

  /// A fragment spans two words, and the two fragments of a term share one word.
  static u32 least_window(const total& t) { return t.fragments() + 1; }

  u32 rows(const total& t) const {
    if (t.is_real()) return std::min(least_window(t) + extra_window, full_window);
    return t.kind == total_kind::count ? 1 : ir::words_of(t.type);
  }
  bool is_packed(const total& t) const { return packs_counts && t.kind == total_kind::count; }
  u32 row_words() const { return slots * copies; }
  u32 words_of(std::span<const total> some) const { return half_rows(some) * row_words() / 2; }

  /// If set, each slot has a tag that names the cell in it, and all other cells go straight to scratch.
  bool is_cache = false;
  bool packs_counts = false;  ///< Two 16-bit counts to a word.
  u32 slots = 0;
  u32 copies = 1;  ///< Neighbouring lanes use different copies, so that their atomics seldom collide.
  u32 extra_window = 0;
  u32 words = 0;

 private:
  /// A larger table would leave a compute unit too few workgroups.
  static constexpr u32 most_bytes = 48 << 10, small_cache_bytes = 4 << 10;
  /// Reading the input this many times, once for each block of cells, costs about as much as atomics in scratch.
  static constexpr u32 most_passes = 8;
  static constexpr u32 least_slots = 16;

  u32 half_rows(std::span<const total> some) const {
    u32 sum = 0;
    for (const total& t : some) sum += is_packed(t) ? 1 : 2 * rows(t);
    return sum;
  }

  u32 half_rows(const atomic_form& form) const { return form.totals.empty() ? 2 : half_rows(form.totals); }

  /// The number of slots that fit: a multiple of `banks`, or a power of two below it.
  u32 fitting(const atomic_form& form) const {
    const u32 most = 2 * room_ / half_rows(form);
    return most < banks ? std::bit_floor(most) : most / banks * banks;
  }

  u32 room_;  ///< In words.
};

/// Every axis of the input is reduced. If entries have columns, positions are not dense, and give the column.
struct atomic_spec : kernel_spec {
  key_rule rule;
  std::shared_ptr<const atomic_form> form;
  shared_table table;
  /// The layout used if many floats miss the windows of `table`. Each workgroup then keeps one slice of the cells.
  std::optional<shared_table> slice;
  u32 column_axes;

  /// With sorted keys a subgroup's atomics would serialise on one word, so a lane first merges its own equal-key
  /// neighbours. That gains nothing if nearly every lane has its own copy, or if a lane's items run along a row.
  bool merges_runs() const {
    return dense_positions && 2 * table.copies < std::min(tuning.workgroup_size, shared_table::banks);
  }
  u32 tile_elements() const { return tuning.workgroup_size * loads * width; }
};

inline std::shared_ptr<const atomic_form> form_of(const request& work) {
  const kernel_spec spec{{}, {}, work.op, work.operands, work.map};
  context k(spec, 0);
  const value zero = k.b.word(0), any_tile = k.group_id();
  const row_source input(k, {zero, zero}, {}, zero, k.g.length);
  return std::make_shared<const atomic_form>(*work.op, input.read(any_tile, false)[0][0]);
}

}  // namespace wavefold::detail::kernels
