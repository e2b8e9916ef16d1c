// Order statistics by key. A sort brings together each row: the elements of one key in one column of the input.
#pragma once

#include "wavefold/algorithms/select/steps.hpp"

namespace wavefold::detail {

/// Whether to sort by row alone and then search the rows as segments, which saves a pass for each byte of the elements.
/// A search takes a workgroup for each row, and runs in batches of rows if the input is cut or loops are bounded.
inline bool prefers_searched_rows(const call& c, u64 rows) {
  constexpr u64 least_mean_length = 32, rows_in_any_batch = 16;
  const ranking& ranks = *c.groups.ranks;
  const device_capabilities& device = c.in.device->capabilities();
  const u64 elements = size_of(c.in.extents);
  const bool is_whole = !device.cuts_long_loops && elements < device.max_work / 4 &&
                        elements < std::min(device.max_binding_bytes, device.max_allocation_bytes) / 8;
  return ranks.count <= (ranks.rule.picks ? most_ordered_picks : rank_rule::most_brackets) &&
         elements > longest_row_in_one_sort && elements / rows >= least_mean_length &&
         (is_whole || rows <= rows_in_any_batch);
}

/// Each element's row, its key and for picks its position. An element that does not count is in row `row_count`.
inline input keyed_records(const call& c, const sorted_rows& rows, u64 row_count) {
  const scalar type = word_type_for(row_count), key_type = c.groups.keys->rule.type;
  const u64 keys = c.groups.keys->count;
  const std::array members{c.in, positions_along(c.in, c.groups, rows.position_type),
                           positions_along(c.in, {~1U}, type), number_input(type, row_count / keys),
                           number_input(type, keys)};
  composer map(members);
  const ir::value key = map.parts[0], column = map.parts[3], columns = map.parts[4], key_count = map.parts[5];
  // A negative key wraps to one that is too large.
  map.require(ir::cast(key, key_type, scalar::uint64) < ir::cast(key_count, type, scalar::uint64));
  const ir::value own = ir::cast(key, key_type, type), row = c.in.extents.rank() == 1 ? own : own * columns + column;
  ir::values parts{select(*map.take_guard(), row, key_count * columns), rows.key.of(map.parts[1])};
  if (rows.key.order.picks) parts.push_back(map.parts[2]);
  return map.with(parts);
}

/// The input's first component is the key.
inline void add_keyed_selection(step_list& steps, const task& what, const call& c) {
  if (c.outputs[0].where.size() == 0) return;
  const u64 elements = size_of(c.in.extents);
  const sorted_rows rows(steps, what.options, *c.groups.ranks, c.outputs, axis_of_ranks(c), elements, c.in.extents[0]);
  const u64 count = size_of(rows.row_shape());
  const bool searches = prefers_searched_rows(c, count);
  const array labels = steps.temporary(word_type_for(count), elements);
  const sort_column by_row{labels.type, static_cast<u32>(std::bit_width(count)), false,
                           array{labels.data, labels.type, layout::dense(c.in.extents)}};
  rows.sort({keyed_records(c, rows, count), {by_row}}, grouping{}.reduced_axes, !searches);

  const array offsets = steps.temporary(scalar::uint64, count + 1);
  const job finding =
      searching_sorted(input_of(labels), iota_input(c.in.device, labels.type, count + 1), {&labels.type, 1}, false);
  steps.add({finding.algorithm, finding.op, what.options}, {finding.in, finding.groups, {&offsets, 1}});
  const auto from = [&](u64 first) { return reshaped(sliced(input_of(offsets), first, count, 1), rows.row_shape()); };
  const std::array ends{from(0), from(1)};
  composer map(ends);
  const input bounds = map.with({map.parts[0], map.parts[1] - map.parts[0]});
  searches ? rows.search(selection_kernels(what), offsets, bounds) : rows.read_off(bounds);
}

}  // namespace wavefold::detail
