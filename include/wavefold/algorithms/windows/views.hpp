// Windows as an axis of their own, for any algorithm that works along axes. Each result then costs the width.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/choosing.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

/// A view of `count` windows from `first` on, which must lie inside the input. The axis along a window comes just
/// before the axis that counts windows.
inline input inner_windows(input in, const windowing& windows, u64 first, u64 count) {
  for (operand& o : in.operands) {
    const i64 step = o.where.steps[windows.axis];
    layout out{o.where.offset + static_cast<u64>(windows.begin_of(first) * step), {}, {}};
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
      out.extents.push_back(axis == windows.axis ? static_cast<u64>(windows.width) : in.extents[axis]);
      out.steps.push_back(o.where.steps[axis]);
      if (axis != windows.axis) continue;
      out.extents.push_back(count);
      out.steps.push_back(count > 1 ? step * windows.step : 0);
    }
    o.where = out;
  }
  in.extents = in.operands[0].where.extents;
  return in;
}

/// The same for any windows, by a gather. Each begins at its first place inside, so none is longer than the axis.
inline input gathered_windows(const input& in, const windowing& windows, u64 first, u64 count) {
  const shape extents{std::min(static_cast<u64>(windows.width), in.extents[windows.axis]), count};
  const auto number = [](i64 value) { return number_input(scalar::int64, static_cast<u64>(value)); };
  const std::array members{iota_input(in.device, scalar::int64, {extents[0], 1}),
                           iota_input(in.device, scalar::int64, count), number(windows.step),
                           number(windows.begin_of(first)), number(windows.width)};
  composer index(members);
  const ir::value begin = index.parts[1] * index.parts[2] + index.parts[3];
  const ir::value place = select(ir::is_negative(begin), 0, begin) + index.parts[0];
  const input places = index.with({select(place - begin < index.parts[4], place, ~u64{0})});

  const auto axis = static_cast<i64>(windows.axis), rank = static_cast<i64>(in.extents.rank());
  per_axis<i64> to_front, back;
  for (i64 i = 0; i < rank; ++i) to_front.push_back(i == 0 ? axis : i <= axis ? i - 1 : i);
  for (i64 i = 0; i <= rank; ++i) back.push_back(i < axis ? i + 2 : i <= axis + 1 ? i - axis : i);
  return permuted(gathered(permuted(in, to_front), places, scalar::int64), back);
}

/// Has an algorithm along axes take the windows that begin in the padding, those inside, and the rest.
inline void add_steps_over_views(step_list& to, const task& along_axes, const call& c) {
  const windowing& windows = *c.groups.windows;
  const std::size_t axis = windows.axis;
  const u64 length = c.in.extents[axis], count = windows.count_in(length);
  const u64 first_inside = std::min(count, divide_up(static_cast<u64>(windows.before), static_cast<u64>(windows.step)));
  windowing unpadded = windows;
  unpadded.after = 0;
  const std::array<u64, 4> bounds{0, first_inside, std::max(first_inside, unpadded.count_in(length)), count};
  for (std::size_t part = 0; part < 3; ++part) {
    const u64 first = bounds[part], size = bounds[part + 1] - first;
    if (size == 0) continue;
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
    for (array& output : outputs) {
      layout& where = output.where = sliced(output.where, first, size, 1, static_cast<i64>(axis));
      if (!c.groups.ranks || !c.groups.ranks->has_axis) continue;
      std::swap(where.extents[axis], where.extents[axis + 1]);
      std::swap(where.steps[axis], where.steps[axis + 1]);
    }
    const input in =
        part == 1 ? inner_windows(c.in, windows, first, size) : gathered_windows(c.in, windows, first, size);
    to.add(along_axes, {in, {.reduced_axes = 1U << axis, .ranks = c.groups.ranks}, outputs});
  }
}

}  // namespace wavefold::detail
