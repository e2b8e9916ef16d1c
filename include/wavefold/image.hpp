// Images as lazy inputs, and regions of them. <wavefold/opencl.hpp> and <wavefold/vulkan.hpp> have `wrap_image`.
#pragma once

#include "wavefold/api/image.hpp"
#include "wavefold/lazy.hpp"

namespace wavefold {

/// What a texel's channels are read as.
template <class T>
concept texel_component = std::same_as<T, float> || std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t>;

/// An input of {height, width} with the components r, g, b and a.
template <texel_component T>
using image = lazy<T, T, T, T>;

/// A part of an image, or of any other input of {height, width}.
template <reduction_input In>
auto region(const In& input, const rectangle& part) {
  return detail::make_lazy(detail::components_t<In>{}, detail::cropped(detail::describe(input), part));
}

}  // namespace wavefold
