// Rows of any lengths, balanced on the device. One kernel is launched up to four times, with wider teams each time:
//
//   all     Looks at every segment. It reduces the small ones and lists the rest.
//   medium  Does the same with that list, and marks the aligned blocks of the input that lie wholly inside a large one.
//   blocks  Reduces each marked block to a state, so that a giant segment keeps the whole device busy.
//   large   Reduces the second list: a segment's head, its blocks' states and its tail.
//
// A block's state belongs to no segment, and a list that overflows is replaced by a look at every segment, so bounds
// that decrease or overlap cost only time. The order of a list changes no result.
#pragma once

#include "wavefold/families/rows/kernel.hpp"
#include "wavefold/ir/word_pair.hpp"

namespace wavefold::detail::kernels {

enum class segment_pass : u32 { all, medium, large, blocks };

template <class Word>
struct segment_arguments {
  addressing<Word> offsets;
  Word offset_step;  ///< From a segment's first bound to its second.
  Word columns;      ///< Outputs for each segment.
  Word pass, lane_bits;
  Word small_limit, medium_limit;  ///< The longest segments of the first two passes.
  Word block_bits, blocks;
  Word list_capacity;
  Word counters_at, marks_at, lists_at, states_at;  ///< Words of scratch.
};

template <class Binding>
struct segment_bindings {
  Binding offsets, scratch;
};

class segment_sweep {
 public:
  segment_sweep(reduction_context& k, const segment_arguments<value>& arguments, segment_bindings<ir::buffer> bound,
                value pass, value lane_bits)
      : k_(k), s_(arguments), offsets_(bound.offsets), scratch_(bound.scratch), pass_(pass), teams_(k, lane_bits) {}

  void build() {
    const value list = pass_ - static_cast<u32>(segment_pass::medium);
    const value has_list = in(segment_pass::medium) || in(segment_pass::large);
    const value listed = scratch_.load(s_.counters_at + (list & 1));
    const value from_list = has_list && listed <= s_.list_capacity;
    const value tasks =
        select(from_list, listed, select(in(segment_pass::blocks), s_.blocks * s_.columns, k_.g.outputs));
    ir::loop(k_.group_id() * teams_.count, tasks, k_.group_count() * teams_.count, [&](value first) {
      const value task = first + teams_.index;
      const ir::variable output(ir::lesser(task, tasks - 1));
      ir::when(from_list, [&] { output.set(scratch_.load(s_.lists_at + list * s_.list_capacity + output.get())); });
      run(output.get(), task < tasks);
    });
  }

 private:
  struct range {
    value begin, end;
  };

  value in(segment_pass pass) const { return pass_ == static_cast<u32>(pass); }
  value columns() const { return k_.spec.kept_rank == 1 ? k_.b.word(1) : s_.columns; }

  /// In the pass over blocks, `output` counts blocks where it otherwise counts segments.
  void run(value output, value is_task) {
    const values kept = k_.kept_coordinates(output);
    const value zero = k_.b.word(0);
    const ir::variable begin(zero);
    const ir::variable end(zero);
    const ir::variable is_mine(k_.b.truth(false));
    const ir::variable shift(k_.origin());
    const ir::variable slot(s_.list_capacity);
    const auto find_block = [&] {
      const value block = output / columns();
      is_mine.set(is_task && scratch_.load(s_.marks_at + block) != 0);
      begin.set(block << s_.block_bits);
      end.set((block + 1) << s_.block_bits);
    };
    const auto find_segment = [&] {
      const value at = step_along(s_.offsets.first, kept, s_.offsets.kept_steps);
      const ir::word_pair first = bound(at);
      const range segment{clamp(first), ir::greater(clamp(first), clamp(bound(at + s_.offset_step)))};
      const value length = segment.end - segment.begin;
      const value pass = as_word(length > s_.small_limit) + as_word(length > s_.medium_limit);
      ir::when(is_task && pass > pass_, [&] { defer(output, segment, slot); });
      is_mine.set(is_task && pass == pass_);
      begin.set(segment.begin);
      end.set(segment.end);
      shift.set(k_.origin() - join(first.low, first.high));
    };
    ir::when(in(segment_pass::blocks), find_block, find_segment);

    const range mine{begin.get(), select(is_mine.get(), end.get(), begin.get())};
    // A block has a whole workgroup, so all of that can skip the barriers for one that is not marked.
    const value lanes = select(in(segment_pass::blocks) && !is_mine.get(), 1, teams_.lanes);
    const values state = k_.group.reduce_teams(accumulate_range(kept, output % columns(), mine), lanes, k_.b.word(1));
    // Only now is the slot needed, so the atomic that took it has overlapped the loads.
    ir::when(slot.get() < s_.list_capacity,
             [&] { scratch_.store(s_.lists_at + pass_ * s_.list_capacity + slot.get(), output); });
    ir::when(teams_.mine.lane == 0 && is_mine.get(), [&] {
      const values words = ir::to_words(state);
      ir::when(
          in(segment_pass::blocks), [&] { store_words(scratch_, s_.states_at + output * words.size(), words); },
          [&] { k_.deliver(kept, zero, k_.op.advance(state, shift.get())); });
    });
  }

