// What scans and compaction ask of the engine.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// data/validate.hpp
/// These two check that the input suits them.
WAVEFOLD_ENGINE_ENTRY grouping scanning(const input& in, grouping groups, yield yields);
WAVEFOLD_ENGINE_ENTRY grouping into_offsets(const input& counts);

// ops/counting.hpp
/// The sum of integers in which a negative one counts as 0.
WAVEFOLD_ENGINE_ENTRY reducer_maker make_count_sum;
/// These two count the elements that are kept, and the runs of equal ones.
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_kept_counter(scalar_list components);
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_run_counter(scalar_list components);

// algorithms/scan/algorithm.hpp and algorithms/compact/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY const algorithm& plain_scan();
WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_scan();
WAVEFOLD_ENGINE_ENTRY const algorithm& offsets_scan();
WAVEFOLD_ENGINE_ENTRY const algorithm& compaction();
/// The plain call of a compaction, in new arrays of these types. It waits for their length.
WAVEFOLD_ENGINE_ENTRY std::vector<array> packed_exactly(const job& work, scalar_list types, const options& options);

}  // namespace wavefold::detail
