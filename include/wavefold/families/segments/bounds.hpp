// The segments kernel's arguments, and how it reads bounds and places them in the part of the input that a launch sees.
#pragma once

#include "wavefold/families/reduction/family.hpp"
#include "wavefold/ir/word_pair.hpp"

namespace wavefold::detail::kernels {

enum class segment_pass : u32 { all, medium, large, blocks, locate };

/// For a part of an input that was cut (`relay.hpp`). All are 0 for a whole one.
template <class Word>
struct relay_arguments {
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
  Word small_limit, medium_limit;  ///< The longest segments of the first two passes.
  Word block_bits, blocks;
  Word list_capacity;
  Word counters_at, marks_at, lists_at, states_at;  ///< Words of scratch.
  relay_arguments<Word> relay;
};

template <class Binding>
struct segment_bindings {
  Binding offsets, scratch;
};

class segment_bounds {
 public:
  segment_bounds(reduction_context& k, ir::buffer offsets) : k_(k), offsets_(offsets) {}

  /// A negative one counts as 0.
  ir::word_pair at(value address) const {
    const scalar type = k_.reduction.offset_type;
    values words = load_run(offsets_, address, bytes_of(type) / 4);
    const value negative = is_signed_integer(type) ? ir::is_negative(words.back()) : k_.b.truth(false);
    words.resize(2, k_.b.word(0));
    return {select(negative, 0, words[0]), select(negative, 0, words[1])};
  }

  ir::word_pair origin() const { return {k_.g.positions.base_low, k_.g.positions.base_high}; }

  /// A bound as an index into this launch's part, up to `most`. It works on words, because NVIDIA's Vulkan driver 580
  /// miscompiles the same in int64 when the kernel is large.
  value clamp(const ir::word_pair& bound, value most) const {
    const ir::word_pair index = bound - origin();
    return select(bound < origin(), 0, select(index.high != 0, most, ir::lesser(index.low, most)));
  }

 private:
  reduction_context& k_;
  ir::buffer offsets_;
};

/// After the lists' two counters come the first of a part's outputs, and their end.
inline constexpr u32 located_word = 2;

/// Finds the segments that touch a part by bisection, or takes them all if the bounds are out of order.
inline void locate_segments(reduction_context& k, const segment_arguments<value>& a,
                            segment_bindings<ir::buffer> bound) {
  const segment_bounds bounds(k, bound.offsets);
  const value count = k.g.outputs / a.columns;
  const value is_ordered = bound.scratch.load(a.relay.disorder_at) == 0;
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
  first_failing(1, is_ordered && a.relay.has_later != 0, count,
                [&](const ir::word_pair& begin) { return bounds.clamp(begin, k.g.length) < k.g.length; });
}

}  // namespace wavefold::detail::kernels
