// The functions of a lambda that take a step or two. Each also takes plain numbers, and then gives a plain number.
#pragma once

#include "wavefold/api/traced.hpp"

namespace wavefold {
namespace detail {

/// As <cmath> does, functions of integers compute in double.
template <class... A>
using floating_t = std::conditional_t<std::integral<common_t<A...>>, double, common_t<A...>>;

/// Two numbers of one type keep it, as they do in `?:`.
template <class A, class B>
using either_t = std::conditional_t<std::same_as<untraced_t<A>, untraced_t<B>>, untraced_t<A>, common_t<A, B>>;

template <term... A>
auto in_floating_point(primitive which, const A&... arguments) {
  return detail::apply<floating_t<A...>>(which, arguments...);
}

template <term A>
auto classify(primitive which, const A& a) {
  return detail::apply<bool, promoted<A>>(which, a);
}

}  // namespace detail

/// As `static_cast`, except that a float outside an integer's range saturates, and NaN gives 0.
template <number To, detail::term A>
auto cast(const A& a) {
  return detail::apply<To>(detail::primitive::convert, a);
}

template <detail::term C, detail::term A, detail::term B>
auto select(const C& condition, const A& a, const B& b) {
  return detail::apply<detail::either_t<A, B>>(detail::primitive::select, condition, a, b);
}

/// NaN propagates, and -0 is below +0.
template <detail::term A, detail::term B>
auto minimum(const A& a, const B& b) {
  return cast<detail::either_t<A, B>>(detail::apply<detail::common_t<A, B>>(detail::primitive::minimum, a, b));
}
template <detail::term A, detail::term B>
auto maximum(const A& a, const B& b) {
  return cast<detail::either_t<A, B>>(detail::apply<detail::common_t<A, B>>(detail::primitive::maximum, a, b));
}
template <detail::argument A, detail::argument Low, detail::argument High>
auto clamp(const A& a, const Low& low, const High& high) {
  return wavefold::minimum(wavefold::maximum(a, low), high);
}

template <detail::argument A>
auto abs(const A& a) {
  return detail::apply<detail::promoted<A>>(detail::primitive::absolute, a);
}
template <detail::argument A, detail::argument B>
auto copysign(const A& size, const B& sign) {
  return detail::in_floating_point(detail::primitive::copysign, size, sign);
}

/// Rounds once where the device fuses, which OpenCL promises and Vulkan does not.
template <detail::argument A, detail::argument B, detail::argument C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::in_floating_point(detail::primitive::fma, a, b, c);
}

#define WAVEFOLD_OF_ONE_NUMBER(name, how, which)     \
  template <detail::argument A>                      \
  auto name(const A& a) {                            \
    return detail::how(detail::primitive::which, a); \
  }

WAVEFOLD_OF_ONE_NUMBER(sqrt, in_floating_point, sqrt)
WAVEFOLD_OF_ONE_NUMBER(exp, in_floating_point, exp)
WAVEFOLD_OF_ONE_NUMBER(exp2, in_floating_point, exp2)
WAVEFOLD_OF_ONE_NUMBER(log, in_floating_point, log)
WAVEFOLD_OF_ONE_NUMBER(log2, in_floating_point, log2)
WAVEFOLD_OF_ONE_NUMBER(floor, in_floating_point, floor)
WAVEFOLD_OF_ONE_NUMBER(isnan, classify, is_nan)
WAVEFOLD_OF_ONE_NUMBER(isinf, classify, is_infinite)
WAVEFOLD_OF_ONE_NUMBER(isfinite, classify, is_finite)
WAVEFOLD_OF_ONE_NUMBER(signbit, classify, is_negative)

#undef WAVEFOLD_OF_ONE_NUMBER

template <detail::argument A>
auto ceil(const A& a) {
  return -wavefold::floor(-cast<detail::floating_t<A>>(a));
}
template <detail::argument A>
auto trunc(const A& a) {
  return wavefold::copysign(wavefold::floor(wavefold::abs(cast<detail::floating_t<A>>(a))), a);
}

}  // namespace wavefold
