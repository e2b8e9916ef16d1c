// A file without exceptions that would compile the engine itself.
// Flags: -fno-exceptions
// Expects: link wavefold::engine
#ifdef MISTAKE
#undef WAVEFOLD_SEPARATE_COMPILATION
#endif
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <wavefold/opencl.hpp>
#include <wavefold/vulkan.hpp>

float total(const wavefold::buffer<float>& x) { return wavefold::sum(x); }
