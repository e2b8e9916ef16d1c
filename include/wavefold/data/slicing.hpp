// Makes views of views and of lazy inputs, and refuses any that would leave the one that it is made from.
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

/// The same elements in another shape of their size, if steps can reach them. Each new axis must lie within a run of
/// old axes that is evenly stepped.
inline std::optional<layout> try_to_reshape(const layout& from, const shape& extents) {
  layout out{from.offset, extents, row_major(extents)};
  if (from.size() == 0) return stretch({from.offset, {}, {}}, extents);
  std::size_t unused = from.extents.rank();
  u64 run = 1;  // The entries of old axes that are not yet dealt out, and their step.
  i64 step = 0;
  for (std::size_t axis = extents.rank(); axis-- > 0;) {
    while (run % extents[axis] != 0) {
      if (from.extents[--unused] == 1) continue;
      if (run == 1) step = from.steps[unused];
      if (static_cast<u64>(from.steps[unused]) != static_cast<u64>(step) * run) return std::nullopt;
      run *= from.extents[unused];
    }
    out.steps[axis] = step;
    run /= extents[axis];
    step *= static_cast<i64>(extents[axis]);
  }
  return out;
}

inline void require_same_size(const shape& from, const shape& extents) {
  if (size_of(extents) != size_of(from)) {
    fail(errc::shape_mismatch, "cannot reshape ", from, ", which has ", size_of(from), " elements, to ", extents,
         ", which has ", size_of(extents));
  }
}

WAVEFOLD_ENGINE_ENTRY layout reshaped(const layout& from, const shape& extents) {
  require_same_size(from.extents, extents);
  if (extents == from.extents) return from;
  const std::optional<layout> regrouped = from.even_step() ? std::nullopt : try_to_reshape(from, extents);
  return regrouped ? *regrouped : strided(from, layout::dense(extents));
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

WAVEFOLD_ENGINE_ENTRY input reshaped(input from, const shape& extents) {
  require_same_size(from.extents, extents);
  for (operand& o : from.operands) {
    const std::optional<layout> regrouped = try_to_reshape(o.where, extents);
    if (!regrouped) {
      fail(errc::shape_mismatch, "cannot reshape the lazy input ", from.extents, " to ", extents, ": an operand with ",
           "steps ", o.where.steps, " is not evenly stepped over the axes to be joined; wf::evaluate it first");
    }
    o.where = *regrouped;
  }
  if (extents != from.extents) from.row_axes = 0;
  from.extents = extents;
  return from;
}

WAVEFOLD_ENGINE_ENTRY input sliced(input from, u64 first, u64 count, i64 step) {
  // A number's only place is its bits, so it must be given an axis with no step.
  for (operand& o : from.operands) {
    o.where = sliced(from.extents.rank() == 0 ? stretch(o.where, 1) : o.where, first, count, step);
  }
  from.extents = from.operands[0].where.extents;
  return from;
}

WAVEFOLD_ENGINE_ENTRY input cropped(input from, const rectangle& part) {
  if (from.extents.rank() != 2)
    fail(errc::shape_mismatch, "a region is taken from rows and columns, and the input has the shape ", from.extents);
  const u64 height = from.extents[0], width = from.extents[1];
  if (part.x > width || part.width > width - part.x || part.y > height || part.height > height - part.y) {
    fail(errc::out_of_range, "the region of ", part.width, " x ", part.height, " at (", part.x, ", ", part.y,
         ") lies outside the input, which is ", width, " wide and ", height, " high");
  }
  from.extents = {part.height, part.width};
  for (operand& o : from.operands) {
    if (part.width != 0 && part.height != 0) o.where.offset = o.where.place_of(part.y * width + part.x);
    o.where.extents = from.extents;
  }
  return from;
}

}  // namespace wavefold::detail
