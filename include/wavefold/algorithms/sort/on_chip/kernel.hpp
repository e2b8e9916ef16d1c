// Sorts rows that fit shared memory. Short rows share a workgroup.
#pragma once

#include "wavefold/algorithms/sort/on_chip/bitonic.hpp"

namespace wavefold::detail {

struct on_chip_spec : sort_spec {
  u32 row_length = 0;  ///< A power of two that no row passes.
};

namespace kernels {

template <class Word>
struct on_chip_arguments {
  sharing<Word> tiles;
};

inline generated_kernel on_chip_kernel(const on_chip_spec& spec) {
  context k(spec, spec.results.size());
  const on_chip_arguments<value> a = k.declare_arguments<on_chip_arguments>();
  bitonic_tile sorter(k, spec.tile, spec.row_length, spec.key_bits);
  const u32 rows = spec.tile / spec.row_length;
  const share mine = share_of(a.tiles, k.group_id(), ir::divide_up(k.g.outputs, rows));
  ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
    const auto row_at = [&](value row) { return sorted_row(k, spec, ir::lesser(tile * rows + row, k.g.outputs - 1)); };
    sorter.sort(k.g.length, [&](value row, const values& positions) {
      std::vector<values> keys;
      for (const value position : positions) keys.push_back(row_at(row).at(position).key);
      return keys;
    });
    // Each element is read again from where its key came, which is still in the cache.
    sorter.read([&](const std::vector<bitonic_tile::entry>& entries) {
      std::vector<sorted_row::record> records;
      for (const bitonic_tile::entry& e : entries)
        records.push_back(row_at(e.place / spec.row_length).at(ir::lesser(e.position, k.g.length - 1)));
      for (std::size_t i = 0; i < entries.size(); ++i) {
        const value row = entries[i].place / spec.row_length, position = entries[i].place % spec.row_length;
        ir::when(tile * rows + row < k.g.outputs && position < k.g.length,
                 [&] { row_at(row).write(position, records[i]); });
      }
    });
  });
  return k.finish(0, sorter.shared_words());
}

}  // namespace kernels
}  // namespace wavefold::detail
