// The runs that need a real GPU: huge inputs, and very many calls.
#pragma once

#include <cstdint>
#include <string>

namespace wavefold::test {

/// `shrink` divides every size and count by 2 to that power. Gives the number of parts that failed.
int run_large(const std::string& device_id, unsigned shrink);

}  // namespace wavefold::test
