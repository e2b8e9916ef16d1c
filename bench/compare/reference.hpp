// Right answers from plain loops on the host.
#pragma once

#include <algorithm>
#include <cmath>

#include "compare/row.hpp"

namespace wavefold::bench {

using answer = std::vector<expected_field>;

template <class T>
const T* on_host(const operand& input) {
  return input.data->host<T>() + input.first;
}

/// `value_at` each of the places that are checked in an output of `count` elements.
template <class Function>
std::vector<double> tabulate_sample(u64 count, const Function& value_at) {
  const std::vector<u64> places = sampled_places(count);
  return tabulate(places.size(), [&](u64 i) { return static_cast<double>(value_at(places[i])); });
}

template <class T>
auto sum_reference(const operand& x, u64 count, double tolerance = float_tolerance) {
  return [=] { return answer{{{parallel_sum(count, [at = on_host<T>(x)](u64 i) { return at[i]; })}, tolerance}}; };
}

inline auto dot_reference(const operand& x, const operand& y, u64 count) {
  return [=] {
    const auto product = [a = on_host<float>(x), b = on_host<float>(y)](u64 i) { return double{a[i]} * b[i]; };
    return answer{{{parallel_sum(count, product)}}};
  };
}

/// The value and first place of each row's maximum.
inline auto argmax_reference(const operand& x, u64 rows, u64 length) {
  return [=] {
    const float* at = on_host<float>(x);
    const auto places = tabulate(rows, [&](u64 r) {
      const float* first = at + r * length;
      return static_cast<double>(std::max_element(first, first + length) - first);
    });
    const auto values = tabulate(rows, [&](u64 r) { return at[r * length + static_cast<u64>(places[r])]; });
    return answer{{values, 0}, {places, 0}};
  };
}

/// The count, mean and sum of squared deviations of each row, in two passes.
inline auto moments_reference(const operand& x, u64 rows, u64 length) {
  return [=] {
    const float* at = on_host<float>(x);
    const auto count = static_cast<double>(length);
    const auto over_row = [&](u64 r, const auto& term) { return serial_sum(r * length, (r + 1) * length, term); };
    const auto means = tabulate(rows, [&](u64 r) { return over_row(r, [&](u64 i) { return at[i]; }) / count; });
    const auto squares = tabulate(
        rows, [&](u64 r) { return over_row(r, [&](u64 i) { return (at[i] - means[r]) * (at[i] - means[r]); }); });
    return answer{{std::vector(rows, count), 0}, {means}, {squares, 4 * float_tolerance}};
  };
}

}  // namespace wavefold::bench
