// Lowered functions, for a device that has next to nothing, against native C++.
#include "wavefold/ir/lower.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/traced.hpp"
#include "support/widened_half.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::test::lower_test {
namespace {

using ir::bits_of, ir::double_from, ir::opcode, ir::type, ir::value;

ir::function lowered(type operand, const std::function<value(value, value)>& body) {
  ir::function f = lower(trace(operand, body), {});
  REQUIRE_FALSE(uses(f, type::int64));
  for (const opcode op :
       {opcode::exp, opcode::exp2, opcode::log, opcode::log2, opcode::widen_half, opcode::narrow_half}) {
    REQUIRE_FALSE(uses(f, op));
  }
  return f;
}

/// The second operand is never zero.
void check_int64(const std::function<value(value, value)>& body, u64 (*native)(u64, u64), int trials = 3000) {
  evaluator f(lowered(type::int64, body));
  std::mt19937_64 random(2);
  for (int trial = 0; trial < trials; ++trial) {
    const u64 a = awkward_bits(random), b = std::max<u64>(awkward_bits(random), 1);
    if (f(a, b) != native(a, b)) FAIL("of ", a, " and ", b, ": ", f(a, b), " is not ", native(a, b));
  }
}

TEST_CASE("pairs of words compute as 64-bit integers do") {
  check_int64([](value a, value b) { return a + b; }, [](u64 a, u64 b) { return a + b; });
  check_int64([](value a, value b) { return a - b; }, [](u64 a, u64 b) { return a - b; });
  check_int64([](value a, value b) { return a * b; }, [](u64 a, u64 b) { return a * b; });
  check_int64([](value a, value b) { return a / b; }, [](u64 a, u64 b) { return a / b; }, 20000);
  check_int64([](value a, value b) { return a % b; }, [](u64 a, u64 b) { return a % b; });
  check_int64([](value a, value) { return a / 10; }, [](u64 a, u64) { return a / 10; });
  check_int64([](value a, value b) { return (a & b) ^ (a | 0x500000003); },
              [](u64 a, u64 b) { return (a & b) ^ (a | 0x500000003); });
}

TEST_CASE("pairs of words shift and compare as 64-bit integers do") {
  check_int64([](value a, value b) { return a << (low(b) & 63); }, [](u64 a, u64 b) { return a << b % 64; });
  check_int64([](value a, value b) { return a >> (low(b) & 63); }, [](u64 a, u64 b) { return a >> b % 64; });
  check_int64([](value a, value b) { return shift_signed(a, low(b) & 63); },
              [](u64 a, u64 b) { return static_cast<u64>(static_cast<i64>(a) >> b % 64); });
  check_int64([](value a, value b) { return a == (b & a); }, [](u64 a, u64 b) -> u64 { return a == (b & a); });
  check_int64([](value a, value b) { return lesser(a, b); }, [](u64 a, u64 b) { return std::min(a, b); });
  check_int64([](value a, value b) { return less_signed(a, b); },
              [](u64 a, u64 b) -> u64 { return static_cast<i64>(a) < static_cast<i64>(b); });
}

TEST_CASE("pairs of words convert to floats with one rounding, and back with none") {
  const auto converts = [](opcode op, type to) { return [=](value a, value) { return unary(op, to, a); }; };
  check_int64(converts(opcode::to_float, type::float32), [](u64 a, u64) { return bits_of(static_cast<float>(a)); });
  check_int64(converts(opcode::to_float, type::float64), [](u64 a, u64) { return bits_of(static_cast<double>(a)); });
  check_int64(converts(opcode::to_float_signed, type::float32),
              [](u64 a, u64) { return bits_of(static_cast<float>(static_cast<i64>(a))); });
  check_int64(converts(opcode::to_float_signed, type::float64),
              [](u64 a, u64) { return bits_of(static_cast<double>(static_cast<i64>(a))); });

  const auto through = [](type t) {
    return [=](value a, value) { return unary(opcode::to_integer, type::int64, unary(opcode::to_float, t, a) * 0.75); };
  };
  check_int64(through(type::float32), [](u64 a, u64) { return static_cast<u64>(static_cast<float>(a) * 0.75F); });
  check_int64(through(type::float64), [](u64 a, u64) { return static_cast<u64>(static_cast<double>(a) * 0.75); });
}

TEST_CASE("a 64-bit variable, parameter or result becomes two, in order") {
  ir::builder b;
  const value end = b.parameter(type::int32);
  const ir::variable total(b.parameter(type::int64));
  b.parameter(type::float32);
  loop(b.word(0), end, 1, [&](value i) { total.set(total.get() + zero_extend(i)); });
  ir::function f = lower(b.finish(ir::values{total.get()}), {});
  CHECK(f.parameters == std::vector{type::int32, type::int32, type::int32, type::float32});
  CHECK(f.results.size() == 2);
  CHECK_FALSE(uses(f, type::int64));
  CHECK(std::ranges::count(f.code, opcode::write, &ir::instruction::op) == 3);
}

TEST_CASE("lowering leaves alone what the device has") {
  detail::device_capabilities capabilities;
  capabilities.int64 = capabilities.converts_half_exactly = capabilities.full_range_math = true;
  capabilities.full_range_exp = true;
  const ir::function f = trace(
      type::int64, [](value a, value b) { return exponential(opcode::exp, unpack(low(a / b), detail::scalar::half)); });
  CHECK(lower(f, capabilities).code == f.code);
}

TEST_CASE_TEMPLATE("the lowered error of a product is exact where a multiply-add rounds twice", T, float, double) {
  using word = std::conditional_t<sizeof(T) == 4, u32, u64>;
  const type t = sizeof(T) == 4 ? type::float32 : type::float64;
  const ir::function fused = lowered(t, [](value a, value b) { return product_error(a, b); });
  ir::builder unfused;
  for (const type parameter : fused.parameters) unfused.parameter(parameter);
  ir::values copy;
  for (const ir::instruction& i : fused.code) {
    const auto at = [&](std::size_t k) { return i.operands[k] == ir::no_id ? value{} : copy[i.operands[k]]; };
    copy.push_back(i.op == opcode::fma ? at(0) * at(1) + at(2) : emit_like(unfused, i, i.result, at(0), at(1), at(2)));
  }
  evaluator f(unfused.finish(ir::values{copy[fused.results[0]], copy[fused.results[1]]}));
  std::mt19937_64 random(5);
  std::uniform_real_distribution<T> factor(-8, 8);
  u32 wrong = 0;
  for (int turn = 0; turn < 10000; ++turn) {
    const T a = factor(random), b = factor(random);
    const volatile T product = a * b;
    wrong += std::bit_cast<T>(static_cast<word>(f(bits_of(a), bits_of(b)))) != std::fma(a, b, -product);
  }
  CHECK(wrong == 0);
}

TEST_CASE("the lowered widening is exact for every half") {
  for (const u32 index : {0U, 1U}) {
    evaluator f(lowered(type::int32, [&](value a, value) { return unpack(a, detail::scalar::half, index); }));
    u32 wrong = 0;
    for (u32 bits = 0; bits < 65536; ++bits) {
      wrong += f(std::rotl(0xabcd0000U | bits, static_cast<int>(16 * index))) != widened_half(bits);
    }
    CHECK(wrong == 0);
  }
}

ir::function elementary(opcode op) {
  return lowered(type::float64, [&](value x, value) { return unary(op, type::float64, x); });
}

double worst_ulps(opcode op, long double (*reference)(long double), const std::vector<double>& points) {
  evaluator f(elementary(op));
  long double worst = 0;
  for (const double x : points) {
    const long double expected = reference(x);
    const long double ulp = std::ldexp(1.0L, std::max(std::ilogb(expected), -1022) - 52);
    const long double ulps = std::abs(double_from(f(bits_of(x))) - expected) / ulp;
    if (!(ulps <= worst) && !std::isnan(worst)) worst = ulps;
  }
  return static_cast<double>(worst);
}

TEST_CASE("double exponentials and logarithms are within 2 ulp, subnormals included") {
  std::mt19937_64 random(3);
  const auto uniform = [&](double from, double to) { return std::uniform_real_distribution(from, to)(random); };
  std::vector<double> natural, binary, positive;
  for (int i = 0; i < 2000; ++i) {
    natural.insert(natural.end(), {uniform(-750, 709.78), uniform(-1, 1)});
    binary.insert(binary.end(), {uniform(-1080, 1023.99), uniform(-1, 1)});
    positive.insert(positive.end(), {std::exp2(uniform(-1074, 1023.99)), uniform(0.5, 2), 1 + uniform(-1e-9, 1e-9)});
  }
  CHECK(worst_ulps(opcode::exp, expl, natural) < 2);
  CHECK(worst_ulps(opcode::exp2, exp2l, binary) < 2);
  CHECK(worst_ulps(opcode::log, logl, positive) < 2);
  CHECK(worst_ulps(opcode::log2, log2l, positive) < 2);
}

TEST_CASE("double exp2 and log2 are exact at every power of two") {
  evaluator up(elementary(opcode::exp2)), down(elementary(opcode::log2));
  for (int power = -1074; power < 1024; ++power) {
    const u64 exponent = bits_of(static_cast<double>(power)), number = bits_of(std::ldexp(1.0, power));
    if (up(exponent) != number || down(number) != exponent) FAIL("at 2^", power);
  }
}

TEST_CASE("double exponentials and logarithms are right at the edges") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const opcode op : {opcode::exp, opcode::exp2}) {
    evaluator f(elementary(op));
    for (const double x : {1024.0, 1e300, infinity}) CHECK(f(bits_of(x)) == bits_of(infinity));
    for (const double x : {-1075.0, -1e300, -infinity}) CHECK(f(bits_of(x)) == 0);
    for (const double x : {0.0, -0.0, 5e-324}) CHECK(f(bits_of(x)) == bits_of(1.0));
    CHECK(std::isnan(double_from(f(bits_of(std::nan(""))))));
  }
  for (const opcode op : {opcode::log, opcode::log2}) {
    evaluator f(elementary(op));
    for (const double x : {0.0, -0.0}) CHECK(f(bits_of(x)) == bits_of(-infinity));
    for (const double x : {-5e-324, -1.0, -infinity, std::nan("")}) CHECK(std::isnan(double_from(f(bits_of(x)))));
    CHECK(f(bits_of(infinity)) == bits_of(infinity));
    CHECK(f(bits_of(1.0)) == 0);
  }
}

}  // namespace
}  // namespace wavefold::test::lower_test
