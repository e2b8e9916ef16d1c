// What the tests of the public contract share: which devices and strategies to try, and how a refusal is checked.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "support/devices.hpp"
#include "support/failure.hpp"

namespace wavefold::test {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

/// Runs `test` on every device, whose id any failure then shows.
inline void on_every_device(const std::function<void(const device&)>& test) {
  for (const device& dev : devices()) {
    INFO(dev.info().id);
    test(dev);
  }
}

/// For tests that need many kernels, or whose subject is the same on every back end.
inline void on_quick_devices(const std::function<void(const device&)>& test) {
  if (std::ranges::none_of(devices(), counts_as_quick)) skip("this needs a device that builds kernels quickly");
  on_every_device([&](const device& dev) {
    if (counts_as_quick(dev)) test(dev);
  });
}

/// The named strategies that the device supports.
inline std::vector<strategy> strategies_of(const device& dev) {
  std::vector<strategy> all{strategy::shared_memory, strategy::hybrid, strategy::workgroup};
  std::erase_if(all, [&](strategy choice) { return !dev.supports(choice); });
  return all;
}

/// Those that it supports for every operator, not only for the ones that its API has built in.
inline std::vector<strategy> general_strategies_of(const device& dev) {
  return detail::internals::of(dev)->capabilities().subgroup_shuffle ? strategies_of(dev)
                                                                     : std::vector{strategy::shared_memory};
}

/// Settings whose kernels are short, and so quick to build.
inline options brief(strategy choice = strategy::shared_memory) {
  return {.settings = settings{choice, 32, 8, 1, 2, traversal::striped, false}};
}

template <class T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Empty if the call fails with that code and those words, and otherwise what happened instead.
inline std::string refusal(errc code, std::string_view words, const std::function<void()>& call) {
  const std::optional<error> failure = failure_of(call);
  if (!failure) return "no error";
  const std::string_view message = failure->what();
  if (failure->code() == code && message.find(words) != std::string_view::npos) return {};
  return detail::text("code ", static_cast<int>(failure->code()), ", ", message);
}

}  // namespace wavefold::test

#define CHECK_REFUSED(code, words, ...) \
  CHECK(wavefold::test::refusal(wavefold::errc::code, words, [&] { static_cast<void>(__VA_ARGS__); }) == "")
