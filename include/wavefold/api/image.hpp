// What <wavefold/calls/region.hpp> asks of the engine.
#pragma once

#include "wavefold/api/input.hpp"
#include "wavefold/core/attributes.hpp"

namespace wavefold {

/// Columns from `x` on, of the rows from `y` on.
struct rectangle {
  std::uint64_t x = 0, y = 0;
  std::uint64_t width = 0, height = 0;
};

namespace detail {

/// Defined in `data/slicing.hpp`.
WAVEFOLD_ENGINE_ENTRY input cropped(input from, const rectangle& part);

}  // namespace detail
}  // namespace wavefold
