// The engine's entries for `distinct`.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/distinct/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY job finding_distinct(const input& in, scalar_list components);
/// Refuses more keys than labels can number.
WAVEFOLD_ENGINE_ENTRY void require_labels_for(u64 distinct_keys);
/// The plain call: the keys' components, and then the labels. With fewer entries than `least_to_look_up`, sorting them
/// all takes a GPU less time than a dictionary's launches and waits do.
WAVEFOLD_ENGINE_ENTRY std::vector<array> find_distinct(const input& in, scalar_list components, const options& options,
                                                       u64 least_to_look_up = 1 << 21);

}  // namespace wavefold::detail
