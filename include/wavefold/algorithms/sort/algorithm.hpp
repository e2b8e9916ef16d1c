// Stable sorts, and searches of what they give.
#pragma once

#include "wavefold/algorithms/search/algorithm.hpp"
#include "wavefold/algorithms/sort/steps.hpp"
#include "wavefold/api/sorting.hpp"

namespace wavefold::detail {

/// The records of a call: its components, and its elements' indices if they are wanted.
inline sort_records records_of(const call& c) {
  const ordering& order = *c.groups.order;
  sort_records out{c.in, {}};
  for (std::size_t i = 0; i < order.types.size(); ++i) {
    out.columns.push_back({order.types[i], i < order.key_count ? key_bits_of(order.types[i]) : 0, order.descending});
    if (order.gives_components) out.columns.back().output = c.outputs[i];
  }
  if (!order.index_type) return out;
  const scalar type = c.groups.length_in(c.in.extents) >> 32 == 0 ? scalar::uint32 : scalar::uint64;
  out.in = zipped({c.in, positions_along(c.in, c.groups, type)});
  out.columns.push_back({type, 0, false, c.outputs.back(), true});
  return out;
}

/// Segments that are not merged are sorted as one row, by their number first. That is 0 before the first segment, and
/// one more than the last after it. A record that does not count is last in its segment.
inline sort_records in_segments(const sort_records& given, const array& offsets) {
  const u64 bounds = offsets.where.size(), entries = given.in.extents[0];
  const scalar type = (bounds + 1) >> 31 == 0 ? scalar::uint32 : scalar::uint64;
  shape column = entries;
  while (column.rank() < given.in.extents.rank()) column.push_back(1);
  const input labels = segment_labels(offsets, entries, type);
  const bool has_index = given.columns.back().is_index;
  std::vector members{given.in, reshaped(labels, column), number_input(type, bounds - 1)};
  if (has_index) members.push_back(zero_filled(gathered(input_of(offsets), members[1], type)));
  composer map(members);
  const std::optional<ir::value> counts = map.take_guard();
  const ir::value *after = &map.parts[given.first_part_of(given.columns.size())], label = after[0],
                  is_inside = label < after[1];
  sort_records out{{}, {{type, static_cast<u32>(std::bit_width(bounds)) + (counts ? 1 : 0)}}};
  ir::values parts{counts ? 2 * (label + 1) + ir::cast(!*counts, scalar::boolean, type) : label + 1};
  for (std::size_t i = 0; i < given.columns.size(); ++i) {
    sort_column c = given.columns[i];
    ir::values own = given.parts_of(map.parts, i);
    if (c.is_index) {
      const ir::value start = select(is_inside, limit_as(map.parts.back(), offsets.type, c.type), 0);
      own[0] = ir::cast(own[0] - start, c.type, counts ? c.output->type : c.type);
      if (counts) c.type = c.output->type;
    }
    for (const ir::value part : own)
      parts.push_back(counts ? select(*counts, part, absent_part(map.b, c.type, c.is_index)) : part);
    out.columns.push_back(c);
  }
  out.in = map.with(parts);
  return out;
}

/// The entries before the first segment and after the last have been sorted too, and are put back as they were.
inline void restore_outside(step_list& steps, const sort_records& records, u64 bounds) {
  const scalar type = records.columns[0].type;
  const std::array members{records.in, number_input(type, bounds)};
  for (std::size_t i = 1; i < records.columns.size(); ++i) {
    const sort_column& c = records.columns[i];
    if (!c.output) continue;
    composer map(members);
    const ir::value label = map.parts[0] >> (records.columns[0].key_bits - static_cast<u32>(std::bit_width(bounds)));
    map.require(label == 0 || label == map.parts.back());
    steps.assign(*c.output, without_unused_operands(map.with(records.output_parts(map.parts, i, c.output->type))));
  }
}

inline void add_sort_steps(step_list& steps, const task& what, const call& c) {
  if (size_of(c.in.extents) == 0) return;
  sort_records records = records_of(c);
  const std::optional<array>& offsets = c.groups.offsets;
  const bool is_labelled = offsets && !row_sorter::takes_segments(records, *offsets);
  if (is_labelled) records = in_segments(records, *offsets);
  records.in = steps.computed(records.in, what.options);
  records.in.along = nullptr;
  row_sorter(steps, what.options, c.groups.reduced_axes, is_labelled ? std::nullopt : offsets).add(records);
  if (is_labelled) restore_outside(steps, records, offsets->where.size());
}

WAVEFOLD_ENGINE_ENTRY job sorting(input in, grouping groups, ordering order) {
  static constexpr algorithm made{{}, add_sort_steps};
  if (groups.reduced_axes != grouping{}.reduced_axes && !std::has_single_bit(groups.reduced_axes)) {
    fail(errc::invalid_argument, "a sort runs along one axis, and ", std::popcount(groups.reduced_axes),
         " axes of the shape ", in.extents, " were given; reshape to join them, or give none for the whole input");
  }
  if (order.index_type && groups.length_in(in.extents) > ir::highest_of(*order.index_type)) {
    fail(errc::too_large, "rows of ", groups.length_in(in.extents), " elements have indices that ",
         traits_of(*order.index_type).name, " cannot hold; use wf::argsort<std::uint64_t>");
  }
  groups.yields = yield::mapped;
  groups.order = std::make_shared<const ordering>(std::move(order));
  return {made, nullptr, std::move(in), std::move(groups)};
}

WAVEFOLD_ENGINE_ENTRY input keys_and_values(const input& keys, const input& values) {
  if (keys.extents != values.extents)
    fail(errc::shape_mismatch, "the keys have the shape ", keys.extents, ", and the values ", values.extents,
         "; give a value for each key");
  return zipped({keys, values});
}

WAVEFOLD_ENGINE_ENTRY job searching_sorted(const input& sorted, const input& queries, scalar_list types,
                                           bool or_equal) {
  if (sorted.extents.rank() != 1)
    fail(errc::shape_mismatch, "the sorted input has the shape ", sorted.extents, "; reshape it to one axis");
  return searching(algorithm_of<search_family<false>>(), sorted, queries, types, types, or_equal, scalar::uint64);
}

}  // namespace wavefold::detail
