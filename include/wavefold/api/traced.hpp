// What a user's lambda computes with: numbers that record what is done to them, under the rules of C++.
#pragma once

#include <bit>
#include <type_traits>

#include "wavefold/api/term.hpp"
#include "wavefold/core/internals.hpp"

namespace wavefold {

template <number T>
class traced;

namespace detail {

template <class T>
struct untraced {
  using type = T;
};
template <class T>
struct untraced<traced<T>> {
  using type = T;
};
/// What <cmath> gives for a traced number. It passes for a float, so that `refuse_long_double` is the only error.
template <>
struct untraced<long double> {
  using type = float;
};
template <class T>
using untraced_t = typename untraced<T>::type;

template <class T>
concept is_traced = !std::same_as<untraced_t<T>, T> && std::is_class_v<T>;
/// A number, traced or plain.
template <class T>
concept term = number<untraced_t<T>>;
/// The same for the names that <cmath> has too, which must leave a plain long double to it.
template <class T>
concept argument = term<T> && !std::same_as<T, long double>;
template <class T>
concept integer_term = std::integral<untraced_t<T>>;
template <class A, class B>
concept traced_pair = term<A> && term<B> &&(is_traced<A> || is_traced<B>);

template <class T>
using promoted = decltype(+std::conditional_t<short_float<untraced_t<T>>, float, untraced_t<T>>{});

/// The usual arithmetic conversions. In a class, clang would follow a failed assertion with more errors.
template <class... T>
auto common() {
  static_assert(!((std::same_as<T, double> || ...) && ((is_traced<T> && std::same_as<promoted<T>, float>) || ...)),
                "wavefold: float with a plain double would compute in double; write 0.1f, or wf::cast<double>(x)");
  return std::common_type_t<promoted<T>...>{};
}
template <class... T>
using common_t = decltype(common<T...>());

template <class>
inline constexpr bool never = false;

template <class T>
T refuse_long_double() {
  static_assert(never<T>, "wavefold: a lambda cannot use <cmath> or long double; write wf::tanh(x), not std::tanh(x)");
  return 0;
}

template <term A>
any_term term_of(const A& a) {
  if constexpr (is_traced<A>)
    return internals::of(a);
  else if constexpr (!argument<A>)
    return term_of(static_cast<float>(refuse_long_double<A>()));
  else if constexpr (std::integral<A>)
    return {scalar_of<A>, nullptr, static_cast<u64>(a)};
  else if constexpr (sizeof(A) == 8)
    return {scalar_of<A>, nullptr, std::bit_cast<u64>(a)};
  else
    return {scalar_of<A>, nullptr, std::bit_cast<u32>(static_cast<float>(a))};
}

template <number T>
T plain_number(u64 bits) {
  if constexpr (std::integral<T>)
    return static_cast<T>(bits);
  else if constexpr (sizeof(T) == 8)
    return std::bit_cast<double>(bits);
  else
    return std::bit_cast<float>(static_cast<u32>(bits));
}

/// The result is traced if any argument is.
template <number Result, number Operand = Result, term... A>
auto apply(primitive which, const A&... arguments) {
  const any_term out = apply_primitive(which, scalar_of<Result>, scalar_of<Operand>, {term_of(arguments)...});
  if constexpr ((is_traced<A> || ...))
    return internals::make<traced<Result>>(out);
  else
    return plain_number<Result>(out.content);
}

template <term A, term B>
auto compare(primitive which, const A& a, const B& b) {
  return detail::apply<bool, common_t<A, B>>(which, a, b);
}

}  // namespace detail

/// A number inside a kernel. Lambdas take these as `auto` parameters.
template <number T>
class traced {
 public:
  using value_type = T;

  traced() = default;
  traced(T plain) : inside_(detail::term_of(plain)) {}
  template <detail::argument U>
  traced(const U& other) : inside_(detail::term_of(detail::apply<T>(detail::primitive::convert, other))) {}

  template <class U = T>
  explicit operator bool() const {
    static_assert(detail::never<U>,
                  "wavefold: a lambda cannot branch on its inputs; write wf::select(condition, a, b)");
    return false;
  }

  /// Lets a call of <cmath> find one overload, and so one error. With float or double, `flag ? x : 0.0` would be
  /// ambiguous.
  template <std::same_as<long double> U>
  operator U() const {
    return detail::refuse_long_double<U>();
  }

 private:
  friend detail::internals;
  traced(detail::internals, detail::any_term recorded) : inside_(recorded) {}

  detail::any_term inside_{detail::scalar_of<T>};
};

#define WAVEFOLD_OPERATOR(symbol, which, operands, ...)                                                               \
  template <detail::operands A, detail::operands B>                                                                   \
  requires detail::traced_pair<A, B>                                                                                  \
  auto operator symbol(const A& a, const B& b) { return detail::apply<__VA_ARGS__>(detail::primitive::which, a, b); } \
  template <class T, detail::operands B>                                                                              \
  traced<T>& operator symbol##=(traced<T>& a, const B& b) {                                                           \
    return a = a symbol b;                                                                                            \
  }

WAVEFOLD_OPERATOR(+, add, term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(-, subtract, term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(*, multiply, term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(/, divide, term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(%, remainder, integer_term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(&, bit_and, integer_term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(|, bit_or, integer_term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(^, bit_xor, integer_term, detail::common_t<A, B>)
WAVEFOLD_OPERATOR(<<, shift_left, integer_term, detail::promoted<A>)
WAVEFOLD_OPERATOR(>>, shift_right, integer_term, detail::promoted<A>)

#undef WAVEFOLD_OPERATOR

template <class T>
auto operator+(const traced<T>& a) {
  return traced<detail::promoted<T>>(a);
}
template <class T>
auto operator-(const traced<T>& a) {
  return detail::apply<detail::promoted<T>>(detail::primitive::negate, a);
}
template <std::integral T>
auto operator~(const traced<T>& a) {
  return a ^ static_cast<detail::promoted<T>>(-1);
}
template <class T>
auto operator!(const traced<T>& a) {
  return detail::apply<bool>(detail::primitive::bit_xor, a, true);
}

/// Both sides are always evaluated.
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator&&(const A& a, const B& b) { return detail::apply<bool>(detail::primitive::bit_and, a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator||(const A& a, const B& b) { return detail::apply<bool>(detail::primitive::bit_or, a, b); }

template <class A, class B>
requires detail::traced_pair<A, B>
auto operator==(const A& a, const B& b) { return detail::compare(detail::primitive::equal, a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator!=(const A& a, const B& b) { return !operator==(a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator<(const A& a, const B& b) { return detail::compare(detail::primitive::less, a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator>(const A& a, const B& b) { return detail::compare(detail::primitive::less, b, a); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator<=(const A& a, const B& b) { return detail::compare(detail::primitive::less_equal, a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator>=(const A& a, const B& b) { return detail::compare(detail::primitive::less_equal, b, a); }

}  // namespace wavefold
