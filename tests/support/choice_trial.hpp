// Random chains of `where`, `first_n` and `gather` under each algorithm, compared with plain loops. The tests and the
// soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

ordered_trial choice_trial;

}  // namespace wavefold::test
