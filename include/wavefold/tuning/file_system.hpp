// The few calls on folders that the disk cache needs. Each reports a failure by its result.
//
// <filesystem> is among the slowest standard headers to compile, so it is used only where POSIX is missing.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "wavefold/core/integer.hpp"

#ifdef _WIN32
#include <filesystem>

// Spelled as <windows.h> spells them, so that an application may include it before or after this file.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) void* __stdcall CreateMutexA(_SECURITY_ATTRIBUTES*, int, const char*);
__declspec(dllimport) unsigned long __stdcall WaitForSingleObject(void*, unsigned long);
__declspec(dllimport) int __stdcall ReleaseMutex(void*);
__declspec(dllimport) int __stdcall CloseHandle(void*);
}
#else
#include <dirent.h>
#include <sys/stat.h>
#endif

namespace wavefold::detail::tuning {

struct file_facts {
  bool regular = false;  ///< False for a path that is missing, too.
  u64 bytes = 0;
  i64 written = 0;  ///< Greater for a file that was written later.
};

#ifdef _WIN32

/// Held while a file is read or replaced. Windows cannot replace a file that is open, and a reader may find none while
/// it is being replaced. The lock spans processes; a holder that hangs is waited for only so long.
class turn_at_files {
 public:
  turn_at_files() : mutex_(CreateMutexA(nullptr, 0, "wavefold-cache")) {
    constexpr unsigned long most_milliseconds = 5000;
    if (mutex_ != nullptr) WaitForSingleObject(mutex_, most_milliseconds);
  }
  turn_at_files(const turn_at_files&) = delete;
  turn_at_files& operator=(const turn_at_files&) = delete;
  ~turn_at_files() {
    if (mutex_ == nullptr) return;
    ReleaseMutex(mutex_);
    CloseHandle(mutex_);
  }

 private:
  void* mutex_;
};

// A name that the code page cannot hold throws even from the overloads that take an error code.
inline file_facts facts_of(const std::string& path) try {
  if (!std::filesystem::is_regular_file(path)) return {};
  return {true, std::filesystem::file_size(path), std::filesystem::last_write_time(path).time_since_epoch().count()};
} catch (const std::system_error&) {
  return {};
}

inline void make_folders_above(const std::string& path) try {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
} catch (const std::system_error&) {
  // Opening the file then fails.
}

/// The C library's `rename` does not replace a file here.
inline bool rename_over(const std::string& from, const std::string& to) try {
  const turn_at_files turn;
  std::filesystem::rename(from, to);
  return true;
} catch (const std::system_error&) {
  return false;
}

inline std::vector<std::string> names_in(const std::string& folder) try {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) names.push_back(file.path().filename().string());
  return names;
} catch (const std::system_error&) {
  return {};
}

#else

/// POSIX replaces a file in one step, open or not.
struct turn_at_files {};

inline file_facts facts_of(const std::string& path) {
  struct stat found {};
  if (::stat(path.c_str(), &found) != 0 || !S_ISREG(found.st_mode)) return {};
#ifdef __APPLE__
  const auto written = found.st_mtimespec;
#else
  const auto written = found.st_mtim;
#endif
  // Microseconds, so that no date overflows.
  return {true, static_cast<u64>(found.st_size), i64{written.tv_sec} * 1000000 + written.tv_nsec / 1000};
}

inline void make_folders_above(const std::string& path) {
  for (std::size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;)
    ::mkdir(path.substr(0, end).c_str(), 0777);
}

inline bool rename_over(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

inline std::vector<std::string> names_in(const std::string& folder) {
  struct open_folder {
    DIR* handle;
    ~open_folder() {
      if (handle != nullptr) ::closedir(handle);
    }
  } const listing{::opendir(folder.c_str())};
  std::vector<std::string> names;
  while (const dirent* entry = listing.handle != nullptr ? ::readdir(listing.handle) : nullptr)
    names.emplace_back(static_cast<const char*>(entry->d_name));
  return names;
}

#endif

}  // namespace wavefold::detail::tuning
