// Reads environment variables.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace wavefold::detail {

/// In UTF-8. An empty variable counts as unset.
inline std::optional<std::string> environment_variable(const char* name) {
#ifdef _WIN32
#ifdef _MSC_VER
#pragma warning(suppress : 4996)  // It wants its own _wdupenv_s.
#endif
  const wchar_t* found = _wgetenv(std::filesystem::path(name).c_str());  // getenv loses what the code page lacks.
#else
  const char* found = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here writes the environment.
#endif
  if (found == nullptr || *found == 0) return std::nullopt;
  const std::u8string value = std::filesystem::path(found).u8string();
  return std::string(value.begin(), value.end());
}

}  // namespace wavefold::detail
