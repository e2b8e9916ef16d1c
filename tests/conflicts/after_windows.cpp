// The library after all the macros of windows.h. Compiled, never run.
#include <windows.h>

// MinGW's C++ library sets NOMINMAX, and Microsoft's does not.
#ifndef min
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif
#ifndef small
#define small char  // As in Microsoft's rpcndr.h.
#endif

#include "use_library.hpp"

static_assert(min(1, 2) == 1 && max(1, 2) == 2, "the application gets its macros back");

int main() { return reduces_on("host") ? 0 : 1; }
