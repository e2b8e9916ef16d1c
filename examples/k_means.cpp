// k-means. Each step labels every point with its nearest centre, and moves each centre to the mean of its points.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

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
  for (int step = 0; step < 5; ++step) {
    const auto gaps = wf::map([](auto p, auto c) { return p - c; }, points.reshape({n, 1, dimensions}), centres);
    const auto [distances, labels] = wf::argmin(wf::dot(gaps, gaps, wf::axes{2}), wf::axes{1});
    const wf::buffer<float> means = wf::mean(points, wf::keys{labels, k});
    // The mean of no points is NaN, and such a centre stays where it is.
    wf::assign(centres,
               wf::map([](auto mean, auto old) { return wf::select(wf::isnan(mean), old, mean); }, means, centres));
    std::printf("step %d: mean squared distance %g\n", step, wf::mean(distances));
  }

  bool right = true;
  const std::vector<float> found = centres.read();
  for (std::size_t i = 0; i < found.size(); ++i)
    right = right && std::abs(found[i] - (i % dimensions == i / dimensions ? 4.0F : 0)) < 0.05F;
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
