// The 16-bit formats against their definitions, worked out in double.
#include "wavefold/core/float16.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <concepts>
#include <initializer_list>
#include <limits>

namespace wavefold::float16_test {
namespace {

template <class T>
struct format {
  static constexpr int fraction_bits = std::same_as<T, half> ? 10 : 7;
  static constexpr int infinity = 0x7fff >> fraction_bits << fraction_bits;

  /// For the bits of infinity, the power of two that would follow the largest number.
  static double meaning(int bits) {
    const int exponent = bits >> fraction_bits, bias = 0x3fff >> fraction_bits;
    const double fraction = std::ldexp(bits % (1 << fraction_bits), -fraction_bits);
    return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
  }
  static float widen(int bits) { return std::bit_cast<T>(static_cast<std::uint16_t>(bits)); }
};

TEST_CASE_TEMPLATE("every finite 16-bit float widens exactly and narrows back", T, half, bfloat16) {
  for (int bits = 0; bits < format<T>::infinity; ++bits) {
    const auto x = static_cast<float>(format<T>::meaning(bits));
    if (format<T>::widen(bits) != x || format<T>::widen(bits | 0x8000) != -x) FAIL("widening ", bits);
    if (T(x).bits != bits || T(-x).bits != (bits | 0x8000)) FAIL("narrowing ", bits);
  }
  CHECK(std::signbit(format<T>::widen(0x8000)));
}

TEST_CASE_TEMPLATE("a float narrows to the nearest 16-bit float, and a tie to the even one", T, half, bfloat16) {
  for (int bits = 0; bits < format<T>::infinity; ++bits) {
    const auto tie = static_cast<float>((format<T>::meaning(bits) + format<T>::meaning(bits + 1)) / 2);
    if (T(tie).bits != bits + bits % 2) FAIL("the tie above ", bits);
    if (T(std::nextafter(tie, 0.0F)).bits != bits || T(std::nextafter(tie, 2 * tie)).bits != bits + 1) {
      FAIL("beside the tie above ", bits);
    }
  }
  CHECK(T(std::numeric_limits<float>::max()).bits == format<T>::infinity);
}

TEST_CASE_TEMPLATE("infinities and NaN survive 16 bits", T, half, bfloat16) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK(float{T(infinity)} == infinity);
  CHECK(float{T(-infinity)} == -infinity);
  for (const std::uint32_t nan : {0x7f800001U, 0x7fc00000U, 0xffffffffU}) {
    CHECK(std::isnan(float{T(std::bit_cast<float>(nan))}));
  }
}

}  // namespace
}  // namespace wavefold::float16_test
