// The entries through which a lambda reaches each of the longer functions.
#pragma once

#include "wavefold/ir/bits.hpp"
#include "wavefold/ir/power.hpp"
#include "wavefold/ir/tracer.hpp"
#include "wavefold/ir/transcendental.hpp"
#include "wavefold/ir/trigonometry.hpp"

namespace wavefold::detail {
namespace ir {

inline any_term record_count(value (*function)(value, scalar), const any_term& x) {
  return record(scalar::int32, {x}, [&](builder& b) { return function(value_of(b, x, x.type), x.type); });
}

}  // namespace ir

#define WAVEFOLD_REAL_ENTRY(name)                                                                           \
  WAVEFOLD_ENGINE_ENTRY any_term apply_##name(scalar operand, const any_term& x) {                          \
    return ir::record(operand, {x}, [&](ir::builder& b) { return ir::name(ir::value_of(b, x, operand)); }); \
  }

WAVEFOLD_REAL_ENTRY(rsqrt)
WAVEFOLD_REAL_ENTRY(round)
WAVEFOLD_REAL_ENTRY(log1p)
WAVEFOLD_REAL_ENTRY(expm1)
WAVEFOLD_REAL_ENTRY(tanh)
WAVEFOLD_REAL_ENTRY(erf)
WAVEFOLD_REAL_ENTRY(sin)
WAVEFOLD_REAL_ENTRY(cos)

#undef WAVEFOLD_REAL_ENTRY

WAVEFOLD_ENGINE_ENTRY any_term apply_pow(scalar operand, const any_term& x, const any_term& y) {
  return ir::record(operand, {x, y}, [&](ir::builder& b) {
    const ir::value base = ir::value_of(b, x, operand);
    return ir::pow(base, ir::value_of(b, y, operand));
  });
}

WAVEFOLD_ENGINE_ENTRY any_term apply_popcount(const any_term& x) { return ir::record_count(ir::popcount, x); }
WAVEFOLD_ENGINE_ENTRY any_term apply_countl_zero(const any_term& x) { return ir::record_count(ir::countl_zero, x); }

WAVEFOLD_ENGINE_ENTRY any_term apply_bit_cast(scalar result, const any_term& x) {
  return ir::record(result, {x},
                    [&](ir::builder& b) { return ir::bit_cast(ir::value_of(b, x, x.type), x.type, result); });
}

}  // namespace wavefold::detail
