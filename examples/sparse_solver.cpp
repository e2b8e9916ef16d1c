// Solves a sparse system by conjugate gradient, with the library alone.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "jobs/conjugate_gradient.hpp"

namespace wf = wavefold;

/// 2 on the diagonal, and -1 beside it.
jobs::csr_matrix laplacian(const wf::device& dev, std::uint32_t n) {
  std::vector<std::uint32_t> rows{0}, columns;
  std::vector<float> values;
  for (std::uint32_t row = 0; row < n; ++row) {
    for (std::uint32_t column = row == 0 ? 0 : row - 1; column <= row + 1 && column < n; ++column) {
      columns.push_back(column);
      values.push_back(column == row ? 2.0f : -1.0f);
    }
    rows.push_back(static_cast<std::uint32_t>(columns.size()));
  }
  return {wf::buffer(dev, rows), wf::buffer(dev, columns), wf::buffer(dev, values)};
}

wf::buffer<float> solve(const jobs::csr_matrix& a, const wf::view<float>& b) {
  wf::buffer<float> x(b.device(), b.size());
  jobs::conjugate_gradient_step(a, x, wf::evaluate(b), wf::evaluate(b)).enqueue(b.size());
  return x;
}

int main() try {
  constexpr std::uint32_t n = 100;
  const wf::device dev;
  const std::vector<float> found = solve(laplacian(dev, n), wf::buffer(dev, std::vector<float>(n, 1))).read();
  int wrong = 0;
  for (std::uint32_t i = 0; i < n; ++i) {
    const auto exact = static_cast<float>((i + 1) * (n - i)) / 2;
    wrong += std::abs(found[i] - exact) <= 1e-4f * exact ? 0 : 1;
  }
  std::printf("%s: x[49] = %g, %d of %u wrong\n", dev.info().name.c_str(), found[49], wrong, n);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
