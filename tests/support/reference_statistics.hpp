// What the statistics and products must give, by their definitions in GNU MPFR.
#pragma once

#include "support/reference.hpp"

namespace wavefold::test {

/// The fields of a product of floats, `logsumexp`, a mean, moments, a variance or a covariance.
std::vector<expectation> statistic_of(operation op, const format& type, const wides& a, const wides& b);

}  // namespace wavefold::test
