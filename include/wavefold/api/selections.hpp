// What order statistics ask of the engine.
#pragma once

#include <span>

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/select/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY grouping ranked_by_keys(const input& in, const keying_ptr& keys);
WAVEFOLD_ENGINE_ENTRY job picking(input in, grouping groups, scalar type, bool greatest, u64 count);
/// It checks the fractions and the method.
WAVEFOLD_ENGINE_ENTRY job quantiles_at(input in, grouping groups, scalar type, std::span<const double> fractions,
                                       bool has_axis, scalar result, interpolation method);

}  // namespace wavefold::detail
