// One pass of the segments kernel: its teams take tasks, and reduce each or list it for the next pass.
#pragma once

#include "wavefold/algorithms/reduce/rows/kernel.hpp"
#include "wavefold/algorithms/reduce/segments/bounds.hpp"

namespace wavefold::detail::kernels {

class segment_agent {
 public:
  /// A kernel that is specialised for one pass gives constants for `pass`, `lane_bits` and `may_carry`.
  segment_agent(reduction_context& k, const segment_arguments<value>& arguments, segment_bindings bound, value pass,
                value lane_bits, bool may_carry)
      : k_(k),
        s_(arguments),
        bound_(bound),
        scratch_(bound.scratch),
        pass_(pass),
        teams_(k, lane_bits, k.spec.kept_rank == 1 || lane_bits.known() == 0 ? k.b.word(0) : arguments.spacing_bits),
        accumulator_(k, 1),
        has_earlier_(k.b.truth(may_carry) && s_.carry.has_earlier != 0),
        has_later_(k.b.truth(may_carry) && s_.carry.has_later != 0) {}

  void build() {
    const value list = pass_ - static_cast<u32>(segment_pass::medium);
    const value has_list = in(segment_pass::medium) || in(segment_pass::large);
    const value listed = scratch_.load(s_.counters_at + (list & 1));
    const value from_list = has_list && listed <= s_.list_capacity;
    const value is_located = has_earlier_ && !from_list && !in(segment_pass::blocks);
    const value all =
        select(from_list, listed, select(in(segment_pass::blocks), s_.blocks * s_.segments.columns, k_.g.outputs));
    const value start = select(is_located, scratch_.load(s_.counters_at + located_word), 0);
    const value tasks = select(is_located, scratch_.load(s_.counters_at + (located_word + 1)), all);
    ir::loop(start + k_.group_id() * teams_.count, tasks, k_.group_count() * teams_.count, [&](value first) {
      const value task = first + teams_.index;
      const ir::variable output(ir::lesser(task, tasks - 1));
      ir::when(from_list, [&] { output.set(scratch_.load(s_.lists_at + list * s_.list_capacity + output.get())); });
      run(output.get(), task < tasks);
    });
  }

  /// Does one task. In the pass over blocks, `output` numbers blocks instead of segments. If `keeps` is given, the team
  /// reduces the segment only where `keeps(is_of_this_pass, length)` holds.
  void run(value output, value is_task, const std::function<value(value, value)>& keeps = {}) {
    const values kept = k_.kept_coordinates(output);
    const value zero = k_.b.word(0);
    const ir::variable begin(zero), end(zero);
    const ir::variable is_mine(k_.b.truth(false));
    const ir::variable shift(k_.origin());
    const ir::variable slot(s_.list_capacity);
    const ir::variable began_earlier(k_.b.truth(false)), goes_on(k_.b.truth(false));
    const auto find_block = [&] {
      const value block = output / columns();
      is_mine.set(is_task && scratch_.load(s_.marks_at + block) != 0);
      begin.set(block << s_.block_bits);
      end.set((block + 1) << s_.block_bits);
    };
    const auto find_segment = [&] {
      const segment_bindings::segment found = bound_.load(s_.segments, kept);
      const value length = found.here.end - found.here.begin;
      const value pass = as_word(length > s_.small_limit) + as_word(length > s_.medium_limit);
      const value is_earlier = has_earlier_ && found.first < bound_.origin();
      const value is_here = is_task && !(is_earlier && length == 0) && !(has_later_ && found.here.begin == k_.g.length);
      ir::when(has_later_ && !has_earlier_ && found.second < found.first,
               [&] { scratch_.atomic_add(s_.carry.disorder_at, k_.b.word(1)); });
      ir::when(is_here && pass > pass_, [&] { defer(output, found.here, slot); });
      const value is_of_this_pass = is_here && pass == pass_;
      is_mine.set(keeps ? keeps(is_of_this_pass, length) : is_of_this_pass);
      began_earlier.set(is_earlier);
      goes_on.set(has_later_ && bound_.clamp(found.second, k_.g.length + 1) > k_.g.length);
      begin.set(found.here.begin);
      end.set(found.here.end);
      shift.set(k_.origin() - join(found.first.low, found.first.high));
    };
    ir::when(in(segment_pass::blocks), find_block, find_segment);

    const index_range mine{begin.get(), select(is_mine.get(), end.get(), begin.get())};
    // If a whole workgroup takes an unmarked block, all its lanes can skip the barriers.
    const value is_idle = in(segment_pass::blocks) && !is_mine.get() && teams_.spacing == 1;
    const values state = k_.group.reduce_teams({accumulate_range(kept, output % columns(), mine)},
                                               select(is_idle, 1, teams_.lanes * teams_.spacing), teams_.spacing)[0];
    // The slot is first used here, so the latency of the atomic that reserved it overlaps the loads.
    ir::when(slot.get() < s_.list_capacity,
             [&] { scratch_.store(s_.lists_at + pass_ * s_.list_capacity + slot.get(), output); });
    ir::when(teams_.mine.lane == 0 && is_mine.get(), [&] {
      const values words = ir::to_words(state);
      ir::when(
          in(segment_pass::blocks), [&] { store_words(scratch_, s_.states_at + output * words.size(), words); },
          [&] {
            deliver(kept, k_.op.advance(state, shift.get()), has_earlier_ && began_earlier.get(),
                    has_later_ && goes_on.get());
          });
    });
  }

