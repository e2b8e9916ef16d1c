// Sorts commands into stages, so that a back end needs a barrier only between one stage and the next.
#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "wavefold/backend/device.hpp"

namespace wavefold::detail {

/// Whether the later command must see all of the earlier one: they bind the same bytes, and one of them writes those.
inline bool conflict(const backend::command_list& list, const backend::command& earlier,
                     const backend::command& later) {
  const auto writes = [](const backend::command& c, u32 slot) { return !c.kernel || is_written(c.kernel->uses[slot]); };
  for (u32 i = 0; i < earlier.binding_count; ++i) {
    const backend::binding& a = list.bindings_of(earlier)[i];
    for (u32 j = 0; j < later.binding_count; ++j) {
      const backend::binding& b = list.bindings_of(later)[j];
      if (a.storage->origin != b.storage->origin || (!writes(earlier, i) && !writes(later, j))) continue;
      const u64 a_first = a.storage->origin_offset + a.offset, b_first = b.storage->origin_offset + b.offset;
      if (a_first < b_first + b.bytes && b_first < a_first + a.bytes) return true;
    }
  }
  return false;
}

/// Each command goes to the first stage after those of the commands that it conflicts with.
inline void sort_into_stages(backend::command_list& list) {
  // A command is compared with this many before it and assumed to conflict with older ones, so that the time is linear.
  constexpr std::size_t window = 128;
  std::vector<u32> stages(list.commands.size());
  std::multimap<u32, backend::command> sorted;
  for (u32 i = 0, least = 0; i < stages.size(); ++i) {
    if (i >= window) least = std::max(least, stages[i - window] + 1);
    stages[i] = least;
    for (u32 j = i; j-- > 0 && i - j < window;) {
      if (stages[j] >= stages[i] && conflict(list, list.commands[j], list.commands[i])) stages[i] = stages[j] + 1;
    }
    sorted.emplace(stages[i], list.commands[i]);
  }
  list.commands.clear();
  u32 previous = ~0U;
  for (const auto& [stage, command] : sorted)
    list.commands.emplace_back(command).may_overlap = std::exchange(previous, stage) == stage;
}

}  // namespace wavefold::detail
