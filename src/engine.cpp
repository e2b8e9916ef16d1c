// The engine as one source file, for programs whose other files define WAVEFOLD_SEPARATE_COMPILATION.
#ifndef WAVEFOLD_SEPARATE_COMPILATION
#define WAVEFOLD_SEPARATE_COMPILATION
#endif
#include <wavefold/engine.hpp>
