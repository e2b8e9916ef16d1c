// Catches the library's errors, for tests to look at.
#pragma once

#include <functional>
#include <optional>

#include "wavefold/core/error.hpp"

namespace wavefold::test {

inline std::optional<error> failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const error& failure) {
    return failure;
  }
  return std::nullopt;
}

/// The code of the error that `action` throws; 0 if it throws none.
inline errc refusal_of(const std::function<void()>& action) {
  const std::optional<error> failure = failure_of(action);
  return failure ? failure->code() : errc{};
}

}  // namespace wavefold::test
