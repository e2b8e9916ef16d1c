// Random selections on hostile elements, each compared with a stable sort. The tests and the soak share them.
#pragma once

#include "support/scan_trial.hpp"

namespace wavefold::test {

ordered_trial picking_trial, quantile_trial;

}  // namespace wavefold::test
