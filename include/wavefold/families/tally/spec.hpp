// What a tally's kernel is specialised for: its loads, and how its workgroup's table lies in shared memory.
#pragma once

#include "wavefold/families/tally/form.hpp"
#include "wavefold/kernels/load.hpp"

namespace wavefold::detail::kernels {

/// A row of `slots` times `copies` words for each word of each total. A real total has a window on its digits.
class shared_table {
 public:
  /// For up to `cells` cells, a power of two.
  shared_table(const tally_form& form, u32 cells, u32 lanes, const device_capabilities& device) {
    const u32 room = std::min(device.shared_bytes, most_bytes) / 4;
    const u32 fitting = std::bit_floor(room / rows(form));
    is_cache = cells > most_passes * fitting || fitting < least_slots;
    if (is_cache) {
      extra_window = 1;
      slots = room / (rows(form) + 1);
    } else {
      slots = std::min(cells, fitting);
      for (extra_window = full_window; slots * rows(form) > room;) --extra_window;
      copies = power_within(room / (slots * rows(form)), 1, std::min(lanes, banks));
    }
    words = (rows(form) + (is_cache ? 1 : 0)) * row_words();
  }

  /// A window of this many words spans every float.
  static constexpr u32 full_window = 10;
  static constexpr u32 banks = 32;

  /// A float is one piece of two words, and a double two pieces that overlap by one.
  static u32 least_window(const total& t) { return ir::words_of(t.type) + 1; }

  u32 rows(const total& t) const {
    if (t.kind == total_kind::real) return std::min(least_window(t) + extra_window, full_window);
    return t.kind == total_kind::count ? 1 : ir::words_of(t.type);
  }
  u32 row_words() const { return slots * copies; }

  /// If set, each slot has a tag for the one cell that it holds, and other cells go straight to scratch.
  bool is_cache = false;
  u32 slots = 0;
  u32 copies = 1;  ///< Neighbouring lanes use different ones, so that their atomics seldom meet.
  u32 extra_window = 0;
  u32 words = 0;

 private:
  /// More would leave a compute unit too few workgroups.
  static constexpr u32 most_bytes = 48 << 10;
  /// Reading the input this many times, for a block of cells each, costs about what atomics in scratch do.
  static constexpr u32 most_passes = 8;
  static constexpr u32 least_slots = 16;

  u32 rows(const tally_form& form) const {
    u32 sum = 0;
    for (const total& t : form.totals) sum += rows(t);
    return std::max(sum, 1U);
  }
};

/// Every axis of the input is a reduced one. Where rows have columns, positions are not dense and count those.
struct tally_spec : kernel_spec {
  key_rule rule;
  std::shared_ptr<const tally_form> form;
  shared_table table;
  u32 column_axes;

  /// Sorted keys would have a subgroup's lanes queue for one word, so a lane first merges its own neighbours. With a
  /// copy for nearly every lane, or along a row, there is nothing to gain.
  bool merges_runs() const {
    return dense_positions && 2 * table.copies < std::min(tuning.workgroup_size, shared_table::banks);
  }
  u32 tile_elements() const { return tuning.workgroup_size * loads * width; }
};

inline std::shared_ptr<const tally_form> form_of(const request& work) {
  const kernel_spec spec{{}, {}, work.op, work.operands, work.map};
  context k(spec, 0);
  const value zero = k.b.word(0);
  const row_source input(k, {zero, zero}, {}, zero, k.g.length);
  return std::make_shared<const tally_form>(*work.op, input.read(zero, false)[0][0]);
}

}  // namespace wavefold::detail::kernels
