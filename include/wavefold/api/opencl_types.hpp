// Includes OpenCL's C header without deciding anything for the application.
#pragma once

// If the application has not chosen a version yet, everything is declared and nothing deprecated, so that it still can.
#ifdef CL_TARGET_OPENCL_VERSION
#include <CL/cl.h>
#else
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_1_1_APIS")
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_1_2_APIS")
#pragma push_macro("CL_USE_DEPRECATED_OPENCL_2_2_APIS")
#undef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#undef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#undef CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#undef CL_TARGET_OPENCL_VERSION
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_1_1_APIS")
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_1_2_APIS")
#pragma pop_macro("CL_USE_DEPRECATED_OPENCL_2_2_APIS")
#endif

#ifndef CL_VERSION_1_2
#error "Wavefold needs CL_TARGET_OPENCL_VERSION to be 120 or more. Raise it, or define WAVEFOLD_NO_OPENCL."
#endif
