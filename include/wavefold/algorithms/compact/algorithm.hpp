// Compaction: the elements that count, or the first of each run of equal ones.
#pragma once

#include "wavefold/algorithms/compact/family.hpp"
#include "wavefold/algorithms/relayout_steps.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& compaction() { return relaying_algorithm_of<compaction_family>(); }

}  // namespace wavefold::detail
