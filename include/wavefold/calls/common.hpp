// What every algorithm's header offers: devices, buffers, lazy inputs, operators and plans.
#pragma once

#define WAVEFOLD_VERSION_MAJOR 1
#define WAVEFOLD_VERSION_MINOR 1
#define WAVEFOLD_VERSION_PATCH 0

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "wavefold/api/traced.hpp"
// The rest come second, so that an error in a lambda shows a short chain of includes.
#include "wavefold/api/complex.hpp"
#include "wavefold/api/keyed.hpp"
#include "wavefold/api/long_functions.hpp"
#include "wavefold/api/ordered.hpp"
#include "wavefold/api/scans.hpp"
#include "wavefold/api/selections.hpp"
#include "wavefold/calls/choose.hpp"
#include "wavefold/calls/failures.hpp"
#include "wavefold/calls/plan_async.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")

#define WAVEFOLD_ENGINE_PART "wavefold/engine/common.hpp"
#include "wavefold/engine/include_part.hpp"
