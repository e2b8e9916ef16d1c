// A kernel with a barrier left out, to prove that Oclgrind's reports are seen.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

int main() {
  const cl::Program program(R"(
    kernel void swap_neighbours(global int* out) {
      local int shared[2];
      shared[get_local_id(0)] = get_local_id(0);
      out[get_local_id(0)] = shared[1 - get_local_id(0)];
    })",
                            true);
  const cl::Buffer out(CL_MEM_READ_WRITE, 2 * sizeof(int));
  cl::KernelFunctor<cl::Buffer>(program, "swap_neighbours")(cl::EnqueueArgs(cl::NDRange(2), cl::NDRange(2)), out)
      .wait();
}
