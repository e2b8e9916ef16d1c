// Numbers of any element type on the host, held without rounding, for the ends and the edges of bins.
#pragma once

#include <bit>
#include <cmath>
#include <compare>

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail {

/// Tests the bits, so that -ffast-math cannot assume the answer.
inline bool is_finite_number(double x) { return (std::bit_cast<u64>(x) >> 52 & 0x7ff) != 0x7ff; }

/// Equal numbers have equal fields, whatever their types.
struct exact_number {
  double base = 0;  ///< The greatest double that is not above the number. It is never -0.
  u64 rest = 0;     ///< The number minus `base`. Only a 64-bit integer has any.

  static exact_number of(scalar type, u64 bits) {
    if (!is_floating(type)) return of_integer(type, bits);
    const auto narrow = static_cast<std::uint16_t>(bits);
    const double x = type == scalar::float64   ? std::bit_cast<double>(bits)
                     : type == scalar::float32 ? std::bit_cast<float>(static_cast<u32>(bits))
                     : type == scalar::half    ? float{std::bit_cast<half>(narrow)}
                                               : float{std::bit_cast<bfloat16>(narrow)};
    const auto wide = std::bit_cast<u64>(x);
    return {std::bit_cast<double>(wide << 1 == 0 ? 0 : wide)};
  }

  bool is_nan() const { return std::bit_cast<u64>(base) << 1 > ir::infinity_bits(ir::type::float64) << 1; }
  auto operator<=>(const exact_number&) const = default;

 private:
  static exact_number of_integer(scalar type, u64 bits) {
    const bool negative = is_signed_integer(type) && (bits & (ir::highest_of(type) + 1)) != 0;
    if (negative) bits |= ir::lowest_of(type);
    const u64 rest = bits & ((u64{1} << std::bit_width((negative ? 0 - bits : bits) >> 53)) - 1);
    return {negative ? static_cast<double>(static_cast<i64>(bits - rest)) : static_cast<double>(bits - rest), rest};
  }
};

/// In two's complement. Bins between two 64-bit integers can span more than 2^64.
struct int128 {
  i64 high = 0;
  u64 low = 0;

  /// Larger magnitudes are clamped to this.
  static constexpr double limit = 0x1p125;

  static int128 floor_of(const exact_number& x) { return of_whole(std::floor(x.base)) + int128{0, x.rest}; }
  static int128 ceiling_of(const exact_number& x) { return of_whole(std::ceil(x.base)) + int128{0, x.rest}; }

  friend int128 operator+(int128 a, int128 b) {
    return {a.high + b.high + (a.low + b.low < a.low ? 1 : 0), a.low + b.low};
  }
  friend int128 operator-(int128 a, int128 b) { return {a.high - b.high - (a.low < b.low ? 1 : 0), a.low - b.low}; }
  auto operator<=>(const int128&) const = default;

  /// The number must not be negative.
  double rounded() const { return static_cast<double>(high) * 0x1p64 + static_cast<double>(low); }
  /// The quotient and the remainder of a number that is not negative, for a divisor below 2^63.
  std::pair<int128, u64> divided_by(u64 divisor) const {
    int128 quotient{static_cast<i64>(static_cast<u64>(high) / divisor)};
    u64 remainder = static_cast<u64>(high) % divisor;
    for (u64 bit = u64{1} << 63; bit != 0; bit /= 2) {
      remainder = 2 * remainder + ((low & bit) != 0 ? 1 : 0);
      if (remainder < divisor) continue;
      remainder -= divisor;
      quotient.low |= bit;
    }
    return {quotient, remainder};
  }

 private:
  static int128 of_whole(double x) {
    const double size = std::min(std::fabs(x), limit), upper = std::floor(size * 0x1p-64);
    const int128 positive{static_cast<i64>(upper), static_cast<u64>(std::fmod(size, 0x1p64))};
    return x < 0 ? int128{} - positive : positive;
  }
};

}  // namespace wavefold::detail
