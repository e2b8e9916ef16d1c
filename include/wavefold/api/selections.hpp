// What order statistics ask of the engine.
#pragma once

#include <span>

#include "wavefold/api/planned.hpp"

namespace wavefold::detail {

// algorithms/select/entries.hpp
WAVEFOLD_ENGINE_ENTRY job picking(grouping groups, scalar type, bool greatest, u64 count);
/// It checks the fractions.
WAVEFOLD_ENGINE_ENTRY job quantiles_at(grouping groups, scalar type, std::span<const double> fractions, bool has_axis);

// algorithms/every_family.hpp
WAVEFOLD_ENGINE_ENTRY const algorithm& selection();

}  // namespace wavefold::detail
