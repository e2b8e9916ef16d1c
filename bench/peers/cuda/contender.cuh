// Makes a contender of a CUDA routine. Every .cu file in this folder is linked into wavefold-compare.
#pragma once

#include <cuda_runtime.h>

#include <cub/version.cuh>
#include <stdexcept>

#include "peers/peer.hpp"

namespace wavefold::bench {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this failure as its own.
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

inline std::shared_ptr<void> allocate(u64 bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

template <class T>
const T* on_device(const operand& input) {
  dataset& data = *input.data;
  const auto memory = data.copy("cuda", [&] {
    auto copy = allocate(data.bytes());
    check(cudaMemcpy(copy.get(), data.host(), data.bytes(), cudaMemcpyHostToDevice));
    return copy;
  });
  return static_cast<const T*>(memory.get()) + input.first;
}

/// Overload it, beside the struct, for a result of several fields.
template <class T>
std::vector<field> fields_of(std::vector<T> values) {
  return {to_field(std::move(values))};
}

/// Whether `read` gives the whole output, or its `sampled_windows`.
enum class checked { whole, sample };

/// `launch(Result*)` starts the work on the default stream.
template <class Result, class Launch>
contender enter(const char* library, const std::string& routine, u64 outputs, Launch launch,
                checked part = checked::whole) {
  const u64 bytes = outputs * sizeof(Result);
  const auto out = allocate(bytes);
  contender entry{library, routine};
  entry.enqueue = [=] { launch(static_cast<Result*>(out.get())); };
  entry.wait = [] { check(cudaStreamSynchronize(nullptr)); };
  entry.poison = [=] { check(cudaMemset(out.get(), 0xff, bytes)); };
  entry.read = [=] {
    std::vector<Result> values;
    for (const window& w : part == checked::sample ? sampled_windows(outputs) : std::vector{window{0, outputs}}) {
      values.resize(values.size() + w.count);
      check(cudaMemcpy(values.data() + values.size() - w.count, static_cast<Result*>(out.get()) + w.first,
                       w.count * sizeof(Result), cudaMemcpyDeviceToHost));
    }
    return fields_of(std::move(values));
  };
  if (outputs == 1) {
    Result* memory = nullptr;
    check(cudaMallocHost(&memory, bytes));
    entry.to_host = [=, pinned = std::shared_ptr<Result>(memory, cudaFreeHost)] {
      launch(static_cast<Result*>(out.get()));
      check(cudaMemcpyAsync(pinned.get(), out.get(), bytes, cudaMemcpyDeviceToHost));
      check(cudaStreamSynchronize(nullptr));
      return fields_of(std::vector<Result>{*pinned});
    };
  }
  return entry;
}

inline std::string cub_routine(const char* name) {
  return std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + " " + name;
}

/// `routine(scratch, bytes, Result*)` is called as CUB's are: first with no scratch, to learn its size.
template <class Result, class Routine>
contender enter_cub(const char* name, u64 outputs, Routine routine, checked part = checked::whole) {
  std::size_t bytes = 0;
  check(routine(nullptr, bytes, static_cast<Result*>(nullptr)));
  const auto launch = [=, scratch = allocate(bytes + 1)](Result* out) {
    std::size_t size = bytes;
    check(routine(scratch.get(), size, out));
  };
  return enter<Result>("CUB", cub_routine(name), outputs, launch, part);
}

}  // namespace wavefold::bench
