// The bits of the float that a half widens to.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "wavefold/core/float16.hpp"

namespace wavefold::test {

/// A NaN is put together here, since 32-bit x86 makes a signalling one quiet when a function returns it.
inline std::uint32_t widened_half(std::uint32_t bits) {
  const float widened = std::bit_cast<half>(static_cast<std::uint16_t>(bits));
  const std::uint32_t nan_bits = (bits & 0x8000) << 16 | 0x7f800000 | (bits & 0x3ff) << 13;
  return std::isnan(widened) ? nan_bits : std::bit_cast<std::uint32_t>(widened);
}

}  // namespace wavefold::test
