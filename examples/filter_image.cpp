// A 3 x 3 median and a box blur of an RGB image.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

#include "jobs/image_filters.hpp"

namespace wf = wavefold;

constexpr int height = 45, width = 70, radius = 15;

/// One channel of the pixels within `reach`. One outside the image is left out, or replaced by the nearest.
std::vector<float> around(const std::vector<float>& pixels, std::size_t place, int reach, bool repeats_border) {
  const int row = static_cast<int>(place / 3 / width), column = static_cast<int>(place / 3 % width);
  std::vector<float> found;
  for (int y = row - reach; y <= row + reach; ++y) {
    for (int x = column - reach; x <= column + reach; ++x) {
      const int nearest_y = std::clamp(y, 0, height - 1), nearest_x = std::clamp(x, 0, width - 1);
      if (repeats_border || (y == nearest_y && x == nearest_x))
        found.push_back(pixels[static_cast<std::size_t>(nearest_y * width + nearest_x) * 3 + place % 3]);
    }
  }
  return found;
}

int main() try {
  std::mt19937 random(1);
  std::vector<float> pixels(std::size_t{height} * width * 3);
  for (float& channel : pixels) channel = static_cast<float>(random() % 256);

  const wf::device dev;
  const auto image = wf::buffer(dev, pixels).reshape({height, width, 3});
  const std::vector<float> medians = jobs::median_of_3_by_3(image).read(),
                           blurred = jobs::box_blur(image, radius).read();

  int wrong = 0;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    std::vector<float> nine = around(pixels, i, 1, true);
    std::ranges::sort(nine);
    const std::vector<float> box = around(pixels, i, radius, false);
    const float mean = std::reduce(box.begin(), box.end()) / static_cast<float>(box.size());
    wrong += medians.at(i) == nine[4] && std::abs(blurred.at(i) - mean) < 1e-3F ? 0 : 1;
  }
  std::printf("%d of %zu values are wrong\n", wrong, pixels.size());
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
