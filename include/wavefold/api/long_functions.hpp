// The functions of a lambda that take many steps. Each also takes plain numbers, and then gives a plain number.
//
// A program may have functions of these names, its own or those of <cmath> and <bit>. These lose to them in overload
// resolution, whether they are found through an argument or through `using namespace wavefold`.
#pragma once

#include <array>
#include <bit>

#include "wavefold/api/functions.hpp"

namespace wavefold {
namespace detail {

struct no_argument;

/// For a last parameter pack that stays empty. A template with one loses to any template without.
template <class T>
concept absent = std::same_as<T, no_argument>;

template <class T>
concept traced_integer = is_traced<T> && integer_term<T>;

/// A plain float, double or integer (named by `int`), as one of `Kinds`. Reaching it takes a conversion, which loses to
/// a promotion. The functions that take it are templates, in order to lose ties too.
template <class... Kinds>
struct plain {
  template <number A, class Kind = std::conditional_t<std::integral<A>, int, promoted<A>>>
  requires(std::same_as<Kind, Kinds> || ...) plain(A a) : inside(term_of(a)) {}

  any_term inside;
};

/// Likewise, a plain number of that many bytes.
template <std::size_t Bytes>
struct plain_of_size {
  template <element A>
  requires(number<A> && sizeof(A) == Bytes) plain_of_size(A a) : bytes(std::bit_cast<decltype(bytes)>(a)) {}

  std::array<unsigned char, Bytes> bytes;
};

}  // namespace detail

#define WAVEFOLD_REAL_FUNCTION(name)                                                                                 \
  template <detail::is_traced A>                                                                                     \
  auto name(const A& x, detail::absent auto...) {                                                                    \
    using real = detail::floating_t<A>;                                                                              \
    return detail::internals::make<traced<real>>(detail::apply_##name(detail::scalar_of<real>, detail::term_of(x))); \
  }                                                                                                                  \
  template <std::same_as<float> T = float>                                                                           \
  T name(detail::plain<float> x) {                                                                                   \
    return detail::plain_number<T>(detail::apply_##name(detail::scalar_of<T>, x.inside).content);                    \
  }                                                                                                                  \
  template <std::same_as<double> T = double>                                                                         \
  T name(detail::plain<double, int> x) {                                                                             \
    return detail::plain_number<T>(detail::apply_##name(detail::scalar_of<T>, x.inside).content);                    \
  }

WAVEFOLD_REAL_FUNCTION(rsqrt)
WAVEFOLD_REAL_FUNCTION(round)
WAVEFOLD_REAL_FUNCTION(rint)
WAVEFOLD_REAL_FUNCTION(log1p)
WAVEFOLD_REAL_FUNCTION(expm1)
WAVEFOLD_REAL_FUNCTION(tanh)
WAVEFOLD_REAL_FUNCTION(erf)
WAVEFOLD_REAL_FUNCTION(sin)
WAVEFOLD_REAL_FUNCTION(cos)

#undef WAVEFOLD_REAL_FUNCTION

#define WAVEFOLD_OF_PLAIN_PAIR(name, real, ...)                                                             \
  template <std::same_as<real> T = real>                                                                    \
  T name(__VA_ARGS__) {                                                                                     \
    return detail::plain_number<T>(detail::apply_##name(detail::scalar_of<T>, a.inside, b.inside).content); \
  }

#define WAVEFOLD_FUNCTION_OF_TWO(name)                                                               \
  template <class A, class B>                                                                        \
  requires detail::traced_pair<A, B>                                                                 \
  auto name(const A& a, const B& b, detail::absent auto...) {                                        \
    using real = detail::floating_t<A, B>;                                                           \
    return detail::internals::make<traced<real>>(                                                    \
        detail::apply_##name(detail::scalar_of<real>, detail::term_of(a), detail::term_of(b)));      \
  }                                                                                                  \
  WAVEFOLD_OF_PLAIN_PAIR(name, float, detail::plain<float> a, detail::plain<float, int> b)           \
  WAVEFOLD_OF_PLAIN_PAIR(name, float, detail::plain<int> a, detail::plain<float> b)                  \
  WAVEFOLD_OF_PLAIN_PAIR(name, double, detail::plain<double> a, detail::plain<float, double, int> b) \
  WAVEFOLD_OF_PLAIN_PAIR(name, double, detail::plain<float, int> a, detail::plain<double> b)         \
  WAVEFOLD_OF_PLAIN_PAIR(name, double, detail::plain<int> a, detail::plain<int> b)

WAVEFOLD_FUNCTION_OF_TWO(pow)
WAVEFOLD_FUNCTION_OF_TWO(atan2)

#undef WAVEFOLD_FUNCTION_OF_TWO
#undef WAVEFOLD_OF_PLAIN_PAIR

/// These two count within the integer's own width, without promoting it.
template <detail::traced_integer A>
traced<int> popcount(const A& x, detail::absent auto...) {
  return detail::internals::make<traced<int>>(detail::apply_popcount(detail::term_of(x)));
}
template <std::same_as<int> T = int>
T popcount(detail::plain<int> x) {
  return detail::plain_number<T>(detail::apply_popcount(x.inside).content);
}
template <detail::traced_integer A>
traced<int> countl_zero(const A& x, detail::absent auto...) {
  return detail::internals::make<traced<int>>(detail::apply_countl_zero(detail::term_of(x)));
}
template <std::same_as<int> T = int>
T countl_zero(detail::plain<int> x) {
  return detail::plain_number<T>(detail::apply_countl_zero(x.inside).content);
}

template <number To, number From>
traced<To> bit_cast(const traced<From>& x) {
  static_assert(sizeof(To) == sizeof(From) && element<To> && element<From>,
                "wavefold: wf::bit_cast takes two types of one size, and no bool; to convert a value, write wf::cast");
  return detail::internals::make<traced<To>>(detail::apply_bit_cast(detail::scalar_of<To>, detail::term_of(x)));
}
template <number To>
requires element<To> To bit_cast(detail::plain_of_size<sizeof(To)> x) { return std::bit_cast<To>(x.bytes); }

}  // namespace wavefold
