// The two 16-bit storage formats. They convert to and from float, and compute as float.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace wavefold {
namespace detail {

template <class T>
concept wider_than_float = std::is_arithmetic_v<T> && !std::same_as<T, float>;

/// Clears the low bits, and sets the next one if any of them was set.
constexpr std::uint64_t round_to_odd(std::uint64_t bits, int dropped) {
  const std::uint64_t mask = (std::uint64_t{1} << dropped) - 1;
  return (bits | ((bits & mask) + mask)) & ~mask;
}

/// A float that rounds to the same 16-bit float as the number does. The nearest float may not: it can be a tie.
template <wider_than_float T>
constexpr float float_for_16_bits(T number) {
  constexpr int kept_digits = 13;  // Two more than a half has.
  if constexpr (std::integral<T>) {
    const bool negative = number < T{};
    const std::uint64_t size = negative ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
    const auto kept = static_cast<float>(round_to_odd(size, 64 - std::countl_zero(size >> kept_digits)));
    return negative ? -kept : kept;
  } else {
    const auto nearest = static_cast<double>(number);
    auto bits = std::bit_cast<std::uint64_t>(nearest);
    // A long double may lie on either side of that.
    if (number > 0 ? number < nearest : number > nearest) --bits;
    if (number < nearest || number > nearest) bits |= 1U;
    return static_cast<float>(std::bit_cast<double>(round_to_odd(bits, 53 - kept_digits)));
  }
}

}  // namespace detail

/// IEEE 754 binary16. Conversion from any number rounds once, to nearest even.
struct half {
  std::uint16_t bits = 0;

  half() = default;
  constexpr half(float number) {
    const auto word = std::bit_cast<std::uint32_t>(number);
    bits = static_cast<std::uint16_t>((word >> 16 & 0x8000U) | narrow(word & 0x7fffffffU));
  }
  template <detail::wider_than_float T>
  constexpr half(T number) : half(detail::float_for_16_bits(number)) {}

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

/// The upper half of a float. Conversion from any number rounds once, to nearest even.
struct bfloat16 {
  std::uint16_t bits = 0;

  bfloat16() = default;
  constexpr bfloat16(float number) {
    const auto word = std::bit_cast<std::uint32_t>(number);
    const bool nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>((nan ? word | 0x400000U : word + 0x7fffU + (word >> 16 & 1U)) >> 16);
  }
  template <detail::wider_than_float T>
  constexpr bfloat16(T number) : bfloat16(detail::float_for_16_bits(number)) {}

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace wavefold
