// Conjugate gradient on a CSR matrix. Every scalar stays on the device, so the host never waits.
#pragma once

#include <cstdint>
#include <tuple>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

struct csr_matrix {
  wf::buffer<std::uint32_t> rows, columns;
  wf::buffer<float> values;

  wf::buffer<float> times(const wf::view<float>& x) const {
    return wf::dot(values, wf::gather(x, columns), wf::segments{rows});
  }
};

/// The terms of r·r and p·Ap.
inline constexpr auto products = [](auto r, auto p, auto ap) { return std::tuple{r * r, p * ap}; };

/// The new x, r and r·r. The guard keeps a converged solution as it is.
inline constexpr auto descend = [](auto x, auto r, auto p, auto ap, auto r_r, auto p_ap) {
  const auto alpha = wf::select(p_ap > 0, r_r / p_ap, 0.0f);
  const auto next = r - alpha * ap;
  return std::tuple{x + alpha * p, next, wf::across(next * next, wf::op::sum)};
};

inline constexpr auto next_direction = [](auto r, auto p, auto r_r, auto next_r_r) {
  return r + wf::select(r_r > 0, next_r_r / r_r, 0.0f) * p;
};

/// A step, which updates the solution x, the residual r and the direction p. From an x of 0, r and p begin as b.
inline wf::sequence conjugate_gradient_step(const csr_matrix& a, const wf::view<float>& x, const wf::view<float>& r,
                                            const wf::view<float>& p) {
  const wf::axes all{0};  // Naming the axis leaves a dot on the device.
  const wf::buffer<float> next_r_r(x.device(), 1);
  return wf::capture(x.device(), [&] {
    const wf::buffer<float> ap = a.times(p);
    const auto [r_r, p_ap] = wf::reduce(wf::map(products, r, p, ap), wf::op::sum, all);
    wf::assign(std::tuple{x, r, next_r_r}, wf::map_along(descend, all, x, r, p, ap, r_r, p_ap));
    wf::assign(p, wf::map(next_direction, r, p, r_r, next_r_r));
  });
}

}  // namespace jobs
