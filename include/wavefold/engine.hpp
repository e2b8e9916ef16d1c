// Everything that defines an entry of the engine. With WAVEFOLD_SEPARATE_COMPILATION defined everywhere, include this
// in exactly one source file; otherwise <wavefold/wavefold.hpp> includes it.
#pragma once

#include "wavefold/core/attributes.hpp"

#ifdef WAVEFOLD_CANNOT_CATCH
#ifndef WAVEFOLD_EXCEPTIONS_REPORTED
#error "wavefold: the engine uses exceptions inside; compile this one file with -fexceptions"
#endif
#else

// Macros of <windows.h>.
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("near")
#pragma push_macro("far")
#pragma push_macro("small")
#undef min
#undef max
#undef near
#undef far
#undef small

#include "wavefold/core/standard_headers.hpp"
#include "wavefold/data/choosing.hpp"

// Header-only, every file compiles the engine, so GCC is spared two things. To devirtualise, it would optimise every
// family and operator before it drops those that the file does not use. And most of the rest runs once for a kind of
// call, and gains nothing from more than -Og. Before version 12, this pragma undoes the command line's other options.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12 && defined(__OPTIMIZE__) && \
    !defined(WAVEFOLD_SEPARATE_COMPILATION)
#define WAVEFOLD_SPARES_GCC
#pragma GCC push_options
#pragma GCC optimize("no-devirtualize")
#endif

// These loop over elements, or are most of a warm call.
#include "wavefold/data/permute.hpp"
#include "wavefold/host/vector_sweep.hpp"
#include "wavefold/ir/builder.hpp"
#include "wavefold/schedule/iteration_space.hpp"

#ifdef WAVEFOLD_SPARES_GCC
#pragma GCC optimize("Og", "no-devirtualize")
#endif

#include "wavefold/algorithms/every_family.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/copy.hpp"
#include "wavefold/data/slicing.hpp"
#include "wavefold/data/validate.hpp"
#include "wavefold/engine/accept.hpp"
#include "wavefold/engine/background.hpp"
#include "wavefold/engine/entries.hpp"
#include "wavefold/engine/pieces.hpp"
#include "wavefold/engine/registry.hpp"
#include "wavefold/engine/transfer.hpp"
#include "wavefold/engine/uncaught.hpp"
#include "wavefold/ir/function_entries.hpp"
#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/custom.hpp"
#include "wavefold/ops/dot.hpp"
#include "wavefold/ops/exact.hpp"
#include "wavefold/ops/extremum.hpp"
#include "wavefold/ops/fewer_fields.hpp"
#include "wavefold/ops/fuse.hpp"
#include "wavefold/ops/logsumexp.hpp"
#include "wavefold/ops/mapped.hpp"
#include "wavefold/ops/mean.hpp"
#include "wavefold/ops/moments.hpp"
#include "wavefold/ops/norm.hpp"
#include "wavefold/ops/product.hpp"
#include "wavefold/ops/skip_nan.hpp"
#include "wavefold/ops/sum.hpp"
#include "wavefold/ops/then.hpp"
#include "wavefold/source/shape.hpp"

#ifndef WAVEFOLD_NO_OPENCL
#include "wavefold/interop/opencl.hpp"
#endif
#ifndef WAVEFOLD_NO_VULKAN
#include "wavefold/interop/vulkan.hpp"
#endif

#ifdef WAVEFOLD_SPARES_GCC
#undef WAVEFOLD_SPARES_GCC
#pragma GCC pop_options
#endif
#pragma pop_macro("small")
#pragma pop_macro("far")
#pragma pop_macro("near")
#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
