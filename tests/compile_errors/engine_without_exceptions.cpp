// The engine's own file, compiled without exceptions.
// Flags: -fno-exceptions
// Expects: compile this one file with -fexceptions
#ifdef MISTAKE
#include <wavefold/engine.hpp>
#endif
