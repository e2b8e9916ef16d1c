// A shared library opened at run time, so that a program starts on a machine without any GPU driver.
#pragma once

#include <initializer_list>

#ifdef _WIN32
// Spelled as <windows.h> spells them, so that an application may include it before or after this file.
struct HINSTANCE__;
extern "C" {
__declspec(dllimport) HINSTANCE__* __stdcall LoadLibraryA(const char*);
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

/// It is never unloaded: drivers leave threads and exit handlers behind that crash once their code is gone.
class library {
 public:
  /// Opens the first of `names` that can be opened.
  library(std::initializer_list<const char*> names) {
    for (const char* name : names) {
#ifdef _WIN32
      handle_ = LoadLibraryA(name);
#else
      handle_ = dlopen(name, RTLD_NOW | RTLD_LOCAL);
#endif
      if (handle_ != nullptr) break;
    }
  }

  explicit operator bool() const { return handle_ != nullptr; }

  /// The function `name` as a pointer of type `F`; null if it, or the whole library, is missing.
  template <class F>
  F symbol(const char* name) const {
    if (handle_ == nullptr) return nullptr;
#ifdef _WIN32
    return reinterpret_cast<F>(reinterpret_cast<void (*)()>(GetProcAddress(static_cast<HINSTANCE__*>(handle_), name)));
#else
    return reinterpret_cast<F>(dlsym(handle_, name));
#endif
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace wavefold::detail::backend
