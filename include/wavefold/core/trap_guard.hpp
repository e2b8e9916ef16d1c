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
  trap_guard() {
    if (outer().guards++ == 0) std::feholdexcept(&outer().saved);
  }
  ~trap_guard() {
    if (--outer().guards == 0) std::fesetenv(&outer().saved);
  }

 private:
  /// Only a thread's first and last guard act, since that takes about 100 ns.
  struct thread_state {
    unsigned guards;
    std::fenv_t saved;
  };
  static thread_state& outer() {
    thread_local thread_state state{};
    return state;
  }
};

}  // namespace wavefold::detail
