// What a user's lambda computes with: numbers that record what is done to them, under the rules of C++.
#pragma once

#include <type_traits>

#include "wavefold/ir/math.hpp"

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
template <class T>
using untraced_t = typename untraced<T>::type;

template <class T>
concept is_traced = !std::same_as<untraced_t<T>, T>;
/// A number, traced or plain.
template <class T>
concept term = number<untraced_t<T>>;
template <class T>
concept integer_term = std::integral<untraced_t<T>>;
template <class A, class B>
concept traced_pair = term<A> && term<B> &&(is_traced<A> || is_traced<B>);

template <class T>
using promoted = decltype(+std::conditional_t<short_float<untraced_t<T>>, float, untraced_t<T>>{});

/// The usual arithmetic conversions.
template <class... T>
struct common {
  static_assert(!((std::same_as<T, double> || ...) && ((is_traced<T> && std::same_as<promoted<T>, float>) || ...)),
                "wavefold: float with a plain double would compute in double; write 0.1f, or wf::cast<double>(x)");
  using type = std::common_type_t<promoted<T>...>;
};
template <class... T>
using common_t = typename common<T...>::type;

template <class>
inline constexpr bool never = false;

/// The bits with which `ir` holds a number, and the number that they hold.
template <number T>
constexpr u64 held_bits(T x) {
  if constexpr (std::integral<T>)
    return static_cast<u64>(x);
  else
    return ir::bits_of(static_cast<promoted<T>>(x));
}

template <number T>
constexpr T from_held_bits(u64 bits) {
  if constexpr (std::integral<T>)
    return static_cast<T>(bits);
  else if constexpr (sizeof(T) == 8)
    return ir::double_from(bits);
  else
    return ir::float_from(bits);
}

template <term A>
ir::builder* builder_of(const A& a) {
  if constexpr (is_traced<A>)
    return a.recorded.owner;
  else
    return nullptr;
}

template <number To, term A>
ir::value value_as(ir::builder& b, const A& a) {
  using from = untraced_t<A>;
  if constexpr (is_traced<A>) {
    return a.recorded.owner != nullptr ? ir::cast(a.recorded, scalar_of<from>, scalar_of<To>)
                                       : value_as<To>(b, a.constant);
  } else {
    return ir::cast(b.constant(ir::type_of(scalar_of<from>), held_bits(a)), scalar_of<from>, scalar_of<To>);
  }
}

/// Records `make(builder)` where the arguments were recorded. If all are constants it is folded instead, so the same
/// functions give the same answers on plain numbers.
template <number Result, class Make, term... A>
auto record(const Make& make, const A&... arguments) {
  using result = std::conditional_t<(is_traced<A> || ...), traced<Result>, Result>;
  if constexpr (is_traced<result>) {
    for (ir::builder* b : {builder_of(arguments)...}) {
      if (b != nullptr) return result(make(*b));
    }
  }
  ir::builder folder;
  return result(from_held_bits<Result>(make(folder).known().value_or(0)));
}

/// `function(values...)` on the arguments converted to `Operand`.
template <number Result, number Operand = Result, class Function, term... A>
auto apply(const Function& function, const A&... arguments) {
  return record<Result>([&](ir::builder& b) { return function(value_as<Operand>(b, arguments)...); }, arguments...);
}

template <term A, term B>
auto is_less(const A& a, const B& b) {
  constexpr bool is_signed = is_signed_integer(scalar_of<common_t<A, B>>);
  return apply<bool, common_t<A, B>>([](ir::value x, ir::value y) { return is_signed ? less_signed(x, y) : x < y; }, a,
                                     b);
}

template <integer_term A, integer_term B>
auto shifted(ir::opcode op, const A& a, const B& count) {
  const auto make = [&](ir::builder& b) {
    return shift(op, value_as<promoted<A>>(b, a), value_as<u32>(b, count) & (8 * sizeof(promoted<A>) - 1));
  };
  return record<promoted<A>>(make, a, count);
}

}  // namespace detail

/// A number inside a kernel. Lambdas take these as `auto` parameters.
template <number T>
class traced {
 public:
  using value_type = T;

