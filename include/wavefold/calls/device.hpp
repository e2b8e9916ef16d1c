// Devices, and the events by which their work is waited for.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "wavefold/api/engine.hpp"

namespace wavefold {

/// Those of OpenCL, those of Vulkan, then "host", which is always there.
inline std::vector<device_info> list_devices() { return detail::find_devices(); }

/// A cheap shared handle, safe to use from several threads. Copies are the same device; one opened twice is two.
class device {
 public:
  /// The one that WAVEFOLD_DEVICE names, or else the best.
  device() : device(std::string_view()) {}
  explicit device(const device_options& options) : device(std::string_view(), options) {}
  /// An id, a back end, or "opencl:<part of a name>". It never opens another one instead.
  explicit device(std::string_view name, const device_options& options = {})
      : inside_(detail::open_engine(name, options)) {}

  // There is no moved-from state to mind.
  device(const device&) = default;
  device& operator=(const device&) = default;
  ~device() = default;

  const device_info& info() const { return inside_->info(); }

  /// Only `double` can be missing. 64-bit integers are emulated where they are.
  template <element T>
  bool supports() const {
    return !detail::double_precision<T> || inside_->capabilities().float64;
  }
  bool supports(strategy choice) const { return detail::supports_strategy(*inside_, choice); }

  /// Waits for every call made on the device so far.
  void wait() const { detail::wait_for(*inside_); }

  /// The memory of dropped buffers that the device keeps for new ones.
  std::uint64_t pooled_bytes() const { return detail::pooled_bytes(*inside_); }
  /// Gives that back to the driver, but for the latest `kept_bytes`.
  void trim_pool(std::uint64_t kept_bytes = 0) const { detail::trim_pool(*inside_, kept_bytes); }

  /// Searches now for the settings that first calls would otherwise search for. It needs <wavefold/wavefold.hpp>.
  inline void tune() const;
  /// This device's tuned settings, as versioned text that `import_tuning` takes in this and every later release.
  std::string export_tuning() const { return detail::export_rows(*inside_); }
  /// A table with a bad line is refused whole. Plans that exist keep their settings.
  void import_tuning(std::string_view table) const { detail::import_rows(*inside_, table); }

  friend bool operator==(const device&, const device&) = default;

 private:
  friend detail::internals;
  device(detail::internals, std::shared_ptr<detail::device_engine> engine) : inside_(std::move(engine)) {}

  std::shared_ptr<detail::device_engine> inside_;
};

/// The end of some enqueued work. Dropping it cancels nothing, and a default one has already happened.
class event {
 public:
  event() = default;

  void wait() const {
    detail::refuse_in_capture("event::wait", "captured calls run in order without it");
    if (inside_) inside_->wait();
  }
  bool ready() const { return !inside_ || inside_->ready(); }

 private:
  friend detail::internals;
  event(detail::internals, std::shared_ptr<detail::backend::completion> done) : inside_(std::move(done)) {}

  std::shared_ptr<detail::backend::completion> inside_;
};

}  // namespace wavefold
