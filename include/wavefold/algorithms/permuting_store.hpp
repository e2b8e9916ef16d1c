// Writes entries back to where a sort took them from.
#pragma once

#include "wavefold/algorithms/indexed_store/algorithm.hpp"
#include "wavefold/algorithms/sort/algorithm.hpp"

namespace wavefold::detail {

/// As `add_indexed_store`, for indices that lie all over the table. A store that misses the cache takes four times as
/// long as one that hits. So a radix pass first groups a large table's entries by the top digit of their indices.
inline void add_permuting_store(step_list& steps, const options& options, const array& table, const array& indices,
                                const input& values) {
  constexpr u64 cache_for_a_unit = 384 << 10;  // An H100 has 50 MB for 132.
  const u64 length = values.extents[0], cache_bytes = cache_for_a_unit * values.device->capabilities().compute_units;
  if (steps.is_host() || values.extents.rank() != 1 || is_guarded(values) ||
      length * bytes_of(table.type) < cache_bytes)
    return add_indexed_store(steps, options, table, indices, values);
  const array places = steps.temporary(indices.type, length), entries = steps.temporary(table.type, length);
  const std::array members{input_of(indices), values,
                           number_input(scalar::uint32, static_cast<u32>(std::bit_width(length - 1)) - digit_bits)};
  composer map(members);
  const ir::value shift = map.parts.back();
  map.parts.pop_back();
  map.parts.insert(map.parts.begin(), ir::cast(map.parts[0] >> (shift & 31), indices.type, scalar::uint32));
  row_sorter(steps, options, 1)
      .add({map.with(map.parts),
            {{scalar::uint32, digit_bits}, {places.type, 0, false, places}, {entries.type, 0, false, entries}}});
  add_indexed_store(steps, options, table, places, input_of(entries));
}

}  // namespace wavefold::detail
