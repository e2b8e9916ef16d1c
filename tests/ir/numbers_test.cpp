// Conversions between the scalar types, and their storage, against native C++.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "ir/traced.hpp"

namespace wavefold::test::numbers_test {
namespace {

using detail::scalar, detail::scalar_of, ir::bits_of, ir::value;

/// From the stored bits of one type to those of another.
evaluator conversion(scalar from, scalar to) {
  return {ir::type::int64, [=](value bits, value) {
            const value converted = cast(ir::decode(ir::values{low(bits), high(bits)}, from)[0], from, to);
            const ir::values words = ir::encode({&converted, 1}, to);
            return words.size() == 1 ? words[0] : join(words[0], words[1]);
          }};
}

template <class T>
u64 stored(T x) {
  u64 bits = 0;
  std::memcpy(&bits, &x, sizeof x);
  return bits;
}

template <class From, class... To>
void check_integer_casts() {
  const auto check = [](scalar to, u64 (*native)(From)) {
    evaluator f = conversion(scalar_of<From>, to);
    std::mt19937_64 random(4);
    for (int trial = 0; trial < 500; ++trial) {
      const auto x = static_cast<From>(awkward_bits(random));
      REQUIRE_MESSAGE(f(stored(x)) == native(x), +x, " to ", traits_of(to).name);
    }
  };
  (check(scalar_of<To>, [](From x) { return stored(static_cast<To>(x)); }), ...);
}

TEST_CASE_TEMPLATE("an integer converts as static_cast does", From, std::int8_t, std::uint16_t, i32, u32, i64, u64) {
  check_integer_casts<From, bool, std::uint8_t, std::int16_t, i32, u32, i64, u64, float, double>();
}

TEST_CASE_TEMPLATE("a float truncates to an integer and saturates", To, std::int8_t, std::uint8_t, i32, u32, i64, u64) {
  using limits = std::numeric_limits<To>;
  evaluator narrow = conversion(scalar::float32, scalar_of<To>), wide = conversion(scalar::float64, scalar_of<To>);
  for (const float size : {0.0F, 0.9F, 2.5F, 127.5F, 128.0F, 129.0F, 256.0F, 0x1.fffffep30F, 0x1p31F, 0x1p32F, 0x1p63F,
                           0x1.fffffep63F, 0x1p64F, std::numeric_limits<float>::infinity()}) {
    for (const float x : {size, -size}) {
      const long double clamped = std::clamp<long double>(x, limits::min(), limits::max());
      CAPTURE(x);
      CHECK(narrow(bits_of(x)) == stored(static_cast<To>(clamped)));
      CHECK(wide(bits_of(double{x})) == stored(static_cast<To>(clamped)));
    }
  }
  CHECK(narrow(bits_of(std::nanf(""))) == 0);
}

TEST_CASE_TEMPLATE("a float narrows to 16 bits as it does on the host", T, half, bfloat16) {
  evaluator f = conversion(scalar::float32, scalar_of<T>);
  std::mt19937_64 random(5);
  for (u32 top = 0; top < 512; ++top) {
    for (int trial = 0; trial < 16; ++trial) {
      const u32 bits = top << 23 | static_cast<u32>(awkward_bits(random) >> 41);
      REQUIRE_MESSAGE(f(bits) == T(std::bit_cast<float>(bits)).bits, "of the bits ", bits);
    }
  }
}

TEST_CASE("each narrow element of a word is unpacked with its own sign") {
  ir::builder b;
  const value word = b.word(0xc0007f80U);
  CHECK(unpack(word, scalar::int8, 0).known() == 0xffffff80U);
  CHECK(unpack(word, scalar::int8, 1).known() == 0x7f);
  CHECK(unpack(word, scalar::boolean, 2).known() == 0);
  CHECK(unpack(word, scalar::uint8, 3).known() == 0xc0);
  CHECK(unpack(word, scalar::int16, 1).known() == 0xffffc000U);
  CHECK(unpack(word, scalar::half, 1).known() == bits_of(-2.0F));
  CHECK(unpack(word, scalar::bfloat16, 0).known() == bits_of(std::numeric_limits<float>::infinity()));
}

TEST_CASE_TEMPLATE("floats are classified as the standard library classifies them", T, float, double) {
  using limits = std::numeric_limits<T>;
  ir::builder b;
  for (const T size : {T{0}, limits::denorm_min(), limits::max(), limits::infinity(), limits::quiet_NaN()}) {
    for (const T x : {size, -size}) {
      const value v = b.constant(ir::type_of(scalar_of<T>), bits_of(x));
      CHECK(is_nan(v).known() == std::isnan(x));
      CHECK(is_infinite(v).known() == std::isinf(x));
      CHECK(is_finite(v).known() == std::isfinite(x));
      CHECK(is_negative(v).known() == std::signbit(x));
      CHECK(is_nonzero(v).known() == (x != 0));
      CHECK(absolute(v).known() == bits_of(size));
    }
  }
}

}  // namespace
}  // namespace wavefold::test::numbers_test
