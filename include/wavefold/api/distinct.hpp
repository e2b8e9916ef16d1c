// The engine's entries for `distinct`.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/distinct/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY job finding_distinct(const input& in, scalar_list components);
/// Replaces each array by a new one with its first `count` elements. It refuses more keys than labels can number.
WAVEFOLD_ENGINE_ENTRY void trim_distinct_keys(std::span<array> keys, u64 count);

}  // namespace wavefold::detail
