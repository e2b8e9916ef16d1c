// Searches of a sorted input: `search_sorted`, and the segment that each entry lies in.
#pragma once

#include "wavefold/algorithms/search/family.hpp"
#include "wavefold/data/deferred.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

/// The job that counts the elements before each query. A table that no binding holds is searched in halves.
inline job searching(const algorithm& search, const input& table, const input& queries, scalar_list table_types,
                     scalar_list types, bool or_equal, scalar result) {
  const u64 length = table.extents[0];
  input question = search_question(table, queries, table_types, types, or_equal);
  const auto of_table = std::span(question.operands).subspan(probe_among(question.operands));
  if (length >> 31 == 0 && std::ranges::none_of(of_table, is_far))
    return {search, nullptr, std::move(question), grouping::elementwise()};
  if (length == 1)
    fail(errc::too_large, "the sorted input gathers from a table that no binding holds; wf::evaluate it first");
  const auto count_in = [&](u64 first, u64 count) {
    return deferred(searching(search, sliced(table, first, count, 1), queries, table_types, types, or_equal, result),
                    {&result, 1});
  };
  const std::array halves{count_in(0, std::bit_floor(length - 1)),
                          count_in(std::bit_floor(length - 1), length - std::bit_floor(length - 1))};
  composer sum(halves);
  return {assignment(), nullptr, sum.with({sum.parts[0] + sum.parts[1]}), grouping::elementwise()};
}

/// For each entry, the number of the segment that holds it. That is the number of segments or more if there is none.
inline input segment_labels(const array& offsets, u64 entries, scalar type) {
  const bool is_narrow = bytes_of(offsets.type) == 4 && entries >> 31 == 0;
  const std::array compared{is_narrow || bytes_of(offsets.type) == 8 ? offsets.type : scalar::int64};
  const input positions = iota_input(device_of(offsets), compared[0], entries);
  const std::array bounds_passed{deferred(searching(algorithm_of<search_family<true>>(), input_of(offsets), positions,
                                                    {&offsets.type, 1}, compared, true, type),
                                          {&type, 1})};
  composer label(bounds_passed);
  return label.with({label.parts[0] - 1});
}

}  // namespace wavefold::detail
