// Turns what a lambda does into instructions, under the rules of C++.
#pragma once

#include "wavefold/ir/math.hpp"
#include "wavefold/ir/recording.hpp"

namespace wavefold::detail {

namespace ir {

inline value perform(primitive which, scalar of, value x, value y, value z) {
  const bool real = is_floating(of);
  const bool has_sign = real || is_signed_integer(of);
  const value no = x.owner->truth(false);
  const auto below = [&](value a, value b) { return is_signed_integer(of) ? less_signed(a, b) : a < b; };
  const auto count = [&] { return y & (width_of(x.type()) - 1); };
  switch (which) {
    case primitive::convert: return x;
    case primitive::negate: return negate(x);
    case primitive::add: return x + y;
    case primitive::subtract: return x - y;
    case primitive::multiply: return x * y;
    case primitive::divide: return quotient(x, y, has_sign);
    case primitive::remainder: return remainder(x, y, has_sign);
    case primitive::bit_and: return x & y;
    case primitive::bit_or: return x | y;
    case primitive::bit_xor: return x ^ y;
    case primitive::shift_left: return x << count();
    case primitive::shift_right: return has_sign ? shift_signed(x, count()) : x >> count();
    // A driver that assumes there is no NaN may take x == x for true.
    case primitive::equal: return real && x.id == y.id ? !is_nan(x) : x == y;
    case primitive::less: return below(x, y);
    case primitive::less_equal: return real ? x <= y : !below(y, x);
    case primitive::select: return select(x, y, z);
    case primitive::minimum: return extreme(x, y, of, false);
    case primitive::maximum: return extreme(x, y, of, true);
    case primitive::absolute: return has_sign ? absolute(x) : x;
    case primitive::copysign: return with_sign_of(x, y);
    case primitive::fma: return fma(x, y, z);
    case primitive::floor: return floor(x);
    case primitive::sqrt: return sqrt(x);
    case primitive::exp: return exponential(opcode::exp, x);
    case primitive::exp2: return exponential(opcode::exp2, x);
    case primitive::log: return logarithm(opcode::log, x);
    case primitive::log2: return logarithm(opcode::log2, x);
    case primitive::is_nan: return real ? is_nan(x) : no;
    case primitive::is_infinite: return real ? is_infinite(x) : no;
    case primitive::is_finite: return real ? is_finite(x) : !no;
    default: return has_sign ? is_negative(x) : no;
  }
}

inline value expand_primitive(const arguments& given) {
  const primitive which = given.call.which;
  std::array<value, 3> x;
  for (std::size_t at = 0; at < given.call.count; ++at) {
    const bool is_condition = which == primitive::select && at == 0;
    const bool is_count = (which == primitive::shift_left || which == primitive::shift_right) && at == 1;
    x[at] = given.as(at, is_condition ? scalar::boolean : is_count ? scalar::uint32 : given.call.operand);
  }
  return perform(which, given.call.operand, x[0], x[1], x[2]);
}

inline values parameters_of(builder& b, scalar_list types) {
  values parts;
  for (const scalar part : parts_of(types)) parts.push_back(b.parameter(type_of(part)));
  return parts;
}

inline function trace(const any_lambda& lambda, scalar_list results) {
  recording done;
  done.run(lambda, results);
  builder b;
  return b.finish(expansion(done, b).resume(parameters_of(b, lambda.parameters)));
}

}  // namespace ir

WAVEFOLD_ENGINE_ENTRY any_term apply_primitive(primitive which, scalar result, scalar operand,
                                               std::initializer_list<any_term> arguments) {
  return ir::recording::record(ir::expand_primitive, result, operand, arguments, which);
}

}  // namespace wavefold::detail
