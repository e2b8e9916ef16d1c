// Conjugate gradient on a CSR matrix, with the library alone. Every scalar stays on the device, so the host waits once.
#include <cmath>
#include <cstdint>
#include <cstdio>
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

/// u ± (above / below) v. The guard keeps a converged solution as it is.
constexpr auto add_scaled = [](auto u, auto v, auto above, auto below, auto sign) {
  return u + sign * wf::select(below > 0, above / below, 0.0f) * v;
};

wf::buffer<float> solve(const csr_matrix& a, const wf::view<float>& b) {
  const wf::axes all{0};  // Naming the axis leaves a dot on the device.
  wf::buffer<float> x(b.device(), b.size());
  const wf::buffer<float> r = wf::evaluate(b), p = wf::evaluate(b);
  const wf::sequence step = wf::capture(b.device(), [&] {
    const wf::buffer<float> ap = a.times(p), p_ap = wf::dot(p, ap, all), r_r = wf::dot(r, r, all);
    wf::assign(x, wf::map(add_scaled, x, p, r_r, p_ap, 1.0f));
    wf::assign(r, wf::map(add_scaled, r, ap, r_r, p_ap, -1.0f));
    wf::assign(p, wf::map(add_scaled, r, p, wf::dot(r, r, all), r_r, 1.0f));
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
