// Random programs of calls, replayed from a capture and compared with the same plain calls. The tests and the soak
// share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

/// Every buffer must have the same bits after each replay, though the pool is churned in between.
ordered_trial sequence_trial;

}  // namespace wavefold::test
