// Makes views of views, and refuses any that would leave the one that it is made from.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

inline void require_within(const layout& wanted, u64 count) {
  if (!wanted.lies_within(count)) {
    fail(errc::out_of_range, "a view of shape ", wanted.extents, " with steps ", wanted.steps, " from element ",
         wanted.offset, " leaves the ", count, " elements that it is taken from");
  }
}

WAVEFOLD_ENGINE_ENTRY layout strided(const layout& from, layout wanted) {
  if (wanted.extents.rank() != wanted.steps.rank()) {
    fail(errc::invalid_argument, "the shape ", wanted.extents, " and the steps ", wanted.steps, " differ in length");
  }
  const std::optional<i64> step = from.even_step();
  if (!step) {
    fail(errc::shape_mismatch, "a view of shape ", from.extents, " with steps ", from.steps,
         " is not evenly stepped, so it cannot ", "be seen as ", wanted.extents, "; start from its buffer");
  }
  require_within(wanted, from.size());
  const bool empty = wanted.size() == 0;
  wanted.offset = empty ? from.offset : from.offset + wanted.offset * static_cast<u64>(*step);
  // A step that is never taken may be anything, so it is not multiplied.
  for (std::size_t axis = 0; axis < wanted.steps.rank(); ++axis) {
    wanted.steps[axis] = empty || wanted.extents[axis] == 1 ? *step : wanted.steps[axis] * *step;
  }
  return wanted;
}

WAVEFOLD_ENGINE_ENTRY layout reshaped(const layout& from, const shape& extents) {
  if (size_of(extents) != from.size()) {
    fail(errc::shape_mismatch, "cannot reshape ", from.extents, ", which has ", from.size(), " elements, to ", extents,
         ", which has ", size_of(extents));
  }
  return extents == from.extents ? from : strided(from, layout::dense(extents));
}

WAVEFOLD_ENGINE_ENTRY layout sliced(layout from, u64 first, u64 count, i64 step) {
  if (from.extents.rank() == 0) from = reshaped(from, 1);
  require_within({first, count, step}, from.extents[0]);
  if (count != 0) from.offset += first * static_cast<u64>(from.steps[0]);
  if (count > 1) from.steps[0] *= step;
  from.extents[0] = count;
  size_of(from.extents);
  return from;
}

}  // namespace wavefold::detail
