// Runs a range of a trial's kinds as checks.
#pragma once

#include "support/checks.hpp"
#include "support/scan_trial.hpp"

namespace wavefold::test {

/// Three seeds of each kind.
template <ordered_trial Trial>
void try_kinds(const device& dev, const options& how, std::uint64_t first_kind, std::uint64_t kinds,
               std::uint64_t most_elements = 20000) {
  for (std::uint64_t kind = first_kind; kind < first_kind + kinds; ++kind) {
    for (std::uint64_t seed = 3 * kind; seed < 3 * kind + 3; ++seed) {
      INFO("kind ", kind, ", seed ", seed);
      CHECK(Trial(dev, how, kind, seed, most_elements) == "");
    }
  }
}

}  // namespace wavefold::test
