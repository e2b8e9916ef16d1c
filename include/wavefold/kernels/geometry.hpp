// The launch arguments that every kernel has; a family appends its own. A launch fills each struct with `u32`, and the
// kernel reads the same fields as `ir::value`. Only the words that a kernel uses are passed to it.
#pragma once

#include <array>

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
  Word base_low, base_high;  ///< The place that address 0 stands for; but see `image_kind`.
};

/// Sharer s takes s * spacing, then every `step`-th piece of work up to `run` further on. That covers both traversals.
template <class Word>
struct sharing {
  Word spacing, step, run;
};

template <class Word>
struct geometry {
  Word outputs;
  Word length;  ///< Elements for each output.
  axis_words<Word> kept_extents;
  axis_words<Word> reduced_extents;
  Word finishes;  ///< If 0, states are written through sink 0, which then counts words.

  addressing<Word> positions;
  std::array<addressing<Word>, max_operands> operands;
  std::array<addressing<Word>, max_bindings> sinks;
};

inline constexpr std::size_t geometry_words = sizeof(geometry<u32>) / sizeof(u32);

}  // namespace wavefold::detail::kernels
