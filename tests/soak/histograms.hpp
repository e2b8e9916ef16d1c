// The soak's histograms: random even bins, and elements on and around their edges.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/trial.hpp"

namespace wavefold::test {

template <class T>
std::string try_histogram_of(const device& on, const trial_kind& kind, const options& how, dice& random) {
  using limits = std::numeric_limits<T>;
  const auto any_size = [&] {
    const int exponent = static_cast<int>(random.below(std::integral<T> ? limits::digits + 3 : 240));
    const double digits = static_cast<double>(1 + random.below(random.among({2U, 1000U, 1U << 30})));
    return std::ldexp(digits / std::exp2(std::ilogb(digits)), std::integral<T> ? exponent : exponent - 130);
  };
  const double width = any_size();
  const double low = random.among({0.0, -width / 2, width * 1000, -width * 3});
  const double high = low + width;
  const std::uint64_t count = kind.most_keys - random.below(kind.most_keys / 2 + 1);
  std::vector<long double> edges;
  for (std::uint64_t i = 0; i <= count; ++i) {
    const double edge = i == count ? high : low + static_cast<double>(i) * (high - low) / static_cast<double>(count);
    edges.push_back(std::integral<T> ? edge : static_cast<std::conditional_t<std::integral<T>, double, T>>(edge));
  }

  std::vector<T> data(random.below(kind.most_elements));
  std::vector<std::uint64_t> wanted(count);
  for (T& x : data) {
    const long double between = random.one_in(2) ? 0 : (static_cast<double>(random.below(999)) / 499 - 1) * width;
    const long double near = edges[random.below(edges.size())] + between / static_cast<long double>(count);
    x = static_cast<T>(std::clamp<long double>(near, limits::lowest(), limits::max()));
    if constexpr (!std::integral<T>) x = std::nextafter(x, random.among({x, limits::lowest(), limits::max()}));
    if (x >= edges.front() && x <= edges.back())
      ++wanted[static_cast<std::size_t>(std::upper_bound(edges.begin(), edges.end() - 1, x) - edges.begin() - 1)];
  }
  if (histogram(buffer(on, data), bins{count, low, high}, how).read() == wanted) return {};
  return detail::text("wrong counts of ", data.size(), " elements of ", sizeof(T), " bytes in ", count, " bins");
}

/// Empty if the counts were right. The cases of one batch share a type.
inline std::string try_histogram(const device& on, const trial_kind& kind, const options& how, std::uint64_t batch,
                                 dice random) {
  switch (bench::random_bits(1, batch) % 6) {
    case 0: return try_histogram_of<std::uint8_t>(on, kind, how, random);
    case 1: return try_histogram_of<std::int32_t>(on, kind, how, random);
    case 2: return try_histogram_of<std::int64_t>(on, kind, how, random);
    case 3:
      if (on.supports<double>()) return try_histogram_of<double>(on, kind, how, random);
      [[fallthrough]];
    default: return try_histogram_of<float>(on, kind, how, random);
  }
}

}  // namespace wavefold::test
