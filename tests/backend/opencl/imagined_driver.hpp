// An OpenCL driver that only answers questions about its device.
#pragma once

#include <map>
#include <string>

#include "wavefold/backend/opencl/describe.hpp"

namespace wavefold::test {

/// Stands in for a device and its platform. The handle of both is its address.
struct imagined_driver {
  std::map<cl_uint, std::string> answers;

  imagined_driver(const char* platform, cl_uint vendor, const char* name, const char* version, const char* language,
                  const char* extensions) {
    answers = {{CL_PLATFORM_NAME, platform},       {CL_DEVICE_NAME, name},
               {CL_DEVICE_VERSION, version},       {CL_DEVICE_OPENCL_C_VERSION, language},
               {CL_DEVICE_EXTENSIONS, extensions}, {CL_DEVICE_PROFILE, "FULL_PROFILE"}};
    set(CL_DEVICE_VENDOR_ID, vendor);
    set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
    set(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{49152});
    set(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{20} << 30);
    for (const cl_uint yes :
         {cl_uint{CL_DEVICE_AVAILABLE}, cl_uint{CL_DEVICE_COMPILER_AVAILABLE}, cl_uint{CL_DEVICE_ENDIAN_LITTLE}})
      set(yes, cl_bool{1});
  }

  template <class T>
  void set(cl_uint what, const T& answer) {
    answers[what].assign(reinterpret_cast<const char*>(&answer), sizeof answer);
  }

  template <class Handle>
  static cl_int CL_API_CALL answer(Handle handle, cl_uint what, std::size_t room, void* to, std::size_t* size) {
    const auto& known = reinterpret_cast<imagined_driver*>(handle)->answers;
    const auto found = known.find(what);
    if (found == known.end()) return CL_INVALID_VALUE;
    if (size != nullptr) *size = found->second.size();
    if (to != nullptr) found->second.copy(static_cast<char*>(to), room);
    return CL_SUCCESS;
  }

  detail::backend::opencl::description described() {
    set(CL_DEVICE_PLATFORM, static_cast<void*>(this));
    detail::backend::opencl::api cl;
    cl.clGetDeviceInfo = answer<cl_device_id>;
    cl.clGetPlatformInfo = answer<cl_platform_id>;
    return describe(cl, reinterpret_cast<cl_device_id>(this));
  }
};

}  // namespace wavefold::test
