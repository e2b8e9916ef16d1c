// Includes the library after whatever the including file put first, and uses it.
#pragma once

#include <wavefold/wavefold.hpp>

inline bool reduces_on(const char* device_name) {
  namespace wf = wavefold;
  const wf::buffer<float> x(wf::device(device_name), {3.0f, -1.0f, 4.0f});
  const auto [low, high] = wf::minmax(x);
  return low == -1 && high == 4 && wf::sum(wf::map([](auto a) { return wf::abs(a); }, x)) == 8;
}

bool works_after_vulkan();
bool works_after_opencl();
