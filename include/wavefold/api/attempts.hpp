// What a file without exceptions asks the engine to catch for it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "wavefold/api/entries.hpp"
#include "wavefold/api/expected.hpp"
#include "wavefold/core/internals.hpp"

namespace wavefold::detail {

// engine/uncaught.hpp
/// From now on, an `error` that nothing catches goes to the failure handler.
WAVEFOLD_ENGINE_ENTRY void watch_for_uncaught();
/// Null stands for the default.
WAVEFOLD_ENGINE_ENTRY failure_handler exchange_failure_handler(failure_handler next);

#ifdef WAVEFOLD_CANNOT_CATCH
inline const bool watches_for_uncaught = (watch_for_uncaught(), true);
#endif

// engine/attempts.hpp
struct caught {
  std::exception_ptr exception;  ///< Null if there was none.
  std::string message;
};

WAVEFOLD_ENGINE_ENTRY caught catch_any(const std::function<void()>& action);
/// `make` constructs one plan. If the engine cannot make that, it comes out empty, so that the caller's frames end as
/// usual: without exceptions they would not destroy their variables.
WAVEFOLD_ENGINE_ENTRY std::optional<error> try_planning(const std::function<void()>& make);
/// Zeros, if `from` is empty.
WAVEFOLD_ENGINE_ENTRY expected<array> try_allocate_array(const std::shared_ptr<device_engine>& device, scalar type,
                                                         u64 count, std::span<const std::byte> from);

// engine/registry.hpp
WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_open_engine(std::string_view name,
                                                                               const device_options& options);

// engine/background.hpp
/// Runs `work` on a thread of its own. Dropping the result waits for that.
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::completion> start_in_background(std::function<void()> work);

template <class Handle, class Inside>
expected<Handle> as_handle(const expected<Inside>& made) {
  if (!made) return made.error();
  return internals::make<Handle>(*made);
}

}  // namespace wavefold::detail
