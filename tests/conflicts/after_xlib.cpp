// The library after Xlib's macros, in one program with two more files that include it.
#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include <wavefold/vulkan.hpp>

#include "use_library.hpp"

int main() { return reduces_on("host") && works_after_vulkan() && works_after_opencl() ? 0 : 1; }
