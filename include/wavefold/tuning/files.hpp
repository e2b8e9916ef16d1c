// The cache's folder and whole-file reads and writes in it. A failure is reported by the result and never thrown.
#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "wavefold/core/environment.hpp"
#include "wavefold/core/integer.hpp"
#include "wavefold/core/text.hpp"
#include "wavefold/tuning/file_lock.hpp"

#ifdef __ANDROID__
#include <unistd.h>
#endif

namespace wavefold::detail::tuning {

/// FNV-1a. It finds damage and names files; it is no defence against someone who can write to the cache.
constexpr u64 hash_of(std::string_view bytes) {
  u64 hash = 0xcbf29ce484222325;
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

/// Names are in UTF-8, which on Windows a plain string would not be taken for.
inline std::filesystem::path path_of(std::string_view name) { return std::u8string(name.begin(), name.end()); }

/// What `Context.getCacheDir` gives an Android application, found without Java. Its process is named after its package,
/// with a suffix after a colon for a service. Empty for a process that is no application, such as one of `adb shell`.
inline std::string android_cache_folder(std::string_view process_name, u32 user_id) {
  constexpr u32 ids_per_user = 100000;
  constexpr u32 first_application_id = 10000;
  const std::string_view package = process_name.substr(0, process_name.find(':'));
  const bool is_package = package.find('.') != package.npos && package.find('/') == package.npos;
  if (!is_package || user_id % ids_per_user < first_application_id) return {};
  return text("/data/user/", user_id / ids_per_user, '/', package, "/cache/wavefold");
}

/// The first word of the command line on Linux and Android, and empty elsewhere.
inline std::string process_name() {
  std::string name;
  std::getline(std::ifstream("/proc/self/cmdline"), name, '\0');
  return name;
}

/// Empty if the user has none.
inline std::string user_cache_folder() {
  const auto under = [](const char* variable, const char* rest) {
    const std::optional<std::string> base = environment_variable(variable);
    return base ? *base + rest : "";
  };
#if defined(_WIN32)
  return under("LOCALAPPDATA", "/wavefold");
#elif defined(__APPLE__)
  return under("HOME", "/Library/Caches/wavefold");
#else
  // The XDG specification has a relative path ignored.
  std::string folder = under("XDG_CACHE_HOME", "/wavefold");
  if (folder.starts_with('/')) return folder;
#ifdef __ANDROID__
  // An application has no HOME, and that of `adb shell` is read-only.
  const std::string own = android_cache_folder(process_name(), ::getuid());
  return own.empty() ? under("TMPDIR", "/wavefold") : own;
#else
  return under("HOME", "/.cache/wavefold");
#endif
#endif
}

/// Empty unless it is a readable, regular file of at most `most` bytes.
inline std::string read_file(const std::string& name, u64 most) try {
  [[maybe_unused]] const file_lock lock;
  if (!std::filesystem::is_regular_file(path_of(name))) return {};
  std::ifstream file(path_of(name), std::ios::binary | std::ios::ate);
  // The size is that of the open file, as another may be renamed over its path at any moment.
  const std::streamoff size = file.tellg();
  if (size <= 0 || static_cast<u64>(size) > most) return {};
  std::string content(static_cast<std::size_t>(size), '\0');
  return file.seekg(0).read(content.data(), static_cast<std::streamsize>(size)) ? content : "";
} catch (const std::system_error&) {
  return {};
}

/// By renaming, so that a reader sees the old file or the new one.
inline bool replace_file(const std::string& name, std::string_view content) try {
  std::filesystem::create_directories(path_of(name).parent_path());
  // Should two writers draw one name, the checksum in every cache file catches the mixture.
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::filesystem::path draft =
      path_of(text(name, '.', hexadecimal(hash_of(text(now, reinterpret_cast<std::uintptr_t>(&now))))));
  std::ofstream file(draft, std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  std::error_code failure;
  [[maybe_unused]] const file_lock lock;
  if (file) std::filesystem::rename(draft, path_of(name), failure);
  return !std::filesystem::remove(draft) && file && !failure;
} catch (const std::system_error&) {
  return false;
}

/// Removes the oldest of the files whose names begin with `prefix`, until they take at most `most` bytes.
inline void trim_folder(const std::string& folder, std::string_view prefix, u64 most) try {
  std::multimap<std::filesystem::file_time_type, std::pair<std::filesystem::path, u64>> by_age;
  u64 total = 0;
  std::error_code gone;  // Another process may be trimming too.
  for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(path_of(folder))) {
    if (!file.path().filename().native().starts_with(path_of(prefix).native())) continue;
    const u64 bytes = file.file_size(gone);
    if (gone) continue;
    by_age.emplace(file.last_write_time(gone), std::pair(file.path(), bytes));
    total += bytes;
  }
  for (auto oldest = by_age.begin(); total > most; total -= oldest++->second.second)
    std::filesystem::remove(oldest->second.first, gone);
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a folder that cannot be read has nothing to trim.
}

}  // namespace wavefold::detail::tuning
