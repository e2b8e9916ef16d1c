// Scans of a whole input, along an axis and within segments.
#pragma once

#include "wavefold/algorithms/relayout_steps.hpp"
#include "wavefold/algorithms/scan/family.hpp"
#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/validate.hpp"
#include "wavefold/ops/counting.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& plain_scan() {
  return relaying_algorithm_of<whole_scan_family, short_scan_family, axis_scan_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_scan() { return relaying_algorithm_of<segmented_scan_family>(); }

/// Offsets are a 0, and then the inclusive scan of the counts.
inline void add_offsets_steps(step_list& to, const task& what, const call& c) {
  array first = c.outputs[0], rest = first;
  first.where = sliced(first.where, 0, 1, 1);
  rest.where = sliced(rest.where, 1, c.in.extents[0], 1);
  to.assign(first, fit_assignment(number_input(first.type, 0), {&first.type, 1}, {&first, 1}));
  to.add({plain_scan(), what.op, what.options}, {c.in, {.yields = yield::inclusive}, {&rest, 1}});
}

WAVEFOLD_ENGINE_ENTRY const algorithm& offsets_scan() {
  static constexpr algorithm made{{}, add_offsets_steps};
  return made;
}

}  // namespace wavefold::detail
