// Keeps an application's floating-point traps away from arithmetic that is not the application's own.
#pragma once

#include <cfenv>

#include "wavefold/core/immovable.hpp"

namespace wavefold::detail {

/// Masks every trap on this thread while it lives, then restores the traps and the exception flags as they were.
/// Kernels compute on padding, infinities and NaN by design, and so do the host and the drivers' compilers on their
/// behalf. A thread that is started meanwhile, such as a driver's worker, inherits the mask for good.
class trap_guard : immovable {
 public:
  trap_guard() { std::feholdexcept(&saved_); }
  ~trap_guard() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace wavefold::detail
