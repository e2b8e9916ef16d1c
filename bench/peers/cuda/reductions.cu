// CUB and cuBLAS at their best: scratch allocated ahead, 32-bit sizes, and results fetched into pinned memory.
#include <cublas_v2.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "peers/cuda/contender.cuh"

namespace wavefold::bench {
namespace {

using bench::check;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct maximum {
  float value;
  std::int64_t index;
};

std::vector<field> fields_of(const std::vector<maximum>& values) {
  return {to_field(std::vector{values[0].value}), to_field(std::vector{values[0].index})};
}

template <class T>
contender cub_sum(const job& work) {
  return enter_cub<T>("Sum", 1, [x = on_device<T>(work.x), n = int(work.count)](void* scratch, auto& bytes, T* out) {
    return cub::DeviceReduce::Sum(scratch, bytes, x, out, n);
  });
}

contender cub_argmax(const job& work) {
  const auto routine = [x = on_device<float>(work.x), n = int(work.count)](void* scratch, auto& bytes, maximum* out) {
    return cub::DeviceReduce::ArgMax(scratch, bytes, x, out ? &out->value : nullptr, out ? &out->index : nullptr, n);
  };
  return enter_cub<maximum>("ArgMax", 1, routine);
}

contender cub_segment_sums(const job& work) {
  const float* x = on_device<float>(work.x);
  const int* offsets = on_device<int>(work.y);
  return enter_cub<float>("segmented Sum", work.outputs, [=, k = work.outputs](void* scratch, auto& bytes, float* out) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, out, k, offsets, offsets + 1);
  });
}

#if CUB_VERSION >= 300200
/// These have no form that takes scratch. They draw it from the stream's pool, which is told to keep its memory.
template <class T, class Determinism>
contender cub_sum_with(const char* name, const job& work, Determinism promise) {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  u64 kept_bytes = ~u64{0};
  check(cudaGetDevice(&device));
  check(cudaDeviceGetDefaultMemPool(&pool, device));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  return enter<T>("CUB", cub_routine(name), 1, [promise, x = on_device<T>(work.x), n = int(work.count)](T* out) {
    check(cub::DeviceReduce::Sum(x, out, n, cuda::execution::require(promise)));
  });
}

template <class T>
std::vector<contender> cub_sums(const job& work) {
  return {cub_sum<T>(work), cub_sum_with<T>("Sum with atomics", work, cuda::execution::determinism::not_guaranteed)};
}

template <class T>
std::vector<contender> cub_repeatable_sums(const job& work) {
  return {cub_sum_with<T>("reproducible Sum", work, cuda::execution::determinism::gpu_to_gpu)};
}

std::vector<contender> cub_row_sums(const job& work) {
  const auto routine = [x = on_device<float>(work.x), k = work.outputs, length = int(work.count / work.outputs)](
                           void* scratch, auto& bytes, float* out) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, out, k, length);
  };
  return {enter_cub<float>("fixed-size segmented Sum", work.outputs, routine)};
}
#else
template <class T>
std::vector<contender> cub_sums(const job& work) {
  return {cub_sum<T>(work)};
}

template <class T>
std::vector<contender> cub_repeatable_sums(const job&) {
  return {};
}

std::vector<contender> cub_row_sums(const job&) { return {}; }
#endif

contender copy(const job& work) {
  const auto launch = [x = on_device<float>(work.x), bytes = work.count * sizeof(float)](float* out) {
    check(cudaMemcpyAsync(out, x, bytes, cudaMemcpyDeviceToDevice));
  };
  return enter<float>("CUDA", "copy", work.count, launch, checked::sample);
}

class cuda_peer {
 public:
  cuda_peer() {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle));
    blas_.reset(handle, cublasDestroy);
    check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  }

  std::vector<contender> operator()(const job& work) const {
    const u64 width = work.x.data->element_bytes();
    switch (work.task) {
      case task::sum: return width == 8 ? cub_sums<double>(work) : cub_sums<float>(work);
      case task::repeatable_sum:
        return width == 8 ? cub_repeatable_sums<double>(work) : cub_repeatable_sums<float>(work);
      case task::row_sums: return cub_row_sums(work);
      case task::copy: return {copy(work)};
      case task::argmax: return {cub_argmax(work)};
      case task::segment_sums: return {cub_segment_sums(work)};
      case task::dot: return {width == 8 ? dot<double>(work, cublasDdot) : dot<float>(work, cublasSdot)};
      case task::norm2: return {norm2(work)};
      default: return width == 2 ? half_products(work) : std::vector{product(work)};
    }
  }

 private:
  template <class T, class Routine>
  contender dot(const job& work, Routine routine) const {
    return enter<T>("cuBLAS", "dot", 1,
                    [routine, blas = blas_, n = int(work.count), x = on_device<T>(work.x),
                     y = on_device<T>(work.y)](T* out) { check(routine(blas.get(), n, x, 1, y, 1, out)); });
  }

  contender norm2(const job& work) const {
    return enter<float>("cuBLAS", "nrm2", 1,
                        [blas = blas_, n = int(work.count), x = on_device<float>(work.x)](float* out) {
                          check(cublasSnrm2(blas.get(), n, x, 1, out));
                        });
  }

  /// With its factors on the host, cuBLAS can see that beta is 0 before it picks a kernel.
  template <class Routine>
  contender with_host_factors(const char* name, u64 outputs, Routine routine) const {
    return enter<float>("cuBLAS", name, outputs, [routine, blas = blas_](float* out) {
      const float one = 1;
      const float zero = 0;
      check(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_HOST));
      const cublasStatus_t status = routine(blas.get(), &one, &zero, out);
      check(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_DEVICE));
      check(status);
    });
  }

  // cuBLAS is column-major, so it sees the transpose: `width` rows by `height` columns.
  contender product(const job& work) const {
    const bool by_row = work.task == task::matrix_vector;
    const int width = int(by_row ? work.count / work.outputs : work.outputs);
    const int height = int(work.count / width);
    const float* matrix = on_device<float>(work.x);
    const float* vector = on_device<float>(work.y);
    return with_host_factors("gemv", work.outputs, [=](cublasHandle_t blas, auto one, auto zero, float* out) {
      return cublasSgemv(blas, by_row ? CUBLAS_OP_T : CUBLAS_OP_N, width, height, one, matrix, width, vector, 1, zero,
                         out, 1);
    });
  }

  std::vector<contender> half_products(const job& work) const {
    const int height = int(work.outputs);
    const int width = int(work.count / work.outputs);
    const __half* matrix = on_device<__half>(work.x);
    const __half* vector = on_device<__half>(work.y);
    const auto gemv = [=](cublasHandle_t blas, auto one, auto zero, float* out) {
      return cublasHSSgemvStridedBatched(blas, CUBLAS_OP_T, width, height, one, matrix, width, 0, vector, 1, 0, zero,
                                         out, 1, 0, 1);
    };
    const auto gemm = [=](cublasHandle_t blas, auto one, auto zero, float* out) {
      return cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, height, 1, width, one, matrix, CUDA_R_16F, width, vector,
                          CUDA_R_16F, width, zero, out, CUDA_R_32F, height, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    };
    return {with_host_factors("gemv", work.outputs, gemv), with_host_factors("gemm", work.outputs, gemm)};
  }

  std::shared_ptr<cublasContext> blas_;
};

}  // namespace

peer open_cuda(const std::string& device_name) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index));
    if (device_name.find(properties.name) == std::string::npos) continue;
    check(cudaSetDevice(index));
    return cuda_peer();
  }
  throw std::runtime_error("CUDA has no device named " + device_name);
}

}  // namespace wavefold::bench
