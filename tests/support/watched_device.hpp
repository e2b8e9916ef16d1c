// A real device seen through a layer that counts what the engine asks of it, and can misreport its capabilities.
#pragma once

#include <mutex>

#include "support/devices.hpp"
#include "support/forwarding_driver.hpp"

namespace wavefold::test {

class watched_driver final : public bench::forwarding_driver {
 public:
  explicit watched_driver(const wavefold::device& watched)
      : forwarding_driver(watched), claims(forwarding_driver::capabilities()) {}

  const detail::device_capabilities& capabilities() const override { return claims; }

  memory_ptr allocate(std::uint64_t bytes, detail::backend::placement where) override {
    const std::lock_guard lock(mutex_);
    if (failing_allocations > 0) {
      --failing_allocations;
      throw error(errc::out_of_memory, "no room");
    }
    ++allocations;
    largest_allocation = std::max(largest_allocation, bytes);
    return real().allocate(bytes, where);
  }
  void write(const memory_ptr& to, std::uint64_t offset, std::span<const std::byte> from) override {
    const std::lock_guard lock(mutex_);
    ++writes;
    real().write(to, offset, from);
  }
  void read(const memory_ptr& from, std::uint64_t offset, std::span<std::byte> to) override {
    const std::lock_guard lock(mutex_);
    ++waits;
    real().read(from, offset, to);
  }

  program_ptr build(const detail::ir::kernel& kernel, const std::string& binary) override {
    const std::lock_guard lock(mutex_);
    if (kernel.workgroup_size > largest_workgroup) throw error(errc::unsupported, "too many registers");
    return programs.emplace_back(real().build(kernel, binary));
  }

  completion_ptr submit(const command_list& list) override {
    note(list, 0);
    return real().submit(list);
  }
  void run(const command_list& list, const memory_ptr& result, std::span<std::byte> to) override {
    note(list, 1);
    real().run(list, result, to);
  }
  double time(const command_list& list) override {
    note(list, 1);
    return real().time(list);
  }

  detail::device_capabilities claims;
  std::vector<program_ptr> programs;
  std::uint64_t allocations = 0, largest_allocation = 0, launches = 0, most_groups = 0, waits = 0, writes = 0;
  std::uint64_t failing_allocations = 0;  ///< The next so many are refused.
  std::uint32_t largest_workgroup = ~0U;  ///< A kernel with a larger one is refused.

 private:
  void note(const command_list& list, unsigned waited) {
    const std::lock_guard lock(mutex_);
    waits += waited;
    for (const detail::backend::command& c : list.commands) {
      launches += c.kernel ? 1U : 0U;
      most_groups = std::max<std::uint64_t>(most_groups, c.groups);
    }
  }

  std::mutex mutex_;
};

/// It starts with no kernels, and keeps none on disk unless `options` names a folder.
inline device open_through(const std::shared_ptr<watched_driver>& driver, device_options options = {}) {
  if (!options.cache_dir) options.cache_dir = "";
  return detail::internals::make<device>(detail::make_engine(driver, with_defaults(driver->info().id, options)));
}

}  // namespace wavefold::test
