// A step of k-means: label every point with its nearest centre, and move each centre to the mean of its points.
#pragma once

#include <cstdint>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

/// Both have a row of coordinates for each.
inline wf::buffer<float> moved_centres(const wf::view<float>& points, const wf::view<float>& centres) {
  const std::uint64_t n = points.shape()[0], dimensions = points.shape()[1], k = centres.shape()[0];
  const auto gaps = wf::map([](auto p, auto c) { return p - c; }, points.reshape({n, 1, dimensions}), centres);
  const auto [distances, labels] = wf::argmin(wf::dot(gaps, gaps, wf::axes{2}), wf::axes{1});
  const wf::buffer<float> means = wf::mean(points, wf::keys{labels, k});
  // The mean of no points is NaN, and such a centre stays where it is.
  return wf::evaluate(
      wf::map([](auto mean, auto old) { return wf::select(wf::isnan(mean), old, mean); }, means, centres));
}

}  // namespace jobs
