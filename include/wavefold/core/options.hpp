// What a caller may decide, for one call and for a device, and what a plan reports back. Fields are only ever appended.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "wavefold/core/error.hpp"
#include "wavefold/core/settings.hpp"

namespace wavefold {

struct options {
  wavefold::strategy strategy = strategy::automatic;  ///< A named strategy runs as named or is refused.
  std::optional<wavefold::settings> settings = {};    ///< Replaces the tuner's choice. It is still checked.
};

struct plan_report {
  wavefold::strategy strategy = strategy::automatic;
  kernel_family family = kernel_family::flat;
  wavefold::settings settings = {};  ///< As they run, after lowering to the device's limits.
  settings_source source = settings_source::nearest_default;
  std::uint32_t workgroup_size = 0;
  std::uint32_t groups = 0;    ///< Of the first launch, at the planned size.
  std::uint32_t launches = 0;  ///< Of one call, at the planned size.
  std::uint64_t scratch_bytes = 0;
};

enum class tune_mode {
  automatic,  ///< Search when neither the cache nor the table knows the device.
  off,        ///< Never search.
  force,      ///< Search even a known device, once per process.
};

struct tune_progress {
  kernel_family family = kernel_family::flat;
  std::uint32_t candidates_tried = 0;
  double seconds_spent = 0;
  double seconds_allowed = 0;
};

/// Lowers what the library takes a device to offer. 0 keeps the device's own limit.
struct device_limits {
  std::uint32_t workgroup_size = 0;
  std::uint32_t shared_bytes = 0;
  std::uint32_t buffers = 0;  ///< Bound to one kernel.
  std::uint64_t binding_bytes = 0;
  std::uint64_t allocation_bytes = 0;
};

/// The pool keeps 256 MiB, and grows while a loop's results need more.
inline constexpr std::uint64_t automatic_pool_bytes = ~std::uint64_t{1};

/// An option left unset takes the value of its environment variable.
struct device_options {
  std::optional<std::string> cache_dir = {};  ///< WAVEFOLD_CACHE_DIR. Empty keeps nothing on disk.
  std::optional<tune_mode> tune = {};         ///< WAVEFOLD_TUNE
  std::optional<bool> log = {};               ///< WAVEFOLD_LOG
  std::optional<std::string> disable = {};    ///< WAVEFOLD_DISABLE, such as "subgroups,int64,single_launch".
  double tune_seconds = 2;                    ///< The search's budget for each kernel family.
  std::function<void(const tune_progress&)> on_progress = {};
  std::function<void(std::string_view)> on_log = {};  ///< Takes the log's lines in place of stderr.
  device_limits limits = {};
  std::uint64_t max_pooled_bytes = automatic_pool_bytes;  ///< Of dropped buffers, kept for new ones. 0 keeps none.
  std::optional<std::string> dump_dir = {};  ///< WAVEFOLD_DUMP. The code of each kernel that is used is written there.
};

}  // namespace wavefold
