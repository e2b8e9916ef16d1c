// Every pure opcode with operands to try and its meaning in plain C++, and one kernel that evaluates them all.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "wavefold/core/capabilities.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::test {

using detail::u32;
using detail::u64;
namespace ir = detail::ir;

/// Makes the bits of an operand, for a row of the table.
using operand_source = u64 (*)(u32 row, std::mt19937_64& random);

struct pure_case {
  ir::opcode op;
  ir::type result;
  std::vector<std::pair<ir::type, operand_source>> operands;
  u64 (*expected)(u64 a, u64 b, u64 c);
  double tolerance = 0;  ///< Relative. With 0 the bits must match, or both be NaN.
  u32 immediate = 0;
};

template <class T>
using bits_type = std::conditional_t<sizeof(T) == 4, u32, u64>;
template <class T>
T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<bits_type<T>>(bits));
}
template <class T>
u64 to_bits(T x) {
  return std::bit_cast<bits_type<T>>(x);
}

template <class T>
constexpr ir::type held_as = std::is_floating_point_v<T> ? (sizeof(T) == 4 ? ir::type::float32 : ir::type::float64)
                                                         : (sizeof(T) == 4 ? ir::type::int32 : ir::type::int64);

/// Half are edge cases, so that equal operands are common too.
template <class T>
u64 any(u32 row, std::mt19937_64& random) {
  using limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    const T edges[] = {0, -T{0}, 1, limits::infinity(), -limits::infinity(), limits::quiet_NaN()};
    return to_bits(row % 2 == 0 ? edges[random() % 6] : std::uniform_real_distribution<T>(-1000, 1000)(random));
  } else {
    const T edges[] = {0, 1, limits::max(), limits::max() / 2, limits::max() / 2 + 1};
    return row % 2 == 0 ? edges[random() % 5] : static_cast<T>(random()) >> random() % limits::digits;
  }
}
template <class T>
u64 positive(u32 row, std::mt19937_64& random) {
  if constexpr (std::is_floating_point_v<T>) return to_bits(std::uniform_real_distribution<T>(2, 20)(random));
  return std::max<u64>(any<T>(row, random), 1);
}
template <u32 Limit>
u64 below(u32 /*row*/, std::mt19937_64& random) {
  return random() % Limit;
}
/// Just past the middle between two floats, and at the middle if the bits below the top one are rounded first.
inline u64 past_a_tie(u32 row, std::mt19937_64& /*random*/) { return 0xc0000081 + (row << 9); }
inline u64 normal_halves(u32 /*row*/, std::mt19937_64& random) { return (random() & 0xf7fff7ff) | 0x04000400; }

inline u64 widen_normal_half(u64 bits) {
  const float size = std::ldexp(static_cast<float>((bits & 0x3ff) | 0x400), static_cast<int>(bits >> 10 & 31) - 25);
  return to_bits((bits & 0x8000) != 0 ? -size : size);
}

/// Floats that need no rounding, since only some devices promise how that is done.
inline u64 exact_halves(u32 row, std::mt19937_64& random) { return widen_normal_half(normal_halves(row, random)); }

// The operands as values of T are x, y and z.
#define WAVEFOLD_MEANS(...)                                                                 \
  [](u64 a, u64 b, u64 c) -> u64 {                                                          \
    [[maybe_unused]] const T x = from_bits<T>(a), y = from_bits<T>(b), z = from_bits<T>(c); \
    return __VA_ARGS__;                                                                     \
  }

template <class T>
std::vector<pure_case> shared_cases() {
  using op = ir::opcode;
  constexpr ir::type t = held_as<T>;
  constexpr ir::type truth = ir::type::boolean;
  const std::pair<ir::type, operand_source> v{t, any<T>};
  std::vector<pure_case> cases{
      {op::add, t, {v, v}, WAVEFOLD_MEANS(to_bits(x + y))},
      {op::subtract, t, {v, v}, WAVEFOLD_MEANS(to_bits(x - y))},
      {op::multiply, t, {v, v}, WAVEFOLD_MEANS(to_bits(x * y))},
      {op::equal, truth, {v, v}, WAVEFOLD_MEANS(x == y)},
      {op::less, truth, {v, v}, WAVEFOLD_MEANS(x < y)},
      {op::select, t, {{truth, below<2>}, v, v}, WAVEFOLD_MEANS(a != 0 ? b : c)},
  };
  return cases;
}

