// A Vulkan entry point behind which a test replaces chosen functions of a real driver.
#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "wavefold/backend/vulkan/instance.hpp"

namespace wavefold::test {

/// Vulkan's functions take no context, so there is one disguise at a time. It must outlive what is opened through it.
class disguise {
 public:
  disguise() = default;
  disguise(const disguise&) = delete;
  disguise& operator=(const disguise&) = delete;
  ~disguise() { replaced.clear(); }

  /// `body` is given the real function, and then its arguments.
  template <class Function, class Body>
  void replace(std::string_view name, const Body& body) {
    using slot = stand_in<Body, Function>;
    slot::body = body;
    replaced[name] = [](PFN_vkVoidFunction found) {
      slot::real = reinterpret_cast<Function>(found);
      return reinterpret_cast<PFN_vkVoidFunction>(&slot::call);
    };
  }

  static PFN_vkVoidFunction VKAPI_CALL entry_point(VkInstance instance, const char* name) {
    static PFN_vkGetDeviceProcAddr find_on_device = nullptr;
    const PFN_vkVoidFunction found = detail::backend::vulkan::system_entry_point()(instance, name);
    if (std::string_view(name) != "vkGetDeviceProcAddr") return or_replacement(name, found);
    find_on_device = reinterpret_cast<PFN_vkGetDeviceProcAddr>(found);
    const PFN_vkGetDeviceProcAddr ours = [](VkDevice device, const char* what) {
      return or_replacement(what, find_on_device(device, what));
    };
    return reinterpret_cast<PFN_vkVoidFunction>(ours);
  }

 private:
  template <class Body, class Function>
  struct stand_in;

  template <class Body, class Result, class... Arguments>
  struct stand_in<Body, Result(VKAPI_PTR*)(Arguments...)> {
    static inline Result(VKAPI_PTR* real)(Arguments...) = nullptr;
    static inline std::function<Result(decltype(real), Arguments...)> body;
    static Result VKAPI_CALL call(Arguments... arguments) { return body(real, arguments...); }
  };

  static PFN_vkVoidFunction or_replacement(std::string_view name, PFN_vkVoidFunction found) {
    const auto at = replaced.find(name);
    return at == replaced.end() ? found : at->second(found);
  }

  static inline std::map<std::string_view, PFN_vkVoidFunction (*)(PFN_vkVoidFunction)> replaced;
};

#define WAVEFOLD_REPLACE(driver, name, ...) (driver).replace<PFN_##name>(#name, __VA_ARGS__)

}  // namespace wavefold::test
