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

inline any_term record_count(value (*function)(value, scalar), const any_term& x) {
  return record(scalar::int32, {x}, [&](builder& b) { return function(value_of(b, x, x.type), x.type); });
}

inline any_term record_of_two(value (*function)(value, value), scalar operand, const any_term& x, const any_term& y) {
  return record(operand, {x, y}, [&](builder& b) {
    const value first = value_of(b, x, operand);
    return function(first, value_of(b, y, operand));
  });
}

}  // namespace ir

#define WAVEFOLD_REAL_ENTRY(name)                                                                           \
  WAVEFOLD_ENGINE_ENTRY any_term apply_##name(scalar operand, const any_term& x) {                          \
    return ir::record(operand, {x}, [&](ir::builder& b) { return ir::name(ir::value_of(b, x, operand)); }); \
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
  return ir::record_of_two(ir::pow, operand, x, y);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_atan2(scalar operand, const any_term& y, const any_term& x) {
  return ir::record_of_two(ir::atan2, operand, y, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_modulus(scalar operand, const any_term& re, const any_term& im) {
  return ir::record_of_two(ir::modulus, operand, re, im);
}

/// The builder makes each instruction once, so the two parts share their steps.
WAVEFOLD_ENGINE_ENTRY std::array<any_term, 2> apply_complex_divide(scalar operand, const any_term& a, const any_term& b,
                                                                   const any_term& c, const any_term& d) {
  const auto part = [&](std::size_t which) {
    return ir::record(operand, {a, b, c, d}, [&](ir::builder& owner) {
      ir::values given;
      for (const any_term& term : {a, b, c, d}) given.push_back(ir::value_of(owner, term, operand));
      return ir::complex_quotient(given[0], given[1], given[2], given[3])[which];
    });
  };
  return {part(0), part(1)};
}

WAVEFOLD_ENGINE_ENTRY any_term apply_popcount(const any_term& x) { return ir::record_count(ir::popcount, x); }
WAVEFOLD_ENGINE_ENTRY any_term apply_countl_zero(const any_term& x) { return ir::record_count(ir::countl_zero, x); }

WAVEFOLD_ENGINE_ENTRY any_term apply_bit_cast(scalar result, const any_term& x) {
  return ir::record(result, {x},
                    [&](ir::builder& b) { return ir::bit_cast(ir::value_of(b, x, x.type), x.type, result); });
}

}  // namespace wavefold::detail
