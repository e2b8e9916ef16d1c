// The host as a device: ordinary memory behind the back-end interface. It runs no kernels; its plans do its work.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstring>
#include <new>
#include <utility>

#ifndef _WIN32
#include <unistd.h>
#endif

#include "wavefold/backend/device.hpp"
#include "wavefold/core/error.hpp"
#include "wavefold/core/thread_group.hpp"

namespace wavefold::detail::host {

class memory final : public backend::memory {
 public:
  explicit memory(u64 size) : backend::memory(size, nullptr) {
    if (std::in_range<std::ptrdiff_t>(size)) data_.reset(new (std::nothrow) std::byte[static_cast<std::size_t>(size)]);
    if (!data_) fail(errc::out_of_memory, "the host has no room for ", size, " bytes: use a smaller buffer");
  }

  /// `of` was allocated by a host device.
  static std::byte* data(const backend::memory& of) { return static_cast<const memory&>(of).data_.get(); }

 private:
  std::unique_ptr<std::byte[]> data_;
};

/// The host's work is over by the time that the call returns.
class finished final : public backend::completion {
 public:
  void wait() override {}
  bool ready() override { return true; }
};

class device final : public backend::device {
 public:
  device() {
    capabilities_.compute_units = hardware_threads();
    capabilities_.max_buffers = ~0U;
    capabilities_.max_binding_bytes = capabilities_.max_allocation_bytes = any_size;
    capabilities_.int64 = capabilities_.float64 = capabilities_.converts_half_exactly = true;
  }

  static device_info describe() {
    device_info out{"host", "host", "host", "other", "", "wavefold", device_kind::cpu, any_size};
#ifndef _WIN32
    out.memory_bytes = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
#endif
    return out;
  }

  const device_info& info() const override { return info_; }
  const device_capabilities& capabilities() const override { return capabilities_; }

  std::shared_ptr<backend::memory> allocate(u64 bytes, backend::placement) override {
    return std::make_shared<memory>(bytes);
  }
  void write(const std::shared_ptr<backend::memory>& to, u64 offset, std::span<const std::byte> from) override {
    std::copy(from.begin(), from.end(), memory::data(*to) + offset);
  }
  void read(const std::shared_ptr<backend::memory>& from, u64 offset, std::span<std::byte> to) override {
    std::copy_n(memory::data(*from) + offset, to.size(), to.begin());
  }

  std::shared_ptr<backend::memory> make_table(std::span<const std::byte> contents) override {
    std::shared_ptr<backend::memory> made = std::make_shared<memory>(contents.size());
    write(made, 0, contents);
    return made;
  }

  /// A check's reference reads its texels as they lie, so each channel is a word.
  std::shared_ptr<backend::memory> make_image(const backend::texels& contents) override {
    if (bytes_of(contents.channel) != 4) return backend::device::make_image(contents);
    std::shared_ptr<backend::memory> made = make_table(contents.bytes);
    made->pitch = contents.width;
    return made;
  }

  std::shared_ptr<backend::program> build(const ir::kernel&, const std::string&) override { refuse_kernels(); }

  std::shared_ptr<backend::completion> submit(const backend::command_list& list) override {
    for (const backend::command& c : list.commands) {
      if (c.kernel) refuse_kernels();
      const backend::binding& target = list.bindings_of(c)[0];
      std::memset(memory::data(*target.storage) + target.offset, 0, static_cast<std::size_t>(target.bytes));
    }
    return std::make_shared<finished>();
  }
  void run(const backend::command_list& list, const std::shared_ptr<backend::memory>& result,
           std::span<std::byte> to) override {
    submit(list);
    if (!to.empty()) read(result, 0, to);
  }
  double time(const backend::command_list& list) override {
    const auto start = std::chrono::steady_clock::now();
    submit(list);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  [[noreturn]] static void refuse_kernels() {
    fail(errc::unsupported, "the host device has no kernels to build or record: use an OpenCL or Vulkan device");
  }

 private:
  static constexpr u64 any_size = u64{1} << 62;

  device_info info_ = describe();
  device_capabilities capabilities_;
};

}  // namespace wavefold::detail::host
