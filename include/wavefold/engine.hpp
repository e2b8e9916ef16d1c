// Everything that defines an entry of the engine. With WAVEFOLD_SEPARATE_COMPILATION defined everywhere, include this
// in exactly one source file.
#pragma once

#include "wavefold/core/attributes.hpp"

#if defined(WAVEFOLD_CANNOT_CATCH) && !defined(WAVEFOLD_EXCEPTIONS_REPORTED)
#error "wavefold: the engine uses exceptions inside; compile this one file with -fexceptions"
#endif

#define WAVEFOLD_DEFINES_ENGINE

#define WAVEFOLD_ENGINE_PART "wavefold/engine/tune.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/distinct/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/scatter/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/segment_numbers.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/shares.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/engine/capture.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/engine/profile.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/source/shape.hpp"
#include "wavefold/engine/include_part.hpp"

#ifndef WAVEFOLD_NO_OPENCL
#define WAVEFOLD_ENGINE_PART "wavefold/interop/opencl.hpp"
#include "wavefold/engine/include_part.hpp"
#endif
#ifndef WAVEFOLD_NO_VULKAN
#define WAVEFOLD_ENGINE_PART "wavefold/interop/vulkan.hpp"
#include "wavefold/engine/include_part.hpp"
#endif
