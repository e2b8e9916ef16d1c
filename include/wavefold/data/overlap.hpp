// Whether views share elements, with each other or with themselves.
#pragma once

#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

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

/// All that an operand may read. Of a gathered one that is its whole span.
inline array reachable(const operand& o) {
  if (!o.moved.shift || o.where.size() == 0) return o;
  const u64 first = o.where.span().first - o.moved.below;
  return {o.data, o.type, {first, o.where.span().last + o.moved.above + 1 - first, 1}};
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

/// Whether each element of one view lies exactly where that element of the other does. They have one shape.
inline bool coincide(const array& a, const array& b) {
  bool same = a.data->parts[0]->origin == b.data->parts[0]->origin && bytes_of(a.type) == bytes_of(b.type) &&
              a.where.offset == b.where.offset;
  for (std::size_t axis = 0; axis < a.where.extents.rank(); ++axis) {
    same = same && (a.where.extents[axis] == 1 || a.where.steps[axis] == b.where.steps[axis]);
  }
  return same;
}

}  // namespace wavefold::detail
