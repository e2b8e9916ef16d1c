// The hash from which the named cases' data and checksums are made. bench/pytorch_case.py has it too.
#pragma once

namespace wavefold::bench {

/// Mixes the bits of a 32-bit index. Plain numbers, traced numbers and CUDA kernels all go through it.
struct hash_function {
  template <class Index, class Stream>
#ifdef __CUDACC__
  __host__ __device__
#endif
      constexpr auto
      operator()(Index index, Stream stream) const {
    auto bits = (index + stream * 0x3c6ef372U) * 0x1e3779b1U;
    bits = (bits ^ bits >> 15) * 0x05ebca6bU;
    bits = (bits ^ bits >> 13) * 0x42b2ae35U;
    return bits ^ bits >> 16;
  }
};
inline constexpr hash_function hashed;

}  // namespace wavefold::bench
