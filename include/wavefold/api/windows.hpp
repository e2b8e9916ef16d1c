// What windows ask of the engine.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/windows/algorithm.hpp
/// It checks the numbers. A negative axis counts from the last.
WAVEFOLD_ENGINE_ENTRY grouping over_windows(const input& in, i64 axis, const windowing& wanted);
WAVEFOLD_ENGINE_ENTRY const algorithm& windowed_reduction();
/// From the job that `quantiles_at` makes of such a grouping, one that can run.
WAVEFOLD_ENGINE_ENTRY job selecting_in_windows(job selection);

}  // namespace wavefold::detail
