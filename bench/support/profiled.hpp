// The time that calls take on the device.
#pragma once

#include <functional>
#include <wavefold/wavefold.hpp>

namespace wavefold::bench {

/// Of all their launches together, by the device's clock.
inline double profiled_seconds(const device& dev, const std::function<void()>& calls) {
  double seconds = 0;
  for (const timed_launch& launch : profile(dev, calls)) seconds += launch.seconds;
  return seconds;
}

}  // namespace wavefold::bench
