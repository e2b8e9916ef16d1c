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

inline void require_a_step_for_each_axis(const layout& wanted) {
  if (wanted.extents.rank() != wanted.steps.rank()) {
    fail(errc::invalid_argument, "the shape ", wanted.extents, " and the steps ", wanted.steps, " differ in length");
  }
}

/// A negative axis counts from the last.
inline std::size_t axis_index(const shape& extents, i64 axis) {
  const auto rank = static_cast<i64>(extents.rank());
  if (axis < -rank || axis >= rank)
    fail(errc::invalid_argument, "axis ", axis, " is out of range for the shape ", extents);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

/// A bit for each of the axes, which must differ.
inline u32 axis_bits(const shape& extents, const per_axis<i64>& axes) {
  u32 bits = 0;
  for (const i64 axis : axes) {
    const u32 bit = 1U << axis_index(extents, axis);
    if ((bits & bit) != 0)
      fail(errc::invalid_argument, "axis ", axis, " of the shape ", extents, " is repeated in ", axes);
    bits |= bit;
  }
  return bits;
}

WAVEFOLD_ENGINE_ENTRY layout strided(const layout& from, layout wanted) {
  require_a_step_for_each_axis(wanted);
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

WAVEFOLD_ENGINE_ENTRY layout sliced(layout from, u64 first, u64 count, i64 step, i64 axis) {
  if (from.extents.rank() == 0) from = reshaped(from, 1);
  const std::size_t along = axis_index(from.extents, axis);
  require_within({first, count, step}, from.extents[along]);
  if (count != 0) from.offset += first * static_cast<u64>(from.steps[along]);
  if (count > 1) from.steps[along] *= step;
  from.extents[along] = count;
  size_of(from.extents);
  return from;
}

WAVEFOLD_ENGINE_ENTRY layout permuted(const layout& from, const per_axis<i64>& order) {
  if (order.rank() != from.extents.rank()) {
    fail(errc::invalid_argument, "the order ", order, " does not name each of the ", from.extents.rank(),
         " axes of the shape ", from.extents);
  }
  axis_bits(from.extents, order);
  layout out{from.offset, {}, {}};
  for (const i64 axis : order) {
    out.extents.push_back(from.extents[axis_index(from.extents, axis)]);
    out.steps.push_back(from.steps[axis_index(from.extents, axis)]);
  }
  return out;
}

WAVEFOLD_ENGINE_ENTRY array retyped(array from, scalar type) {
  const u64 old_bytes = bytes_of(from.type), bytes = bytes_of(type);
  if (from.where.extents.rank() == 0 && old_bytes == bytes) return {std::move(from.data), type, from.where};
  const layout given = from.where.extents.rank() == 0 ? reshaped(from.where, 1) : from.where;
  const auto refuse = [&](errc code, const auto&... why) {
    fail(code, "a view of ", traits_of(from.type).name, " of shape ", given.extents, " with steps ", given.steps,
         " cannot be seen as ", traits_of(type).name, ": ", why...);
  };
  const std::size_t last = given.extents.rank() - 1;
  const bool is_empty = given.size() == 0;
  if (!is_empty && given.extents[last] > 1 && given.steps[last] != 1)
    refuse(errc::shape_mismatch, "its last axis is not contiguous; wf::evaluate it first");
  if (given.extents[last] * old_bytes % bytes != 0) {
    refuse(errc::shape_mismatch, "its last axis has ", given.extents[last] * old_bytes,
           " bytes, which is no multiple of ", bytes);
  }
  layout out = given;
  out.extents[last] = given.extents[last] * old_bytes / bytes;
  size_of(out.extents);
  out.offset = given.offset * old_bytes / bytes;
  out.steps = row_major(out.extents);
  bool is_aligned = is_empty || given.offset * old_bytes % bytes == 0;
  // A step that is never taken may be anything.
  for (std::size_t axis = 0; axis < last && !is_empty; ++axis) {
    if (given.extents[axis] == 1) continue;
    is_aligned = is_aligned && magnitude(given.steps[axis]) * old_bytes % bytes == 0;
    out.steps[axis] = given.steps[axis] * static_cast<i64>(old_bytes) / static_cast<i64>(bytes);
  }
  if (!is_aligned)
    refuse(errc::invalid_argument, "each row must begin a multiple of ", bytes, " bytes into the buffer");
  return {std::move(from.data), type, out};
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

WAVEFOLD_ENGINE_ENTRY input sliced(input from, u64 first, u64 count, i64 step, i64 axis) {
  // A number's only place is its bits, so it must be given an axis with no step.
  for (operand& o : from.operands) {
    o.where = sliced(from.extents.rank() == 0 ? stretch(o.where, 1) : o.where, first, count, step, axis);
  }
  from.extents = from.operands[0].where.extents;
  return from;
}

WAVEFOLD_ENGINE_ENTRY input permuted(input from, const per_axis<i64>& order) {
  for (operand& o : from.operands) o.where = permuted(o.where, order);
  u32 row_axes = 0;
  for (std::size_t axis = 0; axis < order.rank(); ++axis)
    row_axes |= (from.row_axes >> axis_index(from.extents, order[axis]) & 1) << axis;
  from.row_axes = row_axes;
  from.extents = from.operands[0].where.extents;
  return from;
}

/// The elements that `wanted` picks by their row-major index, if steps can reach them. The index counts through each
/// evenly stepped run of axes as a digit does, and no step of `wanted` may carry from one run into the next.
inline std::optional<layout> try_to_stride(const layout& from, const layout& wanted) {
  layout out = stretch({from.offset, {}, {}}, wanted.extents);
  if (wanted.size() == 0) return out;
  out.offset = from.place_of(wanted.offset);
  u64 inner = 1;
  for (std::size_t end = from.extents.rank(); end > 0;) {
    u64 run = 1;
    i64 step = 0;
    for (; end > 0; run *= from.extents[--end]) {
      if (from.extents[end - 1] == 1) continue;
      if (run == 1) step = from.steps[end - 1];
      if (static_cast<u64>(from.steps[end - 1]) != static_cast<u64>(step) * run) break;
    }
    layout digit = stretch({wanted.offset / inner % run, {}, {}}, wanted.extents);
    for (std::size_t axis = 0; axis < wanted.extents.rank(); ++axis) {
      if (wanted.extents[axis] == 1) continue;
      const u64 next = wanted.offset + static_cast<u64>(wanted.steps[axis]);
      digit.steps[axis] = static_cast<i64>(next / inner % run - digit.offset);
      out.steps[axis] += digit.steps[axis] * step;
    }
    if (!digit.lies_within(run)) return std::nullopt;
    inner *= run;
  }
  return out;
}

WAVEFOLD_ENGINE_ENTRY input strided(input from, const layout& wanted) {
  require_a_step_for_each_axis(wanted);
  require_within(wanted, size_of(from.extents));
  for (operand& o : from.operands) {
    const std::optional<layout> picked = try_to_stride(o.where, wanted);
    if (!picked) {
      fail(errc::shape_mismatch, "cannot see the lazy input ", from.extents, " as ", wanted.extents, " with steps ",
           wanted.steps, ": an operand with steps ", o.where.steps,
           " is not evenly stepped over the axes that they cross; wf::evaluate it first");
    }
    o.where = *picked;
  }
  from.row_axes = 0;
  from.extents = wanted.extents;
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
