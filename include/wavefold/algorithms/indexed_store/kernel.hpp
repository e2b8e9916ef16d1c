// Writes each element that counts to its column of the row that its index names, if the output has that row.
#pragma once

#include "wavefold/algorithms/indexed_store/spec.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct indexed_store_arguments {
  sharing<Word> tiles;
};

/// All of a tile's loads come before its stores. A lane past the end loads the last element again.
inline generated_kernel indexed_store_kernel(const indexed_store_spec& spec) {
  struct pending_store {
    value happens, address;
    values words;
  };
  context k(spec, 1);
  const indexed_store_arguments<value> a = k.declare_arguments<indexed_store_arguments>();
  const value lane = lane_of(k);
  const auto load = [&](value element) {
    const values place = k.kept_coordinates(ir::lesser(element, k.g.outputs - 1));
    values parts;
    for (std::size_t i = 0; i < k.operands.size(); ++i) {
      const value address = step_along(k.g.operands[i].first, place, k.g.operands[i].kept_steps);
      for (const value part : load_element(k, i, address, parts)) parts.push_back(part);
    }
    const item mapped = through_map(spec.map.get(), {parts, element < k.g.outputs, {}});
    const value row = parts[row_choice::index] - parts[row_choice::first_row];
    return pending_store{mapped.valid && row < parts[row_choice::rows],
                         k.sink_address(0, place) + ir::to_words({&row, 1})[0] * parts[row_choice::step],
                         stored_words(mapped.parts, {&spec.result, 1})[0]};
  };
  const share mine = share_of(a.tiles, k.group_id(), ir::divide_up(k.g.outputs, spec.tile_elements()));
  ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
    std::vector<pending_store> stores;
    for (u32 i = 0; i < spec.loads; ++i)
      stores.push_back(load((tile * spec.loads + i) * spec.tuning.workgroup_size + lane));
    for (const pending_store& s : stores)
      ir::when(s.happens, [&] { store_element(k.sinks[0], s.address, s.words, bytes_of(spec.result)); });
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
