// The cache's folder and whole-file reads and writes in it. A failure is reported by the result and never thrown.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "wavefold/core/environment.hpp"
#include "wavefold/core/text.hpp"
#include "wavefold/tuning/file_system.hpp"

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

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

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
  char words[256] = {};
  const std::unique_ptr<std::FILE, file_closer> file(std::fopen("/proc/self/cmdline", "rb"));
  return file && std::fread(words, 1, sizeof words - 1, file.get()) != 0 ? words : "";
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
inline std::string read_file(const std::string& path, u64 most) {
  [[maybe_unused]] const turn_at_files turn;
  const std::unique_ptr<std::FILE, file_closer> file(facts_of(path).regular ? std::fopen(path.c_str(), "rb") : nullptr);
  // The size is that of the open file, as another may be renamed over its path at any moment.
  const long size = file && std::fseek(file.get(), 0, SEEK_END) == 0 ? std::ftell(file.get()) : 0;
  if (size <= 0 || static_cast<u64>(size) > most || std::fseek(file.get(), 0, SEEK_SET) != 0) return {};
  std::string content(static_cast<std::size_t>(size), '\0');
  content.resize(std::fread(content.data(), 1, content.size(), file.get()));
  return content;
}

/// By renaming, so that a reader sees the old file or the new one, and writers need no lock.
inline bool replace_file(const std::string& path, std::string_view content) {
  make_folders_above(path);
  // Should two writers draw one name, the checksum in every cache file catches the mixture.
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string draft = text(path, '.', hexadecimal(hash_of(text(now, reinterpret_cast<std::uintptr_t>(&now)))));
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if (std::fclose(file) == 0 && written && rename_over(draft, path)) return true;
  std::remove(draft.c_str());
  return false;
}

/// Removes the oldest of the files whose names begin with `prefix`, until they take at most `most` bytes.
inline void trim_folder(const std::string& folder, std::string_view prefix, u64 most) {
  const std::vector<std::string> names = names_in(folder);
  // One that is another's, or is gone because another process trims too, is not `regular`.
  const auto facts = std::make_unique<file_facts[]>(names.size());
  u64 total = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].starts_with(prefix)) facts[i] = facts_of(text(folder, '/', names[i]));
    total += facts[i].bytes;
  }
  while (total > most) {
    std::size_t oldest = 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (facts[i].regular && (!facts[oldest].regular || facts[i].written < facts[oldest].written)) oldest = i;
    }
    std::remove(text(folder, '/', names[oldest]).c_str());
    total -= facts[oldest].bytes;
    facts[oldest] = {};
  }
}

}  // namespace wavefold::detail::tuning
