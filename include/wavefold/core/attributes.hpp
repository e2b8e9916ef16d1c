// Hints to the compiler that builds the library.
#pragma once

/// Marks the functions through which the templates reach everything else. With the engine apart a user's file sees only
/// their declarations, so a header that defines one is included only by way of <wavefold/engine.hpp>.
#ifdef WAVEFOLD_SEPARATE_COMPILATION
#define WAVEFOLD_ENGINE_ENTRY
#else
#define WAVEFOLD_ENGINE_ENTRY inline
#endif

/// For small functions with hundreds of callers that are not on the path of a call. Inlining them only costs build
/// time.
#ifdef __GNUC__
#define WAVEFOLD_OUT_OF_LINE [[gnu::noinline]]
#else
#define WAVEFOLD_OUT_OF_LINE
#endif

/// Inlines all that a function calls.
#ifdef __GNUC__
#define WAVEFOLD_FLATTEN [[gnu::flatten]]
#else
#define WAVEFOLD_FLATTEN
#endif
