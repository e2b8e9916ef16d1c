// Random calls whose inputs and outputs lie in one allocation. The tests and the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// Kinds 0 to this, less 1, are each call on each element type once.
inline constexpr std::uint64_t in_place_kinds = 14 * 9;

/// The whole allocation is compared with a plain loop's. A call may be refused only if its views really overlap.
ordered_trial in_place_trial;

}  // namespace wavefold::test
