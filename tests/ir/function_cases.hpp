// The longer functions of a lambda: hostile arguments for each, its stated accuracy, and a judge built on MPFR.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

namespace wavefold::test {

struct function_case {
  std::string name;
  int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  double ulps;  ///< As docs/lambdas.md states.
};

template <int (*Function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>
int of_first(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr /*y*/, mpfr_rnd_t rounding) {
  return Function(out, x, rounding);
}

/// C gives -infinity for -0, and MPFR does not.
inline int reciprocal_root(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt(out, x, rounding);
  return mpfr_ui_div(out, 1, out, rounding);
}

inline std::vector<function_case> function_cases() {
  return {{"rsqrt", of_first<reciprocal_root>, 2},
          {"round", of_first<mpfr_rint_round>, 0},
          {"log1p", of_first<mpfr_log1p>, 2},
          {"expm1", of_first<mpfr_expm1>, 2},
          {"tanh", of_first<mpfr_tanh>, 5},
          {"erf", of_first<mpfr_erf>, 4},
          {"sin", of_first<mpfr_sin>, 3},
          {"cos", of_first<mpfr_cos>, 3},
          {"pow", mpfr_pow, 2},
          {"rint", of_first<mpfr_rint_roundeven>, 0},
          {"atan2", mpfr_atan2, 3}};
}

/// WAVEFOLD_TEST_ROUNDS asks for a longer search.
inline int test_rounds() {
  const char* asked = std::getenv("WAVEFOLD_TEST_ROUNDS");
  return asked != nullptr ? std::stoi(asked) : 150;
}

template <class T>
struct argument_pairs {
  std::vector<T> x, y;
};

/// Every pair of special values, the neighbours of every threshold, and `rounds` of each random kind.
template <class T>
argument_pairs<T> hostile_arguments(int rounds) {
  using limits = std::numeric_limits<T>;
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 random(11);
  const auto uniform = [&](double from, double to) { return std::uniform_real_distribution(from, to)(random); };
  const auto any_bits = [&] { return std::bit_cast<T>(static_cast<word>(random())); };
  const double range = std::log(double{limits::max()});
  argument_pairs<T> out;
  const auto add = [&](double x, double y) {
    out.x.push_back(static_cast<T>(x));
    out.y.push_back(static_cast<T>(y));
  };
  // With an exponent that keeps the power near the type's range, where the logarithm's error counts most.
  const auto add_base = [&](double x) { add(x, uniform(-1.2, 1.02) * range / std::log(std::abs(static_cast<T>(x)))); };

  const double last_odd = std::ldexp(1, limits::digits) - 1;
  std::vector<double> special{0, 0.5, 1, 1.5, 2, 2.5, 3, 10, last_odd, last_odd / 2, last_odd + 1};
  special.insert(special.end(), {limits::denorm_min(), limits::min(), 1 - limits::epsilon() / 2, 1 + limits::epsilon(),
                                 limits::max(), limits::infinity(), limits::quiet_NaN()});
  for (const double x : special) {
    for (const double y : special) {
      for (const double sign : {1, -1, 2, -2}) add(std::copysign(x, sign), std::abs(sign) == 1 ? y : -y);
    }
  }

  // The last two are the float and the double that lie nearest to a multiple of pi / 2.
  for (const double edge : {0x1p-54, 0x1p-25, 0.5, 1.0, 4.0, 6.0, 9.125, 19.125, 40.0, range, std::numbers::sqrt2 - 1,
                            1 - std::numbers::sqrt2 / 2, std::numbers::ln2 / 2, std::numbers::pi, 16367173 * 0x1p72,
                            sizeof(T) == 4 ? 1 : 6381956970095103 * 0x1p797}) {
    for (int step = -2; step <= 2; ++step) {
      const T near = std::bit_cast<T>(std::bit_cast<word>(static_cast<T>(edge)) + static_cast<word>(step));
      add_base(near);
      add(-near, step);
    }
  }

  for (int round = 0; round < rounds; ++round) {
    add(any_bits(), any_bits());
    add_base(std::abs(any_bits()));
    add_base(limits::min() * uniform(0, 1));
    add_base(uniform(0.6, 1.5));
    add_base(1 + std::ldexp(uniform(-1, 1), -round % limits::digits));
    add_base(std::ldexp(uniform(-1, 1), -round % 60));
    add_base(std::ldexp(uniform(0, 1), -round % limits::digits) - 1);
    add_base(uniform(-1.5, 1.5));
    add(uniform(-7, 7), std::round(uniform(-30, 30)));
    add(uniform(-25, 25), uniform(-5, 5));
    add(uniform(-1.1, 1.1) * range, uniform(-5, 5));
    add(std::round(uniform(-1e5, 1e5)) * std::numbers::pi / 2, 3);
    add(std::round(uniform(-1e3, 1e3)) / 2, 2);
    const double side = any_bits();
    add(side, side * uniform(-1.5, 1.5));
  }
  return out;
}

/// The error in units of the last place. A wrong NaN, infinity or sign of zero is an infinite error.
template <class T>
double ulps_from(const function_case& function, T x, T y, T found) {
  using limits = std::numeric_limits<T>;
  MPFR_DECL_INIT(a, 53);
  MPFR_DECL_INIT(b, 53);
  MPFR_DECL_INIT(exact, 96);
  mpfr_set_d(a, x, MPFR_RNDN);
  mpfr_set_d(b, y, MPFR_RNDN);
  function.exact(exact, a, b, MPFR_RNDN);
  const auto rounded = static_cast<T>(mpfr_get_d(exact, MPFR_RNDN));
  if (std::isnan(rounded) || std::isnan(found)) return std::isnan(rounded) == std::isnan(found) ? 0 : HUGE_VAL;
  if (std::signbit(rounded) != std::signbit(found)) return HUGE_VAL;
  if (std::isinf(rounded) || std::isinf(found) || mpfr_zero_p(exact)) return rounded == found ? 0 : HUGE_VAL;
  const long exponent = std::max<long>(mpfr_get_exp(exact), limits::min_exponent);
  mpfr_sub_d(exact, exact, found, MPFR_RNDN);
  mpfr_mul_2si(exact, exact, limits::digits - exponent, MPFR_RNDN);
  return std::abs(mpfr_get_d(exact, MPFR_RNDN));
}

struct worst_error {
  double ulps = 0;
  double x = 0, y = 0, found = 0;
};

/// A device that `may_flush` may give 0 for a subnormal result, and for nothing else.
template <class T>
worst_error judge(const function_case& function, const argument_pairs<T>& arguments, const std::vector<T>& results,
                  bool may_flush) {
  constexpr T least = std::numeric_limits<T>::min();
  worst_error worst;
  for (std::size_t i = 0; i < arguments.x.size(); ++i) {
    const T x = arguments.x[i], y = arguments.y[i], found = results.at(i);
    const double ulps = ulps_from(function, x, y, found);
    const bool flushed = may_flush && found == 0 && ulps <= least / std::numeric_limits<T>::denorm_min() * 1.2;
    if (!flushed && ulps > worst.ulps) worst = {ulps, x, y, found};
  }
  return worst;
}

}  // namespace wavefold::test
