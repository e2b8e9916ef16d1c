// Reduces segments in order. A first launch reduces each aligned block of the input to a state. In the second, a
// segment is a sequence of its head, the states of the blocks wholly inside it, and its tail, which is short for any
// bounds. Each lane of a team reduces a contiguous stretch of that sequence, and one scan combines the lanes.
#pragma once

#include "wavefold/algorithms/reduce/segments/bounds.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/team_scan.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct ordered_segment_arguments {
  segment_addressing<Word> segments;
  Word block_bits, states_at;
  Word over_blocks;  ///< If not 0, each task is a block instead of a segment.
  Word lane_bits, tasks;
  sharing<Word> rounds;
};

class ordered_segments_kernel {
 public:
  explicit ordered_segments_kernel(reduction_context& k)
      : k_(k),
        a_(k.declare_arguments<ordered_segment_arguments>()),
        bound_(k),
        lane_bits_(k.group.size() == 1 ? k.b.word(0) : a_.lane_bits),
        teams_(k.group, k.spec.tuning, k.spec.device, k.op, lane_bits_) {}

  void write() const {
    const value teams = k_.b.word(k_.group.size()) >> lane_bits_;
    const share rounds = share_of(a_.rounds, k_.group_id(), ir::divide_up(a_.tasks, teams));
    ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
      const value task = round * teams + (k_.group.index() >> lane_bits_);
      run(ir::lesser(task, a_.tasks - 1), task < a_.tasks);
    });
  }

 private:
  void run(value task, value is_live) const {
    const values kept = k_.kept_coordinates(task);
    const value block = task / a_.segments.columns;
    const ir::variable begin(block << a_.block_bits), end((block + 1) << a_.block_bits), shift(k_.origin());
    ir::when(a_.over_blocks == 0, [&] {
      const segment_bindings::segment found = bound_.load(a_.segments, kept);
      begin.set(found.here.begin);
      end.set(found.here.end);
      shift.set(k_.origin() - join(found.first.low, found.first.high));
    });
    const values state = teams_(own_stretch(kept, task % a_.segments.columns, {begin.get(), end.get()})).total;
    ir::when(is_live && teams_.rank() == 0, [&] {
      const values words = ir::to_words(state);
      ir::when(
          a_.over_blocks != 0, [&] { store_words(bound_.scratch, a_.states_at + task * words.size(), words); },
          [&] { k_.deliver(kept, k_.b.word(0), k_.op.advance(state, shift.get())); });
    });
  }

  values own_stretch(const values& kept, value column, const index_range& whole) const {
    const value zero = k_.b.word(0);
    const index_range inside = whole.whole_blocks(a_.block_bits);
    const value has_blocks = a_.over_blocks == 0 && inside.begin < inside.end;
    const value head = select(has_blocks, inside.begin << a_.block_bits, whole.end) - whole.begin;
    const value blocks = select(has_blocks, inside.end - inside.begin, 0);
    const value tail = select(has_blocks, whole.end - (inside.end << a_.block_bits), 0);
    const value each = (head + blocks + tail + teams_.span() - 1) >> lane_bits_;
    // This lane's part of terms `first` to `first + count` of the sequence, relative to `first`.
    const auto own = [&](value first, value count) {
      const auto clamp = [&](value at) { return ir::lesser(ir::greater(at, first) - first, count); };
      return index_range{clamp(teams_.rank() * each), clamp((teams_.rank() + 1) * each)};
    };

    const team alone{zero, zero};
    const accumulators total(k_, *k_.spec.op, 1);
    ir::loop(zero, 1 + as_word(has_blocks), 1, [&](value side) {
      const value is_tail = side != 0;
      ir::when(is_tail, [&] {
        const index_range r = own(head, blocks);
        const value step = a_.segments.columns * state_words(k_.op);
        const value first = a_.states_at + column * state_words(k_.op) + (inside.begin + r.begin) * step;
        total.add({accumulate_scratch(k_, *k_.spec.op, bound_.scratch, alone, first, step, r.end - r.begin)});
      });
      const index_range r = own(select(is_tail, head + blocks, 0), select(is_tail, tail, head));
      const row_source row(k_, alone, kept, select(is_tail, whole.end - tail, whole.begin) + r.begin, r.end - r.begin);
      total.add(accumulate_from(k_, 1, row, {zero, row.tiles(), k_.b.word(1)}));
    });
    return total.get()[0];
  }

  reduction_context& k_;
  const ordered_segment_arguments<value> a_;
  const segment_bindings bound_;
  const value lane_bits_;
  const team_scan teams_;
};

}  // namespace wavefold::detail::kernels
