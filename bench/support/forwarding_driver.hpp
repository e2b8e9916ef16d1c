// A driver that passes every call on to a real device's, for benchmarks and tests to override what they watch.
#pragma once

#include <wavefold/wavefold.hpp>

#include "wavefold/backend/device.hpp"

namespace wavefold::bench {

class forwarding_driver : public detail::backend::device {
 public:
  using memory_ptr = std::shared_ptr<detail::backend::memory>;
  using program_ptr = std::shared_ptr<detail::backend::program>;
  using completion_ptr = std::shared_ptr<detail::backend::completion>;
  using command_list = detail::backend::command_list;

  explicit forwarding_driver(const wavefold::device& real) : owner_(detail::internals::of(real)) {}

  const device_info& info() const override { return real().info(); }
  /// As the real device's options have lowered them.
  const detail::device_capabilities& capabilities() const override { return owner_->capabilities(); }
  std::string compiler_version() const override { return real().compiler_version(); }

  memory_ptr allocate(std::uint64_t bytes, detail::backend::placement where) override {
    return real().allocate(bytes, where);
  }
  void write(const memory_ptr& to, std::uint64_t offset, std::span<const std::byte> from) override {
    real().write(to, offset, from);
  }
  void read(const memory_ptr& from, std::uint64_t offset, std::span<std::byte> to) override {
    real().read(from, offset, to);
  }
  completion_ptr read_async(const memory_ptr& from, std::uint64_t offset, std::span<std::byte> to) override {
    return real().read_async(from, offset, to);
  }
  memory_ptr make_table(std::span<const std::byte> contents) override { return real().make_table(contents); }
  memory_ptr make_image(const detail::backend::texels& contents) override { return real().make_image(contents); }

  program_ptr build(const detail::ir::kernel& kernel, const std::string& binary) override {
    return real().build(kernel, binary);
  }
  completion_ptr submit(const command_list& list) override { return real().submit(list); }
  void run(const command_list& list, const memory_ptr& result, std::span<std::byte> to) override {
    real().run(list, result, to);
  }
  double time(const command_list& list) override { return real().time(list); }

 protected:
  detail::backend::device& real() const { return owner_->driver(); }

 private:
  std::shared_ptr<detail::device_engine> owner_;
};

}  // namespace wavefold::bench
