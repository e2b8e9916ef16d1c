// Random reductions and scans by key, scatters and distinct keys, against plain loops over `std::map`. The tests and
// the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// The kind picks the call, the operator and the style of layout, and the number the sizes and the keys.
ordered_trial keyed_trial, scatter_trial, distinct_trial;

}  // namespace wavefold::test
