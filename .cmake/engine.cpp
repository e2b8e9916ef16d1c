// The one source file that holds the engine under separate compilation.
#include <wavefold/engine.hpp>
