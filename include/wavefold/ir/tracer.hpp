// Turns what a lambda does into instructions, under the rules of C++.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/api/term.hpp"
#include "wavefold/ir/math.hpp"

namespace wavefold::detail {

namespace ir {

inline value value_of(builder& b, const any_term& term, scalar as) {
  const value own = term.owner != nullptr ? value{term.owner, static_cast<id>(term.content)}
                                          : b.constant(type_of(term.type), term.content);
  return cast(own, term.type, as);
}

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

/// Lets `step` build on the arguments where they were recorded. If all are constants, so is the result.
template <std::invocable<builder&> Step>
any_term record(scalar result, std::initializer_list<any_term> arguments, const Step& step) {
  builder* owner = nullptr;
  for (const any_term& argument : arguments) owner = owner != nullptr ? owner : argument.owner;
  std::optional<builder> folder;
  const id made = step(owner != nullptr ? *owner : folder.emplace()).id;
  return {result, owner, owner != nullptr ? made : (*folder)[made].immediate};
}

/// Runs the lambda once, on the parts of its parameters, and converts what it returns to the parts of `results`.
inline values run(builder& b, const any_lambda& lambda, const values& arguments, scalar_list results) {
  const std::vector<scalar> taken = parts_of(lambda.parameters);
  const std::vector<scalar> wanted = parts_of(results);
  std::vector<any_term> terms(taken.size() + wanted.size());
  for (std::size_t i = 0; i < taken.size(); ++i) terms[i] = {taken[i], &b, arguments[i].id};
  lambda.call(lambda.target, terms.data(), terms.data() + taken.size());
  values out;
  for (std::size_t i = 0; i < wanted.size(); ++i) out.push_back(value_of(b, terms[taken.size() + i], wanted[i]));
  return out;
}

inline function trace(const any_lambda& lambda, scalar_list results) {
  builder b;
  values arguments;
  for (const scalar part : parts_of(lambda.parameters)) arguments.push_back(b.parameter(type_of(part)));
  return b.finish(run(b, lambda, arguments, results));
}

}  // namespace ir

WAVEFOLD_ENGINE_ENTRY any_term apply_primitive(primitive which, scalar result, scalar operand,
                                               std::initializer_list<any_term> arguments) {
  return ir::record(result, arguments, [&](ir::builder& b) {
    std::array<ir::value, 3> given;
    std::size_t at = 0;
    for (const any_term& argument : arguments) {
      const bool is_condition = which == primitive::select && at == 0;
      const bool is_count = (which == primitive::shift_left || which == primitive::shift_right) && at == 1;
      given[at++] = ir::value_of(b, argument, is_condition ? scalar::boolean : is_count ? scalar::uint32 : operand);
    }
    return ir::perform(which, operand, given[0], given[1], given[2]);
  });
}

}  // namespace wavefold::detail
