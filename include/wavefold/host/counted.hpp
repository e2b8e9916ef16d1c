// Drops the entries that `first_n` leaves out, so that the host never reads them.
#pragma once

#include "wavefold/host/elements.hpp"

namespace wavefold::detail::host {

/// None if the call's results or positions depend on the entries that do not count, or if it has no limit.
inline std::optional<input> counted_part(const input& in, const grouping& groups) {
  const bool ignores_them = groups.yields == yield::total || groups.yields == yield::packed;
  std::optional<input> out;
  for (std::size_t i = 0; i < in.operands.size() && ignores_them && groups.reduces(0); ++i) {
    const operand& entry = in.operands[i];
    if (entry.kind != &entry_operand || entry.moved.shift || in.extents.rank() == 0 || entry.where.size() == 0)
      continue;
    // Entries must count up along axis 0 alone, as they do unless the input was reshaped or reversed.
    if (entry.where.steps[0] != 1 || entry.where.span().last - entry.where.span().first != in.extents[0] - 1) continue;
    const operand& limit = in.operands[i + 1];
    const u64 first = entry.where.offset, end = bound_at(limit, 0, first + in.extents[0]);
    if (!out) out = in;
    out->extents[0] = std::min(out->extents[0], std::max(end, first) - first);
    for (operand& o : out->operands) o.where.extents = out->extents;
  }
  return out;
}

}  // namespace wavefold::detail::host
