// Rewrites a function into the instructions that a device has. Everything before this may assume that it has them all.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/core/capabilities.hpp"
#include "wavefold/ir/elementary.hpp"
#include "wavefold/ir/rewrite.hpp"
#include "wavefold/ir/word_pair.hpp"

namespace wavefold::detail::ir {

/// Every half is a normal float32, so no step here meets a subnormal.
inline value expand_widen_half(value bits) {
  const value size = bits & 0x7fff;
  const value subnormal = to_bits(unary(opcode::to_float, type::float32, size) * 0x1p-24);
  const value normal = (size << 13) + select(size < 0x7c00, bits.owner->word(0x38000000), 0x70000000);
  return from_bits((bits & 0x8000) << 16 | select(size < 0x400, subnormal, normal));
}

/// Dekker's method: the products of the factors' halves are exact, and so is each partial sum.
inline value expand_product_error(value a, value b, value minus_product) {
  const auto leading_half = [](value x) {
    if (x.type() == type::float32) return from_bits(to_bits(x) & 0xfffff000U);
    // A double has 53 digits, so its halves fit 26 only if the first is rounded.
    return from_bits((to_bits(x) + (1U << 26)) & ~u64{0} << 27);
  };
  const value a_high = leading_half(a), a_low = a - a_high;
  const value b_high = leading_half(b), b_low = b - b_high;
  return fma(a_low, b_low, fma(a_low, b_high, fma(a_high, b_low, fma(a_high, b_high, minus_product))));
}

/// NVIDIA's Vulkan driver takes a conversion to half and back to change nothing, so only stores may use its own.
inline bool is_round_trip(const function& f, const instruction& i) {
  return i.op == opcode::widen_half && f.code[i.operands[0]].op == opcode::narrow_half;
}

inline bool must_expand(const instruction& i, const device_capabilities& capabilities) {
  if (i.op == opcode::widen_half || i.op == opcode::narrow_half) return !capabilities.converts_half_exactly;
  if (i.op == opcode::fma) return i.immediate == is_product_error && !capabilities.fuses_multiply_add;
  const bool wide = i.result == type::float64;
  if (i.op == opcode::divide || i.op == opcode::sqrt) return wide && !capabilities.full_range_math;
  if (i.op == opcode::exp || i.op == opcode::exp2)
    return wide || !(capabilities.full_range_exp || i.immediate == has_normal_result);
  return wide && (i.op == opcode::log || i.op == opcode::log2);
}

inline value expand(const instruction& i, value x, value y, value z, const device_capabilities& capabilities) {
  switch (i.op) {
    case opcode::fma: return expand_product_error(x, y, z);
    case opcode::widen_half: return expand_widen_half(x >> 16 * i.immediate);
    case opcode::narrow_half: return half_bits(x);
    case opcode::divide:
    case opcode::sqrt: return refine(i.op, x, y);
    case opcode::exp:
    case opcode::exp2: return i.result == type::float64 ? expand_exponential(i.op, x) : guard_exponential(i.op, x);
    default: return expand_logarithm(i.op, x, capabilities.full_range_math);
  }
}

inline function expand_built_ins(const function& f, const device_capabilities& capabilities) {
  return rewritten(f, [&](builder& b, const instruction& i, std::array<value, 3> x, const values& copy) {
    if (is_round_trip(f, i)) x[0] = half_bits(copy[f.code[i.operands[0]].operands[0]]);
    return must_expand(i, capabilities) ? expand(i, x[0], x[1], x[2], capabilities)
                                        : emit_like(b, i, i.result, x[0], x[1], x[2]);
  });
}

/// An instruction that gives or takes an int64. Any other value is held in `low` alone.
inline word_pair split(builder& b, const instruction& i, word_pair x, word_pair y, word_pair z) {
  const auto alone = [](value v) { return word_pair{v, {}}; };
  switch (i.op) {
    case opcode::constant: return {b.word(static_cast<u32>(i.immediate)), b.word(static_cast<u32>(i.immediate >> 32))};
    case opcode::add: return x + y;
    case opcode::subtract: return x - y;
    case opcode::multiply: return x * y;
    case opcode::multiply_wide:
      return word_pair{x.low, shift_signed(x.low, 31)} * word_pair{y.low, shift_signed(y.low, 31)};
    case opcode::divide: return x / y;
    case opcode::remainder: return x - x / y * y;
    case opcode::shift_left: return x << y.low;
    case opcode::shift_right:
    case opcode::shift_right_signed: return shift_right(i.op, x, y.low);
    case opcode::equal: return alone(x.low == y.low && x.high == y.high);
    case opcode::less: return alone(x < y);
    case opcode::less_signed: return alone(less_signed(x, y));
    case opcode::select: return select(x.low, y, z);
    case opcode::join: return {x.low, y.low};
    case opcode::low: return alone(x.low);
    case opcode::high: return alone(x.high);
    case opcode::to_float: return alone(to_float(x, i.result));
    case opcode::to_float_signed: return alone(to_float_signed(x, i.result));
    case opcode::to_integer: return to_word_pair(x.low);
    case opcode::subgroup_reduce:
    case opcode::workgroup_reduce:
      fail(errc::unsupported, "this device has no built-in reduction of 64-bit integers: use another strategy");
    default: {  // Bit operations and variables treat each word by itself.
      const type result = i.op == opcode::write ? type::none : type::int32;
      return {emit_like(b, i, result, x.low, y.low), emit_like(b, i, result, x.high, y.high)};
    }
  }
}

/// An int64 parameter or result becomes two, low word first.
inline function split_int64(const function& f) {
  builder b;
  std::vector<word_pair> parameters, copy;
  for (const type t : f.parameters) {
    const bool wide = t == type::int64;
    parameters.push_back({b.parameter(wide ? type::int32 : t), wide ? b.parameter(type::int32) : value{}});
  }
  for (const instruction& i : f.code) {
    const auto source = [&](std::size_t k) { return i.operands[k] == no_id ? word_pair{} : copy[i.operands[k]]; };
    if (i.op == opcode::parameter) {
      copy.push_back(parameters[i.immediate]);
    } else if (i.result == type::int64 || source(0).high.id != no_id) {
      copy.push_back(split(b, i, source(0), source(1), source(2)));
    } else {
      copy.push_back({emit_like(b, i, i.result, source(0).low, source(1).low, source(2).low), {}});
    }
  }
  values results;
  for (const id result : f.results) {
    results.push_back(copy[result].low);
    if (copy[result].high.id != no_id) results.push_back(copy[result].high);
  }
  return b.finish(results);
}

/// A function that needs nothing is moved through untouched.
inline function lower(function f, const device_capabilities& capabilities) {
  const auto changes = [&](const instruction& i) { return must_expand(i, capabilities) || is_round_trip(f, i); };
  if (std::any_of(f.code.begin(), f.code.end(), changes)) f = expand_built_ins(f, capabilities);
  if (!capabilities.int64 && uses(f, type::int64)) f = split_int64(f);
  return f;
}

}  // namespace wavefold::detail::ir
