// Writes elements, singly or as aligned vectors, by the widest stores there are.
#pragma once

#include <algorithm>
#include <span>

#include "wavefold/kernels/spec.hpp"

namespace wavefold::detail::kernels {

/// Stores the words as the `index`-th aligned run of their number.
inline void store_run(ir::buffer to, value index, std::span<const value> words) {
  const std::size_t each = std::min<std::size_t>(words.size(), 4);
  for (std::size_t piece = 0; piece < words.size() / each; ++piece)
    to.store(index * (words.size() / each) + piece, words.subspan(piece * each, each));
}

inline void store_element(ir::buffer to, value address, const values& words, u32 bytes) {
  bytes < 4 ? to.store_narrow(address, words[0], bytes) : store_run(to, address, words);
}

/// The elements fill whole words, and `first` is a multiple of their number.
inline void store_vector(ir::buffer to, value first, std::span<const values> elements, u32 bytes) {
  values run;
  for (u32 j = 0; j < elements.size(); ++j) {
    if (j * bytes % 4 == 0) {
      run.insert(run.end(), elements[j].begin(), elements[j].end());
    } else {
      run.back() = run.back() | elements[j][0] << 8 * (j * bytes % 4);
    }
  }
  store_run(to, first / elements.size(), run);
}

}  // namespace wavefold::detail::kernels
