// Random sorts and searches on hostile keys, against `std::stable_sort`. The tests and the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// The kind picks the type, the call, the grouping and the layout, and the number the sizes and the keys.
ordered_trial sort_trial;

}  // namespace wavefold::test
