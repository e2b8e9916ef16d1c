// CUB's sorts at their best: scratch and results allocated ahead, and 32-bit sizes. Like ours, they keep their input.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cuda/std/functional>

#include "peers/cuda/contender.cuh"
#include "peers/cuda/sorts.hpp"
#include "peers/hashed.hpp"

namespace wavefold::bench {
namespace {

constexpr int blocks = 1024, threads = 256;

__global__ void number(int* places, int count) {
  for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) places[i] = i;
}

__device__ u64 bits_of(float value) { return __float_as_uint(value); }
__device__ u64 bits_of(std::int32_t value) { return static_cast<u64>(value); }
__device__ u64 bits_of(std::int64_t value) { return static_cast<u64>(value); }

/// As `checksum_of` in compare/random_case.cpp.
template <class T>
__global__ void add_checksum(const T* x, unsigned count, unsigned* total) {
  const hash_function hash{};
  unsigned sum = 0;
  for (unsigned i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    const u64 bits = bits_of(x[i]);
    sum += hash(hash(static_cast<unsigned>(bits), static_cast<unsigned>(bits >> 32)), i);
  }
  atomicAdd(total, sum);
}

template <class T>
T read_one(const T* place) {
  T value{};
  check(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

template <class T>
class array {
 public:
  explicit array(u64 count) : count_(count), memory_(allocate(std::max<u64>(count, 1) * sizeof(T))) {}

  T* get() const { return static_cast<T*>(memory_.get()); }
  void fill_bytes(int byte) const { check(cudaMemset(get(), byte, count_ * sizeof(T))); }

  field sample() const { return sample(count_); }
  field sample(u64 count) const {
    std::vector<double> values{static_cast<double>(count)};
    for (const u64 place : spread_places(count)) values.push_back(static_cast<double>(read_one(get() + place)));
    return to_field(std::move(values));
  }

  field checksum() const {
    const array<unsigned> total(1);
    total.fill_bytes(0);
    add_checksum<<<blocks, threads>>>(get(), static_cast<unsigned>(count_), total.get());
    return to_field(std::vector{read_one(total.get())});
  }

 private:
  u64 count_;
  std::shared_ptr<void> memory_;
};

/// The memory that a job's routines share.
template <class Key>
struct sort_arrays {
  explicit sort_arrays(const sort_job& job)
      : source(job.keys),
        count(static_cast<int>(source.data->count())),
        has_values(job.has_values),
        keys(on_device<Key>(source)),
        sorted_keys(count),
        values(has_values ? count : 0),
        sorted_values(has_values ? count : 0) {
    if (has_values) number<<<blocks, threads>>>(values.get(), count);
  }

  operand source;  ///< Owns `keys`.
  int count;
  bool has_values;
  const Key* keys;
  array<Key> sorted_keys;
  array<int> values;
  array<int> sorted_values;
};

/// `routine(scratch, bytes)` is called first with no scratch, to learn its size.
template <class Key, class Routine>
contender enter_sort(const char* name, const sort_arrays<Key>& a, Routine routine) {
  std::size_t bytes = 0;
  check(routine(nullptr, bytes));
  contender entry{"CUB", cub_routine(name)};
  entry.enqueue = [=, scratch = allocate(bytes + 1)] {
    std::size_t size = bytes;
    check(routine(scratch.get(), size));
  };
  entry.wait = [] { check(cudaStreamSynchronize(nullptr)); };
  entry.poison = [a] {
    a.sorted_keys.fill_bytes(0xff);
    a.sorted_values.fill_bytes(0xff);
  };
  entry.read = [a]() -> std::vector<field> {
    if (!a.has_values) return {a.sorted_keys.sample(), a.sorted_keys.checksum()};
    return {a.sorted_keys.sample(), a.sorted_values.sample(), a.sorted_keys.checksum(), a.sorted_values.checksum()};
  };
  return entry;
}

template <class Key>
std::vector<contender> whole_sorts(const sort_job& job) {
  const sort_arrays<Key> a(job);
  const auto radix = [a](void* scratch, std::size_t& bytes) {
    using sort = cub::DeviceRadixSort;
    if (!a.has_values) return sort::SortKeys(scratch, bytes, a.keys, a.sorted_keys.get(), a.count);
    return sort::SortPairs(scratch, bytes, a.keys, a.sorted_keys.get(), a.values.get(), a.sorted_values.get(), a.count);
  };
  // CUB promises no stability for the merges that copy, but they share the code of its stable ones.
  const auto merge = [a](void* scratch, std::size_t& bytes) {
    using sort = cub::DeviceMergeSort;
    const cuda::std::less<Key> less;
    if (!a.has_values) return sort::SortKeysCopy(scratch, bytes, a.keys, a.sorted_keys.get(), a.count, less);
    return sort::SortPairsCopy(scratch, bytes, a.keys, a.values.get(), a.sorted_keys.get(), a.sorted_values.get(),
                               a.count, less);
  };
  std::vector<contender> entries{enter_sort("DeviceRadixSort", a, radix)};
  // A merge has more passes at every doubling, so it can win only on few keys or wide ones.
  if (a.count <= 1 << 23 || sizeof(Key) == 8) entries.push_back(enter_sort("DeviceMergeSort", a, merge));
  return entries;
}

template <class Sort>
contender enter_segmented(const char* name, const sort_arrays<float>& a, const array<int>& offsets, int segments) {
  return enter_sort(name, a, [=](void* scratch, std::size_t& bytes) {
    const int* begins = offsets.get();
    if (!a.has_values)
      return Sort::SortKeys(scratch, bytes, a.keys, a.sorted_keys.get(), a.count, segments, begins, begins + 1);
    return Sort::SortPairs(scratch, bytes, a.keys, a.sorted_keys.get(), a.values.get(), a.sorted_values.get(), a.count,
                           segments, begins, begins + 1);
  });
}

std::vector<contender> segmented_sorts(const sort_job& job) {
  const sort_arrays<float> a(job);
  const array<int> offsets(job.offsets.size());
  check(cudaMemcpy(offsets.get(), job.offsets.data(), job.offsets.size() * sizeof(int), cudaMemcpyHostToDevice));
  const int segments = static_cast<int>(job.offsets.size()) - 1;
  std::vector<contender> entries{
      enter_segmented<cub::DeviceSegmentedSort>("DeviceSegmentedSort", a, offsets, segments)};
  // The radix sort gives each segment a block, which short ones leave idle.
  if (a.count / segments >= 256)
    entries.push_back(enter_segmented<cub::DeviceSegmentedRadixSort>("DeviceSegmentedRadixSort", a, offsets, segments));
  return entries;
}

}  // namespace

std::vector<contender> cub_sorts(const sort_job& job) {
  if (!job.offsets.empty()) return segmented_sorts(job);
  if (job.is_float) return whole_sorts<float>(job);
  return job.keys.data->element_bytes() == 8 ? whole_sorts<std::int64_t>(job) : whole_sorts<std::int32_t>(job);
}

std::vector<contender> cub_sort_and_reduce(const operand& keys, const operand& values) {
  const int count = static_cast<int>(keys.data->count());
  const array<u64> sorted_keys(count), distinct_keys(count);
  const array<float> sorted_values(count), sums(count);
  const array<int> runs(1);
  const auto sort = [=, k = on_device<u64>(keys), v = on_device<float>(values)](void* scratch, std::size_t& bytes) {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, k, sorted_keys.get(), v, sorted_values.get(), count));
  };
  const auto reduce = [=](void* scratch, std::size_t& bytes) {
    check(cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys.get(), distinct_keys.get(), sorted_values.get(),
                                         sums.get(), runs.get(), cuda::std::plus<float>{}, count));
  };
  std::size_t to_sort = 0, to_reduce = 0;
  sort(nullptr, to_sort);
  reduce(nullptr, to_reduce);
  contender entry{"CUB", cub_routine("DeviceRadixSort and ReduceByKey")};
  entry.enqueue = [=, kept = std::pair(keys, values), scratch = allocate(std::max(to_sort, to_reduce))] {
    std::size_t bytes = to_sort;
    sort(scratch.get(), bytes);
    reduce(scratch.get(), bytes = to_reduce);
    read_one(runs.get());
  };
  entry.wait = [] { check(cudaStreamSynchronize(nullptr)); };
  entry.poison = [=] { sums.fill_bytes(0xff); };
  entry.read = [=] { return std::vector{sums.sample(read_one(runs.get()))}; };
  return {entry};
}

}  // namespace wavefold::bench
