#include <cub/device/device_histogram.cuh>

#include "peers/cuda/contender.cuh"
#include "peers/cuda/histogram.hpp"

namespace wavefold::bench {
namespace {

template <class T, class Level>
std::vector<contender> histogram_even(const operand& x, u64 count, u64 bins, Level high) {
  const auto routine = [=, samples = on_device<T>(x)](void* scratch, auto& bytes, unsigned* out) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, out, int(bins + 1), Level{0}, high, int(count));
  };
  return {enter_cub<unsigned>("HistogramEven", bins, routine)};
}

}  // namespace

std::vector<contender> cub_float_histogram(const operand& x, u64 count, u64 bins) {
  return histogram_even<float>(x, count, bins, 1.0F);
}

std::vector<contender> cub_byte_histogram(const operand& x, u64 count) {
  return histogram_even<std::uint8_t>(x, count, 256, 256);
}

}  // namespace wavefold::bench
