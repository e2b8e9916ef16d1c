// The input of a search: whether the table's element at the index being tried comes before each query.
#pragma once

#include "wavefold/data/choosing.hpp"
#include "wavefold/ops/sort_key.hpp"

namespace wavefold::detail {

/// The table has one axis, and its components are converted to the queries' types. With `or_equal`, an equal element
/// comes before too. One that does not count never does, and nothing comes before a query that does not count.
inline input search_question(const input& table, const input& queries, scalar_list table_types, scalar_list types,
                             bool or_equal) {
  const input index{table.device, {}, {{{nullptr, scalar::uint32, {}}, &supplied_operand}}, nullptr};
  const std::array members{queries, gathered(table, index, scalar::uint32)};
  memo known("search");
  known.add(table_types);
  known.add(types);
  known.add(or_equal);
  input out = composed_with_guard(members, std::move(known), [&](composer& map, ir::value counts) {
    ir::value is_before = map.b.truth(or_equal);
    for (std::size_t i = types.size(); i-- > 0;) {
      const ir::value query = sort_key(map.parts[i], types[i]);
      const ir::value element = sort_key(ir::cast(map.parts[types.size() + i], table_types[i], types[i]), types[i]);
      is_before = !is_before.known() ? element < query || (element == query && is_before)
                  : or_equal         ? element <= query
                                     : element < query;
    }
    return ir::values{is_before && counts};
  });
  out.along = nullptr;
  return out;
}

}  // namespace wavefold::detail
