// Reductions of a whole input, along axes and over segments: `reduce`, `sum` and the other named ones, and partial
// results.
#pragma once

#include "wavefold/calls/common.hpp"

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "wavefold/calls/named.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")

#define WAVEFOLD_ENGINE_PART "wavefold/engine/pieces.hpp"
#include "wavefold/engine/include_part.hpp"
