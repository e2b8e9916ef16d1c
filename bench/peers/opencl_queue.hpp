// The context, queue and uploads that the OpenCL peers share.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS

#include <CL/opencl.hpp>
#include <stdexcept>

#include "peers/peer.hpp"

namespace wavefold::bench {

class opencl_queue {
 public:
  /// Both peers get the same one, so that they read the same buffers.
  static const opencl_queue& open(const std::string& device_name) {
    static const auto* const shared = new opencl_queue(find(device_name));  // OpenCL may be gone when statics die.
    return *shared;
  }

  const cl::CommandQueue& queue() const { return queue_; }

  cl::Buffer upload(const operand& input) const {
    dataset& data = *input.data;
    return data.copy("opencl peers", [&] {
      cl::Buffer copy(context_, CL_MEM_READ_WRITE, data.bytes());
      queue_.enqueueWriteBuffer(copy, CL_TRUE, 0, data.bytes(), data.host());
      return copy;
    });
  }

  /// `launch(cl_mem)` starts work that leaves one float in that buffer.
  contender enter(const char* library, const char* routine, const std::function<void(cl_mem)>& launch) const {
    const cl::Buffer out(context_, CL_MEM_READ_WRITE, sizeof(float));
    const auto read = [queue = queue_, out] {
      float value = 0;
      queue.enqueueReadBuffer(out, CL_TRUE, 0, sizeof value, &value);
      return std::vector{to_field(std::vector{value})};
    };
    return {.library = library,
            .variant = routine,
            .enqueue = [=] { launch(out()); },
            .wait = [queue = queue_] { queue.finish(); },
            .poison = [queue = queue_, out] { queue.enqueueFillBuffer(out, ~cl_uint{0}, 0, sizeof(float)); },
            .read = read,
            .to_host =
                [=] {
                  launch(out());
                  return read();
                }};
  }

 private:
  explicit opencl_queue(const cl::Device& device) : context_(device), queue_(context_, device) {}

  static cl::Device find(const std::string& name) {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform& platform : platforms) {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices) {
        if (device.getInfo<CL_DEVICE_NAME>().find(name) != std::string::npos) return device;
      }
    }
    throw std::runtime_error("OpenCL has no device named " + name);
  }

  cl::Context context_;
  cl::CommandQueue queue_;
};

}  // namespace wavefold::bench
