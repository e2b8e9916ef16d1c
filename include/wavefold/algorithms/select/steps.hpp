// The steps of a selection of many ranks: a search and then a sort of its picks, or a sort of whole rows.
#pragma once

#include "wavefold/algorithms/relayout_steps.hpp"
#include "wavefold/algorithms/select/family.hpp"
#include "wavefold/algorithms/select/sorted_rows.hpp"

namespace wavefold::detail {

/// The selection's own kernels, with the call's operator and options.
inline task selection_kernels(const task& what) {
  return {relaying_algorithm_of<short_select_family, select_family>(), what.op, what.options};
}

/// A search reads its rows once for every four quantiles, and a sort costs about as much as five such readings.
inline constexpr u64 most_searched_quantiles = 16;
/// A sort takes a row of this length in one launch, and this many picks with their indices.
inline constexpr u64 longest_row_in_one_sort = 4096, most_picks_in_one_sort = 2048;

/// Sorts every row along the axes. An element counts only if its position does.
inline void select_by_sorting(step_list& steps, const task& what, const call& c, const input& positions,
                              std::size_t axis) {
  const u64 length = c.groups.length_in(c.in.extents);
  const sorted_rows rows(steps, what.options, *c.groups.ranks, c.outputs, axis, size_of(c.in.extents), length);
  const std::array members{c.in, positions};
  composer record(members);
  ir::values columns{rows.key.of(record.parts[0])};
  if (rows.key.order.picks) columns.push_back(record.parts[1]);
  const input records = record.with(columns);
  rows.sort({records, {}}, c.groups.reduced_axes, true);

  input begins = iota_input(c.in.device, scalar::uint64, rows.row_shape());
  for (std::size_t i = 0; i < begins.extents.rank(); ++i) begins.operands[0].where.steps[i] *= static_cast<i64>(length);
  if (!is_guarded(records)) return rows.read_off(zipped({begins, number_input(scalar::uint64, length)}));
  const grouping each_row{c.groups.reduced_axes, {}, true};
  const array counts = steps.temporary(scalar::uint64, each_row.result_shape(c.in.extents));
  composer one({&records, 1});
  steps.add({axis_reduction(), op::sum_as<u64>.bind<u32>().op, what.options},
            {without_unused_operands(one.with({one.b.word(1)})), each_row, {&counts, 1}});
  rows.read_off(zipped({begins, input_of({counts.data, counts.type, layout::dense(rows.row_shape())})}));
}

inline input positions_in_rows(const call& c) {
  return positions_along(c.in, c.groups, word_type_for(c.groups.length_in(c.in.extents)));
}

/// For more picks than scratch holds. Segments may overlap, so each is sorted by itself, as a mask over the input.
inline void sort_each_segment(step_list& steps, const task& what, const call& c) {
  const array& offsets = *c.groups.offsets;
  const input positions = positions_in_rows(c);
  const scalar type = positions.operands[0].type;
  const grouping whole_axis{.reduced_axes = 1, .ranks = c.groups.ranks};
  for (u64 segment = 0; segment + 1 < offsets.where.size(); ++segment) {
    const auto bound = [&](u64 i) {
      return input_of({offsets.data, offsets.type, {offsets.where.place_of(i), {}, {}}});
    };
    const std::array members{positions, bound(segment), bound(segment + 1)};
    composer map(members);
    const ir::value begin = limit_as(map.parts[1], offsets.type, type);
    map.require(begin <= map.parts[0] && map.parts[0] < limit_as(map.parts[2], offsets.type, type));
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
    for (array& output : outputs) output.where = sliced(output.where, segment, 1, 1);
    select_by_sorting(steps, what, {c.in, whole_axis, outputs}, map.with({map.parts[0] - begin}), 1);
  }
}

/// The search leaves the picks in any order, and the missing ones last. They are sorted by key, and then by index.
inline void search_and_sort_picks(step_list& steps, const task& what, const call& c) {
  const array &values = c.outputs[0], &indices = c.outputs[1];
  const std::array found{steps.temporary(values.type, values.where.extents),
                         steps.temporary(indices.type, indices.where.extents)};
  steps.add(selection_kernels(what), {c.in, c.groups, found});
  rank_rule rule = c.groups.ranks->rule;
  rule.type = values.type;
  const short_keys key(rule);
  const std::array members{input_of(found[0]), input_of(found[1])};
  composer map(members);
  const auto index_bits = static_cast<u32>(std::bit_width(c.groups.length_in(c.in.extents) - 1));
  row_sorter(steps, what.options, 1U << axis_of_ranks(c))
      .add({map.with({key.of(map.parts[0]), map.parts[1], map.parts[0]}),
            {{key.type(), key.order.key_bits()},
             {indices.type, index_bits, false, indices},
             {values.type, 0, false, values}}});
}

/// Whether sorting all of each row is faster than a search and a sort of the picks. Off the chip, the picks' indices
/// lengthen their keys by about 12 launches, in which time a GPU sorts about 2 million elements.
inline bool prefers_sorted_rows(u64 picks, u64 length, u64 elements) {
  if (length <= longest_row_in_one_sort) return true;
  return picks > most_picks_in_one_sort && (picks > length / 4 || elements <= u64{1} << 21);
}

inline void add_selection_steps(step_list& steps, const task& what, const call& c) {
  const ranking& ranks = *c.groups.ranks;
  const u64 length = c.groups.length_in(c.in.extents), elements = size_of(c.in.extents);
  const u64 picks = std::min(ranks.count, length);
  // A workgroup that holds a row searches for each quantile by itself.
  const bool is_on_chip = length > longest_register_row && length <= longest_row_in_one_sort;
  // A sort merges the blocks of a row that passes a binding, which is slower than any search.
  const device_capabilities& device = c.in.device->capabilities();
  const bool is_cut = length > std::min({device.max_binding_bytes, device.max_allocation_bytes, u64{1} << 31}) / 4 /
                                   ranker(ranks.rule).key_words();
  const bool only_searches = ranks.rule.picks ? picks <= most_ordered_picks
                                              : is_cut || (ranks.count <= most_searched_quantiles && !is_on_chip);
  if (only_searches || steps.is_host() || elements == 0 || c.outputs[0].where.size() == 0)
    return steps.add(selection_kernels(what), c);
  if (c.groups.offsets) return (picks > most_picks ? sort_each_segment : search_and_sort_picks)(steps, what, c);
  if (ranks.rule.picks && picks <= most_picks && (is_cut || !prefers_sorted_rows(picks, length, elements)))
    return search_and_sort_picks(steps, what, c);
  select_by_sorting(steps, what, c, positions_in_rows(c), axis_of_ranks(c));
}

/// A selection of few ranks needs no other step, whatever the shape of its input.
inline const algorithm& selection_for(const grouping& groups) {
  static constexpr algorithm stepped{{}, add_selection_steps};
  const ranking& ranks = *groups.ranks;
  const bool is_few = ranks.rule.picks ? ranks.count <= most_ordered_picks
                                       : ranks.count <= rank_rule::most_brackets || groups.offsets.has_value();
  return is_few ? relaying_algorithm_of<short_select_family, select_family>() : stepped;
}

}  // namespace wavefold::detail
