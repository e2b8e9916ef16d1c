// The pairs of an operator and an element type that the soak draws from.
#pragma once

#include "support/subject.hpp"

namespace wavefold::test {

std::vector<subject> soak_menu();

}  // namespace wavefold::test
