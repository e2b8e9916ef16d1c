// CUB's scans at their best: scratch allocated ahead, 32-bit sizes, and counts left on the device.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "peers/cuda/contender.cuh"
#include "peers/cuda/scans.hpp"

namespace wavefold::bench {
namespace {

struct below {
  float limit;
  __device__ bool operator()(float x) const { return x < limit; }
};

template <class T>
std::vector<contender> cub_scan(const operand& input, u64 count) {
  const auto routine = [x = on_device<T>(input), n = int(count)](void* scratch, auto& bytes, T* out) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, n);
  };
  return {enter_cub<T>("InclusiveSum", count, routine, checked::sample)};
}

}  // namespace

std::vector<contender> cub_float_scan(const operand& x, u64 count) { return cub_scan<float>(x, count); }
std::vector<contender> cub_word_scan(const operand& x, u64 count) { return cub_scan<unsigned>(x, count); }

std::vector<contender> cub_select(const operand& input, u64 count, float limit, u64 kept) {
  const float* x = on_device<float>(input);
  const auto routine = [=, found = allocate(sizeof(int))](void* scratch, auto& bytes, float* out) {
    return cub::DeviceSelect::If(scratch, bytes, x, out, static_cast<int*>(found.get()), int(count), below{limit});
  };
  return {enter_cub<float>("DeviceSelect", kept, routine, checked::sample)};
}

std::vector<contender> cub_run_sums(const operand& keys, const operand& values, u64 count, u64 runs) {
  const unsigned* key = on_device<unsigned>(keys);
  const float* x = on_device<float>(values);
  const auto unique = allocate(runs * sizeof(unsigned)), found = allocate(sizeof(int));
  const auto routine = [=](void* scratch, auto& bytes, float* out) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, key, static_cast<unsigned*>(unique.get()), x, out,
                                          static_cast<int*>(found.get()), cuda::std::plus<>{}, int(count));
  };
  return {enter_cub<float>("ReduceByKey", runs, routine, checked::sample)};
}

}  // namespace wavefold::bench
