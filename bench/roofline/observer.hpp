// A device that passes everything on to a real one, and remembers the last call's launches and their kernels.
#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <wavefold/wavefold.hpp>
#include "support/forwarding_driver.hpp"

namespace wavefold::bench {

namespace backend = detail::backend;
namespace ir = detail::ir;

class observer final : public forwarding_driver {
 public:
  explicit observer(const std::string& name) : forwarding_driver(wavefold::device(name)) {}

  const backend::command_list& last_call() const { return last_call_; }
  const ir::kernel& first_kernel() const { return kernels_.at(first_program()); }
  /// Over all its launches, since a large input takes several.
  detail::u64 groups_of_first_kernel() const {
    detail::u64 groups = 0;
    for (const backend::command& c : last_call_.commands) groups += c.kernel == first_program() ? c.groups : 0;
    return groups;
  }

  std::shared_ptr<backend::program> build(const ir::kernel& kernel, const std::string& binary) override {
    return kernels_.insert_or_assign(real().build(kernel, binary), kernel).first->first;
  }
  std::shared_ptr<backend::completion> submit(const backend::command_list& list) override {
    last_call_ = list;
    return real().submit(list);
  }
  void run(const backend::command_list& list, const std::shared_ptr<backend::memory>& result,
           std::span<std::byte> to) override {
    last_call_ = list;
    real().run(list, result, to);
  }

  /// Under Vulkan an H200 that idles for a second or two drops from 1980 to 345 MHz, and brief launches do not wake it.
  /// So a GPU first works for as long as it has rested, up to a second.
  double time(const backend::command_list& list) override {
    const auto start = clock::now();
    const auto warm = start + std::min<clock::duration>(start - last_timed_, std::chrono::seconds(1));
    while (info().kind != device_kind::cpu && clock::now() < warm) real().time(list);
    const double seconds = real().time(list);
    last_timed_ = clock::now();
    return seconds;
  }

 private:
  using clock = std::chrono::steady_clock;

  const std::shared_ptr<backend::program>& first_program() const {
    return std::ranges::find_if(last_call_.commands, [](auto& c) { return c.kernel != nullptr; })->kernel;
  }

  std::map<std::shared_ptr<backend::program>, ir::kernel> kernels_;
  backend::command_list last_call_;
  clock::time_point last_timed_;
};

/// By the device's clock.
inline double median_seconds(backend::device& driver, const backend::command_list& list, int runs) {
  driver.time(list);
  std::vector<double> seconds(static_cast<std::size_t>(runs));
  for (double& sample : seconds) sample = driver.time(list);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace wavefold::bench
