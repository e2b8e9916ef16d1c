// Complex numbers in a lambda. Traced and plain ones mix with each other and with real numbers, and their parts are
// promoted as real numbers are.
#pragma once

#include <array>
#include <complex>

#include "wavefold/api/long_functions.hpp"
#include "wavefold/api/records.hpp"
#include "wavefold/api/result_types.hpp"

namespace wavefold {
namespace detail {

template <class T>
inline constexpr bool is_traced_complex = false;
template <real_precision T>
inline constexpr bool is_traced_complex<traced_complex<traced<T>>> = true;

/// A complex number, traced or plain.
template <class T>
concept complex_term = is_traced_complex<T> || complex_float<T>;

template <class T>
concept complex_or_real = complex_term<T> || argument<T>;

template <class A, class B>
concept complex_pair = complex_or_real<A> && complex_or_real<B> &&(complex_term<A> || complex_term<B>);

/// Operators leave two plain numbers to the standard library.
template <class A, class B>
concept traced_complex_pair = complex_pair<A, B> &&
    (is_traced<A> || is_traced<B> || is_traced_complex<A> || is_traced_complex<B>);

template <complex_or_real Z>
auto real_of(const Z& z) {
  if constexpr (complex_term<Z>)
    return z.real();
  else
    return z;
}
template <complex_or_real Z>
auto imaginary_of(const Z& z) {
  if constexpr (complex_term<Z>)
    return z.imag();
  else
    return untraced_t<Z>{};
}

template <complex_or_real Z>
using part_t = decltype(detail::real_of(std::declval<const Z&>()));

/// The type of a result's parts, which is traced if any argument is.
template <complex_or_real... Z>
using result_part_t =
    std::conditional_t<(is_traced<part_t<Z>> || ...), traced<floating_t<part_t<Z>...>>, floating_t<part_t<Z>...>>;

template <term Part>
Part part_from(const any_term& made) {
  if constexpr (is_traced<Part>)
    return internals::make<Part>(made);
  else
    return plain_number<Part>(made.content);
}

template <term Part, term Re, term Im>
auto complex_with(const Re& re, const Im& im) {
  using real = untraced_t<Part>;
  if constexpr (is_traced<Part>)
    return traced_complex<Part>{wavefold::cast<real>(re), wavefold::cast<real>(im)};
  else
    return std::complex<Part>(wavefold::cast<real>(re), wavefold::cast<real>(im));
}

}  // namespace detail

template <detail::argument Re, detail::argument Im>
auto make_complex(const Re& re, const Im& im, detail::absent auto...) {
  return detail::complex_with<detail::result_part_t<Re, Im>>(re, im);
}

template <detail::complex_float To, detail::complex_or_real Z>
auto cast(const Z& z) {
  using real = typename To::value_type;
  return wavefold::make_complex(wavefold::cast<real>(detail::real_of(z)),
                                wavefold::cast<real>(detail::imaginary_of(z)));
}

template <detail::term C, class A, class B>
requires detail::complex_pair<A, B>
auto select(const C& condition, const A& a, const B& b) {
  return wavefold::make_complex(wavefold::select(condition, detail::real_of(a), detail::real_of(b)),
                                wavefold::select(condition, detail::imaginary_of(a), detail::imaginary_of(b)));
}

template <detail::real_precision T>
auto operator+(const traced_complex<traced<T>>& z) {
  return z;
}
template <detail::real_precision T>
auto operator-(const traced_complex<traced<T>>& z) {
  return wavefold::make_complex(-z.re, -z.im);
}

// A real operand has no imaginary part, not one of 0, which would change a -0 or turn an infinity into NaN.
template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator+(const A& a, const B& b) {
  const auto re = detail::real_of(a) + detail::real_of(b);
  if constexpr (!detail::complex_term<A>)
    return wavefold::make_complex(re, b.imag());
  else if constexpr (!detail::complex_term<B>)
    return wavefold::make_complex(re, a.imag());
  else
    return wavefold::make_complex(re, a.imag() + b.imag());
}

template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator-(const A& a, const B& b) {
  const auto re = detail::real_of(a) - detail::real_of(b);
  if constexpr (!detail::complex_term<A>)
    return wavefold::make_complex(re, -b.imag());
  else if constexpr (!detail::complex_term<B>)
    return wavefold::make_complex(re, a.imag());
  else
    return wavefold::make_complex(re, a.imag() - b.imag());
}

template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator*(const A& a, const B& b) {
  if constexpr (!detail::complex_term<A>)
    return wavefold::make_complex(a * b.real(), a * b.imag());
  else if constexpr (!detail::complex_term<B>)
    return wavefold::make_complex(a.real() * b, a.imag() * b);
  else
    return wavefold::make_complex(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
}

template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator/(const A& a, const B& b) {
  if constexpr (detail::complex_term<B>) {
    using part = detail::result_part_t<A, B>;
    const auto [re, im] = detail::apply_complex_divide(
        detail::scalar_of<detail::untraced_t<part>>, detail::term_of(detail::real_of(a)),
        detail::term_of(detail::imaginary_of(a)), detail::term_of(b.real()), detail::term_of(b.imag()));
    return traced_complex<part>{detail::part_from<part>(re), detail::part_from<part>(im)};
  } else {
    return wavefold::make_complex(a.real() / b, a.imag() / b);
  }
}

#define WAVEFOLD_COMPLEX_ASSIGNMENT(symbol)                                                 \
  template <detail::real_precision T, detail::complex_or_real B>                            \
  traced_complex<traced<T>>& operator symbol##=(traced_complex<traced<T>>& a, const B& b) { \
    return a = wavefold::cast<std::complex<T>>(a symbol b);                                 \
  }

WAVEFOLD_COMPLEX_ASSIGNMENT(+)
WAVEFOLD_COMPLEX_ASSIGNMENT(-)
WAVEFOLD_COMPLEX_ASSIGNMENT(*)
WAVEFOLD_COMPLEX_ASSIGNMENT(/)

#undef WAVEFOLD_COMPLEX_ASSIGNMENT

template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator==(const A& a, const B& b) {
  return detail::real_of(a) == detail::real_of(b) && detail::imaginary_of(a) == detail::imaginary_of(b);
}
template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator!=(const A& a, const B& b) { return !operator==(a, b); }

/// It only explains a mistake.
template <class A, class B>
requires detail::traced_complex_pair<A, B>
auto operator<=>(const A& /*a*/, const B& /*b*/) {
  static_assert(detail::never<A>, "wavefold: complex numbers have no order; compare wf::abs(z), z.real() or z.imag()");
  return 0;
}

// These lose to a program's own functions, and to those of <complex>, as the longer functions do.
template <detail::complex_term Z>
auto conj(const Z& z, detail::absent auto...) {
  return wavefold::make_complex(z.real(), -z.imag());
}

/// The square of the modulus.
template <detail::complex_term Z>
auto norm(const Z& z, detail::absent auto...) {
  return z.real() * z.real() + z.imag() * z.imag();
}

template <detail::complex_term Z>
auto abs(const Z& z, detail::absent auto...) {
  using part = detail::part_t<Z>;
  return detail::part_from<part>(detail::apply_modulus(detail::scalar_of<detail::untraced_t<part>>,
                                                       detail::term_of(z.real()), detail::term_of(z.imag())));
}

template <detail::complex_term Z>
auto arg(const Z& z, detail::absent auto...) {
  return wavefold::atan2(z.imag(), z.real());
}

template <detail::argument Size, detail::argument Angle>
auto polar(const Size& size, const Angle& angle, detail::absent auto...) {
  const auto turned = wavefold::cast<detail::floating_t<Size, Angle>>(angle);
  return wavefold::make_complex(size * wavefold::cos(turned), size * wavefold::sin(turned));
}

}  // namespace wavefold
