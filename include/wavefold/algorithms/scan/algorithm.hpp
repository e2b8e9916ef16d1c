// Scans of a whole input, along an axis and within segments.
#pragma once

#include "wavefold/algorithms/scan/family.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& plain_scan() {
  return algorithm_of<scan_family, short_scan_family, axis_scan_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_scan() { return algorithm_of<segmented_scan_family>(); }

}  // namespace wavefold::detail
