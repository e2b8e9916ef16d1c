// CUB's top-k at its best: scratch allocated ahead, 32-bit sizes and indices, and indices that are counted, not read.
#include <algorithm>

#include "peers/cuda/contender.cuh"
#include "peers/cuda/select.hpp"

#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#endif

namespace wavefold::bench {

std::vector<contender> cub_top_k([[maybe_unused]] const operand& input, [[maybe_unused]] u64 count,
                                 [[maybe_unused]] u64 k) {
#if CUB_VERSION >= 300200
  const float* x = on_device<float>(input);
  const auto indices = allocate(k * sizeof(int));
  const auto routine = [=](void* scratch, auto& bytes, float* out) {
    namespace execution = cuda::execution;
    return cub::DeviceTopK::MaxPairs(
        scratch, bytes, x, out, cuda::counting_iterator<int>(0), static_cast<int*>(indices.get()), int(count), int(k),
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted));
  };
  contender entry = enter_cub<float>("DeviceTopK", k, routine);
  entry.read = [=, read_values = entry.read] {
    const field found = read_values()[0];
    std::vector<int> places(k);
    check(cudaMemcpy(places.data(), indices.get(), k * sizeof(int), cudaMemcpyDeviceToHost));
    std::vector<double> values, indexed;
    for (u64 i = 0; i < k; ++i) {
      values.push_back(found.at(i));
      indexed.push_back(input.data->host<float>()[input.first + places[i]]);
    }
    for (std::vector<double>* each : {&values, &indexed}) std::sort(each->rbegin(), each->rend());
    return std::vector{to_field(std::move(values)), to_field(std::move(indexed))};
  };
  return {entry};
#else
  return {};
#endif
}

}  // namespace wavefold::bench
