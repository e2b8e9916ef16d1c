// Hints to the compiler that builds the library.
#pragma once

/// For small functions with hundreds of callers that are not on the path of a call. Inlining them only costs build
/// time.
#ifdef __GNUC__
#define WAVEFOLD_OUT_OF_LINE [[gnu::noinline]]
#else
#define WAVEFOLD_OUT_OF_LINE
#endif
