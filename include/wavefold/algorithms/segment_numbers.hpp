// The input behind `segment_of`: a search of the offsets, in which an entry outside every segment does not count.
#pragma once

#include "wavefold/algorithms/search/algorithm.hpp"
#include "wavefold/data/validate.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY input segment_numbers(const array& offsets, u64 entries) {
  over_segments(iota_input(device_of(offsets), scalar::uint64, entries), offsets);
  const u64 count = offsets.where.size() - 1;
  const scalar type = (count + 2) >> 32 == 0 ? scalar::uint32 : scalar::uint64;
  const std::array members{segment_labels(offsets, entries, type), number_input(type, count)};
  composer map(members);
  map.require(map.parts[0] < map.parts[1]);
  return map.with({ir::cast(map.parts[0], type, scalar::uint64)});
}

}  // namespace wavefold::detail
