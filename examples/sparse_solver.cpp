// Conjugate gradient on a CSR matrix, with the library alone. Every scalar stays on the device, so the host waits once.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <tuple>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

struct csr_matrix {
  wf::buffer<std::uint32_t> rows, columns;
  wf::buffer<float> values;

  wf::buffer<float> times(const wf::view<float>& x) const {
    return wf::dot(values, wf::gather(x, columns), wf::segments{rows});
  }
};

/// 2 on the diagonal, and -1 beside it.
csr_matrix laplacian(const wf::device& dev, std::uint32_t n) {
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

/// The terms of r·r and p·Ap.
constexpr auto products = [](auto r, auto p, auto ap) { return std::tuple{r * r, p * ap}; };

/// The new x, r and r·r. The guard keeps a converged solution as it is.
constexpr auto descend = [](auto x, auto r, auto p, auto ap, auto r_r, auto p_ap) {
  const auto alpha = wf::select(p_ap > 0, r_r / p_ap, 0.0f);
  const auto next = r - alpha * ap;
  return std::tuple{x + alpha * p, next, wf::across(next * next, wf::op::sum)};
};

constexpr auto next_direction = [](auto r, auto p, auto r_r, auto next_r_r) {
  return r + wf::select(r_r > 0, next_r_r / r_r, 0.0f) * p;
};

wf::buffer<float> solve(const csr_matrix& a, const wf::view<float>& b) {
  const wf::axes all{0};  // Naming the axis leaves a dot on the device.
  wf::buffer<float> x(b.device(), b.size());
  const wf::buffer<float> r = wf::evaluate(b), p = wf::evaluate(b), next_r_r(b.device(), 1);
  const wf::sequence step = wf::capture(b.device(), [&] {
    const wf::buffer<float> ap = a.times(p);
    const auto [r_r, p_ap] = wf::reduce(wf::map(products, r, p, ap), wf::op::sum, all);
    wf::assign(std::tuple{x, r, next_r_r}, wf::map_along(descend, all, x, r, p, ap, r_r, p_ap));
    wf::assign(p, wf::map(next_direction, r, p, r_r, next_r_r));
  });
  step.enqueue(b.size());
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
