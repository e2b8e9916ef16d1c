// A scan's rows on the host, laid end to end.
#pragma once

#include <vector>

#include "wavefold/host/element_rows.hpp"

namespace wavefold::detail::host {

struct scanned_rows {
  explicit scanned_rows(const call& c)
      : data(c.in, {c.groups.reduced_axes}),
        length(data.range_of(0).end),
        end(length),
        exclusive(c.groups.yields == yield::exclusive),
        outputs(results_in_turn(c.outputs, c.groups)) {
    if (!c.groups.offsets) return;
    heads.resize(static_cast<std::size_t>(length) + 1);
    const u64 count = c.groups.offsets->where.size();
    for (u64 i = 0; i < count; ++i) heads[static_cast<std::size_t>(bound_at(*c.groups.offsets, i, length))] = 1;
    begin = bound_at(*c.groups.offsets, 0, length);
    end = bound_at(*c.groups.offsets, count - 1, length);
  }

  bool is_head(u64 at) const { return at == 0 || (!heads.empty() && heads[static_cast<std::size_t>(at)] != 0); }
  bool is_counted(u64 at) const { return at >= begin && at < end; }

  elements data;
  u64 length;          ///< Of a row.
  u64 begin = 0, end;  ///< The elements of a row that count.
  bool exclusive;
  std::vector<char> heads;  ///< Empty without segments.
  std::vector<array> outputs;
};

}  // namespace wavefold::detail::host
