// Finds four clouds of points by k-means.
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "jobs/k_means.hpp"

namespace wf = wavefold;

int main() try {
  // Point i lies in a cloud round the tip of axis i % k.
  constexpr std::size_t n = 20000, k = 4, dimensions = 8;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> noise(-1, 1);
  std::vector<float> data(n * dimensions);
  for (std::size_t i = 0; i < data.size(); ++i)
    data[i] = noise(random) + (i % dimensions == i / dimensions % k ? 4.0F : 0);

  const wf::device dev;
  const auto points = wf::buffer(dev, data).reshape({n, dimensions});
  wf::buffer<float> centres = wf::evaluate(points.slice(0, k));
  for (int step = 0; step < 5; ++step) centres = jobs::moved_centres(points, centres);

  bool right = true;
  const std::vector<float> found = centres.read();
  for (std::size_t i = 0; i < found.size(); ++i)
    right = right && std::abs(found[i] - (i % dimensions == i / dimensions ? 4.0F : 0)) < 0.05F;
  std::printf("the first centre is at (%g, %g, ...)\n", found[0], found[1]);
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