  value team_index() const { return teams_.index; }

 private:
  value in(segment_pass pass) const { return pass_ == static_cast<u32>(pass); }
  value columns() const { return k_.spec.kept_rank == 1 ? k_.b.word(1) : s_.segments.columns; }

  void deliver(const values& kept, const values& state, value began_earlier, value goes_on) const {
    const value at = step_along(s_.carry.states.first, kept, s_.carry.states.kept_steps);
    const ir::variables total(state);
    ir::when(began_earlier, [&] { total.set(k_.op.combine(load_state(scratch_, at, k_.op), state)); });
    ir::when(
        goes_on, [&] { store_words(scratch_, at, ir::to_words(total.get())); },
        [&] { k_.deliver(kept, k_.b.word(0), total.get()); });
  }

  /// Reserves a slot in the next pass's list. The medium pass also marks the blocks inside the segment.
  void defer(value output, const index_range& segment, const ir::variable& slot) const {
    ir::when(teams_.mine.lane == 0, [&] { slot.set(scratch_.atomic_add(s_.counters_at + pass_, k_.b.word(1))); });
    // Only the first column marks, and atomically, because segments with bad bounds may share a block.
    const index_range blocks = segment.whole_blocks(s_.block_bits);
    ir::when(in(segment_pass::medium) && output % columns() == 0, [&] {
      ir::loop(blocks.begin + teams_.mine.lane, blocks.end, teams_.lanes,
               [&](value block) { scratch_.atomic_add(s_.marks_at + block, k_.b.word(1)); });
    });
  }

  /// Reduces this lane's share of a range, in runs short enough for the cascade. Whole blocks add their stored states.
  values accumulate_range(const values& kept, value column, const index_range& r) const {
    const index_range blocks = r.whole_blocks(s_.block_bits);
    const value has_blocks = in(segment_pass::large) && blocks.begin < blocks.end;
    const accumulators total(k_, *k_.spec.op, 1);
    const value longest = k_.b.word((cascade_run - 1) * k_.spec.loads * k_.spec.width) << teams_.mine.lane_bits;
    const value head_end = select(has_blocks, blocks.begin << s_.block_bits, r.end);
    const ir::variable next(r.begin);
    ir::loop_while(
        k_.b, [&] { return next.get() < r.end; },
        [&] {
          const value begin = next.get();
          const value end = ir::lesser(begin + longest, select(begin <= head_end, head_end, r.end));
          const row_source elements(k_, teams_.mine, kept, begin, end - begin);
          total.add(accumulator_.over(elements, {k_.b.word(0), elements.tiles(), k_.b.word(1), true}));
          next.set(select(has_blocks && end == head_end, blocks.end << s_.block_bits, end));
        });
    ir::when(has_blocks, [&] {
      const u32 words = state_words(k_.op);
      const value first = s_.states_at + (blocks.begin * columns() + column) * words;
      total.add({accumulate_scratch(k_, *k_.spec.op, scratch_, teams_.mine, first, columns() * words,
                                    blocks.end - blocks.begin)});
    });
    return total.get()[0];
  }

  reduction_context& k_;
  const segment_arguments<value>& s_;
  segment_bindings bound_;
  ir::buffer scratch_;
  value pass_;
  row_teams teams_;
  output_accumulator accumulator_;
  value has_earlier_, has_later_;
};

}  // namespace wavefold::detail::kernels
