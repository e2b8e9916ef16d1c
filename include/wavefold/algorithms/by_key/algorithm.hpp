// Reductions by key, and histograms.
#pragma once

#include "wavefold/algorithms/by_key/atomic/family.hpp"
#include "wavefold/algorithms/by_key/keyed_reducer.hpp"
#include "wavefold/algorithms/by_key/partition_family.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& keyed_reduction() { return algorithm_of<tally_family, partition_family>(); }

}  // namespace wavefold::detail
