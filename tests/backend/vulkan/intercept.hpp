// A Vulkan entry point that counts the library's calls and objects, and makes chosen calls fail.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <type_traits>

#include "wavefold/backend/vulkan/instance.hpp"

namespace wavefold::test {

/// Vulkan's functions take no context, so this is global. It serves one thread and one device at a time.
struct interception {
  std::map<std::string_view, int> calls;
  std::set<std::string_view> fallible;  ///< Those that were looked up and return a VkResult.
  std::set<std::string_view> failed;
  std::set<std::string_view> without_callbacks;  ///< Those that take VkAllocationCallbacks, and were given none.
  int live_objects = 0;
  int live_allocations = 0;

  int countdown = -1;  ///< The fallible calls that succeed before one fails. Negative for all.
  VkResult failure = VK_ERROR_OUT_OF_HOST_MEMORY;  ///< A lost device stays lost.
  bool eager = false;                              ///< Cuts the countdown short at a function that has never failed.

  bool fails(std::string_view name) {
    if (countdown < 0) return false;
    if (eager && !failed.contains(name)) countdown = 0;
    if (countdown-- > 0) return false;
    if (failure == VK_ERROR_DEVICE_LOST) countdown = 0;
    failed.insert(name);
    return true;
  }

  void look_at(std::string_view /*name*/, const auto& /*argument*/) {}
  void look_at(std::string_view name, const VkAllocationCallbacks* callbacks) {
    if (callbacks == nullptr) without_callbacks.insert(name);
  }

  void count(std::string_view name) {
    ++calls[name];
    live_objects += int{name.starts_with("vkCreate")} - int{name.starts_with("vkDestroy")};
    live_allocations += int{name == "vkAllocateMemory"} - int{name == "vkFreeMemory"};
  }
};

inline interception intercepted;

template <class Tag, class Function>
struct hook;

template <class Tag, class Result, class... Arguments>
struct hook<Tag, Result(VKAPI_PTR*)(Arguments...)> {
  static inline Result(VKAPI_PTR* real)(Arguments...) = nullptr;
  static inline std::string_view name;

  static Result VKAPI_CALL call(Arguments... arguments) {
    if constexpr (std::is_same_v<Result, VkResult>) {
      if (intercepted.fails(name)) {
        // The real device is not lost, so it must have finished before its objects go.
        if (name == "vkQueueWaitIdle") real(arguments...);
        return intercepted.failure;
      }
    }
    intercepted.count(name);
    (intercepted.look_at(name, arguments), ...);
    return real(arguments...);
  }

  static PFN_vkVoidFunction install(std::string_view its_name, PFN_vkVoidFunction found) {
    name = its_name;
    real = reinterpret_cast<decltype(real)>(found);
    if (std::is_same_v<Result, VkResult>) intercepted.fallible.insert(name);
    return reinterpret_cast<PFN_vkVoidFunction>(&call);
  }
};

inline PFN_vkVoidFunction hooked(std::string_view name, PFN_vkVoidFunction found) {
  if (found == nullptr) return nullptr;
#define WAVEFOLD_HOOK(f) \
  if (name == #f) return hook<struct f##_tag, PFN_##f>::install(#f, found);
  WAVEFOLD_HOOK(vkCreateInstance)
  WAVEFOLD_HOOK(vkEnumerateInstanceExtensionProperties)
  WAVEFOLD_VULKAN_INSTANCE_FUNCTIONS(WAVEFOLD_HOOK)
  WAVEFOLD_VULKAN_DEVICE_FUNCTIONS(WAVEFOLD_HOOK)
#undef WAVEFOLD_HOOK
  return found;
}

inline PFN_vkVoidFunction VKAPI_CALL intercepting_entry_point(VkInstance instance, const char* name) {
  static PFN_vkGetDeviceProcAddr find_on_device = nullptr;
  const PFN_vkVoidFunction found = detail::backend::vulkan::system_entry_point()(instance, name);
  if (std::string_view(name) != "vkGetDeviceProcAddr") return hooked(name, found);
  find_on_device = reinterpret_cast<PFN_vkGetDeviceProcAddr>(found);
  const PFN_vkGetDeviceProcAddr ours = [](VkDevice device, const char* what) {
    return hooked(what, find_on_device(device, what));
  };
  return reinterpret_cast<PFN_vkVoidFunction>(ours);
}

}  // namespace wavefold::test
