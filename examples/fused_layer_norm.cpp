// An application's own kernel that reduces with functions from wf::workgroup_source, here each row's mean and variance.
// LayerNorm itself needs no such kernel: see layer_norm.cpp.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>
#include <wavefold/opencl.hpp>
#include <wavefold/workgroup_source.hpp>

namespace wf = wavefold;

constexpr const char* layer_norm = R"(
kernel void layer_norm(global float* matrix, uint columns) {
  local uint scratch[SCRATCH_WORDS];
  global float* x = matrix + get_group_id(0) * columns;

  row_state mine = row_identity();
  for (uint i = get_local_id(0); i < columns; i += get_local_size(0)) mine = row_add(mine, x[i]);
  const row_result whole = row_total(mine, scratch);

  const float mean = whole.field0, scale = rsqrt(whole.field1 + 1e-5f);
  for (uint i = get_local_id(0); i < columns; i += get_local_size(0)) x[i] = (x[i] - mean) * scale;
})";

int main() try {
  const wf::device dev("opencl");
  cl::CommandQueue queue = wf::opencl::native(dev);

  const auto spread = wf::op::then(wf::op::moments, [](auto m) { return std::tuple{m.mean, m.variance()}; });
  const wf::kernel_source row = wf::workgroup_source<float>(dev, spread, "row");
  const cl::Program program(queue.getInfo<CL_QUEUE_CONTEXT>(), row.code + row.attributes + layer_norm);
  program.build((row.build_options + " -DSCRATCH_WORDS=" + std::to_string(row.scratch_words)).c_str());

  // Row r alternates 10000 - (r + 1) and 10000 + (r + 1), so every row becomes -1, 1, -1, ...
  constexpr cl_uint rows = 5, columns = 1000;
  const auto sign = [](std::size_t i) { return i % 2 == 0 ? -1.0f : 1.0f; };
  std::vector<float> values(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t r = i / columns;
    values[i] = 10000 + sign(i) * static_cast<float>(r + 1);
  }
  const wf::buffer<float> matrix(dev, values);

  const std::size_t group = row.workgroup_size;
  cl::KernelFunctor<cl::Buffer, cl_uint> normalize(program, "layer_norm");
  normalize({queue, cl::NDRange(rows * group), cl::NDRange(group)}, wf::opencl::native(matrix).buffer, columns);

  matrix.read(values);
  int wrong = 0;
  for (std::size_t i = 0; i < values.size(); ++i) wrong += std::abs(values[i] - sign(i)) <= 1e-3f ? 0 : 1;
  std::printf("%s, %s in workgroups of %zu: %d of %zu wrong\n", dev.info().name.c_str(),
              std::string(to_string(row.strategy)).c_str(), group, wrong, values.size());
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
