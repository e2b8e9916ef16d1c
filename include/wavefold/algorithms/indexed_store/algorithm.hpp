// Writes entries to the rows that their indices name. It is the last step of `scatter`, `distinct` and scans by key.
#pragma once

#include "wavefold/algorithms/indexed_store/family.hpp"
#include "wavefold/algorithms/packing.hpp"
#include "wavefold/data/keys.hpp"

namespace wavefold::detail {

/// A table that no binding holds is written in parts, each of which reads the entries again.
inline void add_indexed_store_parts(step_list& steps, const task& what, input in, const array& table, u64 first_row) {
  const layout& where = table.where;
  const auto fits_binding = [&](const layout& part) {
    return byte_range::of(part.span(), bytes_of(table.type))
        .fits(table.data->part_bytes, in.device->capabilities().max_binding_bytes);
  };
  if (steps.is_host() || fits_binding(where)) {
    aim_at(in, where, first_row);
    return steps.add(what, {in, grouping::elementwise(), {&table, 1}});
  }
  const auto reach_along = [&](std::size_t axis) { return (where.extents[axis] - 1) * magnitude(where.steps[axis]); };
  std::size_t widest = 0;
  for (std::size_t axis = 1; axis < where.extents.rank(); ++axis)
    widest = reach_along(axis) > reach_along(widest) ? axis : widest;
  const u64 extent = where.extents[widest];
  const auto axis = static_cast<i64>(widest);
  for (u64 first = 0, count = 0; first < extent; first += count) {
    count = 1;
    for (u64 more = std::bit_floor(extent - first); more != 0; more /= 2) {
      if (first + count + more <= extent && fits_binding(sliced(where, first, count + more, 1, axis))) count += more;
    }
    add_indexed_store_parts(steps, what, axis == 0 ? in : sliced(in, first, count, 1, axis),
                            {table.data, table.type, sliced(where, first, count, 1, axis)},
                            first_row + (axis == 0 ? first : 0));
  }
}

/// Adds `table[indices[i]] = values[i]` for the elements that count, and ignores an index outside the table. The
/// indices are uint32 or uint64, and the values have the table's type. No two elements may go to one place.
inline void add_indexed_store(step_list& steps, const options& options, array table, const array& indices,
                              const input& values) {
  if (table.where.size() == 0 || size_of(values.extents) == 0) return;
  table.where.extents[0] = std::min(table.where.extents[0], ir::highest_of(indices.type));
  const input column = as_column(input_of(indices), values);
  input in = with_row_choice(column, values);
  const task what{algorithm_of<indexed_store_family>(), nullptr, options};
  if (steps.excess_bindings(what, {in, grouping::elementwise(), {&table, 1}}) != 0)
    in = with_row_choice(column, in_one_buffer(steps, values));
  add_indexed_store_parts(steps, what, std::move(in), table, 0);
}

}  // namespace wavefold::detail
