// The checks that stand between a caller and a launch: on axes, segments and outputs.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "wavefold/api/scans.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/dependence.hpp"
#include "wavefold/data/overlap.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY grouping along_axes(const input& in, const per_axis<i64>& axes, bool keeps_axes) {
  return {axis_bits(in.extents, axes), {}, keeps_axes};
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

WAVEFOLD_ENGINE_ENTRY grouping scanning(const input& in, grouping groups, yield yields) {
  if (groups.reduced_axes != grouping{}.reduced_axes && !std::has_single_bit(groups.reduced_axes)) {
    fail(errc::invalid_argument, "a scan runs along one axis, and ", std::popcount(groups.reduced_axes),
         " axes of the shape ", in.extents, " were given; reshape to join them, or give none for the whole input");
  }
  groups.yields = yields;
  return groups;
}

WAVEFOLD_ENGINE_ENTRY grouping into_offsets(const input& counts) {
  if (counts.extents.rank() != 1)
    fail(errc::shape_mismatch, "the counts have the shape ", counts.extents, "; reshape them to one axis");
  return {.yields = yield::offsets};
}

/// One axis of the right size may stand for any shape, and any one element for a single result.
inline bool stands_for(const shape& given, const shape& result) {
  return given == result || (size_of(given) == size_of(result) && (given.rank() <= 1 || result.rank() == 0));
}

/// One element for each row of a `map_along`.
inline shape shape_of_rows(const input& in) { return grouping{in.row_axes, {}, true}.result_shape(in.extents); }

/// A bit for each output that has that shape and not the input's. Its component must be constant along a row.
inline u32 find_row_outputs(const input& in, scalar_list components, std::span<const array> outputs) {
  if (in.row_axes == 0) return 0;
  u32 found = 0;
  for (std::size_t i = 0, part = 0; i < outputs.size(); part += ir::parts_of(components[i++])) {
    const shape& given = outputs[i].where.extents;
    const bool is_one = size_of(given) == 1 && size_of(shape_of_rows(in)) == 1;
    if (stands_for(given, in.extents) || !(is_one || stands_for(given, shape_of_rows(in)))) continue;
    if (i >= 32) fail(errc::too_large, "only the first 32 outputs can have one element for each row");
    const ir::function& map = *in.map->whole();
    const u32 used =
        operands_behind(in.operands, map, std::span(map.results).subspan(part, ir::parts_of(components[i])));
    if ((used & operands_varying_along(in, in.row_axes)) != 0) {
      fail(errc::shape_mismatch, "output ", i, " has the shape ", given,
           ", but its component changes along the rows of ", in.extents,
           "; give it that shape, or compute it from wf::across alone");
    }
    found |= 1U << i;
  }
  return found;
}

/// Gives each output the result's shape, and refuses one that shares memory. In place, it may be one of the operands.
/// Those in `row_outputs` have an extent of 1 along the input's rows.
inline void fit_outputs(const input& in, const grouping& groups, std::span<array> outputs, bool in_place,
                        u32 row_outputs = 0) {
  for (array& output : outputs) {
    require_same_device(*in.device, *device_of(output), "the input and the output");
    const shape given = output.where.extents;
    const bool is_last = &output == &outputs.back();
    const shape result = (u64{row_outputs} >> std::min<std::ptrdiff_t>(&output - outputs.data(), 32) & 1) != 0
                             ? shape_of_rows(in)
                         : groups.packs() && !is_last && given.rank() == 1 ? given
                                                                           : groups.result_shape(in.extents, is_last);
    if (!stands_for(given, result) && (row_outputs == 0 || size_of(given) != 1 || size_of(result) != 1)) {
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
      if (!may_overlap(output, reachable(o))) continue;
      if (in_place && !o.moved.shift && coincide(o, {output.data, output.type, stretch(output.where, in.extents)}))
        continue;
      refuse(in_place ? "the input, other than element for element" : "the input");
    }
    if (groups.offsets && may_overlap(output, *groups.offsets)) refuse("the segment offsets");
    if (groups.keys && may_overlap(output, groups.keys->edges)) refuse("the edges of the bins");
    for (const array* earlier = outputs.data(); earlier != &output; ++earlier) {
      if (may_overlap(output, *earlier)) refuse("another output");
    }
  }
}

inline bool broadcasts_to(const shape& from, const shape& to) {
  bool fits = from.rank() <= to.rank();
  for (std::size_t axis = 0; fits && axis < from.rank(); ++axis) {
    fits = from[axis] == 1 || from[axis] == to[to.rank() - from.rank() + axis];
  }
  return fits;
}

inline input in_types(input in, scalar_list components, scalar_list types) {
  return std::equal(types.begin(), types.end(), components.begin()) ? std::move(in) : converted(in, components, types);
}

WAVEFOLD_ENGINE_ENTRY input fit_assignment(input in, scalar_list components, std::span<array> outputs) {
  if (!in.device) in.device = device_of(outputs[0]);
  const u32 row_outputs = find_row_outputs(in, components, outputs);
  const auto first_whole = static_cast<std::size_t>(std::countr_one(row_outputs));
  const shape target = first_whole < outputs.size() ? outputs[first_whole].where.extents : in.extents;
  if (broadcasts_to(in.extents, target)) {
    in.row_axes <<= target.rank() - in.extents.rank();
    in.extents = target;
    for (operand& o : in.operands) o.where = stretch(o.where, target);
  } else if (!stands_for(target, in.extents)) {
    device_of(outputs[first_whole]);  // A view with no buffer is told so.
    fail(errc::shape_mismatch, "the input ", in.extents, " does not broadcast to the output's shape ", target,
         ": counted from the last axis, its extents must be equal or 1");
  }
  fit_outputs(in, grouping::elementwise(), outputs, true, row_outputs);
  std::vector<scalar> types;
  for (const array& output : outputs) types.push_back(output.type);
  return in_types(std::move(in), components, types);
}

}  // namespace wavefold::detail
