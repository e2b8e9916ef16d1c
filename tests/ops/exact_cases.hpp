// Hard input for exact sums, and what GNU MPFR makes of it.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

namespace wavefold::test {

/// Every NaN counts as the same.
template <std::floating_point T>
std::uint64_t exact_bits(T x) {
  return std::isnan(x) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(static_cast<double>(x));
}

/// The bits of the sum of x[i] y[i], or of x[i] if there is no y, rounded once to `Result`.
template <std::floating_point Result, class T, class U = T>
std::uint64_t exact_reference(const std::vector<T>& x, const std::vector<U>& y = {}) {
  mpfr_t total, term;
  mpfr_init2(total, 4400);  // Enough for any sum of products of doubles.
  mpfr_init2(term, 106);
  mpfr_set_zero(total, 1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    mpfr_set_d(term, static_cast<double>(x[i]), MPFR_RNDN);
    if (!y.empty()) mpfr_mul_d(term, term, static_cast<double>(y[i]), MPFR_RNDN);
    mpfr_add(total, total, term, MPFR_RNDN);
  }
  const double rounded = sizeof(Result) == 4 ? mpfr_get_flt(total, MPFR_RNDN) : mpfr_get_d(total, MPFR_RNDN);
  mpfr_clear(total);
  mpfr_clear(term);
  return exact_bits(rounded == 0 ? 0.0 : rounded);
}

/// Of either sign, with exponents from `lowest` to `highest`.
template <std::floating_point T>
std::vector<T> spread(std::mt19937_64& random, std::size_t count, int lowest, int highest) {
  constexpr int digits = std::numeric_limits<T>::digits;
  std::vector<T> out(count);
  for (T& x : out) {
    const auto size = static_cast<T>(random() >> (64 - digits) | std::uint64_t{1} << (digits - 1));
    x = std::ldexp(random() % 2 == 0 ? size : -size,
                   std::uniform_int_distribution(lowest, highest)(random) - digits + 1);
  }
  return out;
}

template <class T>
inline constexpr int lowest_exponent = std::numeric_limits<T>::min_exponent - std::numeric_limits<T>::digits;
template <class T>
inline constexpr int highest_exponent = std::numeric_limits<T>::max_exponent - 1;

template <class T>
struct factors {
  std::vector<T> x, y;
};

/// Both as a sum of x and as a dot, `pairs` terms over a random range of exponents cancel and leave a few small ones.
template <std::floating_point T>
factors<T> ill_conditioned(std::mt19937_64& random, std::size_t pairs) {
  const auto exponent = [&] { return std::uniform_int_distribution(lowest_exponent<T>, highest_exponent<T>)(random); };
  const auto [lowest, highest] = std::minmax({exponent(), exponent()});
  const std::size_t count = pairs + 1 + random() % 5;
  factors<T> out{spread<T>(random, pairs, lowest, highest), spread<T>(random, count, lowest / 2, highest / 2)};
  const int small = exponent();
  for (const T x : spread<T>(random, count - pairs, small - 9, small)) out.x.push_back(x);
  for (std::size_t i = 0; i < pairs; ++i) {
    out.x.push_back(-out.x[i]);
    out.y.push_back(out.y[i]);
  }
  std::mt19937_64 twin = random;
  std::shuffle(out.x.begin(), out.x.end(), random);
  std::shuffle(out.y.begin(), out.y.end(), twin);
  return out;
}

/// Ties, subnormals, overflow on the way and at the end, zeros, and what is not finite.
template <std::floating_point T>
std::vector<std::vector<T>> edge_sums() {
  using limits = std::numeric_limits<T>;
  const T tie = limits::epsilon() / 2, least = limits::denorm_min(), most = limits::max(), big = 2 / limits::epsilon();
  const T infinite = limits::infinity(), last_tie = std::ldexp(tie, highest_exponent<T>);
  std::vector<std::vector<T>> cases{{},
                                    {-T{0}, -T{0}},
                                    {1, -1},
                                    {big, 1, -big},
                                    {1, tie},
                                    {1, tie, least},
                                    {1, 3 * tie},
                                    {1, 3 * tie, -least},
                                    {2, -tie},
                                    {least, least, least},
                                    {limits::min(), -least},
                                    {most, most, -most},
                                    {most, most},
                                    {most, last_tie},
                                    {most, last_tie, -least},
                                    {most, least, -most},
                                    {infinite, 1},
                                    {-most, -most, infinite},
                                    {infinite, -infinite},
                                    {1, limits::quiet_NaN()}};
  for (std::size_t i = 0, count = cases.size(); i < count; ++i) {
    cases.push_back(cases[i]);
    for (T& x : cases.back()) x = -x;
  }
  return cases;
}

template <std::floating_point T>
std::vector<factors<T>> edge_dots() {
  using limits = std::numeric_limits<T>;
  const T step = limits::epsilon(), least = limits::denorm_min(), most = limits::max(), infinite = limits::infinity();
  return {{{1 + step, -1}, {1 - step, 1}},
          {{most, least, most}, {most, 1, -most}},
          {{most}, {-most}},
          {{-least}, {least}},
          {{least}, {0.5}},
          {{least, least}, {0.5, least}},
          {{3 * least}, {0.5}},
          {{3 * least, least}, {0.5, -least}},
          {{limits::min()}, {1 - step / 2}},
          {{0, 1}, {infinite, 1}},
          {{-infinite, 0}, {-least, 1}},
          {{infinite}, {-infinite}},
          {{infinite, infinite}, {1, -1}},
          {{2}, {limits::quiet_NaN()}}};
}

}  // namespace wavefold::test
