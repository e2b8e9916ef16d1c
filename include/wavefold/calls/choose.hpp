// Lazy inputs that choose elements: `where`, `first_n` and `gather`. An element that does not count is skipped by every
// operator, though indices still count it, and it stays skipped through `map` and `zip`.
#pragma once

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

/// A part of an image, or of any other input of {height, width}.
template <reduction_input In>
auto region(const In& input, const rectangle& part) {
  return detail::make_lazy(detail::components_t<In>{}, detail::cropped(detail::describe(input), part));
}

}  // namespace wavefold
