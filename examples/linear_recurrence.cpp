// A smoothing filter, y[t] = a[t] y[t-1] + b[t], on many signals at once. Each step is an affine map, and composing
// maps is associative though it does not commute, so the recurrence is an ordered scan.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <tuple>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  constexpr std::size_t signals = 8, samples = 20000;
  std::vector<float> noisy(signals * samples), rates(signals);
  for (std::size_t i = 0; i < noisy.size(); ++i)
    noisy[i] = std::sin(static_cast<float>(i) / 500) + static_cast<float>(i * 7919 % 101) / 100;
  for (std::size_t s = 0; s < signals; ++s) rates[s] = 0.5F / static_cast<float>(1 + 4 * s);

  const wf::device dev;
  const auto x = wf::buffer(dev, noisy).reshape({signals, samples});
  const auto rate = wf::buffer(dev, rates).reshape({signals, 1});
  const auto steps = wf::map([](auto v, auto r) { return std::tuple{1 - r, r * v}; }, x, rate);
  const auto compose = wf::op::ordered(std::tuple{1.0F, 0.0F}, [](auto earlier, auto later) {
    const auto [a, b] = earlier;
    const auto [c, d] = later;
    return std::tuple{c * a, c * b + d};
  });
  const auto from_zero = wf::op::then(compose, [](auto /*factor*/, auto shift) { return shift; });
  const wf::buffer<float> smooth = wf::inclusive_scan(steps, from_zero, wf::axes{1});

  const std::vector<float> got = smooth.read();
  double worst = 0, y = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double r = rates[i / samples];
    y = (i % samples == 0 ? 0 : (1 - r) * y) + r * noisy[i];
    worst = std::max(worst, std::abs(got[i] - y));
  }
  std::printf("%zu signals of %zu samples differ from a loop in double by at most %.1e\n", signals, samples, worst);
  return worst < 1e-4 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
