// The one exception type.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "wavefold/core/text.hpp"

namespace wavefold {
namespace detail {

inline constexpr std::string_view message_prefix = "wavefold: ";

}  // namespace detail

enum class errc {
  invalid_argument = 1,  ///< An option, axis, name or output that makes no sense.
  out_of_range,          ///< A view or a copy that leaves its buffer.
  shape_mismatch,        ///< Shapes that do not broadcast, reshape or fit the plan.
  device_mismatch,       ///< Data on two devices in one call.
  no_device,             ///< No device has that name.
  unsupported,           ///< A type, strategy or feature that the device lacks.
  too_large,             ///< A size that overflows, passes the plan's, or cannot be split to fit the device.
  out_of_memory,         ///< The device or the driver ran out of memory.
  build_failed,          ///< The driver refused a kernel. The message carries its log.
  check_failed,          ///< The kernel that was asked for gives wrong answers on this driver.
  device_lost,           ///< The device was reset or removed.
  driver_failure,        ///< Any other failed call of OpenCL, Vulkan or MPI.
  bad_table,             ///< An imported tuning table has a bad line.
  remote_failure,        ///< Another MPI rank failed.
};

class error : public std::runtime_error {
 public:
  error(errc code, const std::string& message)
      : std::runtime_error(std::string(detail::message_prefix) + message), code_(code) {}
  errc code() const noexcept { return code_; }

 private:
  errc code_;
};

/// Is given an error that nothing catches.
using failure_handler = void (*)(const error&);

namespace detail {

#ifdef WAVEFOLD_SEPARATE_COMPILATION
/// Defined in `engine/uncaught.hpp`, since a user's file may have no exceptions.
[[noreturn]] void throw_error(errc code, std::initializer_list<piece> pieces);
#else
[[noreturn]] WAVEFOLD_OUT_OF_LINE inline void throw_error(errc code, std::initializer_list<piece> pieces) {
  throw error(code, joined(pieces));
}
#endif

template <class... Pieces>
[[noreturn]] void fail(errc code, const Pieces&... pieces) {
  detail::throw_error(code, {pieces...});
}

}  // namespace detail
}  // namespace wavefold
