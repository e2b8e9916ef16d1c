// CUB's scans, selection and reduction by key. Of each output a sample is checked.
#pragma once

#include "peers/peer.hpp"

namespace wavefold::bench {

std::vector<contender> cub_float_scan(const operand& x, u64 count);
std::vector<contender> cub_word_scan(const operand& x, u64 count);
/// Keeps the floats below `limit`, of which there are `kept`.
std::vector<contender> cub_select(const operand& x, u64 count, float limit, u64 kept);
/// Sums floats over the `runs` of equal 32-bit keys.
std::vector<contender> cub_run_sums(const operand& keys, const operand& x, u64 count, u64 runs);

}  // namespace wavefold::bench
