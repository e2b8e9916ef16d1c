// The segments kernel's arguments, and how it reads bounds and places them in the part of the input that a launch sees.
#pragma once

#include "wavefold/algorithms/reduce/family.hpp"
#include "wavefold/kernels/offsets.hpp"

namespace wavefold::detail::kernels {

enum class segment_pass : u32 { all, medium, large, blocks, locate };

/// For a part of an input that was cut (`carry.hpp`). All are 0 for a whole one.
template <class Word>
struct carry_arguments {
  Word has_earlier, has_later;
  Word disorder_at;  ///< A word of scratch that the first part raises if the bounds ever decrease.
  addressing<Word> states;
};

template <class Word>
struct segment_arguments {
  addressing<Word> offsets;
  Word offset_step;  ///< From a segment's first bound to its second.
  Word columns;      ///< Outputs for each segment.
  Word pass, lane_bits;
  Word per_lane_limit;             ///< The longest segment that a lane of a `per_lane_pass` keeps.
  Word small_limit, medium_limit;  ///< The longest segments of the first two passes.
  Word block_bits, blocks;
  Word list_capacity;
  Word counters_at, marks_at, lists_at, states_at;  ///< Words of scratch.
  carry_arguments<Word> carry;
};

struct segment_bindings {
  explicit segment_bindings(context& k) : offsets(k.bind(ir::access::read)), scratch(k.bind(ir::access::write)) {}

  ir::buffer offsets, scratch;
};

class segment_bounds {
 public:
  segment_bounds(reduction_context& k, ir::buffer offsets) : k_(k), offsets_(offsets) {}

  ir::word_pair at(value address) const { return load_bound(offsets_, address, k_.reduction.offset_type); }
  ir::word_pair origin() const { return {k_.g.positions.base_low, k_.g.positions.base_high}; }
  /// A bound as an index into this launch's part, up to `most`.
  value clamp(const ir::word_pair& bound, value most) const { return clamp_bound(bound, origin(), most); }

 private:
  reduction_context& k_;
  ir::buffer offsets_;
};

/// After the lists' two counters come the first of a part's outputs, and their end.
inline constexpr u32 located_word = 2;

/// Finds the segments that touch a part by bisection, or takes them all if the bounds are out of order.
inline void locate_segments(reduction_context& k, const segment_arguments<value>& a, segment_bindings bound) {
  const segment_bounds bounds(k, bound.offsets);
  const value count = k.g.outputs / a.columns;
  const value is_ordered = bound.scratch.load(a.carry.disorder_at) == 0;
  const auto first_failing = [&](u32 which, value has_search, value otherwise, const auto& holds) {
    const ir::variable low(select(has_search, 0, otherwise)), high(select(has_search, count, otherwise));
    ir::loop_while(
        k.b, [&] { return low.get() < high.get(); },
        [&] {
          const value middle = (low.get() + high.get()) / 2;
          const value goes_on = holds(bounds.at(a.offsets.first + (middle + 1 - which) * a.offset_step));
          low.set(select(goes_on, middle + 1, low.get()));
          high.set(select(goes_on, high.get(), middle));
        });
    ir::when(k.group.index() == 0,
             [&] { bound.scratch.store(a.counters_at + (located_word + which), low.get() * a.columns); });
  };
  first_failing(0, is_ordered, k.b.word(0), [&](const ir::word_pair& end) { return end < bounds.origin(); });
  first_failing(1, is_ordered && a.carry.has_later != 0, count,
                [&](const ir::word_pair& begin) { return bounds.clamp(begin, k.g.length) < k.g.length; });
}

}  // namespace wavefold::detail::kernels
