// NVIDIA's Vulkan driver lowers the clock when the GPU rests, from 1980 MHz to as little as 345, and brief launches do
// not raise it. So the GPU is made to work before anything is timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <wavefold/wavefold.hpp>

namespace wavefold::bench {

/// For as long as has passed since it last ended, up to 0.4 s.
inline void heat(const device& dev) {
  using clock = std::chrono::steady_clock;
  static clock::time_point last_heated;
  if (dev.info().kind == device_kind::cpu) return;
  const auto end = clock::now() + std::min<clock::duration>(clock::now() - last_heated, std::chrono::milliseconds(400));
  while (clock::now() < end) max(map([](auto v) { return sqrt(v); }, iota<float>(dev, 1 << 29)));
  last_heated = clock::now();
}

}  // namespace wavefold::bench
