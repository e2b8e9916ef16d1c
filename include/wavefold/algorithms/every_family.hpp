// Every family of kernels, for `device::tune` and for the tools that must miss none.
#pragma once

#include "wavefold/algorithms/by_key/algorithm.hpp"
#include "wavefold/algorithms/compact/algorithm.hpp"
#include "wavefold/algorithms/indexed_store/algorithm.hpp"
#include "wavefold/algorithms/map_along/algorithm.hpp"
#include "wavefold/algorithms/reduce/algorithm.hpp"
#include "wavefold/algorithms/scan/algorithm.hpp"
#include "wavefold/algorithms/search/algorithm.hpp"
#include "wavefold/algorithms/select/algorithm.hpp"
#include "wavefold/algorithms/sort/algorithm.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/algorithms/windows/algorithm.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY std::span<const family* const> every_family() {
  return families_of<flat_family, short_rows_family, rows_family, columns_family, segments_family, exact_family,
                     store_family, tally_family, partition_family, whole_scan_family, short_scan_family,
                     axis_scan_family, segmented_scan_family, compaction_family, ordered_family,
                     ordered_segments_family, select_family, short_select_family, image_family, map_along_family,
                     search_family<false>, radix_family, short_sort_family, windows_family, indexed_store_family>;
}

}  // namespace wavefold::detail
