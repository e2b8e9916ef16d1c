// The families that each algorithm brings. A family is compiled only where an algorithm that lists it is called.
#pragma once

#include "wavefold/algorithms/by_key/atomic/family.hpp"
#include "wavefold/algorithms/by_key/partition_family.hpp"
#include "wavefold/algorithms/compact/family.hpp"
#include "wavefold/algorithms/reduce/columns/family.hpp"
#include "wavefold/algorithms/reduce/exact/family.hpp"
#include "wavefold/algorithms/reduce/flat/family.hpp"
#include "wavefold/algorithms/reduce/image/family.hpp"
#include "wavefold/algorithms/reduce/ordered/segments.hpp"
#include "wavefold/algorithms/reduce/rows/family.hpp"
#include "wavefold/algorithms/reduce/segments/family.hpp"
#include "wavefold/algorithms/reduce/short_rows/family.hpp"
#include "wavefold/algorithms/scan/family.hpp"
#include "wavefold/algorithms/select/family.hpp"
#include "wavefold/algorithms/store/family.hpp"

namespace wavefold::detail {

template <class... Family>
const algorithm& algorithm_of() {
  static constexpr std::array<const family*, sizeof...(Family)> listed{&the<Family>...};
  static constexpr algorithm made{listed};
  return made;
}

WAVEFOLD_ENGINE_ENTRY const algorithm& whole_reduction() {
  return algorithm_of<ordered_family, exact_family, image_family, flat_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& flat_reduction() { return algorithm_of<flat_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& axis_reduction() {
  return algorithm_of<ordered_family, exact_family, image_family, flat_family, columns_family, short_rows_family,
                      rows_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_reduction() {
  return algorithm_of<ordered_segments_family, segments_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& keyed_reduction() { return algorithm_of<tally_family, partition_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& assignment() { return algorithm_of<store_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& plain_scan() {
  return algorithm_of<scan_family, short_scan_family, axis_scan_family>();
}

WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_scan() { return algorithm_of<segmented_scan_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& compaction() { return algorithm_of<compaction_family>(); }

WAVEFOLD_ENGINE_ENTRY const algorithm& selection() { return algorithm_of<short_select_family, select_family>(); }

WAVEFOLD_ENGINE_ENTRY std::span<const family* const> every_family() {
  return algorithm_of<flat_family, short_rows_family, rows_family, columns_family, segments_family, exact_family,
                      store_family, tally_family, partition_family, scan_family, short_scan_family, axis_scan_family,
                      segmented_scan_family, compaction_family, ordered_family, ordered_segments_family, select_family,
                      short_select_family, image_family>()
      .families;
}

}  // namespace wavefold::detail
