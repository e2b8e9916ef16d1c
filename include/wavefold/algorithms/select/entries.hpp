// From what a user asks of a selection to its job.
#pragma once

#include <bit>

#include "wavefold/api/selections.hpp"
#include "wavefold/ops/ranking.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY job picking(grouping groups, scalar type, bool greatest, u64 count) {
  groups.ranks = std::make_shared<const ranking>(ranking{count});
  return {selection(), make_reducer<ranker>(type, greatest, count), std::move(groups)};
}

WAVEFOLD_ENGINE_ENTRY job quantiles_at(grouping groups, scalar type, std::span<const double> fractions, bool has_axis) {
  ranking wanted{fractions.size(), {}, has_axis};
  for (const double q : fractions) {
    // By its bits, so that -ffast-math cannot assume a NaN away.
    const u64 bits = std::bit_cast<u64>(q) << 1 == 0 ? 0 : std::bit_cast<u64>(q);
    if (bits > std::bit_cast<u64>(1.0)) {
      fail(errc::invalid_argument, "the q of quantile ", wanted.fractions.size(), " is ",
           bits << 1 > u64{0x7ff} << 53 ? "NaN"
           : bits >> 63 != 0            ? "below 0"
                                        : "above 1",
           "; it must lie in 0..1");
    }
    wanted.fractions.push_back(std::bit_cast<double>(bits));
  }
  groups.ranks = std::make_shared<const ranking>(std::move(wanted));
  return {selection(), make_reducer<ranker>(type, fractions.size()), std::move(groups)};
}

}  // namespace wavefold::detail