  /// A negative one counts as 0.
  ir::word_pair bound(value at) const {
    const scalar type = k_.reduction.offset_type;
    values words = load_run(offsets_, at, bytes_of(type) / 4);
    const value negative = is_signed_integer(type) ? ir::is_negative(words.back()) : k_.b.truth(false);
    words.resize(2, k_.b.word(0));
    return {select(negative, 0, words[0]), select(negative, 0, words[1])};
  }

  /// A bound as an index into the part of the input that this launch sees. It works on words, because NVIDIA's Vulkan
  /// driver 580 miscompiles the same in int64 when the kernel is large.
  value clamp(const ir::word_pair& offset) const {
    const ir::word_pair origin{k_.g.positions.base_low, k_.g.positions.base_high};
    const ir::word_pair index = offset - origin;
    return select(offset < origin, 0, select(index.high != 0, k_.g.length, ir::lesser(index.low, k_.g.length)));
  }

  /// The blocks wholly inside a range. If there are none, `end` is at most `begin`.
  range blocks_inside(const range& r) const {
    return {(r.begin + (k_.b.word(1) << s_.block_bits) - 1) >> s_.block_bits, r.end >> s_.block_bits};
  }

  /// Each pass fills the list that the next one reads.
  void defer(value output, const range& segment, const ir::variable& slot) const {
    ir::when(teams_.mine.lane == 0, [&] { slot.set(scratch_.atomic_add(s_.counters_at + pass_, k_.b.word(1))); });
    // Only the first column marks, and atomically, because segments with bad bounds may share a block.
    const range blocks = blocks_inside(segment);
    ir::when(in(segment_pass::medium) && output % columns() == 0, [&] {
      ir::loop(blocks.begin + teams_.mine.lane, blocks.end, teams_.lanes,
               [&](value block) { scratch_.atomic_add(s_.marks_at + block, k_.b.word(1)); });
    });
  }

  /// This lane's share of a range. It goes in pieces, which step over the blocks and are the runs of the cascade.
  values accumulate_range(const values& kept, value column, const range& r) const {
    const range blocks = blocks_inside(r);
    const value has_blocks = in(segment_pass::large) && blocks.begin < blocks.end;
    const accumulators total(k_, 1);
    const value longest = k_.b.word((cascade_run - 1) * k_.spec.loads * k_.spec.width) << teams_.mine.lane_bits;
    const value head_end = select(has_blocks, blocks.begin << s_.block_bits, r.end);
    const ir::variable next(r.begin);
    ir::loop_while(
        k_.b, [&] { return next.get() < r.end; },
        [&] {
          const value begin = next.get();
          const value end = ir::lesser(begin + longest, select(begin <= head_end, head_end, r.end));
          const row_source elements(k_, teams_.mine, kept, begin, end - begin);
          total.add(accumulate_from(k_, 1, elements, {k_.b.word(0), elements.tiles(), k_.b.word(1), true}));
          next.set(select(has_blocks && end == head_end, blocks.end << s_.block_bits, end));
        });
    ir::when(has_blocks, [&] {
      const u32 words = state_words(k_.op);
      const value first = s_.states_at + (blocks.begin * columns() + column) * words;
      total.add({accumulate_scratch(k_, scratch_, teams_.mine, first, columns() * words, blocks.end - blocks.begin)});
    });
    return total.get()[0];
  }

  reduction_context& k_;
  const segment_arguments<value>& s_;
  ir::buffer offsets_, scratch_;
  value pass_;
  row_teams teams_;
};

/// A first pass with a lane for each segment is bound by its instructions, so a small operator gets a copy of the code
/// with that known. On an H200 the pass then takes 12 to 15% less.
inline void segments_kernel(reduction_context& k) {
  const segment_arguments<value> a = k.declare_arguments<segment_arguments>();
  const auto bound = k.declare_bindings<segment_bindings>({ir::access::read, ir::access::write});
  const value first = k.b.word(static_cast<u32>(segment_pass::all));
  const bool worth_a_copy = k.group.size() > 1 && state_words(k.op) <= 4;
  ir::when(
      k.b.truth(worth_a_copy) && a.pass == first && a.lane_bits == 0,
      [&] { segment_sweep(k, a, bound, first, k.b.word(0)).build(); },
      [&] { segment_sweep(k, a, bound, a.pass, a.lane_bits).build(); });
}

}  // namespace wavefold::detail::kernels
