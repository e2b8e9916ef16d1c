// Random scans, compactions and ordered reductions, each compared with a plain loop. The tests and the soak share them.
#pragma once

#include <cstdint>
#include <string>

#include "support/trial.hpp"

namespace wavefold::test {

/// The cases of one `kind` share their operator, grouping and style of layout, and so most of their kernels. Each gives
/// what went wrong, or nothing.
using ordered_trial = std::string(const device& dev, const options& how, std::uint64_t kind, std::uint64_t seed,
                                  std::uint64_t most_elements);

ordered_trial scan_trial, compaction_trial, ordered_reduction_trial;

}  // namespace wavefold::test
