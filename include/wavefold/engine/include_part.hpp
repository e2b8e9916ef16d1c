// Includes the header that WAVEFOLD_ENGINE_PART names, unless the engine is compiled apart in another file. Each
// top-level header brings its own part so, and this one is therefore read many times.

#include "wavefold/core/attributes.hpp"

#if defined(WAVEFOLD_ENGINE_PART) && !defined(WAVEFOLD_CANNOT_CATCH) && \
    (!defined(WAVEFOLD_SEPARATE_COMPILATION) || defined(WAVEFOLD_DEFINES_ENGINE))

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

// Header-only, every file compiles its parts of the engine, so GCC is spared two things. To devirtualise, it would
// optimise every family and operator before it drops those that the file does not use. And most of the rest runs once
// for a kind of call, and gains nothing from more than -Og. Before version 12, this pragma undoes the command line's
// other options.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12 && defined(__OPTIMIZE__) && \
    !defined(WAVEFOLD_SEPARATE_COMPILATION)
#define WAVEFOLD_SPARES_GCC
#pragma GCC push_options
#pragma GCC optimize("no-devirtualize")
#endif

// These loop over elements, or are most of a warm call.
#include "wavefold/data/permute.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/vector_sweep.hpp"
#include "wavefold/ir/builder.hpp"
#include "wavefold/schedule/iteration_space.hpp"

#ifdef WAVEFOLD_SPARES_GCC
#pragma GCC optimize("Og", "no-devirtualize")
#undef WAVEFOLD_BEGIN_HOT
#undef WAVEFOLD_END_HOT
#define WAVEFOLD_BEGIN_HOT \
  _Pragma("GCC pop_options") _Pragma("GCC push_options") _Pragma("GCC optimize(\"no-devirtualize\")")
#define WAVEFOLD_END_HOT _Pragma("GCC optimize(\"Og\", \"no-devirtualize\")")
#endif

#include WAVEFOLD_ENGINE_PART

#ifdef WAVEFOLD_SPARES_GCC
#undef WAVEFOLD_SPARES_GCC
#undef WAVEFOLD_BEGIN_HOT
#undef WAVEFOLD_END_HOT
#define WAVEFOLD_BEGIN_HOT
#define WAVEFOLD_END_HOT
#pragma GCC pop_options
#endif
#pragma pop_macro("small")
#pragma pop_macro("far")
#pragma pop_macro("near")
#pragma pop_macro("max")
#pragma pop_macro("min")

#endif
#undef WAVEFOLD_ENGINE_PART
