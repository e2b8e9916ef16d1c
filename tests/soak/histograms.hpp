// The soak's histograms: random even bins, and elements on and around their edges.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/trial.hpp"

namespace wavefold::test {

/// The ends are any two integers of the type, near each other or far apart. An element's bin is found by a product of
/// 128 bits, which the library never forms.
template <std::integral T>
std::string try_whole_bins(const device& on, const trial_kind& kind, const options& how, dice& random) {
  __extension__ using wide_integer = __int128;
  using limits = std::numeric_limits<T>;
  const auto within_type = [](wide_integer x) {
    return static_cast<T>(std::clamp<wide_integer>(x, limits::min(), limits::max()));
  };
  const auto low = static_cast<T>(random.bits() >> random.among({0U, 0U, 30U, 60U}));
  const T high = within_type(wide_integer{low} + (random.bits() >> random.below(64)));
  const std::uint64_t count = kind.most_keys - random.below(kind.most_keys / 2 + 1);
  const wide_integer width = wide_integer{high} - low;

  std::vector<T> data(random.below(kind.most_elements));
  std::vector<std::uint64_t> wanted(count);
  for (T& x : data) {
    x = within_type(low + width * random.below(count + 1) / count + random.below(5) - 2);
    if (random.one_in(3)) x = within_type(low + wide_integer{random.bits()} % (width + 1));
    if (x >= low && x <= high)
      ++wanted[static_cast<std::size_t>(x == high ? count - 1 : (wide_integer{x} - low) * count / width)];
  }
  if (histogram(buffer(on, data), bins{count, low, high}, how).read() == wanted) return {};
  return detail::text("wrong counts in ", count, " bins from ", low, " to ", high);
}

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
  if constexpr (std::integral<T>) {
    if (low == std::floor(low) && high == std::floor(high)) return try_whole_bins<T>(on, kind, how, random);
  }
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
