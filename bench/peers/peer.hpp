// What the comparison asks of a library, Wavefold or a peer. Plain C++17, since nvcc compiles it too.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "peers/windows.hpp"

namespace wavefold::bench {

/// Elements on the host, generated on first use and uploaded once to each API. The copies go when the dataset does.
class dataset {
 public:
  dataset(u64 count, u64 element_bytes, std::function<void(void*)> generate)
      : count_(count), element_bytes_(element_bytes), generate_(std::move(generate)) {}

  u64 count() const { return count_; }
  u64 element_bytes() const { return element_bytes_; }
  u64 bytes() const { return count_ * element_bytes_; }

  template <class T = void>
  const T* host() {
    if (!host_) {
      host_.reset(::operator new(bytes()), [](void* memory) { ::operator delete(memory); });
      generate_(host_.get());
    }
    return static_cast<const T*>(host_.get());
  }

  /// What `upload` returned when `owner` first asked.
  template <class Upload>
  auto copy(const std::string& owner, Upload upload) {
    using handle = decltype(upload());
    std::shared_ptr<void>& kept = copies_[owner];
    if (!kept) kept = std::make_shared<handle>(upload());
    return *static_cast<handle*>(kept.get());
  }

 private:
  u64 count_;
  u64 element_bytes_;
  std::function<void(void*)> generate_;
  std::shared_ptr<void> host_;
  std::map<std::string, std::shared_ptr<void>> copies_;
};

/// One field of an answer, whatever its type.
struct field {
  u64 count = 0;
  std::function<double(u64)> at;
};

template <class T>
field to_field(std::vector<T> values) {
  const auto kept = std::make_shared<std::vector<T>>(std::move(values));
  return {kept->size(), [kept](u64 i) { return static_cast<double>((*kept)[i]); }};
}

/// One library, ready to do one row's work again and again.
struct contender {
  std::string library;
  std::string variant;  ///< The routine, or the device and its settings.
  std::function<void()> enqueue;
  std::function<void()> wait;
  std::function<void()> poison;                 ///< Spoils the output, so that an element left unwritten is seen.
  std::function<std::vector<field>()> read;     ///< What `enqueue` wrote.
  std::function<std::vector<field>()> to_host;  ///< One whole call. Empty if the result stays on the device.
};

enum class task {
  sum,
  dot,
  argmax,
  norm2,
  copy,            ///< Of floats. A sample of it is checked.
  segment_sums,    ///< `y` holds `outputs` + 1 offsets of 32 bits.
  row_sums,        ///< `x` is row-major, with `outputs` rows.
  repeatable_sum,  ///< The same bits on any GPU.
  matrix_vector,   ///< `x` is row-major, with `outputs` rows.
  vector_matrix,   ///< `x` is row-major, with `outputs` columns.
};

/// Floating-point elements of 2, 4 or 8 bytes.
struct operand {
  std::shared_ptr<dataset> data = {};
  u64 first = 0;
};

struct job {
  bench::task task = task::sum;
  u64 count = 0;  ///< Elements of `x`.
  operand x;
  operand y = {};
  u64 outputs = 1;
};

/// Gives a contender for each of the library's routines that do the job.
using peer = std::function<std::vector<contender>(const job&)>;

/// Each throws if it cannot reach the device.
peer open_cuda(const std::string& device_name);
peer open_clblast(const std::string& device_name);
peer open_boost_compute(const std::string& device_name);

}  // namespace wavefold::bench
