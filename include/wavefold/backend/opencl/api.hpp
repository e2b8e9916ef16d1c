// The OpenCL calls that the back end makes, as a table filled at run time, with their errors and handles.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "wavefold/api/opencl_types.hpp"
#include "wavefold/backend/library.hpp"
#include "wavefold/backend/life_cycle.hpp"

/// All are in OpenCL 1.2, so the table is the same whichever version a translation unit targets.
// clang-format off
#define WAVEFOLD_OPENCL_CALLS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clCreateContext) X(clRetainContext) X(clReleaseContext) \
  X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) \
  X(clCreateBuffer) X(clRetainMemObject) X(clReleaseMemObject) X(clGetMemObjectInfo) \
  X(clCreateImage) X(clGetImageInfo) \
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

inline std::span<const char* const> loader_names(operating_system on) {
  static constexpr const char* windows[] = {"OpenCL.dll"};
  static constexpr const char* apple[] = {"libOpenCL.1.dylib", "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
  static constexpr const char* android[] = {"libOpenCL.so", "libOpenCL-pixel.so", "libOpenCL-car.so"};
  static constexpr const char* other[] = {"libOpenCL.so.1", "libOpenCL.so"};
  if (on == operating_system::windows) return windows;
  if (on == operating_system::apple) return apple;
  if (on == operating_system::android) return android;
  return other;
}

/// The calls of a loader; an empty table if there is none, or it is older than OpenCL 1.2.
template <class Library>
api load(const Library& loader) {
  // Google's phones have a wrapper, which must be switched on and then hands out the calls itself.
  const auto enable = reinterpret_cast<void (*)()>(loader.symbol("enableOpenCL"));
  const auto wrapped = reinterpret_cast<void* (*)(const char*)>(loader.symbol("loadOpenCLPointer"));
  if (enable != nullptr) enable();
  bool complete = true;
  const auto find = [&](const char* name) {
    void* found = wrapped != nullptr ? wrapped(name) : loader.symbol(name);
    complete = complete && found != nullptr;
    return found;
  };
  api cl;
#define WAVEFOLD_LOAD(name) cl.name = reinterpret_cast<decltype(cl.name)>(find(#name));
  WAVEFOLD_OPENCL_CALLS(WAVEFOLD_LOAD)
  WAVEFOLD_LOAD(clCreateCommandQueue)
  WAVEFOLD_LOAD(clGetExtensionFunctionAddressForPlatform)
#undef WAVEFOLD_LOAD
  return complete ? cl : api{};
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
  void operator()(Handle handle) const {
    if (life_cycle::opencl.is_callable()) release(handle);
  }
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
