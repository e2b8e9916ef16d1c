// What each pure instruction means, on bit patterns: the one definition behind constant folding and the host device.
#pragma once

#include <bit>
#include <cmath>

#include "wavefold/core/float16.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::ir {

/// The bits that a value of the type may have set.
constexpr u64 mask_of(type t) {
  if (t == type::boolean) return 1;
  return words_of(t) == 2 ? ~u64{0} : 0xffffffffU;
}

constexpr u64 bits_of(float x) { return std::bit_cast<u32>(x); }
constexpr u64 bits_of(double x) { return std::bit_cast<u64>(x); }
constexpr float float_from(u64 bits) { return std::bit_cast<float>(static_cast<u32>(bits)); }
constexpr double double_from(u64 bits) { return std::bit_cast<double>(bits); }
constexpr i64 signed_from(u64 bits, type t) {
  return t == type::int32 ? static_cast<i32>(bits) : static_cast<i64>(bits);
}

template <std::floating_point F>
u64 evaluate_float(const instruction& i, F a, F b, F c) {
  switch (i.op) {
    case opcode::add: return bits_of(a + b);
    case opcode::subtract: return bits_of(a - b);
    case opcode::multiply: return bits_of(a * b);
    case opcode::divide: return bits_of(a / b);
    case opcode::equal: return a == b;
    case opcode::less: return a < b;
    case opcode::less_equal: return a <= b;
    case opcode::to_integer:
      return a >= 0 && a < (i.result == type::int32 ? F{0x1p32} : F{0x1p64}) ? static_cast<u64>(a) : 0;
    case opcode::convert: return sizeof(F) == 4 ? bits_of(static_cast<double>(a)) : bits_of(static_cast<float>(a));
    case opcode::narrow_half: return half(static_cast<float>(a)).bits;
    case opcode::sqrt: return bits_of(std::sqrt(a));
    case opcode::floor: return bits_of(std::floor(a));
    case opcode::fma: return bits_of(std::fma(a, b, c));
    case opcode::exp: return bits_of(std::exp(a));
    case opcode::exp2: return bits_of(std::exp2(a));
    case opcode::log: return bits_of(std::log(a));
    default: return bits_of(std::log2(a));
  }
}

template <std::integral I>
u64 evaluate_to_float(type result, I a) {
  return result == type::float32 ? bits_of(static_cast<float>(a)) : bits_of(static_cast<double>(a));
}

inline u64 evaluate_integer(const instruction& i, type operand, u64 a, u64 b) {
  switch (i.op) {
    case opcode::add: return a + b;
    case opcode::subtract: return a - b;
    case opcode::multiply: return a * b;
    case opcode::multiply_high: return a * b >> 32;
    case opcode::multiply_wide: return static_cast<u64>(signed_from(a, operand) * signed_from(b, operand));
    case opcode::divide: return b == 0 ? 0 : a / b;
    case opcode::remainder: return b == 0 ? a : a % b;
    case opcode::bit_and: return a & b;
    case opcode::bit_or: return a | b;
    case opcode::bit_xor: return a ^ b;
    case opcode::shift_left: return a << (b & 63U);
    case opcode::shift_right: return a >> (b & 63U);
    case opcode::shift_right_signed: return static_cast<u64>(signed_from(a, operand) >> (b & 63U));
    case opcode::equal: return a == b;
    case opcode::less: return a < b;
    case opcode::less_signed: return signed_from(a, operand) < signed_from(b, operand);
    case opcode::popcount: return static_cast<u64>(std::popcount(static_cast<u32>(a)));
    case opcode::leading_zeros: return static_cast<u64>(std::countl_zero(static_cast<u32>(a)));
    case opcode::to_float: return evaluate_to_float(i.result, a);
    case opcode::to_float_signed: return evaluate_to_float(i.result, signed_from(a, operand));
    default: return bits_of(float{std::bit_cast<half>(static_cast<std::uint16_t>(a >> 16 * i.immediate))});
  }
}

/// The result of a pure instruction other than a leaf or `extract`. `operand` is the type of a.
inline u64 evaluate(const instruction& i, type operand, u64 a, u64 b, u64 c) {
  switch (i.op) {
    case opcode::select: return a != 0 ? b : c;
    case opcode::bitcast: return a;
    case opcode::join: return a | b << 32;
    case opcode::low: return a & 0xffffffffU;
    case opcode::high: return a >> 32;
    default: break;
  }
  if (operand == type::float32) return evaluate_float(i, float_from(a), float_from(b), float_from(c));
  if (operand == type::float64) return evaluate_float(i, double_from(a), double_from(b), double_from(c));
  return evaluate_integer(i, operand, a, b) & mask_of(i.result);
}

}  // namespace wavefold::detail::ir
