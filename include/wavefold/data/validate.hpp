// The checks that stand between a caller and a launch: on axes, segments and outputs.
#pragma once

#include <span>
#include <vector>

#include "wavefold/data/compose.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY grouping along_axes(const input& in, const per_axis<i64>& axes) {
  grouping out{0};
  const auto rank = static_cast<i64>(in.extents.rank());
  for (const i64 axis : axes) {
    if (axis < -rank || axis >= rank)
      fail(errc::invalid_argument, "axis ", axis, " is out of range for the shape ", in.extents);
    const u32 bit = 1U << (axis < 0 ? axis + rank : axis);
    if ((out.reduced_axes & bit) != 0)
      fail(errc::invalid_argument, "axis ", axis, " of the shape ", in.extents, " is repeated in ", axes);
    out.reduced_axes |= bit;
  }
  return out;
}

WAVEFOLD_ENGINE_ENTRY grouping over_segments(const input& in, const array& offsets) {
  require_same_device(*in.device, *device_of(offsets), "the input and the segment offsets");
  if (offsets.where.extents.rank() != 1 || offsets.where.size() == 0) {
    fail(errc::shape_mismatch, "segment offsets have the shape ", offsets.where.extents,
         "; k segments need one axis of k + 1");
  }
  if (in.extents.rank() == 0) fail(errc::shape_mismatch, "segments run along axis 0, and the input has no axes");
  grouping out{1, offsets};
  size_of(out.result_shape(in.extents));
  return out;
}

/// The bytes of a view as a range, leaving out the axes whose steps are multiples of `period` bytes, if that is not 0.
inline reach byte_span(const array& view, u64 period) {
  layout where = view.where;
  const u64 size = bytes_of(view.type);
  for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
    if (period != 0 && magnitude(where.steps[axis]) * size % period == 0) where.steps[axis] = 0;
  }
  return {where.span().first * size, where.span().last * size + size - 1};
}

/// Errs towards yes, but sees that views which take turns, such as two fields of an array of structs, do not.
inline bool may_overlap(const array& a, const array& b) {
  if (!a.data || !b.data || a.data->parts.empty() || b.data->parts.empty()) return false;
  if (a.data->parts[0]->origin != b.data->parts[0]->origin || a.where.size() == 0 || b.where.size() == 0) return false;
  if (byte_span(a, 0).last < byte_span(b, 0).first || byte_span(b, 0).last < byte_span(a, 0).first) return false;
  for (const array* view : {&a, &b}) {
    for (const i64 step : view->where.steps) {
      const u64 period = magnitude(step) * bytes_of(view->type);
      if (period == 0) continue;
      const reach x = byte_span(a, period);
      const reach y = byte_span(b, period);
      const u64 gap = (y.first % period + period - x.first % period) % period;
      if (x.last - x.first < gap && y.last - y.first < period - gap) return false;
    }
  }
  return true;
}

/// Errs towards yes: it asks that each axis step over all that the finer ones reach.
inline bool may_repeat(const layout& where) {
  for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
    u64 finer = 0;
    for (std::size_t other = 0; other < where.extents.rank(); ++other) {
      const u64 step = magnitude(where.steps[other]);
      if (other != axis && step <= magnitude(where.steps[axis])) finer += (where.extents[other] - 1) * step;
    }
    if (where.extents[axis] > 1 && magnitude(where.steps[axis]) <= finer) return where.size() != 0;
  }
  return false;
}

WAVEFOLD_ENGINE_ENTRY void fit_outputs(const input& in, const grouping& groups, std::span<array> outputs) {
  const shape result = groups.result_shape(in.extents);
  for (array& output : outputs) {
    require_same_device(*in.device, *device_of(output), "the input and the output");
    const shape given = output.where.extents;
    const bool stands_for = output.where.size() == size_of(result) && (given.rank() <= 1 || result.rank() == 0);
    if (given != result && !stands_for) {
      fail(errc::shape_mismatch, "the output has the shape ", given, ", and the result for the input ", in.extents,
           " has ", result);
    }
    output.where = reshaped(output.where, result);
    const auto refuse = [&](std::string_view what) {
      fail(errc::invalid_argument, "the output of shape ", given, " for the input ", in.extents, " overlaps ", what,
           "; give it memory of its own");
    };
    if (may_repeat(output.where)) refuse("itself");
    for (const operand& o : in.operands) {
      if (may_overlap(output, o)) refuse("the input");
    }
    if (groups.offsets && may_overlap(output, *groups.offsets)) refuse("the segment offsets");
    for (const array* earlier = outputs.data(); earlier != &output; ++earlier) {
      if (may_overlap(output, *earlier)) refuse("another output");
    }
  }
}

}  // namespace wavefold::detail
