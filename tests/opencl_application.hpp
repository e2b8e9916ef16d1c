// OpenCL as an application on OpenCL-CLHPP has it. Every test sets the same macros, since they change its inline code.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <wavefold/opencl.hpp>

#include "support/devices.hpp"

namespace wavefold::test {

/// The device behind one of the library's own.
inline cl::Device native_device(const device& listed) {
  return cl::Device(detail::opencl_driver(*detail::internals::of(listed)).home()->id, true);
}

/// The code of the error that `action` throws; 0 if it throws none.
template <class Action>
errc refusal_of(const Action& action) {
  try {
    action();
  } catch (const error& refusal) {
    return refusal.code();
  }
  return {};
}

}  // namespace wavefold::test
