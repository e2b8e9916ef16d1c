// Per-lane accumulation in kernels with many results. An exact sum of floats uses fixed-point windows in shared memory
// if they fit; any other operator accumulates in registers.
#pragma once

#include <vector>

#include "wavefold/algorithms/reduce/context.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/exact_window.hpp"

namespace wavefold::detail::kernels {

/// Calls `add(output, term)` for each term of an exact sum in the tiles. A batch with an infinity or a NaN is skipped,
/// since the sum is then not finite, and sets the variable that is returned. That branch also stops NVIDIA's compiler
/// from delaying the later loads.
template <class Source, std::invocable<std::size_t, const exact_term&> Add>
ir::variable add_finite_terms(reduction_context& k, const Source& from, const share& tiles, const Add& add) {
  const exact_form& form = *k.op.exact();
  const ir::variable flagged(k.b.truth(false));
  ir::loop(tiles.first, tiles.end, tiles.step, [&](value tile) {
    read_tile(from, tile, [&](const std::vector<batch>& batches) {
      for (std::size_t j = 0; j < batches.size(); ++j) {
        const auto add_all = [&] {
          for (const item& i : batches[j]) add(j, form.term(i));
        };
        ir::when(
            form.has_flags(batches[j]), [&] { flagged.set(k.b.truth(true)); }, add_all);
      }
    });
  });
  return flagged;
}

class output_accumulator {
 public:
  /// A lane's shared words for `count` windows and its slot in the tree; 0 if the kernel cannot use windows.
  static u32 window_words(const reduction_spec& spec, u32 count) {
    const exact_form* form = spec.op->exact();
    if (form == nullptr || !exact_window::spans_everything(*form) || spec.reads_states ||
        spec.tuning.strategy == strategy::workgroup)
      return 0;
    return state_words(*spec.op) + count * 2 * exact_window::limbs;
  }

  /// `count` is the number of outputs that a lane accumulates at once.
  output_accumulator(reduction_context& k, u32 count) : k_(k), count_(count) {
    const u32 words = window_words(k.reduction, count);
    if (words == 0 || 4 * words * k.group.size() > k.spec.device.shared_bytes) return;
    for (u32 i = 0; i < count; ++i) windows_.emplace_back(k.group, window_words(k.reduction, i) * k.group.size());
  }

  template <class Source>
  states over(const Source& from, const share& tiles) const {
    if (windows_.empty()) return accumulate_from(k_, count_, from, tiles);
    const exact_form& form = *k_.op.exact();
    const accumulators total(k_, *k_.spec.op, count_);
    const value stride = tiles.step * (exact_window::capacity * count_ / (k_.spec.loads * k_.spec.width));
    ir::loop(tiles.first, tiles.end, stride, [&](value first) {
      const value end = ir::lesser(first + stride, tiles.end);
      const auto add = [&](std::size_t j, const exact_term& term) { windows_[j].add(term.words, term.place); };
      const ir::variable flagged = add_finite_terms(k_, from, {first, end, tiles.step}, add);
      // Infinities and NaNs are rare, so a second read finds them. That spares the main loop their code and registers.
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
  reduction_context& k_;
  u32 count_;
  std::vector<exact_window> windows_;
};

}  // namespace wavefold::detail::kernels
