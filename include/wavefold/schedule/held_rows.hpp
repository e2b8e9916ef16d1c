// Which rows a selection reads once, and keeps on the chip.
#pragma once

#include <algorithm>

#include "wavefold/api/call.hpp"

namespace wavefold::detail {

/// One invocation's registers hold a row of up to this many elements.
inline constexpr u64 longest_register_row = 32;

inline constexpr u64 most_held_ranks = 128;

/// A workgroup has room for eight rows of 1024 that interleave. Other rows are held while that is faster than reading
/// them again: a wide team meets at barriers for each bit, and a shortlist is quick with over 64 elements for each
/// pick.
inline bool can_hold_rows(const ranking& ranks, u64 length, bool lie_together) {
  const u64 longest = !lie_together ? 1024 : ranks.rule.picks ? std::clamp<u64>(64 * ranks.count, 256, 2048) : 4096;
  return length <= longest && ranks.count <= most_held_ranks;
}

}  // namespace wavefold::detail
