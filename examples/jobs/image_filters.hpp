// Filters of an image of {height, width, channels}, borders included.
#pragma once

#include <cstdint>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

/// The image with its first and last entries along axis 0 repeated.
inline wf::lazy<float> with_border(const wf::lazy<float>& image) {
  const auto length = static_cast<int>(image.shape()[0]);
  const auto nearest = [](auto i, auto last) { return wf::clamp(i - 1, 0, last); };
  return wf::gather(image, wf::map(nearest, wf::iota<int>(image.device(), length + 2), length - 1));
}

inline wf::buffer<float> median_of_3_by_3(const wf::view<float>& image) {
  const wf::buffer<float> padded =
      wf::evaluate(with_border(with_border(wf::zip(image).permute({1, 0, 2})).permute({1, 0, 2})));
  const wf::shape& size = image.shape();
  const wf::steps& apart = padded.steps();
  const auto patches =
      padded.strided(0, {size[0], size[1], size[2], 3, 3}, {apart[0], apart[1], 1, apart[0], apart[1]});
  return wf::median(patches, wf::axes{3, 4});
}

/// Near a border, the mean is of the pixels that are there.
inline wf::buffer<float> box_blur(const wf::view<float>& image, int radius) {
  const auto along = [&](int axis) {
    return wf::windows{.width = 2 * radius + 1, .axis = axis, .before = radius, .after = radius};
  };
  return wf::mean(wf::mean(image, along(0)), along(1));
}

}  // namespace jobs
