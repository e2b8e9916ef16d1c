// Turns what the engine throws into values, for the calls that return their errors.
#pragma once

#include <concepts>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include "wavefold/api/attempts.hpp"
#include "wavefold/api/planned.hpp"

namespace wavefold::detail {

template <std::invocable Action>
expected<std::invoke_result_t<Action>> attempt(const Action& action) {
  try {
    return action();
  } catch (const error& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return error(errc::out_of_memory, "the host has run out of memory");
  }
}

/// Sends the failure of this thread's next plan to `to`, or with null has it thrown.
class planning_failures : immovable {
 public:
  explicit planning_failures(std::optional<error>* to) : outer(std::exchange(current(), to)) {}
  ~planning_failures() { current() = outer; }

  std::optional<error>* const outer;

 private:
  static std::optional<error>*& current() {
    thread_local std::optional<error>* to = nullptr;
    return to;
  }
};

/// What `make` gives; or null, if it fails under `try_planning`.
template <std::invocable Make>
planned_ptr made_or_reported(const Make& make) {
  const planning_failures of_callbacks(nullptr);
  if (of_callbacks.outer == nullptr) return make();
  const expected<planned_ptr> made = attempt(make);
  if (made) return *made;
  *of_callbacks.outer = made.error();
  return nullptr;
}

WAVEFOLD_ENGINE_ENTRY std::optional<error> try_planning(const std::function<void()>& make) {
  std::optional<error> failure;
  const planning_failures reported(&failure);
  // Arguments are refused before the engine is asked for the plan.
  const expected<bool> reached_engine = attempt([&] {
    make();
    return true;
  });
  return reached_engine ? failure : reached_engine.error();
}

WAVEFOLD_ENGINE_ENTRY expected<array> try_allocate_array(const std::shared_ptr<device_engine>& device, scalar type,
                                                         u64 count, std::span<const std::byte> from) {
  return attempt([&] {
    array made = allocate_array(device, type, count);
    if (from.empty()) return zeroed(std::move(made));
    write_dense(made, from);
    return made;
  });
}

WAVEFOLD_ENGINE_ENTRY caught catch_any(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const std::exception& failure) {
    return {std::current_exception(), failure.what()};
  } catch (...) {
    return {std::current_exception(), ""};
  }
}

}  // namespace wavefold::detail
