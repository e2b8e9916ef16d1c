// Division, roots, logarithms and ordering at the edges that the APIs leave undefined.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "ir/traced.hpp"

namespace wavefold::test::math_test {
namespace {

using detail::scalar, ir::bits_of, ir::type, ir::value;

constexpr double endless = std::numeric_limits<double>::infinity();

TEST_CASE("signed division truncates, and survives zero and overflow") {
  evaluator divide(type::int64, [](value a, value b) { return quotient(a, b, true); });
  evaluator rest(type::int64, [](value a, value b) { return remainder(a, b, true); });
  std::mt19937_64 random(6);
  for (int trial = 0; trial < 2000; ++trial) {
    const u64 a = awkward_bits(random), b = awkward_bits(random);
    const auto x = static_cast<i64>(a), y = static_cast<i64>(b);
    const u64 expected = y == 0 ? 0 : y == -1 ? 0 - a : static_cast<u64>(x / y);
    if (divide(a, b) != expected || rest(a, b) != a - expected * b) FAIL(x, " by ", y);
  }
  CHECK(divide(u64{1} << 63, ~u64{0}) == u64{1} << 63);
}

TEST_CASE("roots and logarithms agree with the standard library at the edges") {
  evaluator root(type::float64, [](value x, value) { return sqrt(x); });
  evaluator log(type::float64, [](value x, value) { return logarithm(ir::opcode::log, x); });
  const auto same = [](u64 bits, double x) {
    return std::isnan(x) ? std::isnan(ir::double_from(bits)) : bits == bits_of(x);
  };
  for (const double x : {0.0, -0.0, 1.0, -1.0, 5e-324, -5e-324, endless, -endless, std::nan("")}) {
    CAPTURE(x);
    CHECK(same(root(bits_of(x)), std::sqrt(x)));
    CHECK(same(log(bits_of(x)), std::log(x)));
  }
}

TEST_CASE("the lesser and greater of a float and a constant are the same as of two floats") {
  std::mt19937_64 random(7);
  for (const bool greatest : {false, true}) {
    evaluator general(type::float32, [&](value a, value b) { return extreme(a, b, scalar::float32, greatest); });
    for (const u32 bound : {0U, 1U << 31, 1U, 0x3f800000U, 0xbf800000U, 0x7f800000U, 0xff800000U, 0xffc00001U}) {
      evaluator special(type::float32, [&](value a, value) {
        return extreme(a.owner->constant(type::float32, bound), a, scalar::float32, greatest);
      });
      for (int trial = 0; trial < 300; ++trial) {
        const auto x = static_cast<u32>(awkward_bits(random) ^ (trial % 2 == 0 ? bound : 0));
        if (special(x) != general(x, bound)) FAIL(x, " beside ", bound);
      }
      CHECK(special(bound) == general(bound, bound));
    }
  }
}

TEST_CASE("the lesser and greater of two floats order the zeros and keep NaN") {
  evaluator least(type::float64, [](value a, value b) { return extreme(a, b, scalar::float64, false); });
  evaluator most(type::float64, [](value a, value b) { return extreme(a, b, scalar::float64, true); });
  const std::array rising{-endless, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, endless};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) {
      CHECK(least(bits_of(rising[i]), bits_of(rising[j])) == bits_of(rising[std::min(i, j)]));
      CHECK(most(bits_of(rising[i]), bits_of(rising[j])) == bits_of(rising[std::max(i, j)]));
    }
    CHECK(std::isnan(ir::double_from(least(bits_of(rising[i]), bits_of(std::nan(""))))));
    CHECK(std::isnan(ir::double_from(most(bits_of(-std::nan("")), bits_of(rising[i])))));
  }
}

}  // namespace
}  // namespace wavefold::test::math_test
