// A launch's arguments. The planner fills a `geometry<u32>`, and the kernel reads the same fields of a
// `geometry<ir::value>`. Only the words that a kernel uses are passed to it.
#pragma once

#include <array>

#include "wavefold/core/layout.hpp"
#include "wavefold/kernels/spec.hpp"

namespace wavefold::detail::kernels {

/// Axes are listed innermost first.
template <class Word>
using axis_words = std::array<Word, max_rank>;

/// An address in elements from a binding's start: first + the sum of coordinate * step. It wraps, so steps may be
/// negative.
template <class Word>
struct addressing {
  Word first;
  axis_words<Word> kept_steps;
  axis_words<Word> reduced_steps;
  Word base_low, base_high;  ///< What an iota's or a position's address is added to; a number's bits.
};

/// Sharer s takes s * spacing, then every `step`-th piece of work up to `run` further on. That covers both traversals.
template <class Word>
struct sharing {
  Word spacing, step, run;
};

/// The passes over segments, which `segments.hpp` explains.
enum class segment_pass : u32 { all, medium, large, blocks };

template <class Word>
struct segment_geometry {
  addressing<Word> offsets;
  Word offset_step;  ///< From a segment's first bound to its second.
  Word columns;      ///< Outputs for each segment.
  Word pass;
  Word small_limit, medium_limit;  ///< The longest segments of the first two passes.
  Word block_bits, blocks;
  Word list_capacity;
  Word counters_at, marks_at, lists_at, states_at;  ///< Words of scratch.
};

template <class Word>
struct geometry {
  Word outputs;
  Word length;  ///< Elements for each output.
  axis_words<Word> kept_extents;
  axis_words<Word> reduced_extents;

  Word lane_bits;  ///< A team of 2^lane_bits invocations shares an output.
  Word splits;     ///< So many teams, in as many workgroups, share it and leave a state each.
  sharing<Word> tiles;
  sharing<Word> rounds;  ///< A round is the outputs that a workgroup has in hand at once.

  Word finishes;     ///< If 0, states are written through sink 0, which then counts words.
  Word partials_at;  ///< Where in scratch a single launch gathers its states. Its ticket is word 0.

  addressing<Word> positions;
  segment_geometry<Word> segments;
  std::array<addressing<Word>, max_operands> operands;
  std::array<addressing<Word>, max_bindings> sinks;
};

inline constexpr std::size_t geometry_words = sizeof(geometry<u32>) / sizeof(u32);

}  // namespace wavefold::detail::kernels
