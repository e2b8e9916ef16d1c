// The functions that a lambda may call. Each also takes plain numbers, and then gives a plain number.
#pragma once

#include "wavefold/ir/traced.hpp"

namespace wavefold {
namespace detail {

/// As <cmath> does, functions of integers compute in double.
template <class... A>
using floating_t = std::conditional_t<std::integral<common_t<A...>>, double, common_t<A...>>;

/// Two numbers of one type keep it, as they do in `?:`.
template <class A, class B>
using either_t = std::conditional_t<std::same_as<untraced_t<A>, untraced_t<B>>, untraced_t<A>, common_t<A, B>>;

/// A test of a float's bits. No integer passes it.
template <term A>
auto classify(ir::value (*test)(ir::value), const A& a) {
  return apply<bool, promoted<A>>([&](ir::value x) { return is_float(x.type()) ? test(x) : x.owner->truth(false); }, a);
}

}  // namespace detail

/// As `static_cast`, except that a float outside an integer's range saturates, and NaN gives 0.
template <number To, detail::term A>
auto cast(const A& a) {
  return detail::apply<To>([](detail::ir::value x) { return x; }, a);
}

template <detail::term C, detail::term A, detail::term B>
auto select(const C& condition, const A& a, const B& b) {
  using result = detail::either_t<A, B>;
  const auto make = [&](detail::ir::builder& in) {
    return detail::ir::select(detail::value_as<bool>(in, condition), detail::value_as<result>(in, a),
                              detail::value_as<result>(in, b));
  };
  return detail::record<result>(make, condition, a, b);
}

/// NaN propagates, and -0 is below +0.
template <detail::term A, detail::term B>
auto minimum(const A& a, const B& b) {
  constexpr detail::scalar type = detail::scalar_of<detail::common_t<A, B>>;
  const auto least = [](detail::ir::value x, detail::ir::value y) { return extreme(x, y, type, false); };
  return cast<detail::either_t<A, B>>(detail::apply<detail::common_t<A, B>>(least, a, b));
}

template <detail::term A, detail::term B>
auto maximum(const A& a, const B& b) {
  constexpr detail::scalar type = detail::scalar_of<detail::common_t<A, B>>;
  const auto greatest = [](detail::ir::value x, detail::ir::value y) { return extreme(x, y, type, true); };
  return cast<detail::either_t<A, B>>(detail::apply<detail::common_t<A, B>>(greatest, a, b));
}

template <detail::term A, detail::term Low, detail::term High>
auto clamp(const A& a, const Low& low, const High& high) {
  return wavefold::minimum(wavefold::maximum(a, low), high);
}

template <detail::term A>
auto abs(const A& a) {
  const auto size = [](detail::ir::value x) { return std::is_unsigned_v<detail::promoted<A>> ? x : absolute(x); };
  return detail::apply<detail::promoted<A>>(size, a);
}

/// Rounds once where the device fuses, which OpenCL promises and Vulkan does not.
template <detail::term A, detail::term B, detail::term C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::apply<detail::floating_t<A, B, C>>(detail::ir::fma, a, b, c);
}

template <detail::term A, detail::term B>
auto copysign(const A& size, const B& sign) {
  return detail::apply<detail::floating_t<A, B>>(detail::ir::with_sign_of, size, sign);
}

template <detail::term A>
auto sqrt(const A& a) {
  return detail::apply<detail::floating_t<A>>(detail::ir::sqrt, a);
}

template <detail::term A>
auto exp(const A& a) {
  return detail::apply<detail::floating_t<A>>(
      [](detail::ir::value x) { return exponential(detail::ir::opcode::exp, x); }, a);
}
template <detail::term A>
auto exp2(const A& a) {
  return detail::apply<detail::floating_t<A>>(
      [](detail::ir::value x) { return exponential(detail::ir::opcode::exp2, x); }, a);
}
template <detail::term A>
auto log(const A& a) {
  return detail::apply<detail::floating_t<A>>([](detail::ir::value x) { return logarithm(detail::ir::opcode::log, x); },
                                              a);
}
template <detail::term A>
auto log2(const A& a) {
  return detail::apply<detail::floating_t<A>>(
      [](detail::ir::value x) { return logarithm(detail::ir::opcode::log2, x); }, a);
}

template <detail::term A>
auto floor(const A& a) {
  return detail::apply<detail::floating_t<A>>(detail::ir::floor, a);
}
template <detail::term A>
auto ceil(const A& a) {
  return -wavefold::floor(-cast<detail::floating_t<A>>(a));
}
template <detail::term A>
auto trunc(const A& a) {
  return wavefold::copysign(wavefold::floor(wavefold::abs(cast<detail::floating_t<A>>(a))), a);
}

template <detail::term A>
auto isnan(const A& a) {
  return detail::classify(detail::ir::is_nan, a);
}
template <detail::term A>
auto isinf(const A& a) {
  return detail::classify(detail::ir::is_infinite, a);
}
template <detail::term A>
auto isfinite(const A& a) {
  return !detail::classify([](detail::ir::value x) { return !is_finite(x); }, a);
}
template <detail::term A>
auto signbit(const A& a) {
  const auto negative = [](detail::ir::value x) {
    return std::is_unsigned_v<detail::promoted<A>> ? x.owner->truth(false) : is_negative(x);
  };
  return detail::apply<bool, detail::promoted<A>>(negative, a);
}

}  // namespace wavefold
