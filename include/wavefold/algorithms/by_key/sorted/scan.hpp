// Scans by key as steps: sort the entries by key, scan each run, and put every result back in its entry's place.
#pragma once

#include "wavefold/algorithms/by_key/sorted/reduction.hpp"
#include "wavefold/algorithms/permuting_store.hpp"
#include "wavefold/algorithms/scan/algorithm.hpp"

namespace wavefold::detail {

/// Adds a scan along axis 0 of the items of a `run_scan_reducer`, and gives a temporary for each field.
inline std::vector<array> scanned_runs(step_list& steps, const reducer_ptr& op, const options& options,
                                       const input& items, yield yields) {
  std::vector<array> fields;
  for (const scalar type : op->results)
    fields.push_back(steps.temporary(type == scalar::boolean ? scalar::uint8 : type, items.extents));
  add_within_bindings(steps, {plain_scan(), make_reducer<run_scan_reducer>(op, yields), options},
                      {items, {.reduced_axes = 1, .yields = yields}, fields});
  return fields;
}

/// The entries that have no key are the last run, in which nothing counts.
inline void add_keyed_scan_steps(step_list& steps, const task& what, const call& c) {
  if (size_of(c.in.extents) == 0) return;
  const sorted_entries sorted(steps, what.options, c, true);
  const neighbour side = c.groups.yields == yield::inclusive ? neighbour::before : neighbour::after;
  const std::array members{number_input(sorted.labels.type, c.groups.keys->count),
                           as_column(input_of(sorted.labels), c.in), as_column(run_bounds(sorted.labels, side), c.in),
                           with_guard_as_part(sorted.items_for(*what.op))};
  composer map(members);
  map.parts[3] = map.parts[3] && map.parts[1] < map.parts[0];
  const std::vector<array> fields = scanned_runs(steps, make_reducer<sorted_reducer>(what.op), what.options,
                                                 map.with({map.parts.begin() + 2, map.parts.end()}), c.groups.yields);
  for (std::size_t i = 0; i < fields.size(); ++i)
    add_permuting_store(steps, what.options, c.outputs[i], sorted.order, input_of(fields[i]));
}

}  // namespace wavefold::detail
