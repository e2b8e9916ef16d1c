// Hints to the compiler that builds the library.
#pragma once

// Microsoft's compiler accepts `throw` and `catch` under any flags.
#if !defined(__cpp_exceptions) && !defined(_MSC_VER)
#define WAVEFOLD_CANNOT_CATCH
#ifndef WAVEFOLD_SEPARATE_COMPILATION
#error \
    "wavefold: without exceptions the engine is compiled apart; link wavefold::engine, or define WAVEFOLD_SEPARATE_COMPILATION and compile src/engine.cpp with -fexceptions"
// So that no other error follows.
#define WAVEFOLD_SEPARATE_COMPILATION
#define WAVEFOLD_EXCEPTIONS_REPORTED
#endif
#endif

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

/// These enclose an algorithm's loops over elements on the host, which keep the program's optimisation where
/// `engine/include_part.hpp` lowers that of the rest.
#define WAVEFOLD_BEGIN_HOT
#define WAVEFOLD_END_HOT
