// The algorithms that a call can name. Naming one brings its kernels, so a file compiles only those that it calls.
#pragma once

#include "wavefold/core/attributes.hpp"

namespace wavefold::detail {

/// Defined in `algorithms/family.hpp`.
struct algorithm;

// Each is defined in the `algorithm.hpp` of its folder.
WAVEFOLD_ENGINE_ENTRY const algorithm& whole_reduction();
/// The same for an input that reads no image, and an operator that is neither exact nor ordered.
WAVEFOLD_ENGINE_ENTRY const algorithm& flat_reduction();
WAVEFOLD_ENGINE_ENTRY const algorithm& axis_reduction();
WAVEFOLD_ENGINE_ENTRY const algorithm& segmented_reduction();
WAVEFOLD_ENGINE_ENTRY const algorithm& assignment();
/// Defined in `algorithms/binder.hpp`.
WAVEFOLD_ENGINE_ENTRY const algorithm& input_binder();

}  // namespace wavefold::detail
