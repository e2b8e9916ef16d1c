// CUB's histograms. It counts in 32 bits, where Wavefold counts in 64.
#pragma once

#include "peers/peer.hpp"

namespace wavefold::bench {

/// Even bins from 0 to 1.
std::vector<contender> cub_float_histogram(const operand& x, u64 count, u64 bins);
/// A bin for each value.
std::vector<contender> cub_byte_histogram(const operand& x, u64 count);

}  // namespace wavefold::bench
