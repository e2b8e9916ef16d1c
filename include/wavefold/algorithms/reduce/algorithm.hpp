// Reductions of a whole input, along axes and over segments. The first listed family that accepts a call serves it.
#pragma once

#include "wavefold/algorithms/reduce/columns/family.hpp"
#include "wavefold/algorithms/reduce/exact/family.hpp"
#include "wavefold/algorithms/reduce/flat/family.hpp"
#include "wavefold/algorithms/reduce/image/family.hpp"
#include "wavefold/algorithms/reduce/ordered/segments.hpp"
#include "wavefold/algorithms/reduce/rows/family.hpp"
#include "wavefold/algorithms/reduce/segments/family.hpp"
#include "wavefold/algorithms/reduce/short_rows/family.hpp"
#include "wavefold/algorithms/relayout_steps.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& whole_reduction() {
  return relaying_algorithm_of<ordered_family, exact_family, image_family, flat_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& flat_reduction() { return algorithm_of<flat_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& axis_reduction() {
  return relaying_algorithm_of<ordered_family, exact_family, image_family, flat_family, columns_family,
                               short_rows_family, rows_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_reduction() {
  return relaying_algorithm_of<ordered_segments_family, segments_family>();
}

}  // namespace wavefold::detail
