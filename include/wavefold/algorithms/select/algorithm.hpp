// Order statistics: the best k elements, and quantiles.
#pragma once

#include <bit>

#include "wavefold/algorithms/select/family.hpp"
#include "wavefold/api/selections.hpp"

namespace wavefold::detail {

inline job selecting(input in, grouping groups, ranking wanted) {
  groups.ranks = std::make_shared<const ranking>(std::move(wanted));
  return {algorithm_of<short_select_family, select_family>(), make_reducer<best_key_reducer>(groups.ranks->rule),
          std::move(in), groups};
}

WAVEFOLD_ENGINE_ENTRY job picking(input in, grouping groups, scalar type, bool greatest, u64 count) {
  return selecting(std::move(in), std::move(groups),
                   {{type, greatest, true, static_cast<std::uint8_t>(std::bit_width(count))}, count});
}

WAVEFOLD_ENGINE_ENTRY job quantiles_at(input in, grouping groups, scalar type, std::span<const double> fractions,
                                       bool has_axis) {
  const auto brackets = static_cast<std::uint8_t>(std::clamp<u64>(fractions.size(), 1, rank_rule::most_brackets));
  ranking wanted{{.type = type, .brackets = brackets}, fractions.size(), {}, has_axis};
  for (const double q : fractions) {
    // Tests the bits, so that -ffast-math cannot assume a NaN away.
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
  return selecting(std::move(in), std::move(groups), std::move(wanted));
}

}  // namespace wavefold::detail
