// The cache's folder and whole-file reads and writes in it. A failure is reported by the result and never thrown.
#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "wavefold/core/environment.hpp"
#include "wavefold/tuning/format.hpp"

namespace wavefold::detail::tuning {

/// FNV-1a. It finds damage and names files; it is no defence against someone who can write to the cache.
constexpr u64 hash_of(std::string_view bytes) {
  u64 hash = 0xcbf29ce484222325;
  for (const char c : bytes) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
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
  const std::string folder = under("XDG_CACHE_HOME", "/wavefold");
  return folder.starts_with('/') ? folder : under("HOME", "/.cache/wavefold");
#endif
}

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// Empty unless it is a readable, regular file of at most `most` bytes.
inline std::string read_file(const std::string& path, u64 most) try {
  const bool regular = std::filesystem::is_regular_file(path);
  const std::unique_ptr<std::FILE, file_closer> file(regular ? std::fopen(path.c_str(), "rb") : nullptr);
  // The size is that of the open file, as another may be renamed over its path at any moment.
  const long size = file && std::fseek(file.get(), 0, SEEK_END) == 0 ? std::ftell(file.get()) : 0;
  if (size <= 0 || static_cast<u64>(size) > most || std::fseek(file.get(), 0, SEEK_SET) != 0) return {};
  std::string content(static_cast<std::size_t>(size), '\0');
  content.resize(std::fread(content.data(), 1, content.size(), file.get()));
  return content;
} catch (const std::filesystem::filesystem_error&) {
  return {};
}

/// By renaming, so that a reader sees the old file or the new one, and writers need no lock.
inline bool replace_file(const std::string& path, std::string_view content) try {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  // Should two writers draw one name, the checksum in every cache file catches the mixture.
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string draft = text(path, '.', hexadecimal(hash_of(text(now, reinterpret_cast<std::uintptr_t>(&now)))));
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  std::error_code failure;
  if (std::fclose(file) == 0 && written) {
    std::filesystem::rename(draft, path, failure);
    if (!failure) return true;
  }
  std::remove(draft.c_str());
  return false;
} catch (const std::filesystem::filesystem_error&) {
  return false;
}

/// Removes the oldest of the files whose names begin with `prefix`, until they take at most `most` bytes.
inline void trim_folder(const std::string& folder, std::string_view prefix, u64 most) try {
  struct entry {
    std::filesystem::file_time_type written;
    u64 bytes;
    std::string path;
  };
  std::vector<entry> entries;
  u64 total = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::error_code gone;  // Another process may be trimming too.
    const entry found{file.last_write_time(gone), file.file_size(gone), file.path().string()};
    if (gone || !file.path().filename().string().starts_with(prefix)) continue;
    total += found.bytes;
    entries.push_back(found);
  }
  while (total > most) {
    entry* oldest = entries.data();
    for (entry& e : entries) oldest = e.written < oldest->written ? &e : oldest;
    std::remove(oldest->path.c_str());
    total -= oldest->bytes;
    *oldest = entries.back();
    entries.pop_back();
  }
} catch (const std::filesystem::filesystem_error&) {
  // The next trim tries again.
}

}  // namespace wavefold::detail::tuning
