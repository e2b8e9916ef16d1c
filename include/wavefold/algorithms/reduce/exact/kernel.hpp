// The exact sum of the whole input. A term changes only the few words that it overlaps, which needs indexable memory:
// each invocation has a fixed-point window in shared memory, and periodically adds it to the workgroup's total. A
// window spans the range of `float`. For wider types it follows the data, and a term outside it goes to the total.
#pragma once

#include "wavefold/algorithms/reduce/exact/total.hpp"
#include "wavefold/algorithms/reduce/flat/kernel.hpp"

namespace wavefold::detail::kernels {

/// The largest workgroup whose windows fit in shared memory, or 0.
inline u32 most_exact_lanes(const exact_form& form, const device_capabilities& device) {
  const u32 words = device.shared_bytes / 4;
  return (words - std::min(words, exact_total::shared_words(form))) / (2 * exact_window::limbs);
}

/// The largest batch. A movable window costs a branch for each item, and drivers compile many branches slowly.
inline u32 most_exact_items(const exact_form& form) { return exact_window::spans_everything(form) ? 64 : 16; }

class exact_kernel {
 public:
  explicit exact_kernel(reduction_context& k)
      : k_(k), form_(*k.op.exact()), total_(k, form_), window_(k.group, exact_total::shared_words(form_)) {}

  void build() const {
    const row_source input(k_, whole_workgroup(k_), {}, k_.b.word(0), k_.g.length);
    const share tiles = share_of(k_.declare_arguments<team_arguments>().tiles, k_.group_id(), input.counted_tiles());
    const value stride = tiles.step * (exact_window::capacity / (k_.spec.loads * k_.spec.width));
    const bool stays = exact_window::spans_everything(form_);
    const ir::variable overflow(k_.b.constant(ir::type::int64, 0));
    ir::loop(tiles.first, tiles.end, stride, [&](value first) {
      const value end = ir::lesser(first + stride, tiles.end);
      const ir::variable base(k_.b.word(stays ? 0 : unplaced));
      const ir::variable flagged =
          add_finite_terms(k_, input, {first, end, tiles.step},
                           [&](std::size_t /*output*/, const exact_term& term) { add(term, base); });
      stays ? overflow.set(overflow.get() + window_.carry()) : empty_window(base.get());
      // Infinities and NaNs are rare, so a second read finds them. That spares the main loop their code and registers.
      ir::when(flagged.get(), [&] {
        ir::loop(first, end, tiles.step,
                 [&](value tile) { total_.raise(exact_form::flags(input.read(tile, true)[0])); });
      });
    });
    if (stays) {
      empty_window(k_.b.word(0));
      const value above = overflow.get();
      ir::when(above != 0, [&] { total_.add({low(above), high(above)}, k_.b.word(exact_window::limbs)); });
    }
    total_.deliver();
  }

 private:
  /// The base of a window that is not yet placed. Every term lies outside such a window.
  static constexpr u32 unplaced = 1U << 31;

  /// `base` is the place of limb 0. Limbs that no term has touched may lie outside the total, and are skipped.
  void empty_window(value base) const {
    window_.drain([&](value limb, value sum) { total_.add({low(sum), high(sum)}, base + limb); });
  }

  /// An empty window is centred on the first nonzero term and then stays, so an outlier seldom misplaces it.
  void add(const exact_term& term, const ir::variable& base) const {
    if (exact_window::spans_everything(form_)) return window_.add(term.words, term.place);
    const u32 places = exact_window::places(form_);
    const value now = base.get();
    const auto outside = [&] {
      total_.add(term.words, term.place);
      base.set(select(now == unplaced, term.place - places / 2, now));
    };
    ir::when(
        term.place - now < places, [&] { window_.add(term.words, term.place - now); },
        [&] { ir::when(term.nonzero, outside); });
  }

  reduction_context& k_;
  const exact_form& form_;
  exact_total total_;
  exact_window window_;
};

}  // namespace wavefold::detail::kernels
