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

template <detail::argument A>
auto sqrt(const A& a) {
  return detail::in_floating_point(detail::primitive::sqrt, a);
}
template <detail::argument A>
auto exp(const A& a) {
  return detail::in_floating_point(detail::primitive::exp, a);
}
template <detail::argument A>
auto exp2(const A& a) {
  return detail::in_floating_point(detail::primitive::exp2, a);
}
template <detail::argument A>
auto log(const A& a) {
  return detail::in_floating_point(detail::primitive::log, a);
}
template <detail::argument A>
auto log2(const A& a) {
  return detail::in_floating_point(detail::primitive::log2, a);
}
template <detail::argument A>
auto floor(const A& a) {
  return detail::in_floating_point(detail::primitive::floor, a);
}
template <detail::argument A>
auto ceil(const A& a) {
  return -wavefold::floor(-cast<detail::floating_t<A>>(a));
}
template <detail::argument A>
auto trunc(const A& a) {
  return wavefold::copysign(wavefold::floor(wavefold::abs(cast<detail::floating_t<A>>(a))), a);
}

template <detail::argument A>
auto isnan(const A& a) {
  return detail::classify(detail::primitive::is_nan, a);
}
template <detail::argument A>
auto isinf(const A& a) {
  return detail::classify(detail::primitive::is_infinite, a);
}
template <detail::argument A>
auto isfinite(const A& a) {
  return detail::classify(detail::primitive::is_finite, a);
}
template <detail::argument A>
auto signbit(const A& a) {
  return detail::classify(detail::primitive::is_negative, a);
}

}  // namespace wavefold
