// Images as lazy inputs. <wavefold/opencl.hpp> and <wavefold/vulkan.hpp> have `wrap_image`.
#pragma once

#include "wavefold/calls/common.hpp"

namespace wavefold {

/// What a texel's channels are read as.
template <class T>
concept texel_component = std::same_as<T, float> || std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t>;

/// An input of {height, width} with the components r, g, b and a.
template <texel_component T>
using image = lazy<T, T, T, T>;

}  // namespace wavefold
