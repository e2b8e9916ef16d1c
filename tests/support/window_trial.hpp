// Random reductions and quantiles over windows, against a loop over each window. The tests and the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// The kind picks the operator, the rank, the axis and the class of width, and the number the sizes and the data.
ordered_trial window_trial;

}  // namespace wavefold::test
