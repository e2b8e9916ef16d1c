// Keeps a cache file from being read while it is replaced, where the system cannot do both at once.
#pragma once

#ifdef _WIN32
// Spelled as <windows.h> spells them, so that an application may include it before or after this file.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) void* __stdcall CreateMutexA(_SECURITY_ATTRIBUTES*, int, const char*);
__declspec(dllimport) unsigned long __stdcall WaitForSingleObject(void*, unsigned long);
__declspec(dllimport) int __stdcall ReleaseMutex(void*);
__declspec(dllimport) int __stdcall CloseHandle(void*);
}
#endif

#include "wavefold/core/immovable.hpp"

namespace wavefold::detail::tuning {

#ifdef _WIN32

/// Windows cannot replace a file that is open, and a reader may find none while it is being replaced. The lock spans
/// processes, and a holder that hangs is waited for 5 seconds.
class file_lock : immovable {
 public:
  file_lock() : mutex_(CreateMutexA(nullptr, 0, "wavefold-cache")) {
    constexpr unsigned long most_milliseconds = 5000;
    if (mutex_ != nullptr) WaitForSingleObject(mutex_, most_milliseconds);
  }
  ~file_lock() {
    if (mutex_ == nullptr) return;
    ReleaseMutex(mutex_);
    CloseHandle(mutex_);
  }

 private:
  void* mutex_;
};

#else

/// POSIX replaces a file in one step, open or not.
struct file_lock {};

#endif

}  // namespace wavefold::detail::tuning
