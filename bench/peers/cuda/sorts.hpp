// CUB's stable sorts, whole and within segments.
#pragma once

#include "peers/peer.hpp"

namespace wavefold::bench {

struct sort_job {
  operand keys;  ///< The whole dataset: floats, or signed integers of 4 or 8 bytes.
  bool is_float = false;
  bool has_values = false;        ///< Each key's place in the input, in 32 bits.
  std::vector<int> offsets = {};  ///< Of any segments, whose keys must be floats.
};

/// Their fields are those of a named case: a sample of each result, and then a checksum of each.
std::vector<contender> cub_sorts(const sort_job& job);

/// Sums floats by unsigned 64-bit keys, and brings the number of keys to the host. Its one field is a sample of the
/// sums.
std::vector<contender> cub_sort_and_reduce(const operand& keys, const operand& values);

}  // namespace wavefold::bench
