// The elementary functions on an imagined device that is as inaccurate as Vulkan and OpenCL allow.
#include <doctest/doctest.h>

#include "ir/function_cases.hpp"
#include "ir/traced.hpp"
#include "wavefold/ir/complex.hpp"
#include "wavefold/ir/lower.hpp"
#include "wavefold/ir/power.hpp"
#include "wavefold/ir/transcendental.hpp"
#include "wavefold/ir/trigonometry.hpp"

namespace wavefold::test::ir_accuracy_test {
namespace {

using ir::bits_of, ir::opcode, ir::type, ir::value;

/// Flushes float subnormals, and errs by the whole allowance, upwards or downwards at random.
class loose_device {
 public:
  explicit loose_device(bool fuses) : fuses_(fuses) {}

  template <class T>
  T run(const ir::function& f, T x, T y) {
    const std::array<u64, 4> words{bits_of(x) & 0xffffffffU, bits_of(x) >> 32, bits_of(y) & 0xffffffffU,
                                   bits_of(y) >> 32};
    values_.resize(f.code.size());
    for (std::size_t at = 0; at < f.code.size(); ++at) {
      const ir::instruction& i = f.code[at];
      values_[at] = !is_leaf(i.op) ? step(f, i) : i.op == opcode::constant ? i.immediate : words.at(i.immediate);
    }
    const u64 bits = values_[f.results[0]] | values_[f.results[1]] << 32;
    return sizeof(T) == 4 ? ir::float_from(bits) : static_cast<T>(ir::double_from(bits));
  }

 private:
  static float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }
  static double flushed(double x) { return x; }

  /// The number furthest from `exact` within so many of a float's ulp, which is all that a double is promised too.
  template <class T>
  T off_by(long double exact, long double ulps) {
    if (!std::isfinite(static_cast<T>(exact)) || exact == 0) return static_cast<T>(exact);
    const long double error = std::ldexp(random_() % 2 == 0 ? ulps : -ulps, std::ilogb(exact) - 23);
    const auto result = static_cast<T>(exact + error);
    return std::abs(result - exact) > std::abs(error) ? std::nextafter(result, static_cast<T>(exact)) : result;
  }

  template <class T>
  u64 real_step(const ir::instruction& i, T a, T b, T c) {
    const long double wide = a;
    switch (i.op) {
      case opcode::fma: {
        const volatile T product = flushed(a * b);
        return bits_of(flushed(fuses_ ? std::fma(a, b, c) : product + c));
      }
      case opcode::divide: return bits_of(flushed(off_by<T>(wide / b, 2.5)));
      case opcode::sqrt: return bits_of(off_by<T>(std::sqrt(wide), 4.5));
      case opcode::exp:
      case opcode::exp2:
        if (!(std::abs(a) < 1000)) return bits_of(T{42});
        return bits_of(flushed(off_by<T>(i.op == opcode::exp ? std::exp(wide) : std::exp2(wide), 3 + 2 * std::abs(a))));
      case opcode::add: return bits_of(flushed(a + b));
      case opcode::subtract: return bits_of(flushed(a - b));
      case opcode::multiply: return bits_of(flushed(a * b));
      default: return ir::evaluate_float(i, a, b, c);
    }
  }

  u64 step(const ir::function& f, const ir::instruction& i) {
    const auto operand = [&](std::size_t k) { return i.operands[k] == ir::no_id ? 0 : values_[i.operands[k]]; };
    const auto single = [&](std::size_t k) { return flushed(ir::float_from(operand(k))); };
    const auto twice = [&](std::size_t k) { return ir::double_from(operand(k)); };
    const type of = f.code[i.operands[0]].result;
    if (!is_float(of) || (i.op >= opcode::bitcast && i.op <= opcode::high))
      return evaluate(i, of, operand(0), operand(1), operand(2));
    return of == type::float32 ? real_step(i, single(0), single(1), single(2))
                               : real_step(i, twice(0), twice(1), twice(2));
  }