  traced() = default;
  template <detail::term U>
  traced(const U& other) {
    if constexpr (detail::is_traced<U>) {
      *this = detail::apply<T>([](detail::ir::value x) { return x; }, other);
    } else {
      constant = detail::apply<T>([](detail::ir::value x) { return x; }, other);
    }
  }
  traced(T plain) : constant(plain) {}
  explicit traced(detail::ir::value source) : recorded(source) {}

  template <class U = T>
  explicit operator bool() const {
    static_assert(detail::never<U>,
                  "wavefold: a lambda cannot branch on its inputs; write wf::select(condition, a, b)");
    return false;
  }

  detail::ir::value recorded;  ///< Internal. Unset while the number is just `constant`.
  T constant{};
};

#define WAVEFOLD_OPERATOR(symbol, operands, ...)                       \
  template <detail::operands A, detail::operands B>                    \
  requires detail::traced_pair<A, B>                                   \
  auto operator symbol(const A& a, const B& b) { return __VA_ARGS__; } \
  template <class T, detail::operands B>                               \
  traced<T>& operator symbol##=(traced<T>& a, const B& b) {            \
    return a = a symbol b;                                             \
  }
#define WAVEFOLD_ARITHMETIC(symbol, operands, expression)  \
  WAVEFOLD_OPERATOR(symbol, operands,                      \
                    detail::apply<detail::common_t<A, B>>( \
                        [](detail::ir::value x, detail::ir::value y) { return expression; }, a, b))

WAVEFOLD_ARITHMETIC(+, term, x + y)
WAVEFOLD_ARITHMETIC(-, term, x - y)
WAVEFOLD_ARITHMETIC(*, term, (x * y))
WAVEFOLD_ARITHMETIC(/, term, (quotient(x, y, std::is_signed_v<detail::common_t<A, B>>)))
WAVEFOLD_ARITHMETIC(%, integer_term, (remainder(x, y, std::is_signed_v<detail::common_t<A, B>>)))
WAVEFOLD_ARITHMETIC(&, integer_term, (x & y))
WAVEFOLD_ARITHMETIC(|, integer_term, x | y)
WAVEFOLD_ARITHMETIC(^, integer_term, x ^ y)
WAVEFOLD_OPERATOR(<<, integer_term, detail::shifted(detail::ir::opcode::shift_left, a, b))
WAVEFOLD_OPERATOR(>>, integer_term,
                  detail::shifted(std::is_signed_v<detail::promoted<A>> ? detail::ir::opcode::shift_right_signed
                                                                        : detail::ir::opcode::shift_right,
                                  a, b))

#undef WAVEFOLD_ARITHMETIC
#undef WAVEFOLD_OPERATOR

template <class T>
auto operator+(const traced<T>& a) {
  return traced<detail::promoted<T>>(a);
}
template <class T>
auto operator-(const traced<T>& a) {
  return detail::apply<detail::promoted<T>>(detail::ir::negate, a);
}
template <std::integral T>
auto operator~(const traced<T>& a) {
  return a ^ static_cast<detail::promoted<T>>(-1);
}
template <class T>
auto operator!(const traced<T>& a) {
  return detail::apply<bool>([](detail::ir::value x) { return !x; }, a);
}

/// Both sides are always evaluated.
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator&&(const A& a, const B& b) { return detail::apply<bool>(detail::ir::operator&&, a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator||(const A& a, const B& b) { return detail::apply<bool>(detail::ir::operator||, a, b); }

template <class A, class B>
requires detail::traced_pair<A, B>
auto operator==(const A& a, const B& b) {
  // A driver that assumes there is no NaN may take x == x for true.
  const auto equal = [](detail::ir::value x, detail::ir::value y) {
    return x.id == y.id && is_float(x.type()) ? !is_nan(x) : x == y;
  };
  return detail::apply<bool, detail::common_t<A, B>>(equal, a, b);
}
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator!=(const A& a, const B& b) { return !operator==(a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator<(const A& a, const B& b) { return detail::is_less(a, b); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator>(const A& a, const B& b) { return detail::is_less(b, a); }
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator<=(const A& a, const B& b) {
  if constexpr (std::integral<detail::common_t<A, B>>)
    return !detail::is_less(b, a);
  else
    return detail::apply<bool, detail::common_t<A, B>>(detail::ir::operator<=, a, b);
}
template <class A, class B>
requires detail::traced_pair<A, B>
auto operator>=(const A& a, const B& b) { return b <= a; }

}  // namespace wavefold
