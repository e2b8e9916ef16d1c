// The two 16-bit storage formats. They convert to and from float, and compute as float.
#pragma once

#include <bit>
#include <cstdint>

namespace wavefold {

/// IEEE 754 binary16. Conversion from float rounds to nearest even.
struct half {
  std::uint16_t bits = 0;

  half() = default;
  constexpr half(float number) {
    const auto word = std::bit_cast<std::uint32_t>(number);
    bits = static_cast<std::uint16_t>((word >> 16 & 0x8000U) | narrow(word & 0x7fffffffU));
  }

  constexpr operator float() const {
    const std::uint32_t size = bits & 0x7fffU;
    const std::uint32_t wide = size < 0x400U ? std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F)
                                             : (size << 13) + (size < 0x7c00U ? 0x38000000U : 0x70000000U);
    return std::bit_cast<float>((bits & 0x8000U) << 16 | wide);
  }

 private:
  static constexpr std::uint32_t narrow(std::uint32_t size) {
    if (size > 0x7f800000U) return 0x7e00U;
    if (size >= 0x47800000U) return 0x7c00U;
    if (size < 0x33000000U) return 0;
    const bool normal = size >= 0x38800000U;
    const std::uint32_t digits = normal ? size - 0x38000000U : (size & 0x7fffffU) | 0x800000U;
    const std::uint32_t dropped = normal ? 13 : 126 - (size >> 23);
    return (digits + (1U << (dropped - 1)) - 1 + (digits >> dropped & 1U)) >> dropped;
  }
};

/// The upper half of a float. Conversion from float rounds to nearest even.
struct bfloat16 {
  std::uint16_t bits = 0;

  bfloat16() = default;
  constexpr bfloat16(float number) {
    const auto word = std::bit_cast<std::uint32_t>(number);
    const bool nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>((nan ? word | 0x400000U : word + 0x7fffU + (word >> 16 & 1U)) >> 16);
  }

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace wavefold
