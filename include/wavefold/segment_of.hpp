// The segment that each entry lies in, as a lazy input.
#pragma once

#include "wavefold/calls/common.hpp"

namespace wavefold {

/// For each of `entries` entries, the i for which offsets[i] <= entry < offsets[i + 1]. An entry in no segment does not
/// count. Each call that uses it reads the offsets, which must not fall.
template <std::integral I, std::integral Count>
requires(sizeof(I) >= 4) lazy<std::uint64_t> segment_of(const view<I>& offsets, Count entries) {
  return detail::internals::make<lazy<std::uint64_t>>(
      detail::segment_numbers(detail::internals::of(offsets), detail::count_from(entries, "entries")));
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/segment_numbers.hpp"
#include "wavefold/engine/include_part.hpp"
