// CUB's top-k, whose output is unsorted and whose ties are arbitrary.
#pragma once

#include "peers/peer.hpp"

namespace wavefold::bench {

/// Its fields are the values, and the elements at its indices, each sorted afterwards. CUB has it from version 3.2.
std::vector<contender> cub_top_k(const operand& x, u64 count, u64 k);

}  // namespace wavefold::bench
