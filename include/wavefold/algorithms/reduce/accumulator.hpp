// The private stage of a kernel with many results. An exact sum of floats goes through windows in shared memory, where
// there is room for them; any other operator accumulates in registers.
#pragma once

#include <vector>

#include "wavefold/algorithms/reduce/context.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/exact_window.hpp"

namespace wavefold::detail::kernels {

class output_accumulator {
 public:
  /// The shared words that a lane needs for so many windows, with its part of the tree. 0 if they do not apply.
  static u32 window_words(const reduction_spec& spec, u32 count) {
    const exact_form* form = spec.op->exact();
    if (form == nullptr || !exact_window::spans_everything(*form) || spec.reads_states ||
        spec.tuning.strategy == strategy::workgroup)
      return 0;
    return state_words(*spec.op) + count * 2 * exact_window::limbs;
  }

  /// For so many outputs at once.
  output_accumulator(reduction_context& k, u32 count) : k_(k), count_(count) {
    const u32 words = window_words(k.reduction, count);
    if (words == 0 || 4 * words * k.group.size() > k.spec.device.shared_bytes) return;
    for (u32 i = 0; i < count; ++i) windows_.emplace_back(k.group, window_words(k.reduction, i) * k.group.size());
  }

  template <class Source>
  states over(const Source& from, const share& tiles) const {
    if (windows_.empty()) return accumulate_from(k_, count_, from, tiles);
    const exact_form& form = *k_.op.exact();
    const accumulators total(k_, count_);
    const value stride = tiles.step * (exact_window::capacity * count_ / (k_.spec.loads * k_.spec.width));
    ir::loop(tiles.first, tiles.end, stride, [&](value first) {
      const value end = ir::lesser(first + stride, tiles.end);
      const ir::variable flagged(k_.b.truth(false));
      ir::loop(first, end, tiles.step, [&](value tile) {
        read_tile(from, tile, [&](const std::vector<batch>& batches) {
          for (u32 j = 0; j < count_; ++j) add(form, batches[j], windows_[j], flagged);
        });
      });
      // What is not finite is rare, so it is read again. That keeps its code and registers out of the loop above.
      const ir::variables flags(values(count_, k_.b.word(0)));
      ir::when(flagged.get(), [&] {
        ir::loop(first, end, tiles.step, [&](value tile) {
          values raised = flags.get();
          const std::vector<batch> batches = from.read(tile, true);
          for (u32 j = 0; j < count_; ++j) raised[j] = raised[j] | exact_form::flags(batches[j]);
          flags.set(raised);
        });
      });
      states run;
      for (u32 j = 0; j < count_; ++j) run.emplace_back(windows_[j].take(form.total_words())).push_back(flags.get()[j]);
      total.add(run);
    });
    return total.get();
  }

 private:
  /// A flag makes the sum moot.
  void add(const exact_form& form, const batch& items, const exact_window& window, const ir::variable& flagged) const {
    const auto add_all = [&] {
      for (const item& i : items) {
        const exact_term term = form.term(i);
        window.add(term.words, term.place);
      }
    };
    ir::when(
        form.has_flags(items), [&] { flagged.set(k_.b.truth(true)); }, add_all);
  }

  reduction_context& k_;
  u32 count_;
  std::vector<exact_window> windows_;
};

}  // namespace wavefold::detail::kernels
