// OpenCL as an application on OpenCL-CLHPP has it. Every test sets the same macros, since they change its inline code.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <wavefold/opencl.hpp>

#include "support/devices.hpp"
#include "support/failure.hpp"
#include "wavefold/backend/opencl/device.hpp"

namespace wavefold::test {

/// The device behind one of the library's own.
inline cl::Device native_device(const device& listed) {
  return cl::Device(static_cast<detail::backend::opencl::device&>(detail::internals::of(listed)->driver()).home()->id,
                    true);
}

}  // namespace wavefold::test
