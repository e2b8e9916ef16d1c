// Gives the errors that nothing catches to the application's handler.
//
// The linker keeps one copy of each template for files with and without exceptions alike, so no template can tell which
// kind called it. The unwinder can: it looks for a `catch` before it leaves any frame, and calls `std::terminate` if
// there is none.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "wavefold/api/attempts.hpp"

namespace wavefold::detail {

#ifdef WAVEFOLD_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-definitions-in-headers): only the engine's one file reads this.
void throw_error(errc code, std::initializer_list<piece> pieces) { throw error(code, joined(pieces)); }
#endif

inline std::atomic<failure_handler> current_failure_handler = nullptr;
inline std::atomic<std::terminate_handler> displaced_terminate = nullptr;

[[noreturn]] inline void handle_failure(const error& failure) {
  if (const failure_handler handler = current_failure_handler) {
    handler(failure);
  } else {
    std::fprintf(stderr, "%s\n", failure.what());
  }
  std::abort();
}

[[noreturn]] inline void on_terminate() {
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const error& failure) {
    handle_failure(failure);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is the earlier handler's.
  }
  // Only once, since that handler may in turn have displaced this one.
  if (const std::terminate_handler earlier = displaced_terminate.exchange(nullptr)) earlier();
  std::abort();
}

WAVEFOLD_ENGINE_ENTRY void watch_for_uncaught() {
  const std::terminate_handler earlier = std::set_terminate(on_terminate);
  if (earlier != on_terminate) displaced_terminate = earlier;
}

WAVEFOLD_ENGINE_ENTRY failure_handler exchange_failure_handler(failure_handler next) {
  watch_for_uncaught();
  return current_failure_handler.exchange(next);
}

}  // namespace wavefold::detail
