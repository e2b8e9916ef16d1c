// Rectangles of images, and of other inputs with two axes.
#pragma once

#include "wavefold/api/image.hpp"
#include "wavefold/calls/lazy.hpp"

namespace wavefold {

/// A part of an image, or of any other input of {height, width}.
template <reduction_input In>
auto region(const In& input, const rectangle& part) {
  return detail::make_lazy(detail::components_t<In>{}, detail::cropped(detail::describe(input), part));
}

}  // namespace wavefold
