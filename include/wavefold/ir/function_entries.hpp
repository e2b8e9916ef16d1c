// The entries through which a lambda reaches each of the longer functions.
#pragma once

#include "wavefold/ir/bits.hpp"
#include "wavefold/ir/complex.hpp"
#include "wavefold/ir/power.hpp"
#include "wavefold/ir/tracer.hpp"
#include "wavefold/ir/transcendental.hpp"
#include "wavefold/ir/trigonometry.hpp"

namespace wavefold::detail {
namespace ir {

template <value (*Function)(value)>
any_term record_of_one(scalar operand, const any_term& x) {
  return recording::record([](const arguments& given) { return Function(given[0]); }, operand, operand, {x});
}

template <value (*Function)(value, value)>
any_term record_of_two(scalar operand, const any_term& x, const any_term& y) {
  const auto expand = [](const arguments& given) {
    const value first = given[0];
    return Function(first, given[1]);
  };
  return recording::record(expand, operand, operand, {x, y});
}

template <value (*Function)(value, scalar)>
any_term record_count(const any_term& x) {
  const auto expand = [](const arguments& given) { return Function(given[0], given.call.operand); };
  return recording::record(expand, scalar::int32, x.type, {x});
}

/// The builder makes each instruction once, so the two parts share their steps.
template <std::size_t Part>
value part_of_quotient(const arguments& given) {
  const std::array x{given[0], given[1], given[2], given[3]};
  return complex_quotient(x[0], x[1], x[2], x[3])[Part];
}

}  // namespace ir

#define WAVEFOLD_REAL_ENTRY(name)                                                  \
  WAVEFOLD_ENGINE_ENTRY any_term apply_##name(scalar operand, const any_term& x) { \
    return ir::record_of_one<ir::name>(operand, x);                                \
  }

WAVEFOLD_REAL_ENTRY(rsqrt)
WAVEFOLD_REAL_ENTRY(round)
WAVEFOLD_REAL_ENTRY(rint)
WAVEFOLD_REAL_ENTRY(log1p)
WAVEFOLD_REAL_ENTRY(expm1)
WAVEFOLD_REAL_ENTRY(tanh)
WAVEFOLD_REAL_ENTRY(erf)
WAVEFOLD_REAL_ENTRY(sin)
WAVEFOLD_REAL_ENTRY(cos)

#undef WAVEFOLD_REAL_ENTRY

WAVEFOLD_ENGINE_ENTRY any_term apply_pow(scalar operand, const any_term& x, const any_term& y) {
  return ir::record_of_two<ir::pow>(operand, x, y);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_atan2(scalar operand, const any_term& y, const any_term& x) {
  return ir::record_of_two<ir::atan2>(operand, y, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_modulus(scalar operand, const any_term& re, const any_term& im) {
  return ir::record_of_two<ir::modulus>(operand, re, im);
}

WAVEFOLD_ENGINE_ENTRY std::array<any_term, 2> apply_complex_divide(scalar operand, const any_term& a, const any_term& b,
                                                                   const any_term& c, const any_term& d) {
  return {ir::recording::record(ir::part_of_quotient<0>, operand, operand, {a, b, c, d}),
          ir::recording::record(ir::part_of_quotient<1>, operand, operand, {a, b, c, d})};
}

WAVEFOLD_ENGINE_ENTRY any_term apply_popcount(const any_term& x) { return ir::record_count<ir::popcount>(x); }
WAVEFOLD_ENGINE_ENTRY any_term apply_countl_zero(const any_term& x) { return ir::record_count<ir::countl_zero>(x); }

WAVEFOLD_ENGINE_ENTRY any_term apply_bit_cast(scalar result, const any_term& x) {
  const auto expand = [](const ir::arguments& given) {
    return ir::bit_cast(given.as(0, given.call.types[0]), given.call.types[0], given.call.operand);
  };
  return ir::recording::record(expand, result, result, {x});
}

}  // namespace wavefold::detail