  bool fuses_;
  std::mt19937 random_{5};
  std::vector<u64> values_;
};

template <class T>
ir::function lowered(const std::function<value(value, value)>& body) {
  return lower(trace(sizeof(T) == 4 ? type::float32 : type::float64, body), {});
}

template <class T>
void check_on_loose_device(const function_case& function, const argument_pairs<T>& arguments,
                           const std::function<value(value, value)>& body) {
  const ir::function f = lowered<T>(body);
  for (const bool fuses : {false, true}) {
    loose_device device(fuses);
    std::vector<T> results;
    for (std::size_t i = 0; i < arguments.x.size(); ++i)
      results.push_back(device.run(f, arguments.x[i], arguments.y[i]));
    const worst_error worst = judge(function, arguments, results, sizeof(T) == 4);
    INFO(function.name, " of ", worst.x, ", ", worst.y, " gave ", worst.found, ", fused: ", fuses);
    CHECK(worst.ulps <= function.ulps);
  }
}

TEST_CASE_TEMPLATE("the longer functions keep their stated accuracy on the least accurate device", T, float, double) {
  const argument_pairs<T> arguments = hostile_arguments<T>(test_rounds());
  const std::vector<function_case> cases = function_cases();
  std::size_t next = 0;
  for (value (*function)(value) : {ir::rsqrt, ir::round, ir::log1p, ir::expm1, ir::tanh, ir::erf, ir::sin, ir::cos})
    check_on_loose_device(cases.at(next++), arguments, [&](value x, value) { return function(x); });
  check_on_loose_device(cases.at(next++), arguments, ir::pow);
  check_on_loose_device(cases.at(next++), arguments, [](value x, value) { return ir::rint(x); });
  check_on_loose_device(cases.at(next), arguments, ir::atan2);
}

TEST_CASE_TEMPLATE("a modulus keeps its stated accuracy on such a device", T, float, double) {
  argument_pairs<T> arguments = hostile_arguments<T>(test_rounds());
  for (std::vector<T>* parts : {&arguments.x, &arguments.y})
    std::ranges::replace_if(
        *parts, [](T x) { return sizeof(T) == 4 && std::fpclassify(x) == FP_SUBNORMAL; }, T{0});
  // The device's error could take the greatest number to infinity.
  for (std::vector<T>* parts : {&arguments.x, &arguments.y})
    std::ranges::replace_if(
        *parts, [](T x) { return std::abs(x) == std::numeric_limits<T>::max(); }, std::numeric_limits<T>::max() / 2);
  check_on_loose_device({"modulus", mpfr_hypot, 6}, arguments, ir::modulus);
}

TEST_CASE("double division, roots and logarithms get their digits back on such a device") {
  const argument_pairs<double> all = hostile_arguments<double>(test_rounds());
  const auto is_extreme = [](double x) { return std::isfinite(x) && x != 0 && std::abs(std::ilogb(x)) > 1020; };
  argument_pairs<double> arguments;
  for (std::size_t i = 0; i < all.x.size(); ++i) {
    const double x = all.x[i], y = all.y[i];
    if (is_extreme(x) || is_extreme(y) || is_extreme(x / y)) continue;
    arguments.x.push_back(x);
    arguments.y.push_back(y);
  }
  check_on_loose_device({"divide", mpfr_div, 3}, arguments, [](value x, value y) { return x / y; });
  check_on_loose_device({"sqrt", of_first<mpfr_sqrt>, 3}, arguments, [](value x, value) { return sqrt(x); });
  check_on_loose_device({"log", of_first<mpfr_log>, 2}, all, [](value x, value) { return logarithm(opcode::log, x); });
}

TEST_CASE("a double quotient or root that was rounded correctly is left as it is") {
  const argument_pairs<double> arguments = hostile_arguments<double>(test_rounds());
  evaluator divide(lowered<double>([](value x, value y) { return x / y; }));
  evaluator root(lowered<double>([](value x, value) { return sqrt(x); }));
  const auto same = [](u64 bits, double x) {
    return std::isnan(x) ? std::isnan(ir::double_from(bits)) : bits == bits_of(x);
  };
  int changed = 0;
  for (std::size_t i = 0; i < arguments.x.size(); ++i) {
    const double x = arguments.x[i], y = arguments.y[i];
    changed += !same(divide(bits_of(x), bits_of(y)), x / y) + !same(root(bits_of(x)), std::sqrt(x));
  }
  CHECK(changed == 0);
}

TEST_CASE("a float exponential takes huge and infinite arguments on such a device") {
  constexpr float endless = std::numeric_limits<float>::infinity();
  loose_device device(false);
  for (const opcode base : {opcode::exp, opcode::exp2}) {
    const ir::function f = lowered<float>([&](value x, value) { return exponential(base, x); });
    for (const float x : {200.0F, 1e30F, endless}) {
      CHECK(device.run(f, x, 0.0F) == endless);
      CHECK(bits_of(device.run(f, -x, 0.0F)) == 0);
    }
    CHECK(std::isnan(device.run(f, std::nanf(""), 0.0F)));
    CHECK(device.run(f, 0.0F, 0.0F) == doctest::Approx(1));
  }
}

}  // namespace
}  // namespace wavefold::test::ir_accuracy_test
