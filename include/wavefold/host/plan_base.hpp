// What all of the host's plans answer alike: they have no settings, and no commands to schedule.
#pragma once

#include "wavefold/api/engine.hpp"
#include "wavefold/core/trap_guard.hpp"
#include "wavefold/host/device.hpp"

namespace wavefold::detail::host {

class plan_base : public plan_engine {
 public:
  const plan_report& report() const final { return report_; }

  void schedule(const call&, const std::shared_ptr<backend::memory>&, backend::command_list&) const final {
    device::refuse_kernels();
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const final {
    const trap_guard masked;
    run(c);
    return std::make_shared<finished>();
  }

  void fetch(const input& /*in*/, bool /*unfinished*/, std::span<std::byte> /*out*/) const override {
    fail(errc::invalid_argument, "this plan leaves its results in buffers");
  }

 protected:
  explicit plan_base(kernel_family family = {}) : report_{strategy::shared_memory, family} {}

 private:
  virtual void run(const call& c) const = 0;

  plan_report report_;
};

}  // namespace wavefold::detail::host
