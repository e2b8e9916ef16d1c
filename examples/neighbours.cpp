// The density at each of a cloud of particles, through a cell list.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

#include "jobs/cell_list.hpp"

namespace wf = wavefold;

int main() try {
  constexpr std::uint32_t n = 2000, cells = 10;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> anywhere(0, 1);
  std::vector<float> x(n), y(n), z(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = anywhere(random), y[i] = anywhere(random), z[i] = anywhere(random);

  const wf::device dev;
  const jobs::densities found =
      jobs::sum_over_neighbours(wf::buffer(dev, x), wf::buffer(dev, y), wf::buffer(dev, z), cells);
  const std::vector<std::uint32_t> particles = found.particle.read();
  const std::vector<float> densities = found.density.read();

  std::vector<bool> is_right(n);
  for (std::size_t place = 0; place < n; ++place) {
    const std::uint32_t i = particles.at(place);
    double wanted = 0;
    for (std::size_t j = 0; j < n; ++j) {
      const double distance = cells * std::hypot(x[i] - x[j], y[i] - y[j], z[i] - z[j]);
      if (distance < 1) wanted += std::pow(1 - distance * distance, 3);
    }
    is_right.at(i) = std::abs(densities.at(place) - wanted) <= 1e-4 * wanted;
  }
  std::printf("particle %u has a density of %g\n", particles[0], densities[0]);
  return std::ranges::count(is_right, true) == n ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
