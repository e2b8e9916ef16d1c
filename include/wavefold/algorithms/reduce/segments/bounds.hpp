// The arguments and bindings of the segments kernels, and how bounds are loaded and clamped to a piece of the input.
#pragma once

#include "wavefold/algorithms/reduce/family.hpp"
#include "wavefold/kernels/offsets.hpp"

namespace wavefold::detail::kernels {

enum class segment_pass : u32 { all, medium, large, blocks, locate };

/// For a piece of an input that was cut (`carry.hpp`). All are 0 for an uncut input.
template <class Word>
struct carry_arguments {
  Word has_earlier, has_later;
  Word disorder_at;  ///< A word of scratch that the first piece increments if the bounds ever decrease.
  addressing<Word> states;
};

/// The leading arguments of both the unordered and the ordered kernel.
template <class Word>
struct segment_addressing {
  addressing<Word> offsets;
  Word offset_step;  ///< From a segment's first bound to its second.
  Word columns;      ///< Outputs for each segment.
};

template <class Word>
struct segment_arguments {
  segment_addressing<Word> segments;
  Word pass, lane_bits;
  Word spacing_bits;    ///< The teams of 2^spacing_bits neighbouring columns interleave, as their elements do.
  Word per_lane_limit;  ///< The longest segment that one lane of a `per_lane_pass` reduces by itself.
  Word small_limit, medium_limit;  ///< The longest segments of the first two passes.
  Word block_bits, blocks;
  Word list_capacity;
  Word counters_at, marks_at, lists_at, states_at;  ///< Words of scratch.
  carry_arguments<Word> carry;
};

struct index_range {
  value begin, end;

  /// The aligned blocks of 2^bits indices that lie wholly inside. If there are none, their `end` is at most `begin`.
  index_range whole_blocks(value bits) const {
    return {(begin + (bits.owner->word(1) << bits) - 1) >> bits, end >> bits};
  }
};

class segment_bindings {
 public:
  struct segment {
    ir::word_pair first, second;  ///< The bounds as stored.
    index_range here;             ///< The elements that lie in this launch's piece.
  };

  explicit segment_bindings(reduction_context& k)
      : offsets(k.bind(ir::access::read)), scratch(k.bind(ir::access::write)), k_(k) {}

  /// Appends a launch's bindings in the order in which the constructor declares them.
  static segment_addressing<u32> bind(launch_writer& writer, const iteration_space& space) {
    const addressing<u32> offsets = writer.bind(space.offsets());
    writer.bind_scratch();
    return {offsets, static_cast<u32>(space.offsets().record),
            static_cast<u32>(space.outputs() / space.extents[space.rank - 1])};
  }

  ir::word_pair bound_at(value address) const { return load_bound(offsets, address, k_.reduction.offset_type); }
  ir::word_pair origin() const { return {k_.g.positions.base_low, k_.g.positions.base_high}; }
  /// A bound as an index into this launch's piece, up to `most`.
  value clamp(const ir::word_pair& bound, value most) const { return clamp_bound(bound, origin(), most); }

  segment load(const segment_addressing<value>& a, const values& kept) const {
    const value at = step_along(a.offsets.first, kept, a.offsets.kept_steps);
    const ir::word_pair first = bound_at(at), second = bound_at(at + a.offset_step);
    const value begin = clamp(first, k_.g.length);
    return {first, second, {begin, ir::greater(begin, clamp(second, k_.g.length))}};
  }

  const ir::buffer offsets, scratch;

 private:
  reduction_context& k_;
};

/// The two list counters are followed by two words: the begin and end of the outputs that touch this piece.
inline constexpr u32 located_word = 2;

/// Finds the segments that touch a piece by binary search, or takes all segments if the bounds are out of order.
inline void locate_segments(reduction_context& k, const segment_arguments<value>& a, segment_bindings bound) {
  const value count = k.g.outputs / a.segments.columns;
  const value is_ordered = bound.scratch.load(a.carry.disorder_at) == 0;
  const auto first_failing = [&](u32 which, value has_search, value otherwise, const auto& holds) {
    const value found =
        ir::partition_point(select(has_search, 0, otherwise), select(has_search, count, otherwise), [&](value i) {
          return holds(bound.bound_at(a.segments.offsets.first + (i + 1 - which) * a.segments.offset_step));
        });
    ir::when(k.group.index() == 0,
             [&] { bound.scratch.store(a.counters_at + (located_word + which), found * a.segments.columns); });
  };
  first_failing(0, is_ordered, k.b.word(0), [&](const ir::word_pair& end) { return end < bound.origin(); });
  first_failing(1, is_ordered && a.carry.has_later != 0, count,
                [&](const ir::word_pair& begin) { return bound.clamp(begin, k.g.length) < k.g.length; });
}

}  // namespace wavefold::detail::kernels
