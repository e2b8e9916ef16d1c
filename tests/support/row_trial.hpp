// Random calls of `map_along`, against plain loops. The tests and the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// The kind picks the function, the element type, the grouping and the layouts, and the number the sizes and the data.
ordered_trial row_trial;

}  // namespace wavefold::test
