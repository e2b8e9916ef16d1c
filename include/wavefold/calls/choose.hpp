// Lazy inputs that choose elements: `where`, `first_n` and `gather`. An element that does not count is skipped by every
// operator, though indices still count it, and it stays skipped through `map` and `zip`, until `value_or` replaces it.
#pragma once

#include "wavefold/api/complex.hpp"
#include "wavefold/calls/lazy.hpp"

namespace wavefold {
namespace detail {

template <number T>
T only_number(type_list<T>);

/// The one real component of an input's elements.
template <class In>
using only_number_t = decltype(detail::only_number(components_t<In>{}));

template <class In>
concept mask_input = reduction_input<In> && number<only_number_t<In>>;

template <class In>
concept index_input = mask_input<In> && std::integral<only_number_t<In>> && !std::same_as<only_number_t<In>, bool>;

template <class T>
concept plain_field = number<T> || complex_float<T>;

template <class T>
concept tuple_like = !plain_field<T> && requires {
  std::tuple_size<T>::value;
};

/// A number for each component, in its type. One given number serves them all.
template <class... T, plain_field... Given>
input fallback_for(type_list<T...> /*components*/, const Given&... given) {
  const auto converted = []<class To, class From>(type_list<To>, const From& from) {
    static_assert(complex_float<To> || number<From>, "wavefold: a real component cannot become a complex number");
    if constexpr (complex_float<To> || number<From>)
      return To(wavefold::cast<To>(from));
    else
      return To{};
  };
  if constexpr (sizeof...(Given) == sizeof...(T)) {
    return detail::numbers_input(std::tuple<T...>{converted(type_list<T>{}, given)...});
  } else if constexpr (sizeof...(Given) == 1) {
    return detail::numbers_input(std::tuple<T...>{converted(type_list<T>{}, std::get<0>(std::tie(given...)))...});
  } else {
    static_assert(never<type_list<T...>>, "wavefold: wf::value_or takes one number, or one for each component");
    return {};
  }
}

}  // namespace detail

/// Only the elements whose mask is not 0 count. The two broadcast.
template <reduction_input In, detail::mask_input Mask>
auto where(const In& input, const Mask& mask) {
  return detail::make_lazy(detail::components_t<In>{}, detail::masked(detail::describe(input), detail::describe(mask)));
}

/// Only the first `count` entries of axis 0 count. That is one element, which the device reads at each call.
template <reduction_input In, std::integral I>
auto first_n(const In& input, const view<I>& count) {
  return detail::make_lazy(detail::components_t<In>{},
                           detail::limited(detail::describe(input), detail::internals::of(count)));
}

/// The entries of axis 0 that the indices name: their shape, then the input's other axes. One that lies outside, a
/// negative one too, does not count.
template <reduction_input In, detail::index_input Indices>
auto gather(const In& input, const Indices& indices) {
  return detail::make_lazy(detail::components_t<In>{},
                           detail::gathered(detail::describe(input), detail::describe(indices),
                                            detail::scalar_of<detail::only_number_t<Indices>>));
}

/// Every element counts, and one that did not becomes `fallback`, converted as by `cast`. That is one plain number, or
/// one for each component, and is passed when the kernel runs.
template <reduction_input In, detail::plain_field... Fallback>
auto value_or(const In& input, const Fallback&... fallback) {
  constexpr detail::components_t<In> components;
  return detail::make_lazy(components,
                           detail::filled(detail::describe(input), detail::fallback_for(components, fallback...)));
}

/// The same with the numbers in a `std::tuple` or a `std::array`.
template <reduction_input In, detail::tuple_like Fallback>
auto value_or(const In& input, const Fallback& fallback) {
  return std::apply([&](const auto&... each) { return wavefold::value_or(input, each...); }, fallback);
}

/// A part of an image, or of any other input of {height, width}.
template <reduction_input In>
auto region(const In& input, const rectangle& part) {
  return detail::make_lazy(detail::components_t<In>{}, detail::cropped(detail::describe(input), part));
}

}  // namespace wavefold
