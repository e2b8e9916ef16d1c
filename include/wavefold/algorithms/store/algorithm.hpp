// Element-wise results: `assign` and `evaluate`.
#pragma once

#include "wavefold/algorithms/store/family.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& assignment() { return algorithm_of<store_family>(); }

}  // namespace wavefold::detail
