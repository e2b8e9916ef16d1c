// The types that operators accumulate in and return.
#pragma once

#include <cstdint>
#include <type_traits>

#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

template <class T>
concept double_precision = std::same_as<T, double> || std::same_as<T, std::complex<double>>;

/// What `moments<T>` and `mean<T>` may name.
template <class T>
concept real_precision = std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept mean_precision = real_precision<T> || complex_float<T>;

/// Of moments, deviations, norms, `logsumexp` and exact sums.
template <class... T>
using real_type = std::conditional_t<(double_precision<T> || ...), double, float>;

template <class... T>
using mean_type = std::conditional_t<(complex_float<T> || ...), std::complex<real_type<T...>>, real_type<T...>>;

/// Of sums, products and dots. Integers of mixed sign give a signed result.
template <class... T>
using sum_type =
    std::conditional_t<(std::integral<T> && ...),
                       std::conditional_t<(std::is_signed_v<T> || ...), std::int64_t, std::uint64_t>, mean_type<T...>>;

}  // namespace wavefold::detail
