// Conjugate gradient in an OpenCL-CLHPP application. The dots stay on the device, so the host waits only once.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <cmath>
#include <cstdio>
#include <vector>
#include <wavefold/opencl.hpp>

namespace wf = wavefold;

// dots[0] and dots[1] take turns as r.r, and dots[2] is p.Ap. The guards keep a converged solution as it is.
constexpr const char* source = R"(
kernel void laplacian(global const float* p, global float* ap) {
  const size_t i = get_global_id(0);
  ap[i] = 2 * p[i] - (i > 0 ? p[i - 1] : 0) - (i + 1 < get_global_size(0) ? p[i + 1] : 0);
}
kernel void descend(global float* x, global float* r, global const float* p, global const float* ap,
                    global const float* dots, uint now) {
  const size_t i = get_global_id(0);
  const float alpha = dots[2] > 0 ? dots[now] / dots[2] : 0;
  x[i] += alpha * p[i];
  r[i] -= alpha * ap[i];
}
kernel void turn(global float* p, global const float* r, global const float* dots, uint now) {
  const size_t i = get_global_id(0);
  p[i] = r[i] + (dots[now] > 0 ? dots[1 - now] / dots[now] : 0) * p[i];
})";

/// The first platform need not be the one with the GPU.
cl::Device gpu_if_any() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    cl_device_id gpu = nullptr;
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &gpu, nullptr) == CL_SUCCESS) return cl::Device(gpu);
  }
  return cl::Device::getDefault();
}

int main() try {
  constexpr std::size_t n = 100;
  const cl::Context context(gpu_if_any());
  cl::CommandQueue queue(context);
  const cl::Program program(context, source);
  program.build();
  cl::KernelFunctor<cl::Buffer, cl::Buffer> laplacian(program, "laplacian");
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer, cl::Buffer, cl_uint> descend(program, "descend");
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl_uint> turn(program, "turn");
  const cl::EnqueueArgs each(queue, cl::NDRange(n));

  const auto filled = [&](std::size_t count, float value) {
    std::vector<float> values(count, value);
    return cl::Buffer(queue, values.begin(), values.end(), false);
  };
  const cl::Buffer x = filled(n, 0), r = filled(n, 1), p = filled(n, 1), ap = filled(n, 0), dots = filled(3, 0);

  const wf::device dev = wf::opencl::adopt(queue);
  const auto view = [&](const cl::Buffer& buffer) { return wf::opencl::wrap<float>(dev, buffer); };
  const auto r_r = wf::zip(view(r), view(r));
  const auto p_ap = wf::zip(view(p), view(ap));
  const wf::view<float> results = view(dots);
  const wf::plan dot(r_r, wf::op::dot);

  dot.enqueue(r_r, results.slice(0, 1));
  for (cl_uint step = 0; step < n; ++step) {
    const cl_uint now = step % 2;
    laplacian(each, p, ap);
    dot.enqueue(p_ap, results.slice(2, 1));
    descend(each, x, r, p, ap, dots, now);
    dot.enqueue(r_r, results.slice(1 - now, 1));
    turn(each, p, r, dots, now);
  }

  const std::vector<float> solution = view(x).read();
  int wrong = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const auto exact = static_cast<float>((i + 1) * (n - i)) / 2;
    wrong += std::abs(solution[i] - exact) <= 1e-4f * exact ? 0 : 1;
  }
  std::printf("%s: x[49] = %g, %d of %zu wrong\n", dev.info().name.c_str(), solution[49], wrong, n);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
