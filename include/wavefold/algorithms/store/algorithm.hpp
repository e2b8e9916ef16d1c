// Element-wise results: `assign` and `evaluate`.
#pragma once

#include "wavefold/algorithms/store/family.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& assignment() { return algorithm_of<store_family>(); }

/// Assigns an input that has the output's shape and type. It never starts a search.
inline void assign_once(const array& to, const input& from) {
  enqueue_once({assignment(), nullptr, {strategy::shared_memory}}, {from, grouping::elementwise(), {&to, 1}});
}

}  // namespace wavefold::detail
