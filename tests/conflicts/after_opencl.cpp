// The library after OpenCL-CLHPP, set to an older version and to exceptions, unlike the program's other files.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <wavefold/opencl.hpp>

#include "use_library.hpp"

bool works_after_opencl() { return cl::Platform::getDefault()() != nullptr && reduces_on("opencl"); }
