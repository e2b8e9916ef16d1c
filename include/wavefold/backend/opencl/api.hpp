// The OpenCL calls that the back end makes, as a table filled at run time, with their errors and handles.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "wavefold/api/opencl_types.hpp"
#include "wavefold/backend/library.hpp"
#include "wavefold/core/error.hpp"

/// All are in OpenCL 1.2, so the table is the same whichever version a translation unit targets.
// clang-format off
#define WAVEFOLD_OPENCL_CALLS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clCreateContext) X(clRetainContext) X(clReleaseContext) \
  X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) \
  X(clCreateBuffer) X(clRetainMemObject) X(clReleaseMemObject) X(clGetMemObjectInfo) \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram) X(clReleaseProgram) \
  X(clGetProgramInfo) X(clGetProgramBuildInfo) \
  X(clCreateKernel) X(clReleaseKernel) X(clGetKernelWorkGroupInfo) X(clSetKernelArg) \
  X(clEnqueueNDRangeKernel) X(clEnqueueFillBuffer) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) \
  X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueMarkerWithWaitList) X(clFlush) X(clFinish) \
  X(clWaitForEvents) X(clRetainEvent) X(clReleaseEvent) X(clGetEventInfo) X(clGetEventProfilingInfo)
// clang-format on

namespace wavefold::detail::backend::opencl {

/// Each device has a copy of its own, so a test can make any call fail.
struct api {
#define WAVEFOLD_DECLARE(name) decltype(&::name) name = nullptr;
  WAVEFOLD_OPENCL_CALLS(WAVEFOLD_DECLARE)
#undef WAVEFOLD_DECLARE
  /// Spelled out, since naming it draws a deprecation warning and its successor needs OpenCL 2.0.
  cl_command_queue(CL_API_CALL* clCreateCommandQueue)(cl_context, cl_device_id, cl_command_queue_properties,
                                                      cl_int*) = nullptr;

  decltype(&::clGetExtensionFunctionAddressForPlatform) clGetExtensionFunctionAddressForPlatform = nullptr;

  explicit operator bool() const { return clGetPlatformIDs != nullptr; }
};

/// The calls of the system's loader; an empty table if there is none, or it is older than OpenCL 1.2.
inline api load() {
  const library loader {
#if defined(_WIN32)
    "OpenCL.dll"
#elif defined(__APPLE__)
    "libOpenCL.1.dylib", "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
    "libOpenCL.so.1", "libOpenCL.so"
#endif
  };
  api cl;
#define WAVEFOLD_LOAD(name)                          \
  cl.name = loader.symbol<decltype(cl.name)>(#name); \
  if (cl.name == nullptr) return {};
  WAVEFOLD_OPENCL_CALLS(WAVEFOLD_LOAD)
  WAVEFOLD_LOAD(clCreateCommandQueue)
  WAVEFOLD_LOAD(clGetExtensionFunctionAddressForPlatform)
#undef WAVEFOLD_LOAD
  return cl;
}

[[noreturn]] inline void fail_call(cl_int status, const char* call) {
  const std::string what = text(call, " failed with OpenCL error ", status);
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: fail(errc::out_of_memory, what, ": out of memory; free some buffers or use less data");
    case CL_OUT_OF_RESOURCES: fail(errc::out_of_memory, what, ": the device is out of resources, or a kernel faulted");
    case CL_DEVICE_NOT_AVAILABLE: fail(errc::device_lost, what, ": the device is not available; open it again");
    case CL_INVALID_EVENT_WAIT_LIST: fail(errc::invalid_argument, what, ": the wait list holds an invalid event");
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      fail(errc::driver_failure, what, ": the command, or an event that it waited for, ended in an error");
    default: fail(errc::driver_failure, what);
  }
}

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail_call(status, call);
}

template <class Handle>
struct releaser {
  cl_int(CL_API_CALL* release)(Handle) = nullptr;
  void operator()(Handle handle) const { release(handle); }
};

/// One reference to an OpenCL object.
template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, releaser<Handle>>;

template <class Handle>
owned<Handle> own(Handle handle, cl_int(CL_API_CALL* release)(Handle)) {
  return owned<Handle>(handle, {release});
}

/// A fixed-size answer of one of the clGet...Info calls.
template <class T, class Call, class... Subject>
T query(const char* name, Call call, Subject... subject) {
  T answer{};
  check(call(subject..., sizeof(T), &answer, nullptr), name);  // NOLINT(bugprone-sizeof-expression): T may be a handle.
  return answer;
}

/// An answer of any size, as bytes. Empty if the driver does not know the question.
template <class Call, class... Subject>
std::string query_bytes(const char* name, Call call, Subject... subject) {
  std::size_t size = 0;
  const cl_int status = call(subject..., 0, nullptr, &size);
  if (status == CL_INVALID_VALUE) return {};
  check(status, name);
  std::string answer(size, '\0');
  if (size != 0) check(call(subject..., size, answer.data(), nullptr), name);
  return answer;
}

/// Drivers end their strings with a zero, and some pad them.
inline std::string trimmed(std::string answer) {
  answer.erase(answer.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return answer.erase(0, answer.find_first_not_of(' '));
}

}  // namespace wavefold::detail::backend::opencl
