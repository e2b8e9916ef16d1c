// Conjugate gradient in an OpenCL-CLHPP application. The dots stay on the device, so the host waits only once.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <cmath>
#include <cstdio>
#include <tuple>
#include <vector>
#include <wavefold/opencl.hpp>

namespace wf = wavefold;

// The matrix is the application's own kernel.
constexpr const char* source = R"(
kernel void laplacian(global const float* p, global float* ap) {
  const size_t i = get_global_id(0);
  ap[i] = 2 * p[i] - (i > 0 ? p[i - 1] : 0) - (i + 1 < get_global_size(0) ? p[i + 1] : 0);
})";

/// The terms of r·r and p·Ap.
constexpr auto products = [](auto r, auto p, auto ap) { return std::tuple{r * r, p * ap}; };

/// The new x, r and r·r. The guard keeps a converged solution as it is.
constexpr auto descend = [](auto x, auto r, auto p, auto ap, auto r_r, auto p_ap) {
  const auto alpha = wf::select(p_ap > 0, r_r / p_ap, 0.0f);
  const auto next = r - alpha * ap;
  return std::tuple{x + alpha * p, next, wf::across(next * next, wf::op::sum)};
};

constexpr auto next_direction = [](auto r, auto p, auto r_r, auto next_r_r) {
  return r + wf::select(r_r > 0, next_r_r / r_r, 0.0f) * p;
};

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
  const cl::EnqueueArgs each(queue, cl::NDRange(n));

  const auto filled = [&](float value) {
    std::vector<float> values(n, value);
    return cl::Buffer(queue, values.begin(), values.end(), false);
  };
  const cl::Buffer solution = filled(0), residual = filled(1), direction = filled(1), product = filled(0);

  const wf::device dev = wf::opencl::adopt(queue);
  const auto x = wf::opencl::wrap<float>(dev, solution), r = wf::opencl::wrap<float>(dev, residual);
  const auto p = wf::opencl::wrap<float>(dev, direction), ap = wf::opencl::wrap<float>(dev, product);
  const wf::axes all{0};  // Naming the axis leaves a dot on the device.
  const wf::buffer<float> next_r_r(dev, 1);
  const wf::sequence update = wf::capture(dev, [&] {
    const auto [r_r, p_ap] = wf::reduce(wf::map(products, r, p, ap), wf::op::sum, all);
    wf::assign(std::tuple{x, r, next_r_r}, wf::map_along(descend, all, x, r, p, ap, r_r, p_ap));
    wf::assign(p, wf::map(next_direction, r, p, r_r, next_r_r));
  });
  for (std::size_t step = 0; step < n; ++step) {
    laplacian(each, direction, product);
    update.enqueue();
  }

  const std::vector<float> found = x.read();
  int wrong = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const auto exact = static_cast<float>((i + 1) * (n - i)) / 2;
    wrong += std::abs(found[i] - exact) <= 1e-4f * exact ? 0 : 1;
  }
  std::printf("%s: x[49] = %g, %d of %zu wrong\n", dev.info().name.c_str(), found[49], wrong, n);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
