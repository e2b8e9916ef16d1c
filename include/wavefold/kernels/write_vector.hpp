// Writes the elements of a vector that count to a kernel's outputs, with one store for each output where it can.
#pragma once

#include "wavefold/kernels/context.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

/// The items have the parts of every output, of which those in `left_out` are not written. `address(sink, element)`
/// locates one. A vector in which some elements do not count is written one at a time.
template <std::invocable<std::size_t, u32> Address>
void write_vector(const context& k, const batch& items, scalar_list types, const Address& address, u32 left_out = 0) {
  std::vector<std::vector<values>> encoded(types.size());
  value all_count = items[0].valid;
  bool count_alike = true;
  for (const item& i : items) {
    const std::vector<values> words = stored_words(i.parts, types);
    for (std::size_t sink = 0; sink < types.size(); ++sink) encoded[sink].push_back(words[sink]);
    count_alike = count_alike && i.valid.id == items[0].valid.id;
    if (!count_alike) all_count = all_count && i.valid;
  }
  const auto store = [&](u32 first, u32 end) {
    for (std::size_t sink = 0; sink < types.size(); ++sink) {
      const u32 bytes = bytes_of(types[sink]);
      if ((left_out >> sink & 1) != 0) continue;
      const bool is_wide = end - first > 1 && k.spec.wide_sinks[sink];
      if (is_wide) store_vector(k.sinks[sink], address(sink, 0), encoded[sink], bytes);
      for (u32 j = first; j < end && !is_wide; ++j)
        store_element(k.sinks[sink], address(sink, j), encoded[sink][j], bytes);
    }
  };
  ir::when(all_count, [&] { store(0, static_cast<u32>(items.size())); });
  if (count_alike) return;
  // An `else` here would double the time of SwiftShader's compiler for each vector of a tile.
  ir::when(!all_count, [&] {
    for (u32 j = 0; j < items.size(); ++j) ir::when(items[j].valid, [&] { store(j, j + 1); });
  });
}

}  // namespace wavefold::detail::kernels
