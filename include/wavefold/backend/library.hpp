// Shared libraries: a loader opened at run time, so that a program starts without any GPU driver, and our own module.
#pragma once

#include <span>

#ifdef _WIN32
// Spelled as <windows.h> spells them, so that an application may include it before or after this file.
struct HINSTANCE__;
extern "C" {
__declspec(dllimport) HINSTANCE__* __stdcall LoadLibraryA(const char*);
__declspec(dllimport) int __stdcall GetModuleHandleExA(unsigned long, const char*, HINSTANCE__**);
#ifdef _WIN64
__declspec(dllimport) long long(__stdcall* __stdcall GetProcAddress(HINSTANCE__*, const char*))();
#else
__declspec(dllimport) int(__stdcall* __stdcall GetProcAddress(HINSTANCE__*, const char*))();
#endif
}
#else
#include <dlfcn.h>
#endif

namespace wavefold::detail::backend {

/// Each has its own names for the loaders.
enum class operating_system { windows, apple, android, other };

inline constexpr operating_system this_system =
#if defined(_WIN32)
    operating_system::windows;
#elif defined(__APPLE__)
    operating_system::apple;
#elif defined(__ANDROID__)
    operating_system::android;
#else
    operating_system::other;
#endif

/// It is never unloaded: drivers leave threads and exit handlers behind that crash once their code is gone.
class library {
 public:
  /// Opens the first of `names` that can be opened.
  explicit library(std::span<const char* const> names) {
    for (const char* name : names) {
#ifdef _WIN32
      handle_ = LoadLibraryA(name);
#else
      handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
#endif
      if (handle_ != nullptr) break;
    }
  }

  /// The function `name`; null if it, or the whole library, is missing.
  void* symbol(const char* name) const {
    if (handle_ == nullptr) return nullptr;
#ifdef _WIN32
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HINSTANCE__*>(handle_), name));
#else
    return dlsym(handle_, name);
#endif
  }

 private:
  void* handle_ = nullptr;
};

/// Keeps the shared library that `address` lies in from ever being unloaded. A program needs no keeping.
inline bool keep_loaded(const void* address) noexcept {
#ifdef _WIN32
  constexpr unsigned long pin = 1, from_address = 4;
  HINSTANCE__* found = nullptr;
  return GetModuleHandleExA(pin | from_address, static_cast<const char*>(address), &found) != 0;
#else
  Dl_info found{};
  if (dladdr(address, &found) == 0) return false;
  if (dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr) return true;
  dlerror();  // NOLINT(concurrency-mt-unsafe): the application must not find our error.
  return false;
#endif
}

/// A device caches plans, and a plan holds code of whichever module's copy of the engine made it. So does a buffer. It
/// is static because the linker may merge inline variables across modules.
[[maybe_unused]] static const bool module_is_kept = keep_loaded(&module_is_kept);

}  // namespace wavefold::detail::backend
