// The engine's entries for sorts and searches.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/sort/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY job sorting(input in, grouping groups, ordering order);
/// The keys' components and then the values', which have one shape.
WAVEFOLD_ENGINE_ENTRY input keys_and_values(const input& keys, const input& values);
WAVEFOLD_ENGINE_ENTRY job searching_sorted(const input& sorted, const input& queries, scalar_list types, bool or_equal);

}  // namespace wavefold::detail
