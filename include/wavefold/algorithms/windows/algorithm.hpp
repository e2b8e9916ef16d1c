// Reductions and quantiles over windows.
#pragma once

#include "wavefold/algorithms/reduce/algorithm.hpp"
#include "wavefold/algorithms/windows/steps.hpp"
#include "wavefold/algorithms/windows/views.hpp"
#include "wavefold/api/windows.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY grouping over_windows(const input& in, i64 axis, const windowing& wanted) {
  const auto require = [](std::string_view name, i64 number, i64 least) {
    if (number < least)
      fail(errc::invalid_argument, "wf::windows::", name, " is ", number, "; it must be at least ", least);
    if (number >> 61 != 0) fail(errc::too_large, "wf::windows::", name, " must be below 2^61");
  };
  require("width", wanted.width, 1);
  require("step", wanted.step, 1);
  require("before", wanted.before, 0);
  require("after", wanted.after, 0);
  if (in.extents.rank() == 0) fail(errc::shape_mismatch, "windows run along an axis, and the input has no axes");
  windowing windows = wanted;
  windows.axis = axis_index(in.extents, axis);
  if (in.extents[windows.axis] >> 61 != 0) fail(errc::too_large, "the axis of windows must be shorter than 2^61");
  grouping out = grouping_by(windows);
  size_of(out.result_shape(in.extents));
  return out;
}

inline void add_window_steps(step_list& to, const task& what, const call& c) {
  constexpr i64 most_overlap = 4;
  const windowing& windows = *c.groups.windows;
  if (c.outputs[0].where.size() == 0) return;
  if (windows.selects != nullptr) return add_steps_over_views(to, {*windows.selects, what.op, what.options}, c);
  // Windows that hardly overlap, as in pooling, are rows. An index would count from the start of each, though.
  const bool are_rows = windows.step > 1 &&
                        divide_up(static_cast<u64>(windows.width), most_overlap) <= static_cast<u64>(windows.step) &&
                        !what.op->indexed && c.in.extents.rank() < max_rank;
  if (are_rows || size_of(c.in.extents) == 0)
    return add_steps_over_views(to, {axis_reduction(), what.op, what.options}, c);
  window_steps(to, what, c).add(c);
}

WAVEFOLD_ENGINE_ENTRY const algorithm& windowed_reduction() {
  static constexpr algorithm made{{}, add_window_steps};
  return made;
}

WAVEFOLD_ENGINE_ENTRY job selecting_in_windows(job selection) {
  if (selection.in.extents.rank() == max_rank) {
    fail(errc::shape_mismatch, "quantiles over windows take at most ", max_rank - 1,
         " axes, and the input has the shape ", selection.in.extents, "; reshape to join some");
  }
  windowing windows = *selection.groups.windows;
  windows.selects = &selection.algorithm;
  selection.groups.windows = std::make_shared<const windowing>(windows);
  return {windowed_reduction(), std::move(selection.op), std::move(selection.in), std::move(selection.groups)};
}

}  // namespace wavefold::detail
