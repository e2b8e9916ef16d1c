// Wavefold: reductions for any GPU, through OpenCL and Vulkan. This is the header to include.
#pragma once

#define WAVEFOLD_VERSION_MAJOR 1
#define WAVEFOLD_VERSION_MINOR 1
#define WAVEFOLD_VERSION_PATCH 0

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "wavefold/api/long_functions.hpp"
#include "wavefold/api/ordered.hpp"
#include "wavefold/assign.hpp"
#include "wavefold/choose.hpp"
#include "wavefold/compact.hpp"
#include "wavefold/failures.hpp"
#include "wavefold/named.hpp"
#include "wavefold/partial.hpp"
#include "wavefold/plan.hpp"
#include "wavefold/plan_async.hpp"
#include "wavefold/region.hpp"
#include "wavefold/scan.hpp"
#include "wavefold/select.hpp"

#ifndef WAVEFOLD_SEPARATE_COMPILATION
#include "wavefold/engine.hpp"
#endif

#pragma pop_macro("max")
#pragma pop_macro("min")