template <class T>
std::vector<pure_case> integer_cases() {
  using op = ir::opcode;
  using signed_type = std::make_signed_t<T>;
  constexpr ir::type t = held_as<T>;
  const std::pair<ir::type, operand_source> v{t, any<T>}, p{t, positive<T>},
      count{ir::type::int32, below<8 * sizeof(T)>};
  return {
      {op::divide, t, {v, p}, WAVEFOLD_MEANS(x / y)},
      {op::remainder, t, {v, p}, WAVEFOLD_MEANS(x % y)},
      {op::bit_and, t, {v, v}, WAVEFOLD_MEANS(x & y)},
      {op::bit_or, t, {v, v}, WAVEFOLD_MEANS(x | y)},
      {op::bit_xor, t, {v, v}, WAVEFOLD_MEANS(x ^ y)},
      {op::shift_left, t, {v, count}, WAVEFOLD_MEANS(x << y)},
      {op::shift_right, t, {v, count}, WAVEFOLD_MEANS(x >> y)},
      {op::shift_right_signed, t, {v, count}, WAVEFOLD_MEANS(to_bits(static_cast<signed_type>(x) >> y))},
      {op::less_signed,
       ir::type::boolean,
       {v, v},
       WAVEFOLD_MEANS(static_cast<signed_type>(x) < static_cast<signed_type>(y))},
      {op::to_float, ir::type::float32, {v}, WAVEFOLD_MEANS(to_bits(static_cast<float>(x)))},
      {op::to_float, ir::type::float32, {{t, past_a_tie}}, WAVEFOLD_MEANS(to_bits(static_cast<float>(x)))},
      {op::to_float, ir::type::float64, {v}, WAVEFOLD_MEANS(to_bits(static_cast<double>(x)))},
      {op::to_float_signed,
       ir::type::float32,
       {v},
       WAVEFOLD_MEANS(to_bits(static_cast<float>(static_cast<signed_type>(x))))},
      {op::to_float_signed,
       ir::type::float64,
       {v},
       WAVEFOLD_MEANS(to_bits(static_cast<double>(static_cast<signed_type>(x))))},
  };
}

template <class T>
std::vector<pure_case> float_cases() {
  using op = ir::opcode;
  using other = std::conditional_t<sizeof(T) == 4, double, float>;
  constexpr ir::type t = held_as<T>;
  constexpr double close = 1e-6;  // Vulkan promises no more of a double.
  const std::pair<ir::type, operand_source> v{t, any<T>}, p{t, positive<T>};
  return {
      {op::divide, t, {p, p}, WAVEFOLD_MEANS(to_bits(x / y)), close},
      {op::less_equal, ir::type::boolean, {v, v}, WAVEFOLD_MEANS(x <= y)},
      {op::to_integer, ir::type::int32, {p}, WAVEFOLD_MEANS(static_cast<u32>(x))},
      {op::to_integer, ir::type::int64, {p}, WAVEFOLD_MEANS(static_cast<u64>(x))},
      {op::convert, held_as<other>, {v}, WAVEFOLD_MEANS(to_bits(static_cast<other>(x)))},
      {op::sqrt, t, {p}, WAVEFOLD_MEANS(to_bits(std::sqrt(x))), close},
      {op::floor, t, {p}, WAVEFOLD_MEANS(to_bits(std::floor(x)))},
      {op::fma, t, {p, p, p}, WAVEFOLD_MEANS(to_bits(x * y + z)), close},
  };
}

