// Reads environment variables.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace wavefold::detail {

/// An empty variable counts as unset.
inline std::optional<std::string> environment_variable(const char* name) {
#ifdef _MSC_VER
#pragma warning(suppress : 4996)  // It wants its own _dupenv_s.
#endif
  const char* found = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here writes the environment.
  return found != nullptr && *found != '\0' ? std::optional<std::string>(found) : std::nullopt;
}

}  // namespace wavefold::detail
