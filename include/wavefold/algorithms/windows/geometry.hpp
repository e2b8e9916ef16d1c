// Where windows lie: their iteration space, their places along a row, and the levels of totals that wide ones need.
#pragma once

#include "wavefold/algorithms/windows/spec.hpp"

namespace wavefold::detail {

/// A window at every place from the first that is wanted to the last, with no more padding than changes a result. So
/// the width is at most that of the row and the starts together.
struct sliding_windows {
  sliding_windows(const windowing& windows, u64 length, u64 count)
      : starts((count - 1) * static_cast<u64>(windows.step) + 1) {
    const i64 lowest = 1 - static_cast<i64>(starts), highest = static_cast<i64>(length);
    const i64 end = std::clamp(windows.width - windows.before, lowest, highest);
    begin = std::clamp(-windows.before, lowest, highest);
    width = static_cast<u64>(std::max<i64>(end - begin, class_of(windows).longest_run));
    if (end != highest) begin = end - static_cast<i64>(width);
  }

  u64 starts;
  i64 begin = 0;
  u64 width = 0;
};

/// The windows over the input, or over the totals of the level before. Its numbers count along one row.
struct window_level {
  u64 starts, width;
  u32 run;
  u64 widest_direct = widest_direct_window;  ///< Up to this, the middle is read element by element.

  u64 runs() const { return divide_up(starts, run); }
  u64 totals_in_middle() const { return width > widest_direct ? width / run - 1 : 0; }
  u64 totals() const { return totals_in_middle() == 0 ? 0 : runs() + totals_in_middle() - 1; }
  /// Otherwise each invocation combines the totals of its middle.
  bool has_next() const { return totals_in_middle() > longest_window_run; }
  window_level next(const window_runs& lengths) const {
    return {runs(), totals_in_middle(), lengths.of_states, u64{4} * lengths.of_states};
  }

  /// The states that it and the later levels store.
  u64 states(const window_runs& lengths) const {
    return totals() + (has_next() ? runs() + next(lengths).states(lengths) : 0);
  }
};

/// The words of the temporary for a space's totals.
inline u64 words_of_totals(const iteration_space& space, const window_runs& runs) {
  const sliding_windows all(*space.windows, space.length(), space.windows->count_in(space.length()));
  return window_level{all.starts, all.width, runs.of_elements}.states(runs) * space.outputs() * runs.state_words;
}

/// The results of a row are a sink's `record`, since they are not as many as its elements.
inline iteration_space windows_space(const call& c) {
  iteration_space space = space_maker::reducing(c, true);
  space.windows = c.groups.windows.get();
  for (std::size_t i = 0; i < c.outputs.size(); ++i) {
    const layout& where = c.outputs[i].where;
    const std::size_t axis = space.windows->axis;
    space.accesses[space.first_sink() + i].record = static_cast<i64>(where.extents[axis] - 1) * where.steps[axis];
  }
  return space;
}

/// How many rows interleave in memory.
inline u64 interleaved_rows(const iteration_space& space) {
  const strided_access& lead = space.lead();
  u32 end = 1;
  while (end < space.rank && space.length() > 1 && magnitude(lead.steps[end]) - 1 < magnitude(lead.steps[0]) - 1) ++end;
  return space.product(1, end);
}

/// With more, the lanes that take neighbouring rows use whole sectors of memory without an exchange.
inline constexpr u64 most_staged_rows = 15;

}  // namespace wavefold::detail