inline std::vector<pure_case> single_width_cases() {
  using op = ir::opcode;
  using T = float;
  constexpr ir::type word = ir::type::int32, real = ir::type::float32, truth = ir::type::boolean;
  const std::pair<ir::type, operand_source> w{word, any<u32>}, p{real, positive<float>}, flag{truth, below<2>};
  return {
      {op::multiply_wide,
       ir::type::int64,
       {w, w},
       WAVEFOLD_MEANS(static_cast<u64>(std::int64_t{static_cast<std::int32_t>(a)} * static_cast<std::int32_t>(b)))},
      {op::multiply_high, word, {w, w}, WAVEFOLD_MEANS(a * b >> 32)},
      {op::popcount, word, {w}, WAVEFOLD_MEANS(static_cast<u64>(std::popcount(a)))},
      {op::leading_zeros, word, {w}, WAVEFOLD_MEANS(32 - static_cast<u64>(std::bit_width(a)))},
      {op::bit_and, truth, {flag, flag}, WAVEFOLD_MEANS(a & b)},
      {op::bit_or, truth, {flag, flag}, WAVEFOLD_MEANS(a | b)},
      {op::bit_xor, truth, {flag, flag}, WAVEFOLD_MEANS(a ^ b)},
      {op::select, truth, {flag, flag, flag}, WAVEFOLD_MEANS(a != 0 ? b : c)},
      {op::widen_half, real, {{word, normal_halves}}, WAVEFOLD_MEANS(widen_normal_half(a)), 0, 0},
      {op::widen_half, real, {{word, normal_halves}}, WAVEFOLD_MEANS(widen_normal_half(a >> 16)), 0, 1},
      {op::narrow_half,
       word,
       {{real, exact_halves}},
       WAVEFOLD_MEANS((a >> 16 & 0x8000) | ((a & 0x7fffffff) - 0x38000000) >> 13)},
      {op::exp, real, {p}, WAVEFOLD_MEANS(to_bits(std::exp(x))), 1e-5},
      {op::exp2, real, {p}, WAVEFOLD_MEANS(to_bits(std::exp2(x))), 1e-5},
      {op::log, real, {p}, WAVEFOLD_MEANS(to_bits(std::log(x))), 1e-5},
      {op::log2, real, {p}, WAVEFOLD_MEANS(to_bits(std::log2(x))), 1e-5},
  };
}

#undef WAVEFOLD_MEANS

/// Those whose types the device has. Getting operands in and results out takes bitcast, join, low, high and extract.
inline std::vector<pure_case> pure_cases(const detail::device_capabilities& capabilities) {
  const auto has = [&](ir::type t) {
    return t == ir::type::int64 ? capabilities.int64 : t != ir::type::float64 || capabilities.float64;
  };
  std::vector<pure_case> all;
  for (const auto& group :
       {shared_cases<u32>(), shared_cases<u64>(), shared_cases<float>(), shared_cases<double>(), integer_cases<u32>(),
        integer_cases<u64>(), float_cases<float>(), float_cases<double>(), single_width_cases()}) {
    for (const pure_case& c : group) {
      if (has(c.result) && has(c.operands[0].first)) all.push_back(c);
    }
  }
  return all;
}

/// Workgroup r takes row r. A row holds three 64-bit operands a case in buffer 0, and a 64-bit result in buffer 1.
inline ir::kernel pure_kernel(const std::vector<pure_case>& cases) {
  ir::builder b;
  const ir::value row = b.emit(ir::opcode::group_id, ir::type::int32) * cases.size();
  for (u32 n = 0; n < cases.size(); ++n) {
    const pure_case& c = cases[n];
    ir::value in[3];
    for (u32 i = 0; i < c.operands.size(); ++i) {
      in[i] = ir::from_words(c.operands[i].first, ir::buffer{0}.load((row + n) * 3 + i, 2));
    }
    const ir::values words = ir::to_words(ir::values{b.emit(c.op, c.result, in[0], in[1], in[2], c.immediate)});
    for (u32 i = 0; i < words.size(); ++i) ir::buffer{1}.store((row + n) * 2 + i, words[i]);
  }
  return {b.finish(), {ir::access::read, ir::access::write}};
}

}  // namespace wavefold::test
